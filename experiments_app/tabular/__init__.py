"""Reading survey files as people save them, and writing sheets.

A file passes through five steps: `archives`, `source` or `workbooks` turns bytes into records, `opening` and `locating`
find the table and its column names, `screening` applies the survey tool's profile from `tools`, `table` keeps the text
of the columns in use, and `answers` turns that text into numbers through `values`.
"""

from .answers import Answers, read_answers, read_header
from .choices import BadChoice, Choices
from .containers.source import MAX_BYTES, MAX_COLUMNS, MAX_ROWS
from .contents.ids import id_key, id_keys
from .contents.repeats import merge_repeats
from .contents.values import Field
from .findings import Problem, Question, UnreadableFile
from .output.writing import csv_lines, number_text, text_cell, workbook
from .progress import reporting

__all__ = [
    "MAX_BYTES",
    "MAX_COLUMNS",
    "MAX_ROWS",
    "Answers",
    "BadChoice",
    "Choices",
    "Field",
    "Problem",
    "Question",
    "UnreadableFile",
    "csv_lines",
    "id_key",
    "id_keys",
    "merge_repeats",
    "number_text",
    "read_answers",
    "read_header",
    "reporting",
    "text_cell",
    "workbook",
]
