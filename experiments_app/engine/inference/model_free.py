"""Estimates that need no fitted surface, and hold however the batches were steered.

A batch's menu is fixed before its results exist, so a difference within it is that of an ordinary randomised trial.
"""

from collections import defaultdict
from itertools import combinations
from typing import Any

import numpy as np

from ..design import Design
from ..geometry.space import Space
from ..sheet import ANCHOR, CONTROL, History, Played, Roster, Sheet
from .differences import Arms, Difference

ESTIMATOR = (
    "Batch-stratified difference in means: arms are compared only within the batch that randomised them, and batches "
    "are pooled with weights set by their sizes and assignment probabilities, never by their results, so that the "
    "estimate and its Welch–Satterthwaite interval hold under adaptive assignment."
)
ALL_PAIRS = 5  # with more anchors and controls than this, each anchor is set against the control or the first anchor

Treatment = tuple[float, ...]


def against_control(design: Design, history: History) -> list[dict[str, Any]]:
    """All of a batch's treatments together against its control; positive is better. Counts are of results or clusters.

    A batch is left out if either side has fewer than two results, or if nothing is known of the noise.
    """
    rows = []
    for number, played in enumerate(history.batches if design.control else (), 1):
        control = played.sheet.menu.arm == CONTROL
        arms = Arms.of(design, design.formula, design.sign, played, history.roster)
        if (found := arms.difference(~control, control, even=design.confirms(number))) and found.sd:
            controls = int(control[arms.entry].sum())
            rows.append(
                {"batch": number, "treated": len(arms.entry) - controls, "controls": controls} | found.interval()
            )
    return rows


def contrasts(design: Design, space: Space, history: History) -> list[dict[str, Any]]:
    """The treatment's mean less the other's, in the outcome's own units. The objective goes by its formula."""
    formulas = list(dict.fromkeys([design.formula, *(outcome.name for outcome in design.outcomes)]))
    parts: dict[tuple[str, Treatment, Treatment], list[tuple[Difference, float]]] = defaultdict(list)
    for played in history.batches:
        menu = played.sheet.menu
        if not (pairs := _pairs(played.sheet)):
            continue
        size, fixed, entries = _randomised(played.sheet, history.roster), _fixed_rows(played), np.arange(len(menu))
        for formula in formulas:
            arms = Arms.of(design, formula, 1, fixed, history.roster)
            for first, second in pairs:
                if found := arms.difference(entries == first, entries == second):
                    key = formula, tuple(menu.treatments[first]), tuple(menu.treatments[second])
                    parts[key].append((found, size / (1 / menu.probability[[first, second]]).sum()))
    control = None if design.control_treatment is None else tuple(design.control_treatment)
    return [
        {
            "outcome": formula,
            "treatment": space.named(np.array(treatment)),
            "against": space.named(np.array(against)),
            "against_is_control": against == control,
            "batches": len(each),
            **pooled.interval(),
        }
        for (formula, treatment, against), each in sorted(parts.items(), key=lambda item: formulas.index(item[0][0]))
        if (pooled := Difference.pooled(*zip(*each, strict=True))).sd
    ]


def _pairs(sheet: Sheet) -> list[tuple[int, int]]:
    """Entries of the menu, each with the one that it is set against: the control, or a lower anchor."""
    menu = sheet.menu
    anchors = sorted(np.flatnonzero(menu.arm == ANCHOR).tolist(), key=lambda entry: tuple(menu.treatments[entry]))
    fixed = [*np.flatnonzero(menu.arm == CONTROL).tolist(), *anchors]
    return [(b, a) for a, b in combinations(fixed, 2) if a == fixed[0] or len(fixed) <= ALL_PAIRS]


def _fixed_rows(played: Played) -> Played:
    sheet = played.sheet
    rows = np.flatnonzero(np.isin(sheet.menu.arm, (ANCHOR, CONTROL))[sheet.choice])
    part = Sheet(sheet.factors, sheet.menu, sheet.choice[rows], None if sheet.unit is None else sheet.unit[rows])
    return Played(part, {name: values[rows] for name, values in played.outcomes.items()})


def _randomised(sheet: Sheet, roster: Roster | None) -> int:
    return len(sheet) if roster is None or roster.cluster is None else len(np.unique(roster.cluster[sheet.unit]))
