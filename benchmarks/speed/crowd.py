"""Fifty members read a study, at first with no upload and then while large ones are processed."""

import random
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np

from .installations import Installation
from .journey import warm_up
from .measures import Measure, Recorder
from .studies import Study, design
from .visitors import Visitor

READERS = 50
PAUSE = 2  # seconds between a reader's clicks, on average
READ = ("", "batches/1/", "results/", "report/")
UPLOADS = 3  # one lasts too few clicks for a 95th percentile
CALM, BUSY = "readers’ 95th percentile with no upload", "readers’ 95th percentile during an upload"


class Click(NamedTuple):
    start: float
    seconds: float
    failed: bool


@contextmanager
def reading(readers: list[Visitor], study: Study) -> Iterator[list[Click]]:
    clicks: list[Click] = []
    ended = threading.Event()

    def read(reader: Visitor, rng: random.Random) -> None:
        while not ended.wait(rng.expovariate(1 / PAUSE)):
            start = time.perf_counter()
            try:
                failed = reader.ask(study.page + rng.choice(READ), compressed=True).status != 200
            except Exception:  # refused, cut off or timed out
                failed = True
            clicks.append(Click(start, time.perf_counter() - start, failed))

    threads = [threading.Thread(target=read, args=(reader, random.Random(at))) for at, reader in enumerate(readers)]
    for thread in threads:
        thread.start()
    try:
        yield clicks
    finally:
        ended.set()
        for thread in threads:
            thread.join()


def time_readers(recorder: Recorder, installation: Installation) -> None:
    owner, *readers = installation.sign_in(READERS + 1)
    read, uploaded = warm_up(owner), [Study(owner, design(recorder.size)) for _ in range(UPLOADS)]
    for at, reader in enumerate(readers):
        read.admit(reader, "viewer")
        reader.get(read.page + READ[at % len(READ)])
    for study in uploaded:
        study.post("launch/")
    files = [study.results(1) for study in uploaded]
    spans: dict[str, list[tuple[float, float]]] = {CALM: [], BUSY: []}
    with reading(readers, read) as clicks:
        for study, content in zip(uploaded, files, strict=True):
            for name, steps in (
                (CALM, [partial(time.sleep, 2 * PAUSE)]),
                (BUSY, [partial(study.upload, content), partial(study.reach, "collecting", 2)]),
            ):
                start = time.perf_counter()
                for step in steps:
                    step()
                spans[name].append((start, time.perf_counter()))
    for name, within in spans.items():
        made = [click for click in clicks if any(start <= click.start < end for start, end in within)]
        slow = float(np.percentile([click.seconds for click in made], 95))
        recorder.note("page", name, Measure(slow, requests=len(made), errors=sum(click.failed for click in made)))
