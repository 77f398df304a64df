"""What was decided after a batch, in a form that survives JSON exactly."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

Fate = Literal["live", "eliminated", "out", "reinstated", "forbidden"]


@dataclass(frozen=True)
class Cube:
    bounds: dict[str, list[float]]  # inclusive, in the researcher's units
    fate: Fate  # "eliminated" by this decision, "out" since an earlier one, "forbidden" by the constraints
    split: bool  # born of a split in this decision
    share: float  # of the whole space
    estimate: float | None  # of the objective
    chance: float | None  # of holding the optimum
    start: list[float]  # the exact corners, as marks (see space.py)
    stop: list[float]

    @property
    def in_play(self) -> bool:
        return self.fate in ("live", "reinstated")


@dataclass(frozen=True)
class Decision:
    after: int  # batches seen; 0 for the decision that opens the study
    next_size: int  # 0 when the study is over
    best: dict[str, float] | None  # the recommendation; None until there are results
    control_wins: bool  # `best` is the control
    cubes: tuple[Cube, ...]  # a partition of the whole space
    state: dict[str, Any]  # whatever else the rule hands to its next decision
    versions: dict[str, str]

    @property
    def finished(self) -> bool:
        return self.next_size == 0

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"finished": self.finished, "cubes": [dict(vars(cube)) for cube in self.cubes]}

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> "Decision":
        stored = {key: value for key, value in document.items() if key not in ("finished", "cubes")}
        return cls(cubes=tuple(Cube(**cube) for cube in document["cubes"]), **stored)
