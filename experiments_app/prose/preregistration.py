"""The plan of a study as a plain document, frozen at launch."""

import json
import textwrap
from collections.abc import Mapping
from datetime import datetime

from experiments_app.engine import Design
from experiments_app.engine.sheet import History

from .designs import describe_design
from .figures import counted
from .methods import software

WIDTH = 100

ASSIGNMENT = (
    "Each batch first fixes a menu of treatments spread over the ranges not yet eliminated, and then "
    "assigns them at random, in equal shares after any fixed arms. A sheet is generated only once the batch before it "
    "has closed, and never changes. Its rows are in random order and are to be used in that order."
)
ANALYSIS = (
    "Analysis is by assignment, and a blank is missing. The primary result is the gain of the recommended treatment "
    "over {baseline}, with a 95% interval, from Gaussian-process fits to every batch with a shift for each. The report "
    "also gives a 95% region for the best treatment, and says whether the treatments are shown to differ."
)
CONFIRMATION = "The plain difference from the control in the confirmation batch takes the primary result's place."
CHANGES = "The study ends after its last batch. Any change of plan, or an early stop, is recorded with its reason."


def preregistration(design: Design, versions: Mapping[str, str], at: datetime, history: History) -> str:
    plan = [f"{title}: {'; '.join(lines)}." for title, lines in describe_design(design).items()]
    if history.roster:
        plan.append(f"The roster had {counted(len(history.roster), 'unit')} at launch.")
    if history.pilot:
        plan.append(
            f"A pilot of {counted(len(history.pilot.treatments), 'row')} steers the search, and is not counted."
        )
    analysis = ANALYSIS.format(baseline="the control" if design.control else "the average treatment")
    sections = {
        f"Pre-registration: {design.name or 'an adaptive field experiment'}": [
            f"Frozen at launch, on {at:%Y-%m-%d at %H:%M} UTC, before any sheet was issued.",
            f"SHA-256 of the design: {design.digest}",
            f"Made by {software(versions)}.",
        ],
        "Design": plan,
        "Assignment": [ASSIGNMENT],
        "Analysis": [analysis, *[CONFIRMATION] * bool(design.confirmation)],
        "Changes": [CHANGES],
    }
    parts = [
        "\n".join([title, "-" * len(title), *(textwrap.fill(line, WIDTH) for line in lines)])
        for title, lines in sections.items()
    ]
    exact = json.dumps(design.to_dict(), sort_keys=True)
    return "\n\n".join([*parts, f"The design, exactly as hashed\n{'-' * 29}\n{exact}\n"])
