import subprocess
import sys

import pytest

from tests.processes import ROOT


@pytest.mark.skipif(sys.platform != "linux", reason="the benchmark reads memory from /proc")
def test_the_speed_benchmark_runs_a_small_study_and_writes_its_tables(tmp_path):
    narrowed = ["--sizes", "300", "--databases", "sqlite", "--studies", "roster", "--only", "pages", "downloads"]
    command = [sys.executable, "-m", "benchmarks.speed", *narrowed, "--markdown", tmp_path / "tables.md"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout or done.stderr
    tables = (tmp_path / "tables.md").read_text("utf-8")
    for row in ("upload until the next sheet", "Data download", "page with its charts", "study/ (field, collecting)"):
        assert row in tables
