"""Everything that is wrong with an uploaded file, for putting it right."""

from collections.abc import Iterable

from django.http import StreamingHttpResponse

from experiments_app.models import Study
from experiments_app.tabular import Problem, text_cell

from .responses import csv_response


def problems_csv(study: Study, problems: Iterable[Problem]) -> StreamingHttpResponse:
    rows = (
        (str(each.row or ""), text_cell(each.column or ""), each.kind, text_cell(each.message)) for each in problems
    )
    return csv_response(study, "problems.csv", ["row", "column", "kind", "problem"], rows)
