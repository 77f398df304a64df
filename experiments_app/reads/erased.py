"""Recognising a study's erased participants when a later file lists them again."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from experiments_app.models import Erasures, Study
from experiments_app.tabular import id_key

SET_ASIDE = "rows of erased participants"
GROUPS = ("stratum", "cluster")
# Shorter text turns up by chance, as 17 does in "17 forms were lost".
SHORTEST_WORD = 3
SHORTEST_NUMBER = 5
LONGEST_AMOUNT = 7  # up to here, a number in a carried column may as well be an income or a postcode
NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")


def placeholder(number: int) -> str:
    """What stands in for the id of the study's nth erased participant."""
    return f"(erased {number})"


def is_placeholder(text: str) -> bool:
    return text.startswith("(erased ") and text.endswith(")")


def is_telling(text: str) -> bool:
    """Whether this identifier, met outside its own column, can be taken to mean the participant."""
    return sum(map(str.isdecimal, text)) >= SHORTEST_NUMBER if NUMBER.fullmatch(text) else len(text) >= SHORTEST_WORD


def may_be_amount(text: str) -> bool:
    return bool(NUMBER.fullmatch(text)) and sum(map(str.isdecimal, text)) <= LONGEST_AMOUNT


def id_columns(units: Iterable[tuple[str, Sequence[str]]]) -> set[int]:
    """From each unit's id and carried cells: the carried columns in which most distinct values are units' ids."""
    ids, columns = set[str](), defaultdict[int, set[str]](set)
    for label, cells in units:
        ids.add(id_key(label))
        for at, cell in enumerate(cells):
            columns[at].add(id_key(cell))
    return {at for at, values in columns.items() if 2 * len(values & ids) > len(values - {""})}


class Erased:
    def __init__(self, study: Study) -> None:
        self.stored = Erasures.objects.filter(study=study).first() or Erasures(study=study)
        self._key = study.id_key.encode()

    def __bool__(self) -> bool:
        return bool(self.stored.units or self.stored.fingerprints)

    @property
    def places(self) -> tuple[int, ...]:
        """On the roster."""
        return tuple(place for place, _ in self.stored.units)

    def fingerprint(self, text: str, role: str = "id") -> str:
        """`role` is "stratum" or "cluster" for a group that was named after the participant."""
        named = f"{role}:{id_key(text)}".encode(errors="replace")
        return hashlib.blake2b(named, key=self._key, digest_size=16).hexdigest()

    def has(self, text: str, role: str = "id") -> bool:
        return bool(self._fingerprints) and self.fingerprint(text, role) in self._fingerprints

    @cached_property
    def _fingerprints(self) -> frozenset[str]:
        return frozenset(self.stored.fingerprints)
