"""Points gathered into groups, and the groups' means."""

import numpy as np


def group_means(points: np.ndarray, weights: np.ndarray, group: np.ndarray) -> np.ndarray:
    total = np.bincount(group, weights)
    return (
        np.column_stack([np.bincount(group, weights * axis) for axis in points.T]) / np.where(total, total, 1)[:, None]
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
