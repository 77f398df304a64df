"""What each release stored opens, whole, in this one. make.py makes a fixture."""

import io
import json
import re
import zipfile
from contextlib import ExitStack
from pathlib import Path

import pytest
import requests
from django.core.management import call_command
from django.db.migrations.loader import MigrationLoader

from experiments_app.bundle import record
from experiments_app.bundle.verification import verify
from experiments_app.services.keeping import backups
from tests.crawling import crawl
from tests.processes import Server, postgresql, wait_until
from tests.remote import parse
from tests.upgrades.make import results

# A bundle leaves out who uploaded which file, the roster's carried columns, rehearsals, and the keys of rows.
IN_A_BUNDLE = re.compile(r"data\.csv|preregistration\.txt|report/(versions/)?|amendments/|batches/\d+/sheet\.csv")
NOT_IN_A_BUNDLE = "note"


class Fixture:
    def __init__(self, folder):
        self.folder, self.listing = folder, json.loads((folder / "fixture.json").read_text())
        self.studies, self.downloads = self.listing["studies"], {}
        with zipfile.ZipFile(folder / "downloads.zip") as archive:
            for member in archive.namelist():
                name, _, ending = member.removesuffix("index.json").partition("/")
                self.downloads.setdefault(name, {})[ending] = archive.read(member)
        self.bundles = {
            name: files.pop("bundle.zip") for name, files in self.downloads.items() if "bundle.zip" in files
        }
        self.backup = document(folder / "backup.zip", "backup.json")

    def status(self, name):
        return json.loads(self.downloads[name][""])["status"]


def document(file, name):
    with zipfile.ZipFile(file) as archive:
        return json.loads(archive.read(name))


FIXTURES = [Fixture(listing.parent) for listing in sorted(Path(__file__).parent.glob("*/fixture.json"))]
each_fixture = pytest.mark.parametrize("fixture", FIXTURES, ids=lambda fixture: fixture.folder.name)


class Api:
    def __init__(self, server, token):
        self.url, self.headers = f"{server.url}/api/v1/", {"Authorization": f"Token {token}"}

    def __call__(self, path, method="GET", **options):
        response = requests.request(method, self.url + path, headers=self.headers, timeout=60, **options)
        assert response.ok, (path, response.text)
        return response

    def settled(self, key):
        return wait_until(lambda: (study := self(f"studies/{key}/").json())["status"] != "analysing" and study)


def within(then, now):
    """What `now` says of the keys that `then` had. A later release may add others."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: within(then[key], now[key]) for key in then if key in now}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return [*map(within, then, now)]
    return now


def without_wording(part):
    """A rehearsal's headline is not stored: each release words it from the summary, which is compared."""
    return {key: value for key, value in part.items() if key != "headline" or "summary" not in part}


def assert_unchanged(api, key, files, still=True):
    """Unless the study has stood `still`, only what can never change: its sheets, its plan, and its results."""
    for ending, then in files.items():
        now = api(f"studies/{key}/{ending}").content
        if ending == "data.csv":
            rows = parse(now) if still else parse(now)[: len(parse(then))]
            given = parse(then) if still else [{k: v for k, v in row.items() if v} for row in parse(then)]
            assert within(given, rows) == given, ending
        elif "." in ending:
            assert now == then, ending
        elif still:
            stored = json.loads(then, object_hook=without_wording)
            assert within(stored, json.loads(now)) == stored, ending


def assert_whole(api, fixture):
    assert {study["id"] for study in api("studies/").json()} == set(fixture.studies.values())
    for name, key in fixture.studies.items():
        assert_unchanged(api, key, fixture.downloads[name], still=fixture.status(name) != "analysing")


def carry_on(api, key, files):
    """To the end, which leaves its earlier sheets as they were and gives a bundle that the engine can replay."""
    path = f"studies/{key}/"
    if api.settled(key)["status"] == "draft":
        api(f"{path}launch/", "POST")
    while (study := api.settled(key))["status"] != "finished":
        assert study["status"] in ("collecting", "review"), study
        batch = f"{path}batches/{study['current_batch']}/"
        if study["status"] == "review":
            api(f"{batch}close/", "POST")
        else:
            content = results(parse(api(f"{batch}sheet.csv").content))
            api(f"{path}uploads/", "POST", files={"file": ("results.csv", content)})
    rows = parse(api(f"{path}data.csv").content)
    assert len({row["assignment_id"] for row in rows if row["spent"]}) == len(rows) > 0
    assert api(f"{path}report/").json()["participants"] == len(rows)
    assert_unchanged(api, key, files, still=False)
    assert_verifies(api(f"{path}bundle.zip").content)


