"""Runs whole simulated studies and counts how often their reports are right.

    python -m benchmarks.calibration [--jobs N] [--only TEXT]

docs/calibration.md explains the columns.
"""

import argparse
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from experiments_app.engine.narrowing import appraise

from .calibration_cases import BENCHMARK, FLAT_TOO, STRESSES, Case, Study
from .calibration_field import FIELD_CASES, FIELD_FLAT_TOO
from .landscapes import SCENARIOS

BENCHMARK_SEEDS = 32
STUDIES = 150  # of every other case
COLUMNS = ("Studies", "Gain covered", "Half-width", "Optimum in region", "Region's share", "Band", "Conclusive")


class Check(NamedTuple):
    """One report against the truth, or the mean of many."""

    covered: float  # the gain's interval holds the true gain; the runner-up's, if the control wins
    half_width: float  # of that interval, as a share of the difference between the best and worst treatments
    held: float  # the region holds the optimum
    share: float  # of the space, in the region
    band: float  # the share of the plotted curves that lies within their bands
    conclusive: float
    claimed: float  # conclusive, or the gain's interval lies above zero
    unsafe: float  # the recommendation is said to be shown to meet the guardrail, and does not


def favourable(report: Mapping[str, Any]) -> bool:
    return bool(report["conclusive"] or report["gain"]["low"] > 0)


def check(case: Case, number: int) -> Check:
    study = case.study(number)
    experiment = study.experiment
    for _ in study.batches():
        if case.stops_early and not experiment.finished and favourable(experiment.report()):
            break
    return compare(study)


def compare(study: Study) -> Check:
    experiment, case = study.experiment, study.case
    appraisal = appraise(experiment.design, experiment.history, experiment.decision)
    report = appraisal.report
    assert appraisal.picture is not None
    rival = report["runner_up"] or {"treatment": report["best"], "gain": report["gain"]}
    leader, gain = np.array([*rival["treatment"].values()]), rival["gain"]
    baseline = study.control() if report["baseline"] == "control" else study.average()
    true_gain = 0 if case.flat else study.truth(leader[None])[0] - baseline
    corners, optimum = np.array([[*cube.values()] for cube in report["region"]]), study.optimum()
    shown, within = report["guardrail"] and report["guardrail"]["shown"], []
    for k, curve in enumerate(appraisal.picture["slices"]):
        truth = study.truth(np.where(np.arange(len(leader)) == k, np.array(curve["x"])[:, None], leader))
        within.append(np.mean((curve["low"] <= truth) & (truth <= curve["high"])))
    return Check(
        covered=gain["low"] <= true_gain <= gain["high"],
        half_width=(gain["high"] - gain["low"]) / 2 / (case.best - case.worst or np.nan),
        held=bool(((corners[..., 0] <= optimum) & (optimum <= corners[..., 1])).all(1).any()),
        share=report["region_share"],
        band=float(np.mean(within)),
        conclusive=report["conclusive"],
        claimed=favourable(report),
        unsafe=bool(shown and study.breaks_guardrail(np.array([[*report["best"].values()]]))[0]),
    )


def mean(checks: Iterable[Check]) -> Check:
    return Check(*np.mean(list(checks), axis=0).tolist())


def _row(name: str, checks: Sequence[Check], flat: Sequence[Check] = ()) -> str:
    rates = mean(checks)
    figures = [f"{rates.covered:.1%}", f"{rates.half_width:.2f}", f"{rates.held:.1%}", f"{rates.share:.1%}"]
    figures += [f"{rates.band:.1%}", f"{rates.conclusive:.0%}", f"{mean(flat).claimed:.1%}" if flat else ""]
    name += f" (wrongly shown to meet it: {rates.unsafe:.1%})" if "guardrail" in name else ""
    return f"| {name} | {len(checks)} | {' | '.join(figures)} |"


def print_table(run: Callable[[Case, int], list[Check]], seeds: int, studies: int, only: str) -> None:
    print(f"| Case | {' | '.join(COLUMNS)} | False claims if flat |\n|{'---|' * (len(COLUMNS) + 2)}")
    if only in "the benchmark":
        _print_benchmark(run, seeds, studies)
    for name, case in (STRESSES | FIELD_CASES).items():
        if only in name.lower():
            flat = run(case.flattened(), studies) if name in FLAT_TOO + FIELD_FLAT_TOO else ()
            print(_row(name, run(case, studies), flat), flush=True)


def _print_benchmark(run: Callable[[Case, int], list[Check]], seeds: int, studies: int) -> None:
    checks = run(BENCHMARK, seeds * len(BENCHMARK.families) * len(BENCHMARK.scenarios))
    print(_row("**The benchmark**", checks, run(BENCHMARK.flattened(), studies)))
    for name, scenario in SCENARIOS.items():
        part = [one for number, one in enumerate(checks) if BENCHMARK.scenario(number) == scenario]
        print(_row(f"… its `{name}` studies", part), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Count how often simulated studies' reports are right.")
    parser.add_argument("--jobs", type=int, default=1, help="processes to run at once")
    parser.add_argument("--seeds", type=int, default=BENCHMARK_SEEDS, help="of the benchmark, each 24 studies")
    parser.add_argument("--studies", type=int, default=STUDIES, help="of every other case")
    parser.add_argument("--only", default="", help="run only the cases whose names contain this text")
    options = parser.parse_args()
    with ProcessPoolExecutor(options.jobs) as pool:

        def run(case: Case, count: int) -> list[Check]:
            return list(pool.map(partial(check, case), range(count), chunksize=8))

        print_table(run, options.seeds, options.studies, options.only.lower())


if __name__ == "__main__":
    main()
