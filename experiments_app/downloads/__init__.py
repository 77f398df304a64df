"""The files that the pages and the API both serve."""

from .bundle import KeptChanging, bundle_zip, preregistration_text
from .data import data_csv
from .problems import problems_csv
from .responses import file_name
from .sheets import sheet_csv, sheet_lists, sheet_xlsx

__all__ = [
    "KeptChanging",
    "bundle_zip",
    "data_csv",
    "file_name",
    "preregistration_text",
    "problems_csv",
    "sheet_csv",
    "sheet_lists",
    "sheet_xlsx",
]
