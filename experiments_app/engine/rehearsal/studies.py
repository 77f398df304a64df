"""A chunk's simulated studies, each scored against the truth that it ran in."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import ndtri
from threadpoolctl import threadpool_limits

from ..design import Design
from ..fitting.rows import evaluate
from ..sheet import History, Pilot, Roster, Sheet
from ..simulation import simulate
from ..specification.formula import parse
from .guess import PILOT, Guess
from .imagining import fitted, guessed
from .pilots import checked_pilot
from .plans import plans_for
from .replaying import Replay
from .scoring import Yardstick, all_treatments
from .summary import METHODS
from .trial import best_arm, run_trial
from .truths import Truth

STRATA = 4  # of a made-up roster
POWER = 0.8  # at which a gain counts as detectable
_IMAGINING, _PILOTING, _ADAPTING, _COMPARING = range(4)


def run_studies(
    design: Design, guess: Guess, chunk: Mapping[str, Any], roster: Roster | None, pilot: Pilot | None
) -> dict[str, Any]:
    if roster and roster.cluster is not None:
        # The size limits are checked again, now that the clusters' real sizes are known.
        Guess.from_dict(guess.to_dict() | {"cluster_size": len(roster) // (roster.cluster.max() + 1)}, design)
    design = plans_for(design, guess)[chunk["plan"]].design
    roster = (roster or made_up_roster(design, guess)) if design.roster else None
    everywhere, studies = all_treatments(design), []
    with threadpool_limits(1, user_api="blas"):
        known = Yardstick.of(design, _from_data(design, guess, pilot), everywhere) if guess.shape == PILOT else None
        for number in range(chunk["first"], chunk["first"] + chunk["studies"]):
            rng = _stream(number, _IMAGINING)
            yardstick = known or Yardstick.of(design, guessed(design, guess, everywhere, rng), everywhere)
            start = History(roster=roster, pilot=_redrawn(guess, pilot, yardstick.truth, _stream(number, _PILOTING)))
            seeded = design.with_seed(int(rng.integers(2**62)))
            studies.append(_study(seeded, guess, yardstick, start, number, compared=not chunk["plan"]))
    return {"plan": chunk["plan"], "first": chunk["first"], "studies": studies}


def _stream(number: int, purpose: int) -> np.random.Generator:
    """The design's own seed has no part in it, so a rehearsal gives nothing of the real sheets away."""
    return np.random.default_rng([number, purpose])


def _from_data(design: Design, guess: Guess, pilot: Pilot | None) -> Truth:
    pilot = checked_pilot(design, guess, pilot)
    return Replay(design, guess, pilot) if guess.replay else fitted(design, guess, pilot)


def _redrawn(guess: Guess, pilot: Pilot | None, truth: Truth, rng: np.random.Generator) -> Pilot | None:
    """The pilot as it might have come out under this truth. The real one would point straight at its own fit's peak."""
    if pilot is None or guess.replay:
        return None
    rows = len(pilot.treatments)
    return Pilot(pilot.treatments, truth.answer(pilot.treatments, np.arange(rows), lambda: rng.random(rows)))


def made_up_roster(design: Design, guess: Guess) -> Roster:
    """Just enough units. Its strata and covariates say nothing of the outcome."""
    layout, count = design.roster, design.total
    assert layout
    owner = np.repeat(np.arange(count), guess.cluster_size if design.clustered else 1)
    return Roster(
        stratum=owner % STRATA if layout.stratum else None,
        cluster=owner if layout.cluster else None,
        wave=np.repeat(np.arange(len(design.sizes)) + 1, design.sizes)[owner] if layout.wave else None,
        covariates=np.random.default_rng(0).standard_normal((len(owner), len(layout.covariates))),
    )


