"""The manual's examples, run as they are written against a real server."""

import json
import shlex
import subprocess
import sys

import pytest

from experiments_app.engine import Design
from tests.docs.manual import code, examples
from tests.processes import BLIN, ROOT, Server, require
from tests.remote import parse

USUAL_ADDRESS = "http://127.0.0.1:8000"
BEST_PRICE = 7.5  # of the design's prices, the one that maximises (price - 3.5) / (1 + exp((price - 8) / 1.5))

DESIGN = "api.md", "A whole study", "json"
SET_UP = "api.md", "A whole study", "sh"
SHELL = "api.md", "In the shell", "sh"
PYTHON = "api.md", "In Python", "python"
R = "api.md", "In R", "r"
LIBRARY = "api.md", "The library", "python"
CHECK_UPLOAD = "files.md", "Checking a file without a study", "sh"
SIMULATE = "rehearsal.md", "The command", "sh"
BACKUP = "server.md", "Backups", "sh"
RUN = [SET_UP, SHELL, PYTHON, R, LIBRARY, CHECK_UPLOAD, SIMULATE, BACKUP]

NOT_RUN = {
    ("README.md", "BLiN Field", "sh"): "It installs the checkout and runs these tests, as .ci/run does.",
    ("server.md", "One machine", "sh"): "It needs a Docker engine. .ci/image-check runs the image's commands.",
    ("server.md", "Compose", "sh"): "It needs a Docker engine. .ci/image-check runs the services' commands.",
    ("server.md", "Under Compose", "sh"): "It needs a Docker engine.",
    ("server.md", "By hand", "sh"): "It names other hosts. tests/deployment runs these commands on its own databases.",
    ("server.md", "Behind a proxy", "nginx"): "tests/deployment/test_proxy.py runs it.",
    ("speed.md", "Running the benchmark", "sh"): "It takes minutes, and needs an idle machine.",
}

# Each with what goes before an example. `blin` is this checkout's, whether or not it is installed.
INTERPRETERS = {
    "sh": ("bash", f'set -euo pipefail\nblin() {{ {shlex.join(BLIN)} "$@"; }}\n'),
    "python": (sys.executable, ""),
    "r": ("Rscript", ""),
}


class Reader:
    """Someone with a server of their own, who has followed the set-up in the API's page."""

    def __init__(self, server):
        self.env = server.env | {"PYTHONPATH": str(ROOT)}
        set_up = code(SET_UP).replace(USUAL_ADDRESS, server.url) + 'echo "$BLIN_API" "$BLIN_TOKEN"'
        address, token = self.execute("sh", set_up, server.folder).split()
        assert address.startswith(server.url)
        self.env |= {"BLIN_API": address, "BLIN_TOKEN": token}

    def run(self, place, folder):
        (folder / "design.json").write_text(code(DESIGN), encoding="utf-8")
        return self.execute(place[-1], code(place), folder)

    def execute(self, language, text, folder):
        program, opening = INTERPRETERS[language]
        (folder / "example").write_text(opening + text, encoding="utf-8")
        line = [require(program), "example"]
        done = subprocess.run(line, cwd=folder, env=self.env, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as server:
        yield Reader(server)


def test_every_example_is_run_or_has_a_reason_not_to_be():
    assert sorted(each.place for each in examples() if each.language != "json") == sorted([*RUN, *NOT_RUN])


@pytest.mark.parametrize("example", [each for each in examples() if each.language == "json"], ids=lambda e: e.heading)
def test_every_json_example_is_a_valid_design(example):
    document = json.loads(example.code)
    assert Design.from_dict(document).to_dict() == document


@pytest.mark.parametrize(
    ("place", "needs"), [(SHELL, ["curl", "jq", "awk"]), (PYTHON, []), (R, [])], ids=["sh", "py", "r"]
)
def test_a_whole_study_runs_over_the_api_and_finds_the_best_price(place, needs, reader, tmp_path):
    for program in needs:
        require(program)
    assert float(reader.run(place, tmp_path).split()[-1]) == pytest.approx(BEST_PRICE, abs=1)
    rows = parse((tmp_path / "data.csv").read_bytes())
    assert len(rows) == sum(json.loads(code(DESIGN))["batches"])
    assert {row["bought"] for row in rows} == {"0", "1"}


def test_a_whole_study_runs_in_the_library_and_finds_the_best_price(reader, tmp_path):
    assert float(reader.run(LIBRARY, tmp_path)) == pytest.approx(BEST_PRICE, abs=1)


def test_a_file_is_checked_without_a_study(reader, tmp_path):
    (tmp_path / "results.csv").write_text("assignment_id;Bought\nKTB-XRMDQF;yes\nKTB-BDFGHJ;no\n")
    assert reader.run(CHECK_UPLOAD, tmp_path).split()[1:] == ["KTB-XRMDQF,1", "KTB-BDFGHJ,0"]


def test_a_design_is_rehearsed_from_the_command_line(reader, tmp_path):
    assert "tell the treatments apart" in reader.run(SIMULATE, tmp_path)


def test_a_backup_of_a_running_server_restores_into_an_empty_folder(reader, tmp_path):
    assert "Restored." in reader.run(BACKUP, tmp_path)
    assert any((tmp_path / "restored").iterdir())
