"""What a run has measured, and the taking of one measure."""

import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from . import memory

REPEATS = 7
REPEAT_SECONDS = 0.5  # a measure is not repeated once it has taken this long


class Key(NamedTuple):
    database: str
    size: int
    study: str
    door: str
    feature: str


@dataclass
class Measure:
    seconds: float
    first_byte: float | None = None
    bytes: int | None = None
    queries: int | None = None
    streamed: bool | None = None
    requests: int | None = None
    errors: int | None = None
    heavy_imports: list[str] | None = None
    processor: float | None = None  # seconds, of the product's processes and not of PostgreSQL's
    peaks: dict[str, float] = field(default_factory=dict)  # megabytes, of the largest process of each kind


@dataclass
class Results:
    measures: dict[Key, Measure] = field(default_factory=dict)
    skipped: set[Key] = field(default_factory=set)
    failures: dict[Key, str] = field(default_factory=dict)


Action = Callable[[], object]


def timed(action: Action) -> Measure:
    """An action may time itself, by returning a Measure."""
    start = time.perf_counter()
    result = action()
    return result if isinstance(result, Measure) else Measure(time.perf_counter() - start)


def median(action: Action, seconds: float = REPEAT_SECONDS) -> Measure:
    taken = [timed(action)]
    while len(taken) < REPEATS and sum(each.seconds for each in taken) < seconds:
        taken.append(timed(action))
    return replace(taken[-1], seconds=statistics.median(each.seconds for each in taken))


@dataclass(frozen=True)
class Recorder:
    """Takes the measures of one study, at one size, on one database."""

    results: Results
    parts: tuple[str, ...]  # of the run that were asked for
    patience: float  # seconds
    database: str = ""
    size: int = 0
    study: str = ""
    processes: Callable[[], dict[str, list[int]]] = dict

    def key(self, door: str, feature: str) -> Key:
        return Key(self.database, self.size, self.study, door, feature)

    def note(self, door: str, feature: str, measure: Measure) -> None:
        self.results.measures[key := self.key(door, feature)] = measure
        figures = [f"{measure.seconds:9.3f} s", *map(str, filter(None, key))]
        figures += [f"processor {measure.processor:.2f} s"] if measure.processor else []
        print(*figures, *(f"{name} {peak:.0f} MB" for name, peak in measure.peaks.items()), sep="  ", file=sys.stderr)

    def step(self, door: str, feature: str, action: Action) -> None:
        """Something that later measures need, so its failure ends those of its study."""
        processes = self.processes()
        pids = [pid for kind in processes.values() for pid in kind]
        for pid in pids:
            memory.forget_peak(pid)
        before = sum(map(memory.processor_seconds, pids))
        measure = timed(action)
        if pids and not measure.peaks:
            measure.processor = sum(map(memory.processor_seconds, pids)) - before
            measure.peaks = {name: max(map(memory.peak_megabytes, kind)) for name, kind in processes.items()}
        self.note(door, feature, measure)

    def attempt(self, door: str, feature: str, action: Action) -> bool:
        """Whether it worked."""
        with self.surviving(door, feature):
            self.step(door, feature, action)
        return self.key(door, feature) in self.results.measures

    def if_quick(self, door: str, feature: str, action: Action) -> bool:
        """For what has no target: skips it if its time at a smaller size says that it would outlast our patience."""
        key = self.key(door, feature)
        smaller = [(at.size, each) for at, each in self.results.measures.items() if at._replace(size=key.size) == key]
        if len(smaller) > 1 and key.size > smaller[-1][0]:
            (low, first), (high, second) = smaller[-2:]
            if second.seconds + (second.seconds - first.seconds) * (key.size - high) / (high - low) > self.patience:
                self.results.skipped.add(key)
                return False
        return self.attempt(door, feature, action)

    @contextmanager
    def surviving(self, door: str, feature: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            key, reason = self.key(door, feature), f"{type(error).__name__}: {str(error)[-400:]}"
            self.results.failures[key] = reason
            print("   failed", *key, reason, sep="  ", file=sys.stderr)
