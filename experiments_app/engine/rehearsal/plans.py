"""The plans that a rehearsal compares, and its work cut into chunks."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..design import Design, DesignError
from .guess import MAX_STUDY_ROWS, USUAL_BATCHES, Guess

GROWTH = 1.5  # of each growing batch over the one before
LEAST_BATCH = 4  # a plan with a smaller batch is not worth offering
MOST_IN_CHUNK = 5  # studies
CHUNK_WORK = 60  # decisions over one factor, which take under a second


@dataclass(frozen=True)
class Plan:
    label: str
    changes: dict[str, Any]  # to the design's keys; None removes one
    design: Design


def divided(total: int, weights: np.ndarray) -> list[int]:
    """Whole sizes in these proportions, which add up to the total."""
    return [int(size) for size in np.diff(np.rint(float(total) * np.cumsum(weights) / np.sum(weights)), prepend=0)]


def as_pooled(design: Design) -> dict[str, Any]:
    """The changes that put a classic design's participants under the pooled rule."""
    batches = divided(design.total, np.ones(min(USUAL_BATCHES, design.total)))
    return {"rule": None, "participants": None, "batches": batches}


def is_growing(design: Design) -> bool:
    """The classic rule's batches always grow."""
    sizes = design.batches
    return sizes is None or (list(sizes) == sorted(sizes) and sizes[-1] > sizes[0] + 1)


def plans_for(design: Design, guess: Guess) -> list[Plan]:
    """The design itself, then each variation on it that is valid, new and small enough to simulate."""
    plans = [Plan("Your design", {}, design)]
    for label, changes in _variations(design).items():
        try:
            other = design.changed(changes)
        except DesignError:
            continue
        too_small = other.batches and min(other.batches) < max(other.least_batch, LEAST_BATCH)
        if not too_small and guess.rows(other) <= MAX_STUDY_ROWS and all(other != plan.design for plan in plans):
            plans.append(Plan(label, changes, other))
    return plans


def _variations(design: Design) -> dict[str, dict[str, Any]]:
    counted = f"{design.size_noun}s"
    scales = {f"Half the {counted}": 0.5, f"Twice the {counted}": 2}
    if design.batches is None:
        resized = {label: {"participants": int(design.total * scale)} for label, scale in scales.items()}
        return {"The pooled rule": as_pooled(design)} | resized
    sizes, variations = np.array(design.batches), dict[str, dict[str, Any]]()
    total, count, growth = int(sizes.sum()), len(sizes), GROWTH if is_growing(design) else 1
    if not (design.roster and design.roster.wave):  # waves settle who is in which batch
        schedules = {
            "Fewer batches": (max(count // 2, min(count - 1, 2)), growth),
            "More batches": (count + max(count // 2, 2), growth),
            "Equal batches" if growth > 1 else "Growing batches": (count, 1 if growth > 1 else GROWTH),
        }
        for label, (batches, ratio) in schedules.items():
            variations[label] = {"batches": divided(total, float(ratio) ** np.arange(batches))}
    for label, scale in scales.items():
        confirming = {"confirmation": int(design.confirmation * scale)} if design.confirmation else {}
        variations[label] = {"batches": divided(int(total * scale), sizes)} | confirming
    return variations


def plan_chunks(design: Design, guess: Guess) -> list[dict[str, Any]]:
    """Study k of every plan has the same truth. The other plans get half as many studies, and take turns."""
    chunks: list[dict[str, Any]] = []
    for index, plan in enumerate(plans_for(design, guess)):
        studies, step = max(guess.studies // 2, 2) if index else guess.studies, _chunk_size(plan.design, guess)
        chunks += [{"plan": index, "first": k, "studies": min(step, studies - k)} for k in range(0, studies, step)]
    return sorted(chunks, key=lambda chunk: (chunk["plan"] > 0, chunk["first"]))


def _chunk_size(design: Design, guess: Guess) -> int:
    return int(np.clip(CHUNK_WORK // guess.work(design), 1, MOST_IN_CHUNK))
