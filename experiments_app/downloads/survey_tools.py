"""A batch's sheet and form for a survey tool, and the names that the study's columns have there."""

from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter

from django.http import FileResponse, Http404, StreamingHttpResponse

from experiments_app.models import Batch, Study
from experiments_app.tabular import Choices, Field
from experiments_app.tabular.layout.header import fold
from experiments_app.tabular.output.exports import TOOLS, Export, decimal_text, tool_names
from experiments_app.tabular.output.xlsform import XlsForm

from .responses import file_name, text_response
from .sheets import roster_columns, sheet_table


def tool_export(study: Study, tool: str) -> Export:
    """The arm is left out: a tool would show it to the people who deliver the treatment."""
    if tool not in TOOLS:
        raise Http404(f"There is no sheet for this tool. Choose one of {', '.join(TOOLS)}.")
    names, described = exported_names(study), list(roster_columns(study))
    shown = [*(described or ["row"]), *(factor.name for factor in study.design.factors)]
    return Export(TOOLS[tool], {name: names[name] for name in shown}, described)


def tool_sheet(study: Study, batch: Batch, tool: str, link: str = "") -> StreamingHttpResponse:
    """Raises BadLink if the tool takes personal links and `link` cannot be made into them."""
    export = tool_export(study, tool)
    header, rows = sheet_table(study, batch, decimal_text, str)
    lines = export.lines(map(itemgetter(0, *map(header.index, export.names)), rows), link)
    # A form looks for one name, whichever batch is out.
    name = f"{attachment(study)}{'' if export.tool.xlsform else f'batch{batch.number}'}"
    return text_response(f"{name}.{'tab' if export.tool.tabs else 'csv'}", lines)


def xlsform(study: Study) -> FileResponse:
    design = study.design
    form = XlsForm(
        title=study.name,
        sheet=attachment(study),
        names=exported_names(study),
        factors=[factor.name for factor in design.factors],
        outcomes=[Field(each.name, each.kind == "binary", each.low, each.high) for each in design.measures],
        units={each.name: each.unit for each in design.factors} | {each.name: each.unit for each in design.measures},
        gates={each.name: each.zero_when for each in design.outcomes},
        roster=bool(design.roster),
    )
    return FileResponse(form.workbook(), as_attachment=True, filename=file_name(study, "form.xlsx"))


def attachment(study: Study) -> str:
    """The stem of a tool's file: letters only, and different for each study."""
    return f"{'simulated' if study.simulation else 'sheet'}{study.id_prefix.lower()}"


def exported_names(study: Study) -> dict[str, str]:
    """What the survey tools call each of the study's names."""
    design = study.design
    factors, measures = [each.name for each in design.factors], [each.name for each in design.measures]
    return tool_names([*factors, *measures, "row", *roster_columns(study)])


def as_exported(study: Study, choices: Choices, header: Sequence[str]) -> Choices:
    """The choices, and a column for each outcome that this file has only under its name in the survey tools."""
    labels = {fold(label): label for label in header}

    def found(*names: str | None) -> str | None:
        return next((labels[fold(name)] for name in names if name and fold(name) in labels), None)

    names, columns = exported_names(study), dict(choices.columns)
    for name in (measure.name for measure in study.design.measures):
        if columns.get(name) != "" and not found(columns.get(name), name) and (label := found(names[name])):
            columns[name] = label
    return replace(choices, columns=columns)
