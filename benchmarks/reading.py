"""How long reading a results file takes beside a bare `csv.reader` pass, and how its memory grows.

Run with `python -m benchmarks.reading`.
"""

import csv
import io
import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np

from experiments_app.tabular import Choices, Field, read_answers

ROWS, COLUMNS = 100_000, 40
REPEATS = 3  # the quickest counts, as the one least disturbed


def results_file(columns: int, qualtrics: bool = False) -> bytes:
    """An id, then amounts, scale points, words and counts in turn."""
    generator = np.random.default_rng(0)
    kinds = [
        generator.lognormal(3, 1, ROWS).round(2),
        generator.integers(1, 6, ROWS),
        generator.choice(["North", "South", "Lake shore, east"], ROWS),
        generator.poisson(20, ROWS),
    ]
    table: dict[str, list[object]] = {"assignment_id": [f"B7K-{row:07}" for row in range(ROWS)]}
    if qualtrics:
        system = {"StartDate": "2026-03-01 10:00:00", "Status": 0, "Finished": 1, "ResponseId": "R_1"}
        table |= {name: [value] * ROWS for name, value in system.items()}
    table |= {f"q{at}": generator.permutation(kinds[at % 4]).tolist() for at in range(columns - len(table))}
    text = io.StringIO()
    csv.writer(text).writerows([list(table), *zip(*table.values(), strict=True)])
    return text.getvalue().encode()


def bare(data: bytes) -> None:
    for _ in csv.reader(io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")):
        pass


def read(data: bytes, used: int) -> None:
    fields = [Field(name) for name in [f"q{at}" for at in range(COLUMNS) if at % 4 != 2][:used]]
    answers = read_answers(data, id_name="assignment_id", fields=fields, choices=Choices())
    assert len(answers.ids) == ROWS
    assert not answers.problems


def seconds(work: Callable[[], None]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def megabytes(work: Callable[[], None]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def main() -> None:
    plain = results_file(COLUMNS)
    cases = [("Plain", plain, 1), ("Plain", plain, 3), ("Qualtrics", results_file(COLUMNS, qualtrics=True), 1)]
    print("| File | Size | Outcomes read | `csv.reader` | Reader | Ratio | Peak memory |\n|" + "---|" * 7)
    for name, data, used in [*cases, ("Plain, 120 columns", results_file(3 * COLUMNS), 1)]:
        reading = partial(read, data, used)
        floor, own = np.min([(seconds(partial(bare, data)), seconds(reading)) for _ in range(REPEATS)], axis=0)
        figures = f"{floor:.2f} s | {own:.2f} s | {own / floor:.1f} | {megabytes(reading):.0f} MB"
        print(f"| {name} | {len(data) / 2**20:.0f} MB | {used} | {figures} |")


if __name__ == "__main__":
    main()
