"""Cells arranged as the fewest independent measurements that say the same, which is what a fit's cost depends on.

There is one measurement per site (a treatment, over all batches), then the control's, then the contrasts between
batches that come from sites played more than once. s counts sites, r measurements and b batches with results.
"""

from dataclasses import dataclass

import numpy as np

from .cells import Cells, group_means

MAX_SITES = 320  # near treatments are pooled beyond this, which bounds a fit's time and memory


@dataclass(frozen=True, eq=False)
class Evidence:
    sites: np.ndarray  # (s, d) unit coordinates
    value: np.ndarray  # (r,)
    variance: np.ndarray  # (r,)
    shifts: np.ndarray  # (r, b) how much of each batch's shift a measurement holds
    has_control: bool  # if so, measurement s is the control's
    noise: float
    freedom: float


def gather(cells: Cells) -> Evidence:
    treated, weight = ~cells.control, 1 / cells.variance
    site = np.empty(len(weight), dtype=int)
    site[treated] = group_points(cells.points[treated], weight[treated], MAX_SITES)
    site[cells.control] = count = site[treated].max() + 1
    batch = np.unique(cells.batch, return_inverse=True)[1]

    weights = np.zeros((site.max() + 1, batch.max() + 1))
    np.add.at(weights, (site, batch), weight)
    total = weights.sum(1)
    mean = np.bincount(site, weight * cells.mean) / total
    mix = weights / total[:, None]

    precision, contrasts = np.linalg.eigh(np.diag(weights.sum(0)) - weights.T @ mix)
    informative = precision > 1e-9 * total.sum()
    precision, contrasts = precision[informative], contrasts[:, informative].T
    observed = contrasts @ np.bincount(batch, weight * (cells.mean - mean[site])) / precision
    return Evidence(
        sites=group_means(cells.points, weight, site)[:count],
        value=np.concatenate([mean, observed]),
        variance=1 / np.concatenate([total, precision]),
        shifts=np.vstack([mix, contrasts]),
        has_control=bool(cells.control.any()),
        noise=cells.noise,
        freedom=cells.freedom,
    )


def group_points(points: np.ndarray, weights: np.ndarray, most: int) -> np.ndarray:
    """Number the distinct points from 0. If there are too many, pool near ones, least where the weight is most."""
    order = np.lexsort(points.T)
    group = np.empty(len(points), dtype=int)
    group[order] = np.cumsum(np.r_[False, np.diff(points[order], axis=0).any(1)])
    if group.max() < most:
        return group
    group[:], count, rows = 0, 1, np.arange(len(points))
    while count < most:
        offset = points - group_means(points, weights, group)[group]
        scatter = group_means(offset**2, weights, group)
        loss = np.where(scatter.max(1) > 1e-20, scatter.max(1) * np.bincount(group, weights), 0)
        worst = np.argsort(-loss, kind="stable")[: min(max(count // 2, 1), most - count, np.count_nonzero(loss))]
        if not len(worst):
            break
        twin = np.zeros(count, dtype=int)
        twin[worst] = count + np.arange(len(worst))
        moves = (twin[group] > 0) & (offset[rows, scatter.argmax(1)[group]] > 0)
        group = np.unique(np.where(moves, twin[group], group), return_inverse=True)[1]
        if group.max() < count:
            break
        count = group.max() + 1
    return group
