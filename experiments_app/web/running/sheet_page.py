"""What goes to the field: a batch's sheet, its lists and its packing counts."""

from django.core.paginator import Paginator
from django.http import FileResponse, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, render

from experiments_app import downloads
from experiments_app.access import Ability
from experiments_app.downloads.sheets import MOST_LISTED
from experiments_app.models import Batch, Study
from experiments_app.prose.figures import exact, labelled, money
from experiments_app.reads import queries
from experiments_app.web.findings.tables import Table
from experiments_app.web.study_views import Request, study_view

WHOLE_UP_TO = 1_000  # rows; a longer sheet's lists open in parts
ROWS_PER_PART = 200


@study_view(Ability.COLLECT, "GET")
def csv(request: Request, study: Study, number: int) -> StreamingHttpResponse:
    return downloads.sheet_csv(study, queries.batch(study, number))


@study_view(Ability.COLLECT, "GET")
def workbook(request: Request, study: Study, number: int) -> FileResponse:
    return downloads.sheet_xlsx(study, queries.batch(study, number))


@study_view(Ability.COLLECT, "GET")
def voided(request: Request, study: Study, batch_id: int) -> StreamingHttpResponse:
    return downloads.sheet_csv(study, get_object_or_404(queries.voided_batches(study), pk=batch_id))


@study_view(Ability.COLLECT, "GET")
def lists(request: Request, study: Study, number: int) -> HttpResponse:
    batch, (groupings, by) = queries.batch(study, number), grouping(request, study)
    whole = batch.size <= (MOST_LISTED if "whole" in request.GET else WHOLE_UP_TO)
    part = Paginator(range(batch.size), batch.size if whole else ROWS_PER_PART).get_page(request.GET.get("part"))
    header, rows = downloads.sheet_lists(study, batch, by, range(part.start_index() - 1, part.end_index()))
    shared = [groupings[by]] if by else []
    if by == "cluster":  # every row of one has the same stratum and treatment
        shared = [*groupings.values(), *(each.name for each in study.design.factors)]
    tables = [_list(study, header, listed, shared) for listed in rows.values()]
    context = {"study": study, "batch": batch, "tables": tables, "groupings": groupings, "by": by, "part": part}
    return render(request, "running/sheet/lists.html", context | {"printable": batch.size <= MOST_LISTED})


def grouping(request: Request, study: Study) -> tuple[dict[str, str], str | None]:
    """The roster's columns for "cluster" and "stratum", and which of the two was asked for, or else the finer."""
    groupings = {by: column for by in ("cluster", "stratum") if (column := getattr(study.design.roster, by, None))}
    return groupings, request.GET["by"] if request.GET.get("by") in groupings else next(iter(groupings), None)


def _list(study: Study, header: list[str], rows: list[list[str]], shared: list[str]) -> Table:
    """The shared columns go in the caption. The arm is kept from those who deliver the treatment."""
    blanks, labels = [each.name for each in study.design.measures], _labels(study)
    captioned = [at for at in map(header.index, shared) if all(row[at] == rows[0][at] for row in rows)]
    shown = [at for at in range(len(header) - 1) if at not in captioned]
    return Table(
        " · ".join(f"{labels.get(header[at], header[at])}: {rows[0][at]}" for at in captioned) or "All rows",
        [*(header[at] for at in shown), *blanks],
        [[*(row[at] for at in shown), *[""] * len(blanks)] for row in rows],
    )


@study_view(Ability.COLLECT, "GET")
def packing(request: Request, study: Study, number: int) -> HttpResponse:
    batch, table = queries.batch(study, number), None
    if not queries.has_long_menu(batch):
        entries = queries.packing_list(study, batch)
        rows = [[*map(exact, entry["treatment"].values()), f"{entry['rows']:,}"] for entry in entries]
        counted = f"{study.design.row_noun.capitalize()}s"
        table = Table(f"{counted} on each treatment", [*_labels(study).values(), counted], rows)
    return render(request, "running/sheet/packing.html", {"study": study, "batch": batch, "table": table})


def _labels(study: Study) -> dict[str, str]:
    return {factor.name: labelled(factor.name, factor.unit) for factor in study.design.factors}


def costs(study: Study, batch: Batch | None) -> dict[str, str]:
    """A sheet's cost when it was issued, and what the budget keeps if the worst comes about."""
    design = study.design
    if not (batch and batch.cost and design.budget):
        return {}
    amounts = dict(batch.cost)
    if (total := design.budget.total) and None not in amounts.values():
        amounts |= {"total": total, "left": total - amounts["committed"] - amounts["worst"]}
    return {key: money(design, amount) for key, amount in amounts.items() if amount is not None}