@dataclass(frozen=True, eq=False)
class Field:
    """Answers sheets, and keeps count of what every participant earned and cost, whether or not they responded."""

    design: Design
    guess: Guess
    truth: Truth
    roster: Roster | None
    earned: list[np.ndarray] = field(default_factory=list)  # each batch's, by row
    costs: list[float] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)  # as the design counts them
    answers: list[float] = field(default_factory=list)  # the independent ones that a batch's are worth

    def __call__(self, sheet: Sheet, rng: np.random.Generator) -> dict[str, np.ndarray]:
        design, treatments, rows = self.design, sheet.treatments, len(sheet)
        cluster, icc = np.arange(rows), 0.0
        if self.roster and self.roster.cluster is not None:
            cluster, icc = np.unique(self.roster.cluster[sheet.unit], return_inverse=True)[1], self.guess.icc

        def luck() -> np.ndarray:
            """Two members both take their cluster's luck with a chance of the ICC, which is then their correlation."""
            return np.where(rng.random(rows) < math.sqrt(icc), rng.random(rows)[cluster], rng.random(rows))

        outcomes = self.truth.answer(sheet.menu.treatments, sheet.choice, luck)
        silent = rng.random(rows) < self.guess.non_response
        self.earned.append(evaluate(design, design.formula, treatments, outcomes))
        if design.budget:
            cost = parse(design.budget.cost)(dict(zip(sheet.factors, treatments.T, strict=True)) | outcomes)
            self.costs.append(float(np.nansum(np.broadcast_to(cost, rows))))
        heard = np.bincount(cluster, ~silent)
        self.sizes.append(len(heard))
        self.answers.append(float((heard / (1 + (heard - 1) * icc)).sum()))
        return {name: np.where(silent, np.nan, values) for name, values in outcomes.items()}

    def totals(self) -> dict[str, Any]:
        earned, weeks = np.concatenate([[], *self.earned]), self.guess.weeks_per_batch
        return {
            "earned": None if np.isnan(earned).all() else float(np.nanmean(earned)),
            "cost": sum(self.costs) if self.design.budget else None,
            "weeks": weeks and weeks * len(self.sizes),
            "enrolled": sum(self.sizes),
        }


def _study(
    design: Design, guess: Guess, yardstick: Yardstick, start: History, number: int, *, compared: bool
) -> dict[str, Any]:
    def scored(report: Mapping[str, Any], ground: Field) -> dict[str, Any]:
        closeness = yardstick.closeness(report["best"], guess.tolerance_for(design))
        return closeness | _claims(design, report) | ground.totals()

    adaptive, equal = (Field(design, guess, yardstick.truth, start.roster) for _ in range(2))
    experiment = simulate(design, adaptive, _stream(number, _ADAPTING), start.roster, start.pilot)
    unfilled = any(size < planned for size, planned in zip(adaptive.sizes, design.sizes, strict=False))
    cut_short = unfilled or not experiment.finished or experiment.design != design
    study: dict[str, Any] = {method: {} for method in METHODS}
    study |= {"noise": yardstick.noise, "answers": sum(adaptive.answers)}
    study["adaptive"] = scored(experiment.report(), adaptive) | {"cut_short": cut_short}
    if compared and adaptive.sizes:
        rng = _stream(number, _COMPARING)
        history, report = run_trial(design, adaptive.sizes, start, yardstick.everywhere, equal, rng)
        study["equal_smooth"] = scored(report, equal)
        study["equal_best_arm"] = scored(best_arm(design, history), equal)
    return study


def _claims(design: Design, report: Mapping[str, Any]) -> dict[str, Any]:
    """A confirmation batch outranks the fitted gain, as it does in the report."""
    claims: dict[str, Any] = {"conclusive": bool(report.get("conclusive"))}
    if not design.control:
        return claims
    gain = report.get("confirmation") or (report.get("runner_up") or report).get("gain")
    if not gain or report.get("baseline") == "average":
        return claims | {"power": False}
    sd = gain.get("sd") or (gain["high"] - gain["estimate"]) / ndtri(0.975)
    detectable = gain["estimate"] - gain["low"] + ndtri(POWER) * sd
    return claims | {"power": bool(gain["low"] > 0), "detectable_gain": float(detectable)}
