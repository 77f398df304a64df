"""Times every feature against real processes, and compares the results with their targets."""

import argparse
import os
import signal
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from . import crowd, journey, offline, rehearsing, tables
from .installations import DATABASES, POSTGRESQL, bare_place, installed
from .measures import Recorder, Results
from .studies import STUDIES

JOURNEY_PARTS = ("upload", "pages", "downloads", "features")
PARTS = (*JOURNEY_PARTS, "offline", "readers", "workers")


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    add, databases = parser.add_argument, [name.lower() for name in DATABASES]
    add("--sizes", nargs="+", type=int, default=[1_000, 100_000, 1_000_000], metavar="N", help="rows in each batch")
    add("--databases", nargs="+", choices=databases, default=databases)
    add("--studies", nargs="+", choices=STUDIES, default=STUDIES)
    add("--only", nargs="+", choices=PARTS, default=PARTS, help="parts of the run")
    add("--patience", type=float, default=5, metavar="SECONDS", help="for one feature that has no target; inf for all")
    add("--markdown", type=Path, metavar="FILE", help="write the tables here too")
    return parser.parse_args()


def run_journeys(recorder: Recorder, studies: list[str]) -> None:
    with recorder.surviving("", "the installation"), installed(recorder.database) as installation:
        owner, field = installation.sign_in(2)
        journey.warm_up(owner)
        for study in studies:
            of_study = replace(recorder, study=study, processes=installation.processes)
            with of_study.surviving("", "the rest of the study"):
                journey.Journey(of_study, installation, owner, field).run()
        if "features" in recorder.parts:
            journey.back_up(recorder, installation)


def run_offline(recorder: Recorder, sizes: list[int]) -> None:
    with tempfile.TemporaryDirectory(prefix="blin-speed-") as folder:
        place = bare_place(Path(folder))
        with recorder.surviving("command", "starting"):
            offline.time_starts(recorder, place)
        for at_size in (replace(recorder, size=size) for size in sizes):
            offline.time_check_upload(at_size, place)
            with at_size.surviving("library", "the library"):
                offline.time_library(at_size)


def run(asked: argparse.Namespace, results: Results) -> None:
    recorder = Recorder(results, tuple(asked.only), asked.patience)
    databases = [name for name in DATABASES if name.lower() in asked.databases]
    for size in sorted(asked.sizes):
        for database in databases if set(asked.only) & set(JOURNEY_PARTS) else []:
            run_journeys(replace(recorder, database=database, size=size), asked.studies)
    for database in databases if "readers" in asked.only else []:
        on_it = replace(recorder, database=database, size=min(max(asked.sizes), journey.FLOOR_SIZE))
        with on_it.surviving("page", "readers"), installed(database) as installation:
            crowd.time_readers(on_it, installation)
    if "workers" in asked.only and POSTGRESQL in databases:
        on_it = replace(recorder, database=POSTGRESQL)
        with on_it.surviving("API", "workers"), installed(POSTGRESQL, *rehearsing.ONE_PROCESS) as installation:
            rehearsing.time_workers(replace(on_it, processes=installation.processes), installation)
    if "offline" in asked.only:
        run_offline(recorder, sorted(asked.sizes))


def main() -> None:
    asked, results, start = options(), Results(), time.monotonic()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped too
    try:
        run(asked, results)
    finally:  # an interrupted run still shows what it has
        text = tables.written(results)
        print(f"{text}\nThe run took {time.monotonic() - start:.0f} s on {os.cpu_count()} cores.")
        if asked.markdown:
            asked.markdown.write_text(text, encoding="utf-8")
    sys.exit(bool(results.failures))


if __name__ == "__main__":
    main()
