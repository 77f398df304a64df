"""Two web servers, two workers and beat, which share PostgreSQL and Redis and nothing else."""

import socket
from contextlib import ExitStack
from copy import copy
from http.client import HTTPResponse
from types import SimpleNamespace

import psycopg
import pytest
import requests
from redis import Redis

from blin_site.celery import MOST_WAITING
from experiments_app.transport.bodies import MAX_REQUEST_BYTES
from tests.deployment.hosts import CELERY, GUNICORN, WEB, WORKER, Host, refusal
from tests.processes import BLIN, SIGN_IN, Server, redis, wait_until
from tests.remote import RemoteStudy
from tests.studies import DESIGN, results


@pytest.fixture(scope="module")
def hosts(shared, tmp_path_factory):
    """The workers start first, on an empty database, and then both web servers at once."""
    with ExitStack() as stack:

        def start(command):
            return stack.enter_context(Host(tmp_path_factory.mktemp("host"), command, **shared))

        workers = [start(WORKER), start([*CELERY, "worker", "--concurrency", "1"])]
        for worker in workers:
            worker.says("Waiting: the database needs")
        webs, beat = [start(WEB), start(WEB)], start([*BLIN, "beat"])
        for web in webs:
            web.says("blin add-user")
        webs.append(start(GUNICORN))
        for web in webs:
            web.until(lambda web=web: web.health() == 200)
        yield SimpleNamespace(webs=webs, workers=workers, beat=beat)


@pytest.fixture
def database(shared, hosts):
    with psycopg.connect(shared["DATABASE_URL"], autocommit=True) as connection:
        yield connection


def launched(web):
    study = RemoteStudy(web, DESIGN)
    study.call("POST", "launch/")
    return study


def test_each_step_of_a_study_may_reach_another_host(hosts):
    first = launched(hosts.webs[0])
    second, third = copy(first), copy(first)
    second.server, third.server = hosts.webs[1:]
    for number in (1, 2):
        third.upload(results(second.table(f"batches/{number}/sheet.csv")))
        status = first.settled()["status"]
    assert status == "finished"
    assert len(second.table("data.csv")) == 80


def test_a_session_holds_on_every_host_though_none_was_given_a_key(hosts):
    assert hosts.webs[0].token
    cookies = {"sessionid": hosts.workers[0].run("shell", "--no-imports", "-c", SIGN_IN).strip()}
    for web in hosts.webs:
        assert requests.get(web.url, cookies=cookies, allow_redirects=False).status_code == 200


def test_workers_show_life_while_all_are_busy(hosts, database):
    def running():
        waiting = "SELECT count(*) FROM pg_locks WHERE relation = 'experiments_app_decision'::regclass AND NOT granted"
        return database.execute(waiting).fetchone()[0]

    studies = [launched(hosts.webs[0]) for _ in hosts.workers]
    with database.transaction():
        database.execute("LOCK experiments_app_decision IN SHARE MODE")  # so that no decision can end
        for study in studies:
            study.upload(results(study.table("batches/1/sheet.csv")))
        wait_until(lambda: running() == len(hosts.workers))
        for worker in hosts.workers:
            worker.shows_life("worker")
        assert hosts.webs[0].health() == 200
    assert [study.settled()["status"] for study in studies] == ["collecting"] * 2


def test_a_chunked_upload_is_read_and_one_too_large_or_cut_short_is_refused(hosts):
    web = hosts.webs[0]
    study = launched(web)
    file = {"file": ("results.csv", results(study.table("batches/1/sheet.csv")))}
    url = f"{web.url}/api/v1/studies/{study.path}uploads/"
    request = requests.Request("POST", url, study.headers, file).prepare()

    def status(length):
        headers = request.headers | {"Host": "localhost", "Content-Length": length}
        head = "\r\n".join([f"POST {request.path_url} HTTP/1.1", *(f"{k}: {v}" for k, v in headers.items()), "\r\n"])
        with socket.create_connection(("127.0.0.1", web.port), timeout=60) as client:
            client.sendall(head.encode() + request.body)
            client.shutdown(socket.SHUT_WR)
            with HTTPResponse(client) as response:
                response.begin()
                return response.status

    request.headers = dict(request.headers)
    assert (status(MAX_REQUEST_BYTES + 1), status(len(request.body) + 1)) == (413, 400)
    assert study.call("GET", "uploads/").json() == []
    del request.headers["Content-Length"]
    assert requests.post(url, iter([request.body]), headers=request.headers).status_code == 201


def test_a_database_that_a_later_release_upgraded_is_refused(hosts, database):
    database.execute("INSERT INTO django_migrations (app, name, applied) VALUES ('experiments_app', 'later', now())")
    try:
        for command in ("web", "worker"):
            assert "A later release" in refusal(hosts.beat, command)
    finally:
        database.execute("DELETE FROM django_migrations WHERE name = 'later'")


def test_messages_do_not_pile_up_without_a_worker(tmp_path):
    with redis() as url:
        sending = "from blin_site.celery import *\nfor _ in range(2 * MOST_WAITING): send('blin.work')"
        Server(tmp_path, REDIS_URL=url).run("shell", "-c", sending)
        assert Redis.from_url(url).llen("celery") == MOST_WAITING


def test_beat_keeps_no_schedule_and_does_not_pass_for_a_worker(hosts, database, shared):
    """Last, as it ends the workers."""
    for worker in hosts.workers:
        worker.kill()
    database.execute("UPDATE experiments_app_heartbeat SET at = at - interval '1 minute'")
    (broker := Redis.from_url(shared["REDIS_URL"])).flushall()
    hosts.beat.shows_life("beat")
    assert broker.llen("celery") > 0
    assert hosts.webs[0].health() == 503
    assert {file.name for file in hosts.beat.folder.rglob("*")} == {"serve.log", "data", "beat.alive"}
