"""What goes to the field: a batch's sheet, its lists and its packing counts."""

from django.http import FileResponse, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, render

from experiments_app import downloads, queries
from experiments_app.access import Ability
from experiments_app.models import Batch, Study
from experiments_app.prose.figures import exact, labelled, money
from experiments_app.services.changes import Refusal
from experiments_app.web.findings.tables import Table
from experiments_app.web.study_views import Request, study_view

MOST_PRINTED = 20_000  # rows: some 600 pages, and about what a browser lays out without stalling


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
    batch, layout = queries.batch(study, number), study.design.roster
    if batch.size > MOST_PRINTED:
        raise Refusal(f"Lists are printed for at most {MOST_PRINTED:,} rows. Download the sheet instead.", "batch")
    groupings = {by: column for by in ("cluster", "stratum") if (column := getattr(layout, by, None))}
    by = request.GET["by"] if request.GET.get("by") in groupings else next(iter(groupings), None)
    header, rows = downloads.sheet_lists(study, batch, by)
    blanks, column = [measure.name for measure in study.design.measures], groupings.get(by or "")
    shown = [at for at, name in enumerate(header) if name != column]
    tables = [
        Table(
            f"{column} {name}" if column else "All rows",
            [*(header[at] for at in shown), *blanks],
            [[*(row[at] for at in shown), *[""] * len(blanks)] for row in listed],
        )
        for name, listed in rows.items()
    ]
    context = {"study": study, "batch": batch, "tables": tables, "groupings": groupings, "by": by}
    return render(request, "sheet/lists.html", context)


@study_view(Ability.COLLECT, "GET")
def packing(request: Request, study: Study, number: int) -> HttpResponse:
    batch = queries.batch(study, number)
    header = [*(labelled(factor.name, factor.unit) for factor in study.design.factors), "Participants"]
    rows = [
        [*map(exact, entry["treatment"].values()), f"{entry['rows']:,}"] for entry in queries.packing_list(study, batch)
    ]
    table = Table("Participants on each treatment", header, rows)
    return render(request, "sheet/packing.html", {"study": study, "batch": batch, "table": table})


def costs(study: Study, batch: Batch | None) -> dict[str, str]:
    """A sheet's cost when it was issued, and what the budget keeps if the worst comes about."""
    design = study.design
    if not (batch and batch.cost and design.budget):
        return {}
    amounts = dict(batch.cost)
    if (total := design.budget.total) and None not in amounts.values():
        amounts |= {"total": total, "left": total - amounts["committed"] - amounts["worst"]}
    return {key: money(design, amount) for key, amount in amounts.items() if amount is not None}
