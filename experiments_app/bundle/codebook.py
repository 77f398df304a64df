"""What each file and column of a bundle means."""

from experiments_app.engine import Design
from experiments_app.prose.figures import objective_unit
from experiments_app.tabular import text_cell

from .tables import Table

README = """A replication bundle of BLiN Field

data.csv              one row per assignment, with the results that count: start here
codebook.csv          what each column of each table means
preregistration.txt   the plan as it was frozen at launch, with the design's hash
menus.csv             the treatments on offer in each sheet
sheets.csv            every sheet as issued, voided ones included
observations.csv      every value ever uploaded; the latest that was not retracted counts
units.csv             the roster's ids, strata, clusters and covariates, if there is one
record.json           the design's versions with the seed, and every decision, upload and event
manifest.json         the SHA-256 hash of every other file

The tables are comma-separated UTF-8, and a blank is missing.
  R:      read.csv("data.csv", fileEncoding = "UTF-8-BOM")
  Stata:  import delimited data.csv, encoding(utf8)

`blin verify BUNDLE` recomputes every decision and sheet.

The roster's carried columns, such as names and phone numbers, are left out. Its ids and covariates are not:
check them before you publish.
"""

MEANINGS = {
    "assignment_id": "The row's id on its sheet",
    "sheet": "The sheet, counting voided ones, from 1",
    "batch": "The batch, from 1",
    "row": "The row of the sheet, from 1",
    "unit": "The unit's row in units.csv",
    "entry": "The treatment's place on the sheet's menu",
    "arm": "adaptive, anchor, confirmation or control",
    "cube": "The treatment's place among the cubes of the decision that planned the sheet",
    "probability": "The chance, given earlier batches, that the row got this cube or arm",
    "upload": "The revision of the upload that gave the value; record.json says if it was retracted",
    "outcome": "What was measured",
    "value": "As uploaded",
    "flags": "late, corrected, imputed (zero for an absent row) or skipped (zero by skip logic)",
}


def codebook(design: Design, headers: dict[str, list[str]]) -> Table:
    own = {"objective": f"To {design.goal}: {design.formula}"}
    own |= {factor.name: "Factor, as assigned" for factor in design.factors}
    own |= {measure.name: "Treatment as delivered" for measure in design.measures}
    own |= {outcome.name: f"Outcome ({outcome.kind})" for outcome in design.outcomes}
    if layout := design.roster:
        own |= dict.fromkeys(layout.covariates, "Baseline covariate")
        roles = {"id": "The roster's id", "stratum": "Stratum", "cluster": "Cluster", "wave": "Wave"}
        own |= {getattr(layout, key): meaning for key, meaning in roles.items()}
    units = {"objective": objective_unit(design)} | {factor.name: factor.unit for factor in design.factors}
    units |= {outcome.name: outcome.unit for outcome in design.outcomes}
    rows = [
        [text_cell(cell) for cell in (file, column, (MEANINGS | own)[column], units.get(column) or "")]
        for file, header in headers.items()
        for column in header
    ]
    return ["file", "column", "meaning", "unit"], rows
