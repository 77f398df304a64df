"""What needs no server: the library, and the commands that use no database."""

import json
import multiprocessing
import os
import re
import subprocess
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np

from tests.processes import Server

from . import memory
from .installations import BLIN, command
from .measures import Action, Measure, Recorder, median, timed
from .rehearsing import BATCH, GUESS
from .studies import as_csv, design, results_file, spent

HELP, CHECK = "blin --help", "blin check-upload"
HEAVY = re.compile(r"\| +(scipy|matplotlib)$", re.MULTILINE)


def _library(size: int) -> dict[str, Measure]:
    from experiments_app.engine import Design, Experiment

    rng, taken = np.random.default_rng(0), {}
    for rows in (200, size):  # the first study pays for the imports
        experiment = Experiment(Design.from_dict(design(rows)))
        for batch in (1, 2):
            taken[f"ask, batch {batch}"] = _with_peak(experiment.ask)
            observed = {"spent": spent(experiment.ask()["incentive"], rng)}
            taken[f"tell, batch {batch}"] = _with_peak(partial(experiment.tell, observed))
        taken["report"] = _with_peak(experiment.report)
    return taken


def _with_peak(action: Action) -> Measure:
    memory.forget_peak(os.getpid())
    return replace(timed(action), peaks={"library": memory.peak_megabytes(os.getpid())})


def time_library(recorder: Recorder) -> None:
    """In a new process, so that the memory is the library's own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for feature, measure in pool.submit(_library, recorder.size).result().items():
            recorder.note("library", feature, measure)


def _check_upload(place: Server, rows: int) -> list[str]:
    sheet = as_csv({"assignment_id": [f"KTB-{row:07}" for row in range(rows)], "incentive": np.full(rows, 100)})
    (place.folder / "results.csv").write_bytes(results_file(sheet))
    return ["check-upload", "results.csv", "--outcome", "spent"]


def time_check_upload(recorder: Recorder, place: Server) -> None:
    recorder.attempt("command", CHECK, partial(command, place, *_check_upload(place, recorder.size)))


def time_starts(recorder: Recorder, place: Server) -> None:
    for name, arguments in ((HELP, ["--help"]), (f"{CHECK} of ten rows", _check_upload(place, 10))):
        environment = place.env | {"PYTHONPROFILEIMPORTTIME": "1"}
        done = subprocess.run([*BLIN, *arguments], env=environment, cwd=place.folder, capture_output=True, text=True)
        measure = median(partial(command, place, *arguments), 1)
        recorder.note("command", name, replace(measure, heavy_imports=HEAVY.findall(done.stderr)))
    (place.folder / "design.json").write_text(json.dumps(design(BATCH)))
    guess = [f"--{key}={value}" for key, value in (GUESS | {"studies": 20}).items()]
    recorder.attempt("command", "blin simulate, 20 studies", partial(command, place, "simulate", "design.json", *guess))
