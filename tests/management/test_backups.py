"""Backups of real servers."""

import zipfile
from concurrent.futures import ThreadPoolExecutor
from copy import copy

import pytest

from tests.deployment.hosts import refusal
from tests.processes import Server, postgresql
from tests.remote import RemoteStudy
from tests.studies import DESIGN, results


def moved(study, server):
    """The same study and token, on another server."""
    study = copy(study)
    study.server = server
    return study


@pytest.fixture
def study(server):
    study = RemoteStudy(server, DESIGN | {"batches": [40, 40, 40], "roster": {"id": "plot", "carry": ["note"]}})
    roster = "\n".join(["plot,note", *(f"P{n},é\\{n}" for n in range(120))]).encode()
    study.call("POST", "roster/", 201, files={"file": ("plots.csv", roster)})
    study.call("POST", "launch/")
    study.upload(results(study.table("batches/1/sheet.csv")))
    study.settled()
    return study


def test_a_study_carries_on_after_a_trip_through_postgresql(server, study, tmp_path):
    first, second = tmp_path / "first.zip", tmp_path / "second.zip"
    server.run("backup", first)
    before, rows = study.settled(), study.table("batches/2/sheet.csv")
    study.upload(results(rows))
    study.settled()
    with postgresql() as url:
        team = Server(tmp_path / "team", DATABASE_URL=url)
        team.run("restore", first)
        with team:
            there = moved(study, team)
            assert (there.settled(), there.table("batches/2/sheet.csv")) == (before, rows)
            there.upload(results(rows))
            there.settled()
            team.run("backup", second)
    home = Server(tmp_path / "home")
    home.run("restore", second)
    with home:
        assert moved(study, home).table("data.csv") == study.table("data.csv")


def test_a_backup_taken_during_uploads_holds_whole_uploads_and_never_overwrites(server, study, tmp_path):
    rows, file = study.table("batches/2/sheet.csv"), tmp_path / "backup.zip"
    with ThreadPoolExecutor(1) as pool:
        taking, round_number = pool.submit(server.run, "backup", file), 0
        while not taking.done():
            round_number += 1
            study.upload(results(rows[:30], lambda row, value=round_number: value), replace="true")
    taking.result()
    assert "exists already" in refusal(server, "backup", file)
    assert "in use" in refusal(server, "restore", file)

    other, cut = Server(tmp_path / "other"), tmp_path / "cut.zip"
    with zipfile.ZipFile(file) as whole, zipfile.ZipFile(cut, "w") as partial:
        for name in whole.namelist()[:-1]:
            partial.writestr(name, whole.read(name))
    assert "Nothing was restored" in refusal(other, "restore", cut)
    other.run("restore", file)
    with other:
        restored = moved(study, other)
        uploads = len(restored.call("GET", "uploads/").json()) - 1
        assert {row["spent"] for row in restored.table("data.csv")[40:70]} == {str(uploads)}


def test_an_upgrade_backs_up_first_and_that_backup_restores(tmp_path):
    old, new = Server(tmp_path / "old"), Server(tmp_path / "new")
    old.run("token", "owner@example.org")
    assert not (old.folder / "data" / "backups").exists()
    old.run("migrate", "knox", "0008", "--skip-checks")
    with old:
        (backup,) = (old.folder / "data" / "backups").iterdir()
    new.run("restore", backup)
    assert "[ ]" not in new.run("showmigrations", "--skip-checks")
    listing = "from knox.models import AuthToken; print(AuthToken.objects.get().user.email)"
    assert new.run("shell", "--no-imports", "-c", listing).strip() == "owner@example.org"
