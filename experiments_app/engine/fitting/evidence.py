"""Cells arranged as the fewest independent measurements that say the same, which is what a fit's cost depends on.

There is one measurement per site (a treatment, over all batches), then the control's, then the contrasts between
batches that come from sites played more than once. s counts sites, r measurements and b batches with results.
"""

from dataclasses import dataclass

import numpy as np

from .cells import Cells
from .grouping import group_means, group_points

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
