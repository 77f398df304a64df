"""Telling whoever waits how far a read has come."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

EVERY = 10_000  # rows: a twentieth of a second or so

Row = TypeVar("Row")
_listener: ContextVar[Callable[[float], object] | None] = ContextVar("listener", default=None)


@contextmanager
def reporting(callback: Callable[[float], object]) -> Iterator[None]:
    """Reads in this context call `callback` every so often with the share of their rows that is done, from 0 to 1."""
    token = _listener.set(callback)
    try:
        yield
    finally:
        _listener.reset(token)


def tracked(rows: Iterator[Row], most: int) -> Iterator[Row]:
    callback = _listener.get()
    return rows if callback is None else _reported(rows, most, callback)


def _reported(rows: Iterator[Row], most: int, callback: Callable[[float], object]) -> Iterator[Row]:
    for done, row in enumerate(rows):
        if not done % EVERY:
            callback(done / most)
        yield row
    callback(1.0)
