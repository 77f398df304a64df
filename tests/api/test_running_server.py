"""The API of a real server with its real worker."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
import requests

from tests.processes import Server, postgresql, redis
from tests.remote import RemoteStudy
from tests.studies import DESIGN, results


@pytest.fixture(scope="module", params=["SQLite", "PostgreSQL and Redis"])
def server(request, tmp_path_factory):
    with ExitStack() as stack:
        variables = {}
        if request.param != "SQLite":
            variables = {"DATABASE_URL": stack.enter_context(postgresql()), "REDIS_URL": stack.enter_context(redis())}
        yield stack.enter_context(Server(tmp_path_factory.mktemp("server"), **variables))


def test_a_study_runs_from_design_to_recommendation(server):
    assert requests.get(f"{server.url}/healthz").status_code == 200
    study = RemoteStudy(server, DESIGN | {"batches": [60, 60, 60]})
    study.call("POST", "launch/")
    for number in (1, 2, 3):
        now = study.settled()
        assert (now["status"], now["current_batch"]) == ("collecting", number)
        rows = study.table(f"batches/{number}/sheet.csv")
        study.upload(results(rows[:30]))
        study.upload(results(rows[30 : 55 if number == 2 else 60]))
        if number == 2:
            study.call("POST", "batches/2/close/")
    assert study.settled()["status"] == "finished"
    report = study.call("GET", "report/").json()
    assert abs(report["best"]["price"] - 4) <= 0.5
    assert any(cube["price"][0] <= 4 <= cube["price"][1] for cube in report["region"])
    assert report["conclusive"]
    assert report["gain"]["low"] < 3.25 < report["gain"]["high"]  # the mean of (price - 4)² / 3 over the 19 prices
    assert [row["spent"] for row in study.table("data.csv")].count("") == 5
    assert study.call("GET", "batches/3/decision/").json()["report"] == report


def test_clients_that_launch_upload_and_close_at_once_get_one_outcome(server):
    study = RemoteStudy(server, DESIGN)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: study.call("POST", "launch/"), range(8)))
        rows = study.table("batches/1/sheet.csv")
        saved = list(pool.map(lambda at: study.upload(results(rows[at : at + 10])), range(0, 40, 5)))
        list(pool.map(lambda _: study.call("POST", "batches/1/close/"), range(8)))
    assert sum(upload["counts"]["saved"] for upload in saved) == 40
    assert [(batch["number"], batch["answered"]) for batch in study.settled()["batches"]] == [(1, 40), (2, 0)]


def test_a_killed_server_keeps_its_sheet_and_finishes_the_analysis(server):
    study = RemoteStudy(server, DESIGN)
    study.call("POST", "launch/")
    rows = study.table("batches/1/sheet.csv")
    study.upload(results(rows))
    server.kill()
    server.start()
    assert (study.settled()["current_batch"], study.table("batches/1/sheet.csv")) == (2, rows)


def test_the_secret_key_is_private_and_the_setup_link_survives_a_restart(server):
    token = server.setup_url.split("/")[-2]
    server.kill()
    assert server.start().setup_url.split("/")[-2] == token
    assert os.name == "nt" or (server.folder / "data" / "secret-key").stat().st_mode & 0o077 == 0
