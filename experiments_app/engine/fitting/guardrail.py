"""A second surface, of the guardrail's formula: by how much each treatment meets its limit. p counts points."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from ..design import Design
from ..geometry.space import Space
from ..sheet import History
from .cells import Cells, reduce_formula
from .evidence import gather
from .surface import Belief, Surface, fit_surface

# A side effect seldom peaks in the middle of a range: more often it climbs steadily from one end to the other.
GUARDING = Belief(rough=False, length=0.5, dome=0.0, tilt=1.0)
PAIRS = 2  # of hyperparameter samples
LEAST_SD = 1e-12  # so that a margin can be divided by its sd when every result is the same


@dataclass(frozen=True, eq=False)
class GuardrailFit:
    """Margins are in the formula's units, and positive where the guardrail is met. Points are unit coordinates."""

    surface: Surface
    cells: Cells
    text: str  # the whole guardrail, as the design has it
    limit: float
    sign: int  # 1 if the formula must be at least the limit, and -1 if at most

    def margin(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(p,) means and sds. The sds are widened so that normal quantiles allow for noise that is ill known."""
        mean, sd = self._with_control(points)
        return mean[:-1], sd[:-1]

    def control_margin(self) -> tuple[float, float] | None:
        if not self.cells.control.any():
            return None
        mean, sd = self._with_control(self.cells.points[:1])
        return float(mean[-1]), float(sd[-1])

    def draws(self, points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """(count, p) joint draws of the margin."""
        samples, draws = self.surface.samples, np.empty((count, len(points)))
        for k, process in enumerate(samples):
            mean, covariance = process.joint(points)
            share = draws[k :: len(samples)]
            wobble = rng.standard_normal(share.shape) @ np.linalg.cholesky(covariance[:-1, :-1]).T
            share[:] = self._margin(mean[:-1]) + self._sd * wobble
        return draws

    def measured(self, margin: float) -> float:
        """The formula's value at this margin."""
        return float(self.limit + self.sign * margin)

    def _with_control(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean, sd = self.surface.average(lambda process: process.marginal(points))
        return self._margin(mean), np.maximum(self._sd * sd, LEAST_SD)

    def _margin(self, standardised: np.ndarray) -> np.ndarray:
        return self.sign * (self.cells.objective(standardised) - self.limit)

    @property
    def _sd(self) -> float:
        return float(self.cells.margin / ndtri(0.975))


def fit_guardrail(
    design: Design, space: Space, history: History, rng: np.random.Generator, pilot: bool = False
) -> GuardrailFit | None:
    """None, with nothing drawn from the generator, without a guardrail or results for it."""
    guard = design.guard
    if guard is None or design.guardrail is None:
        return None
    cells = reduce_formula(design, guard.formula, guard.sign, space, history, pilot)
    if cells is None:
        return None
    return GuardrailFit(
        fit_surface(gather(cells), GUARDING, PAIRS, rng), cells, design.guardrail, guard.limit, guard.sign
    )
