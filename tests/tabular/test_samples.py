"""Real exports, checked against the table of right answers that comes with them."""

import csv
import re
from pathlib import Path

import pytest
from django.core.management import call_command

SAMPLES = Path(__file__).parents[3] / "shared" / "survey-exports" / "samples"
LINES = (SAMPLES / "SOURCES.md").read_text("utf-8").splitlines() if SAMPLES.is_dir() else []
TABLE = [[cell.strip(" `") for cell in line.split("|")[1:]] for line in LINES if re.match(r"\| [\w-]+/", line)]


@pytest.mark.parametrize("sample", TABLE, ids=[sample[0] for sample in TABLE])
def test_a_real_export_gives_its_right_answer(sample, capsys):
    file, *_, unusable, id_column, outcome, total = sample[:11]
    call_command("check-upload", SAMPLES / file, "--id", id_column, "--outcome", outcome)
    out, err = capsys.readouterr()
    header, *rows = csv.reader(out.splitlines())
    assert header == ["id", "outcome"]
    if total.startswith("no usable rows"):
        assert rows == []
    else:
        assert round(sum(float(value) for _, value in rows), 6) == float(total.split()[0])
    count, _, reason = unusable.partition(" ")
    assert re.findall(r"Set aside, (\w+) responses: (\d+)", err) == ([(reason, count)] if reason else [])
    assert not any(key.endswith(".0") for key, _ in rows)
