"""Reading many cells at once. $1,234.50 and $9,876.10 have one shape, so the rules for a cell run once for both."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from .cells import read_number, tidy

BLOCK = 50_000  # texts handled together: enough to share the work, few enough to copy
SEPARATOR = "\0"  # no source lets it into a cell
INNER_ZERO = re.compile(rb"0(?<=[0-9.,]0)")  # a leading zero is part of the shape: 0,125 cannot be 125
ONES = bytes.maketrans(b"23456789", b"11111111")
COMMA_TO_POINT = bytes.maketrans(b",", b".")
NOT_KEPT = {mark: bytes(set(range(256)) - set(f"0123456789{mark}{SEPARATOR}".encode())) for mark in ".,"}


def read_numbers(texts: Sequence[str]) -> tuple[NDArray[np.float64], dict[str, list[int]]]:
    """Each text's `read_number` as (2, n), with a decimal point and with a comma; and which texts carry each unit."""
    readings = np.full((2, len(texts)), np.nan)
    units: dict[str, list[int]] = defaultdict(list)
    for shape, members in _group_by_shape(texts):
        number = read_number(tidy(shape))
        if number.unit:
            units[number.unit] += members
        for way, (mark, sample) in enumerate(zip(".,", number[:2], strict=True)):
            if not math.isnan(sample):
                readings[way, members] = _read_alike([texts[at] for at in members], shape, sample, mark)
    return readings, dict(units)


def _group_by_shape(texts: Sequence[str]) -> Iterator[tuple[str, list[int]]]:
    for start in range(0, len(texts), BLOCK):
        joined = SEPARATOR.join(texts[start : start + BLOCK]).encode()
        groups = defaultdict(list)
        for at, shape in enumerate(INNER_ZERO.sub(b"1", joined).translate(ONES).decode().split(SEPARATOR), start):
            groups[shape].append(at)
        yield from groups.items()


def _read_alike(texts: list[str], shape: str, sample: float, mark: str) -> NDArray[np.float64]:
    """Where the digits alone give the shape's own size, they give every text's. Words and exponents go one by one."""
    try:
        if _magnitudes([shape], mark)[0] == abs(sample):
            return np.copysign(_magnitudes(texts, mark), sample)
    except ValueError:
        pass
    return np.array([read_number(tidy(text))[mark == ","] for text in texts])


def _magnitudes(texts: list[str], mark: str) -> NDArray[np.float64]:
    digits = SEPARATOR.join(texts).encode().translate(COMMA_TO_POINT, NOT_KEPT[mark])
    return np.fromiter(map(float, digits.split(SEPARATOR.encode())), float, len(texts))
