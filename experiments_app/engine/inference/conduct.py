"""What a report says of how the study went: whether treatments were delivered, and what the analysis assumes."""

from typing import Any

import numpy as np

from ..design import Design, Outcome
from ..fitting.cells import Cells
from ..fitting.rows import undefined
from ..sheet import History

SAME = 1e-6  # of a factor's range: a delivered value this near to the assigned one differs only by rounding


def compliance(design: Design, history: History) -> dict[str, Any] | None:
    """Of the rows whose delivered treatment was recorded, how many got something other than their assignment."""
    if not design.record_delivered:
        return None
    recorded = differing = 0
    columns = [measure.name for measure in design.delivered]
    tolerance = SAME * np.ptp([factor.bounds for factor in design.factors], axis=1)
    for played in history.batches:
        blank = np.full(len(played.sheet), np.nan)
        delivered = np.column_stack([played.outcomes.get(name, blank) for name in columns])
        recorded += int((~np.isnan(delivered)).any(1).sum())
        differing += int((np.abs(delivered - played.sheet.treatments) > tolerance).any(1).sum())
    return {"recorded": recorded, "differing": differing, "share": differing / recorded} if recorded else None


def assumptions(design: Design, history: History, cells: Cells, batches_disagree: bool) -> list[str] | None:
    sentences, assigned = [], sum(len(played.sheet) for played in history.batches)
    if batches_disagree:
        sentences.append(
            "The batches disagree about the shape of the response, beyond a shift in its level. The analysis assumes "
            "one shape for all of them, so the fitted intervals, the gain's among them, are too narrow."
        )
    if design.roster and design.roster.cluster:
        sentences.append(
            f"Each {design.roster.cluster} counts once, as the mean of its members who have a result. Estimates are "
            f"for the average {design.roster.cluster}, whatever its size."
        )
    if design.roster and design.roster.reusable:
        sentences.append(
            "Units are used again, each with a level of its own. The analysis assumes no carry-over: a treatment has "
            "no effect on the unit's results in later batches."
        )
    if not cells.scale:
        sentences.append(
            "No two results differ, so nothing is known of the noise. The intervals have no width for that reason, "
            "and not because the estimates are certain."
        )
    if valueless := sum(int(undefined(design, design.formula, played).sum()) for played in history.batches):
        sentences.append(
            f"{design.formula} has no value for the results of {valueless:,} of {assigned:,} rows. They are left out, "
            "so the estimates hold only for results at which it has one."
        )
    if missing := assigned - cells.rows - cells.distant - valueless:
        sentences.append(
            f"There is no result for {missing:,} of {assigned:,} rows. The analysis assumes that they are missing at "
            "random: whether a row has a result does not depend on what the result would have been."
        )
    sentences += [
        _winsorised(each) for each in design.outcomes if each.winsorise and each.name in design.needed_outcomes
    ]
    if cells.distant:
        sentences.append(
            f"The estimates leave out {cells.distant:,} of the results, whose treatments lie far outside the present "
            "ranges."
        )
    if design.record_delivered:
        sentences.append("Rows are analysed by the treatment assigned, whatever was delivered.")
    if history.pilot:
        sentences.append("A pilot helped to steer the study. Its results are not counted in any estimate or interval.")
    return sentences or None


def _winsorised(outcome: Outcome) -> str:
    assert outcome.winsorise is not None
    limits = {"below": outcome.winsorise.low, "above": outcome.winsorise.high}
    moves = [
        f"values {side} {limit:,.10g} count as {limit:,.10g}" for side, limit in limits.items() if limit is not None
    ]
    return f"'{outcome.name}' is winsorised: {' and '.join(moves)}. Estimates are for the winsorised outcome."
