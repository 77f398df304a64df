"""How does this sheet get into my survey tool?"""

from django.http import FileResponse, HttpResponse, HttpResponseBase
from django.shortcuts import render

from experiments_app.access import Ability
from experiments_app.downloads import survey_tools
from experiments_app.models import Study
from experiments_app.reads import queries
from experiments_app.services.changes import require_launched
from experiments_app.tabular.output.exports import LABEL, TOOLS, BadLink
from experiments_app.web.findings.tables import Table
from experiments_app.web.study_views import Request, study_view

HOLDS = {None: "Left blank", "row": "The order of use"}


@study_view(Ability.COLLECT, "GET")
def show(request: Request, study: Study, number: int) -> HttpResponse:
    """Opens at the tool that was last chosen, since a team keeps to one."""
    if request.GET.get("tool") in TOOLS:
        request.session["tool"] = request.GET["tool"]
    return _page(request, study, number, request.session.get("tool", next(iter(TOOLS))))


@study_view(Ability.COLLECT, "GET")
def sheet(request: Request, study: Study, number: int, tool: str) -> HttpResponseBase:
    try:
        return survey_tools.tool_sheet(study, queries.batch(study, number), tool, request.GET.get("link", ""))
    except BadLink as error:
        return _page(request, study, number, tool, str(error))


@study_view(Ability.COLLECT, "GET")
def xlsform(request: Request, study: Study) -> FileResponse:
    require_launched(study)
    return survey_tools.xlsform(study)


def _page(request: Request, study: Study, number: int, key: str, error: str = "") -> HttpResponse:
    export, names = survey_tools.tool_export(study, key), survey_tools.exported_names(study)
    tool = export.tool
    rows = [[column, "The assignment id"] for column in tool.ids]
    rows += [[LABEL, "Who the row is for"]] * tool.xlsform
    rows += [[column, HOLDS.get(name, name or "")] for column, name in export.columns.items()]
    rows += [["link", "The personal link"]] * tool.links
    context = {
        "study": study,
        "batch": queries.batch(study, number),
        "tools": TOOLS,
        "key": key,
        "tool": tool,
        "lacks_email": export.lacks_email,
        "attachment": survey_tools.attachment(study),
        "table": Table("The sheet’s columns", ["Column", "Holds"], rows),
        "questions": [names[measure.name] for measure in study.design.measures],
        "first_factor": names[study.design.factors[0].name],
        "error": error,
    }
    return render(request, "running/sheet/tools.html", context)
