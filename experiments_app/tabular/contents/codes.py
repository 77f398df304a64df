"""Spotting numbers such as -99 that a survey uses for "no answer"."""

import math

import numpy as np
from numpy.typing import NDArray

# 77, 88, 97, 98, 99, 666, 777, 888, 996 to 999 and so on up to nine digits, of either sign; and the small negatives.
_POSITIVE = [
    *(77, 88, 97, 98, 99),
    *(int(digit * length) for digit in "678" for length in range(3, 10)),
    *(10**length - less for length in range(3, 10) for less in (1, 2, 3, 4)),
    *(99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99),
]
CODES = np.array([*_POSITIVE, *(-code for code in _POSITIVE), -96, -66, -55, -9, -8, -7, -1], float)

# The gap to the other values, as a share of their range, beyond which a code stands apart. Short codes are often real.
SHORT_GAP, LONG_GAP = 0.4, 0.1
FEW = 20  # with fewer values than this, gaps are common, and a short code needs one as wide as their range
DEEPER = 3  # -99 stands out if it is this many times as far below zero as any other value
HEAP = 3  # a long code among the other values stands out if it is this many times as common as any of them
PRICES, STEP = 10, 2.5  # after a list of this few amounts, such as 0 and 49, one this many times the last is the next
CHANCE = 2.5  # standard errors by which a count can differ from what is expected


def suspected_codes(values: NDArray[np.float64], allowed: NDArray[np.bool_]) -> list[float]:
    """The codes among these values that are not allowed, or that stand apart from the rest."""
    coded = np.isin(values, CODES)
    if not coded.any():
        return []
    others = values[~coded & allowed]
    commonest = int(np.unique(others[others != 0], return_counts=True)[1].max(initial=1))
    suspected = []
    # From the smallest up, so that a real 97 vouches for a real 99.
    for code in sorted(np.unique(values[coded]).tolist(), key=abs):
        here = values == code
        if not allowed[here].all() or _stands_apart(code, int(here.sum()), others, commonest):
            suspected.append(code)
        else:
            others = np.append(others, code)
    return suspected


def _is_tail(count: int, others: NDArray[np.float64]) -> bool:
    """Whether this many -1s are what the numbers of 0s and 1s lead one to expect, as whole numbers thin out."""
    zeros, ones = int((others == 0).sum()), int((others == 1).sum())
    if zeros - ones > CHANCE * math.sqrt(zeros + ones) and count < ones / 4:
        return False  # counts pile up against zero and stop there
    expected = min(zeros + 1, (zeros + 1) ** 2 / (ones + 1))
    return count <= max(1, expected + CHANCE * math.sqrt(expected))


def _stands_apart(code: float, count: int, others: NDArray[np.float64], commonest: int) -> bool:
    long = abs(code) > 100
    if not others.size:
        return long or code < -1
    low, high = others.min(), others.max()
    if code == -1 and low == 0 and (others == np.round(others)).all():
        return not _is_tail(count, others)
    if code < 0 <= low and (code < -1 or count > 1):
        return True
    if code < min(-10, DEEPER * low):
        return True
    if high < code <= STEP * high and np.unique(others).size <= min(PRICES, others.size / 3):
        return False
    share = LONG_GAP if long else SHORT_GAP if others.size >= FEW else 1
    gap = max(low - code, code - high)
    return bool(gap > share * (high - low) or (long and count >= HEAP * commonest))
