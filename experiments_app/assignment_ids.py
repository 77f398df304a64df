"""Assignment ids such as KTB-XRMDQF: the study's prefix, a shuffled serial number and a check letter.

Ids are consonants only, so a spreadsheet never takes one for a number, a date or an amount of money, and none
spells a word. Issued ids are matched by decoding them, so nothing here may change once a sheet is out.
"""

import hashlib
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

# A prime number of letters lets one check letter catch every wrong letter and every swap of two. L is easily misread.
LETTERS = "BCDFGHJKMNPQRSTVWXZ"
BASE = len(LETTERS)
DIGITS = 5
CAPACITY = BASE**DIGITS
# Two passes make every letter depend on every digit of the serial number.
STEPS = [position for _ in range(2) for position in range(DIGITS)]

_PLACES = BASE ** np.arange(DIGITS)
_WEIGHTS = np.arange(2, DIGITS + 2)  # distinct, and distinct from the check letter's weight of -1
_CODE_POINTS = np.array([ord(letter) for letter in LETTERS], dtype=np.uint32)
_DIGIT_OF = np.full(128, -1)
_DIGIT_OF[_CODE_POINTS] = np.arange(BASE)


def new_prefix(length: int) -> str:
    return "".join(secrets.choice(LETTERS) for _ in range(length))


@dataclass(frozen=True)
class IdScheme:
    """Turns a study's serial numbers, from 0, into ids and back."""

    prefix: str
    key: str

    def ids(self, serials: NDArray[np.int64]) -> list[str]:
        digits = serials // _PLACES[:, None] % BASE
        for table, at in zip(self._tables, STEPS, strict=True):
            digits[at] = (digits[at] + table[digits[at - 1], digits[at - 2]]) % BASE
        letters = _CODE_POINTS[np.vstack([digits, _WEIGHTS @ digits % BASE]).T]
        bodies = np.ascontiguousarray(letters).view(f"U{DIGITS + 1}").ravel()
        return np.strings.add(f"{self.prefix}-", bodies).tolist()

    def serials(self, ids: Sequence[str]) -> NDArray[np.int64]:
        """The serial number of each id, whatever its case, spaces or hyphen; -1 if it is not one of this study's."""
        start, width = len(self.prefix), len(self.prefix) + DIGITS + 1
        # The spare last place is empty only if the id was no longer than it should be.
        texts = np.array([text.upper().replace("-", "").replace(" ", "") for text in ids], dtype=f"U{width + 1}")
        points = texts.view(np.uint32).reshape(len(ids), width + 1).T
        body = _DIGIT_OF[np.minimum(points[start:width], 127)]
        digits = body[:DIGITS]
        valid = np.strings.startswith(texts, self.prefix) & (points[width] == 0) & (body >= 0).all(axis=0)
        valid &= _WEIGHTS @ digits % BASE == body[DIGITS]
        for table, at in zip(self._tables[::-1], STEPS[::-1], strict=True):
            digits[at] = (digits[at] - table[digits[at - 1], digits[at - 2]]) % BASE
        return np.where(valid, _PLACES @ digits, -1)

    def count(self, texts: Sequence[str]) -> int:
        """How many of these are ids of this study."""
        return int((self.serials(texts) >= 0).sum())

    @cached_property
    def _tables(self) -> NDArray[np.uint8]:
        stream = hashlib.shake_256(self.key.encode()).digest(len(STEPS) * BASE * BASE)
        return np.frombuffer(stream, dtype=np.uint8).reshape(len(STEPS), BASE, BASE)
