"""Where the best treatment may lie: the best that is allowed and, if there is a guardrail, that meets it."""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

from ..fitting.cells import Cells
from ..fitting.guardrail import GuardrailFit
from ..fitting.process import Process
from ..fitting.surface import Surface
from ..geometry.partition import Partition
from ..geometry.space import Space

QUANTILE = 0.95  # one-sided: a cube is only ever left out for being worse
LEAN = 0.5  # of the way from a cube's centre to the leader's side of it
GUARD_SDS = float(ndtri(0.975))  # a margin this many sds from 0 shows that the guardrail is met, or that it is not
EDGE_POINTS = 21  # along the line on which a peak is looked for
NEAR_EDGE, AT_EDGE = 0.15, 0.051  # of a range: how near to an end the recommendation and the estimated peak must be
INLAND = 0.3  # of a range: the end must be clearly better than the treatment this far in


def safe_rival(surface: Surface, guard: GuardrailFit, cubes: Partition, leader: np.ndarray) -> np.ndarray | None:
    """The best treatment that is shown to meet the guardrail, if any. Only losing to such a one rules a cube out."""
    space = cubes.space
    treatments = np.vstack([leader, cubes.representatives])
    points = space.unit(treatments)
    margin, sd = guard.margin(points)
    safe = (margin >= GUARD_SDS * sd) & space.allowed(treatments)
    return treatments[safe][surface.mean(points[safe]).argmax()] if safe.any() else None


def plausible_cubes(
    surface: Surface,
    guard: GuardrailFit | None,
    cubes: Partition,
    leader: np.ndarray,
    rival: np.ndarray | None,
    cells: Cells,
) -> np.ndarray:
    """Every cube, eliminated or not, that is not clearly worse than the rival nor clearly breaks the guardrail."""
    space = cubes.space
    # A large cube beside the peak can hold it although its centre is poor, so its side nearest the leader counts too.
    nearest = space.unit(np.clip(leader, cubes.lowest, cubes.highest))
    probes = [cubes.centres, space.unit(space.deliverable(cubes.centres + LEAN * (nearest - cubes.centres)))]
    plausible = np.ones(len(cubes), dtype=bool)
    if guard:
        # The best treatment is then often on the guardrail's boundary, which may cut off just a corner of its cube.
        probes += [nearest, space.unit(cubes.lowest), space.unit(cubes.highest)]
        margin, sd = guard.margin(np.vstack(probes))
        plausible = (margin > -GUARD_SDS * sd).reshape(len(probes), -1).any(0)
    if rival is not None and cells.varied:
        points = np.vstack([space.unit(rival[None]), *probes])
        lead, sd = surface.average(lambda process: process.against_first(points))
        plausible &= (lead > -stdtrit(cells.freedom, QUANTILE) * sd)[1:].reshape(len(probes), -1).any(0)
    return plausible | cubes.holds(leader)


def describe_region(cubes: Partition, control: np.ndarray | None) -> dict[str, Any]:
    """These cubes, then the control if it is given.

    The overall bounds and the share speak of the cubes alone, since a control may lie outside the ranges.
    """
    space, boxes = cubes.space, cubes.merged()
    region = boxes.bounds()
    if control is not None:
        region.append({name: [value, value] for name, value in space.named(control).items()})
    return {
        "region": region,
        "region_bounds": Partition(space, boxes.start.min(0)[None], boxes.stop.max(0)[None]).bounds()[0],
        "region_share": min(float(boxes.shares.sum()), 1.0),
        "control_in_region": control is not None,
    }


def at_edge(
    surface: Surface, guard: GuardrailFit | None, space: Space, leader: np.ndarray, cells: Cells
) -> dict[str, str] | None:
    """The factors along which the results are still climbing at an end of the range, and which end that is."""
    ends, point = {}, space.unit(leader[None])[0]
    for k in np.flatnonzero(np.minimum(point, 1 - point) <= NEAR_EDGE):
        high, inwards = point[k] > 0.5, np.linspace(0, 1, EDGE_POINTS)
        line = np.repeat(leader[None], EDGE_POINTS, axis=0)
        line[:, k] = space.axes[k].deliverable(1 - inwards if high else inwards)
        points = space.unit(line)
        if not space.allowed(line[:1])[0] or (guard and guard.margin(points[:1])[0][0] < 0):
            continue
        lead, sd = surface.average(partial(Process.against_first, points=points))
        depth = np.abs(points[:, k] - points[0, k])
        inland = np.argmax(depth >= INLAND - 1e-9)
        if depth[lead.argmax()] <= AT_EDGE and lead[inland] < -stdtrit(cells.freedom, QUANTILE) * sd[inland]:
            ends[space.names[k]] = "high" if high else "low"
    return ends or None