def assert_verifies(bundle):
    verdict = verify(io.BytesIO(bundle))
    assert verdict.difference is None or verdict.other_versions, verdict.difference


def assert_pages_open(server, fixture):
    browser, login = requests.Session(), f"{server.url}/accounts/login/"
    browser.get(login)
    form = {"login": fixture.listing["email"], "password": fixture.listing["password"]}
    studies = browser.post(login, form | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]}).text
    for key in fixture.studies.values():
        assert key in studies
        pages = crawl(
            lambda address: browser.get(server.url + address, allow_redirects=False),
            f"/studies/{key}/",
            lambda address: not address.endswith(("/pdf/", "/png/", "/svg/", "?narrow")),
        )
        assert len(pages) > 5
        assert {address: page.status_code for address, page in pages.items() if page.status_code >= 400} == {}


@each_fixture
def test_a_stored_database_is_backed_up_upgraded_and_carried_on(fixture, tmp_path):
    server = Server(tmp_path / "upgraded")
    with zipfile.ZipFile(fixture.folder / "data.zip") as archive:
        archive.extractall(server.folder / "data")
    with server:
        assert_whole(api := Api(server, fixture.listing["token"]), fixture)
        assert_pages_open(server, fixture)
        for name, key in fixture.studies.items():
            carry_on(api, key, fixture.downloads[name])
    latest = MigrationLoader(None).graph.leaf_nodes()
    due = any(migration not in latest for migration in fixture.backup["migrations"].items())
    copies = list(server.folder.glob("data/backups/*.zip"))
    assert len(copies) == due
    for copy in copies:
        assert document(copy, "backup.json")["migrations"] == fixture.backup["migrations"]
        (restored := Server(tmp_path / "restored")).run("restore", copy)
        with restored:
            assert_whole(Api(restored, fixture.listing["token"]), fixture)


@each_fixture
@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_stored_backup_restores_and_carries_on(fixture, database, tmp_path):
    with ExitStack() as running:
        variables = {"DATABASE_URL": running.enter_context(postgresql())} if database == "postgresql" else {}
        (server := Server(tmp_path, **variables)).run("restore", fixture.folder / "backup.zip")
        assert_whole(api := Api(running.enter_context(server), fixture.listing["token"]), fixture)
        for name, key in fixture.studies.items():
            carry_on(api, key, fixture.downloads[name])


@each_fixture
def test_a_stored_bundle_verifies_imports_and_carries_on(fixture, server):
    api = Api(server, server.token)
    for name, bundle in fixture.bundles.items():
        assert_verifies(bundle)
        key = api("bundles/", "POST", files={"file": ("bundle.zip", bundle)}).json()["id"]
        files = {ending: file for ending, file in fixture.downloads[name].items() if IN_A_BUNDLE.fullmatch(ending)}
        for ending in [ending for ending in files if ending.endswith("sheet.csv")]:
            if NOT_IN_A_BUNDLE in parse(files[ending])[0]:
                blanked = [row | {NOT_IN_A_BUNDLE: ""} for row in parse(files.pop(ending))]
                assert parse(api(f"studies/{key}/{ending}").content) == blanked
        assert_unchanged(api, key, files, still=fixture.status(name) != "analysing")
        carry_on(api, key, files)


def test_every_format_has_a_fixture():
    bundles = [io.BytesIO(bundle) for fixture in FIXTURES for bundle in fixture.bundles.values()]
    assert {document(bundle, "manifest.json")["format"] for bundle in bundles} == set(range(1, record.FORMAT + 1))
    assert {fixture.backup["format"] for fixture in FIXTURES} == set(range(1, backups.FORMAT + 1))


@pytest.mark.django_db
def test_the_migrations_make_the_tables_that_the_models_describe():
    call_command("makemigrations", check=True, dry_run=True)
