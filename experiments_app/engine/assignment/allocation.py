"""Who gets what: a menu's shares turned into rows, with exact probabilities."""

import numpy as np

BITS = 40  # of a share: exact to a part in 10 ** 12, while a share of the largest study still fits 64 bits
TABLE_ROWS = 64  # with more strata than this, those of one size are rounded together


def randomise(shares: np.ndarray, rows: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's entry, by systematic sampling from a random start and then a shuffle.

    Every count is its share of the rows rounded up or down, and equals that share on average, so a row's chance of an
    entry is exactly the entry's share. The same holds for every run of neighbouring entries.
    """
    ends = np.round(np.cumsum(shares) / shares.sum() * rows, 7)  # so that whole shares are whole, despite float error
    counts = np.diff(np.floor(ends + rng.random()), prepend=0).astype(int)
    return rng.permutation(np.repeat(np.arange(len(shares)), counts))


def randomise_within(shares: np.ndarray, stratum: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each unit's entry, with the guarantees of `randomise` both in every stratum and overall.

    Strata of one size can be rounded as a group, whose entries are then dealt round them like cards. That keeps the
    table small however many strata there are.
    """
    _, stratum, sizes = np.unique(stratum, return_inverse=True, return_counts=True)
    by_size = np.lexsort((rng.random(len(sizes)), sizes))
    group = np.empty_like(sizes)
    starts = ranks_within(sizes[by_size]) % -(-len(sizes) // TABLE_ROWS) == 0
    group[by_size] = np.cumsum(starts) - 1
    counts = round_table(np.bincount(group, sizes).astype(np.int64), shares, rng)
    deck = np.repeat(np.tile(np.arange(len(shares)), len(counts)), counts.ravel())
    shuffled = rng.permutation(len(stratum))
    turn = np.empty_like(stratum)
    turn[shuffled] = ranks_within(stratum[shuffled])
    entry = np.empty_like(stratum)
    entry[np.lexsort((np.argsort(by_size)[stratum], turn, group[stratum]))] = deck
    return entry


def round_table(sizes: np.ndarray, shares: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Unbiased controlled rounding of sizes x shares: each cell and each column's total goes up or down to a whole.

    An extra row makes every column's total whole. Binary digits are then cleared from the last: the cells that have
    the digit are even in number along every row and column, so they form loops, and a coin says which alternate
    cells of a loop gain it and which lose it. No total changes, and no cell changes on average.
    """
    ends = np.cumsum(shares)
    table = np.outer(sizes, np.diff(np.rint(ends / ends[-1] * 2**BITS).astype(np.int64), prepend=0))
    table = np.vstack([table, -table.sum(0) % 2**BITS])
    for bit in range(BITS):
        rows, columns = np.nonzero(table >> bit & 1)
        if len(rows):
            table[rows, columns] += _alternating_signs(columns, rng) << bit
    return table[:-1] >> BITS


def _alternating_signs(columns: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Random signs for cells listed row by row, opposite within each pair along a row and each pair down a column."""
    cells, down = np.arange(len(columns)), np.argsort(columns, kind="stable")
    along, partner = cells ^ 1, np.empty_like(cells)
    partner[down] = down[along]
    # Two steps round a loop keep the sign. Doubling the stride names each half of a loop after its first cell.
    half, stride = cells, partner[along]
    while ((earlier := np.minimum(half, half[stride])) != half).any():
        half, stride = earlier, stride[stride]
    coin = rng.random(len(cells)) < 0.5
    return np.where(coin[np.minimum(half, half[along])] ^ (half < half[along]), 1, -1)


def ranks_within(group: np.ndarray) -> np.ndarray:
    """How many earlier items are in each item's group."""
    order = np.argsort(group, kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(group)) - np.searchsorted(group[order], group[order])
    return ranks


def most_assigned(shares: np.ndarray, rows: int, marked: np.ndarray) -> np.ndarray:
    """For each column of (entries, k) marks, the most rows that any draw can give to the marked entries.

    Running totals along the menu are rounded up or down, as each count is, so two states per entry cover every draw.
    """
    ends = np.round(np.r_[0, np.cumsum(shares)] / shares.sum() * rows, 7)
    totals = np.column_stack([np.floor(ends), np.ceil(ends)])
    counts = totals[1:, :, None, None] - totals[:-1, None, :, None]  # (entries, state after, state before, 1)
    barred = np.where(np.abs(counts - np.diff(ends)[:, None, None, None]) < 1 - 1e-9, 0, -np.inf)
    most = np.zeros((2, marked.shape[1]))
    for count, bar, marks in zip(counts, barred, marked, strict=True):
        most = (most + bar + count * marks).max(1)
    return most.max(0).astype(int)


def rounded_for_most(shares: np.ndarray, rows: int, worth: np.ndarray) -> np.ndarray:
    """Of all the ways to round these shares of the rows up or down, the counts that favour the greatest worth."""
    exact = np.round(shares / shares.sum() * rows, 7)
    counts = np.floor(exact).astype(int)
    open_ = np.flatnonzero(exact > counts)
    counts[open_[np.argsort(-worth[open_], kind="stable")[: rows - counts.sum()]]] += 1
    return counts


def spread_order(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """An order that keeps near points together, so that a systematic sample of them covers the space.

    The points are halved along each axis in turn. A coin says which half comes first, or else a sample's stride could
    fall in step with an axis and never vary it.
    """
    group = np.zeros(len(points), dtype=int)
    for level in range((len(points) - 1).bit_length()):
        order = np.lexsort((points[:, level % points.shape[1]], group))
        sizes = np.bincount(group)
        rank = np.empty_like(group)
        rank[order] = np.arange(len(points))
        upper = rank >= (np.cumsum(sizes) - sizes / 2)[group]
        group = 2 * group + (upper ^ (rng.random(len(sizes)) < 0.5)[group])
    return np.argsort(group, kind="stable")
