"""PostgreSQL goes away, or a disk fills: a clear error, nothing stored in part, and recovery without a hand."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from io import BytesIO
from zipfile import ZipFile

import pytest

from experiments_app.models.work import ATTEMPTS
from tests.faults.disks import full, small_disk
from tests.faults.fieldwork import LARGE, Fieldwork
from tests.faults.installation import MODES, PATIENCE, Installation
from tests.processes import wait_until
from tests.studies import results

NO_DATABASE, NO_ROOM = "database is not answering", "disk is full"


def assert_unavailable(response, cause):
    assert response.status_code == 503, response.text
    assert int(response.headers["Retry-After"]) > 0
    if "/api/" in response.url:
        assert cause in response.json()["detail"]
    else:
        assert "<h1>Not available just now</h1>" in response.text
        assert cause in response.text


def assert_recovered(site, study):
    """Of the attempts at its decision, only the one that finished counts."""
    assert study.state() == ("collecting", 2)
    status, attempts, limit = site.rows("job", "status, attempt, attempt_limit", study)[0]
    assert (status, limit - attempts) == ("done", ATTEMPTS - 1)
    assert attempts > 1
    assert study.outcome()["events"] == [1, 2, 1, 1]
    wait_until(site.healthy)


def interruptions(site):
    """How many times the worker's task has raised."""
    return (site.folder / ("worker.log" if site.team else "serve.log")).read_text().count("Task blin.work")


def send_by_page(site, study, content):
    return site.page(f"/studies/{study.id}/uploads/", "POST", files={"file": ("results.csv", content)})


def test_without_postgresql_every_request_says_so_and_afterwards_the_first_succeeds(team):
    study = Fieldwork(team)
    content = results(study.launched())
    with team.without_postgresql("fast"):
        for response in [
            study.ask("GET"),
            study.offer(content),
            study.offer(content + b"\n" * 2**24),
            team.page("/"),
            team.page(f"/studies/{study.id}/"),
            send_by_page(team, study, content),
            team.page("/accounts/login/", "POST", data={"login": "owner@example.org", "password": "a guess"}),
        ]:
            assert_unavailable(response, NO_DATABASE)
        assert team.page("/healthz").status_code == 503
    assert [study.answered() for _ in range(8)] == [0] * 8
    assert study.play().state() == ("finished", 2)


def test_postgresql_crashes_under_an_upload_a_download_and_a_decision(team):
    uploading, deciding = Fieldwork(team, batches=[LARGE]), Fieldwork(team)
    content = results(uploading.launched())
    rows, before = deciding.launched(), interruptions(team)
    with ThreadPoolExecutor() as pool, ExitStack() as outage:
        with team.holding("sheet") as sheet_written:
            deciding.upload(results(rows))
            sheet_written()
            with team.holding("results") as results_written:
                upload = pool.submit(uploading.offer, content)
                results_written()
                with team.holding("download") as header_written:
                    download = pool.submit(uploading.ask, "GET", "batches/1/sheet.csv")
                    header_written()
                    outage.enter_context(team.without_postgresql("immediate"))
        assert_unavailable(upload.result(), NO_DATABASE)
        assert_unavailable(download.result(), NO_DATABASE)
        wait_until(lambda: interruptions(team) > before, PATIENCE)
    assert (uploading.answered(), uploading.call("GET", "uploads/").json()) == (0, [])
    assert_recovered(team, deciding)
    assert uploading.upload(content)["counts"]["saved"] == LARGE


@pytest.fixture(scope="module", params=MODES)
def cramped(request, tmp_path_factory):
    """Its database and its temporary files are on two small disks."""
    folder = tmp_path_factory.mktemp("cramped")
    with (
        small_disk(200) as disk,
        small_disk(64) as temporary,
        Installation(request.param, folder, disk=disk, temporary=temporary) as site,
    ):
        yield site, disk, temporary


@contextmanager
def database_disk_full(site, disk):
    if not site.team:  # emptying its log would give SQLite room again
        wait_until(lambda: (site.data / "blin.sqlite3-wal").stat().st_size < 50_000)
    with full(disk):
        yield
    if site.team and site.postgresql.process.poll() is not None:
        site.postgresql.start()  # it ends itself if its log cannot grow, and whatever supervises it starts it again


def test_with_the_database_s_disk_full_an_upload_is_refused_whole(cramped):
    site, disk, _ = cramped
    study = Fieldwork(site, batches=[LARGE])
    rows = study.launched()
    with database_disk_full(site, disk):
        assert_unavailable(study.offer(results(rows)), NO_ROOM)
        assert_unavailable(send_by_page(site, study, results(rows)), NO_ROOM)
        site.kill(name := "web" if site.team else "serve")
        site.start(name)
        assert (study.answered(), study.sheet(1)) == (0, rows)
        assert site.page(f"/studies/{study.id}/").status_code == 200
    assert study.call("GET", "uploads/").json() == []
    assert study.upload(results(rows))["counts"]["saved"] == study.answered() == LARGE


def test_with_the_database_s_disk_full_a_decision_waits(cramped):
    site, disk, _ = cramped
    study = Fieldwork(site, batches=[40, LARGE])
    rows = study.launched()
    study.upload(results(rows[1:]))
    wait_until(lambda: ("owed",) not in site.rows("job", "status"), PATIENCE)
    with ExitStack() as outage:
        with site.holding("engine") as decided:
            study.call("POST", "batches/1/close/")
            decided()
            outage.enter_context(database_disk_full(site, disk))
            before = interruptions(site)
        wait_until(lambda: interruptions(site) >= before + 2, PATIENCE)
        assert study.call("GET").json()["status"] == "analysing"
    assert_recovered(site, study)
    assert len(study.sheet(2)) == LARGE


def test_with_no_room_for_its_temporary_file_an_upload_is_refused_whole(cramped):
    site, _, temporary = cramped
    study = Fieldwork(site, batches=[1000])
    rows = study.launched()
    content = results(rows, lambda row: f"{row['price']},{'x' * 15_000}", "spent,notes")
    study.call("POST", "uploads/", files={"file": content}, data={"dry_run": True})  # Python now keeps to that folder
    with full(temporary):
        assert_unavailable(study.offer(content), NO_ROOM)
        assert_unavailable(send_by_page(site, study, content), NO_ROOM)
        assert (study.answered(), study.sheet(1)) == (0, rows)
        for archive in study.ask("GET", "batches/1/sheet.xlsx"), study.ask("GET", "bundle.zip"):
            if archive.ok:
                assert ZipFile(BytesIO(archive.content)).testzip() is None
            else:
                assert_unavailable(archive, NO_ROOM)
    assert study.upload(results(rows))["counts"]["saved"] == 1000
