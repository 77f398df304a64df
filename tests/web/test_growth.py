"""No page does more for a larger study."""

import re

import pytest
from django.db import connection
from knox.models import AuthToken

from experiments_app.downloads import sheets
from experiments_app.models import Membership
from experiments_app.reads import headcounts, queries
from experiments_app.services.intake import files, rosters
from experiments_app.services.running import batches
from experiments_app.services.work import worker
from experiments_app.tabular import Choices
from experiments_app.web.running import sheet_page
from tests.crawling import crawl, undrawn
from tests.studies import draft, fresh, results, sheet_rows, upload

KINDS = {
    "plain": lambda size: {"batches": [size, size]},
    "roster": lambda size: {"batches": [size, size], "roster": {"id": "person", "stratum": "district"}},
    "clustered": lambda size: {
        "batches": [size // 2, size // 2],
        "roster": {"id": "person", "stratum": "district", "cluster": "village"},
    },
    "classic": lambda size: {
        "batches": None,
        "participants": 2 * size,
        "rule": {"name": "classic", "max_batches": 1, "noise": 0.5},
        "factors": [{"name": "price", "low": 1, "high": 10}],
    },
}
SMALL, LARGER = 40, 160
BOUND = 30  # stands in for each limit on what a page lists, so that small studies pass them
FILES = re.compile(r"\.(csv|xlsx|zip)$|/sheet/|whole")
API = ["", "report/", "uploads/", "roster/", "events/", "batches/2/", "batches/1/decision/"]
ROW_TABLES = re.compile(r'"experiments_app_(assignment|observation|unit|treatment)"')


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(sheet_page, "WHOLE_UP_TO", BOUND)
    monkeypatch.setattr(sheet_page, "ROWS_PER_PART", BOUND)
    monkeypatch.setattr(queries, "LONGEST_SHOWN_MENU", BOUND)


def with_roster(owner, changes, units, stratum=lambda at: f"D{at // 2 % 3}"):
    study = draft(owner, **changes)
    if study.design.roster:
        content = "person,district,village\n" + "".join(f"P{at},{stratum(at)},V{at // 2}\n" for at in range(units))
        given = {"name": "roster.csv", "content": content.encode(), "choices": Choices(), "consent": files.Consent()}
        rosters.add_units(study=study, user=owner, **given)
    batches.launch(study=fresh(study), user=owner)
    return fresh(study)


def in_second_batch(owner, kind, size):
    study = with_roster(owner, KINDS[kind](size), 2 * size)
    upload(study, owner, results(sheet_rows(study)))
    worker.run_owed_jobs()
    upload(study, owner, results(sheet_rows(study)[3:]))
    return study


def work(client, study, token):
    """For each page and API read: its queries, and the most rows that one of them takes from a table of rows."""

    def wanted(address):
        return undrawn(address) and not FILES.search(address) and "part=" not in address

    def measure(address):
        asked = []

        def note(execute, sql, parameters, *rest):
            asked.append((sql, parameters))
            return execute(sql, parameters, *rest)

        with connection.execute_wrapper(note):
            client.get(address, headers={"Authorization": f"Token {token}"})
        return len(asked), max((rows_read(*query) for query in asked if ROW_TABLES.search(query[0])), default=0)

    pages = crawl(client.get, f"/studies/{study.pk}/", wanted)
    calls = [f"/api/v1/studies/{study.pk}/{ending}" for ending in API]
    for address in calls:
        client.get(address, headers={"Authorization": f"Token {token}"})
    return {re.sub(rf"{study.pk}|(?<=results/)\d+", "", address): measure(address) for address in [*pages, *calls]}


def rows_read(sql, parameters):
    """Before they are grouped or counted."""
    source = re.sub(r" (GROUP|ORDER) BY .*", "", sql[sql.index(" FROM ") :])
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT 1 {source}", parameters[len(parameters) - source.count("%s") :])
        return len(cursor.fetchall())


@pytest.mark.parametrize("kind", KINDS)
def test_pages_make_as_many_queries_for_a_larger_study_and_read_a_bounded_number_of_rows(client, owner, kind):
    studies = [in_second_batch(owner, kind, size) for size in (SMALL, LARGER)]
    _, token = AuthToken.objects.create(owner)
    for role in ["owner", *["field"] * (kind == "roster")]:
        Membership.objects.update(role=role)
        small, larger = (work(client, study, token) for study in studies)
        assert {"/studies//batches/2/lists/", "/studies//results/"} <= small.keys()
        assert {page: count for page, (count, _) in larger.items()} == {page: n for page, (n, _) in small.items()}
        assert max(rows for _, rows in larger.values()) == BOUND


def test_a_long_sheet_s_lists_come_in_parts_that_hold_every_row_once(client, owner):
    study = with_roster(owner, KINDS["roster"](70), 140)
    pages = crawl(client.get, f"/studies/{study.pk}/batches/1/lists/", lambda address: "whole" not in address)
    parts = [page.text for address, page in pages.items() if "part=" in address]
    whole = client.get(f"/studies/{study.pk}/batches/1/lists/?whole").text
    assert len(parts) == 3
    for row in sheet_rows(study):
        assert sum(row["assignment_id"] in part for part in parts) == whole.count(row["assignment_id"]) == 1


def test_the_api_gives_every_row_of_a_long_sheet_s_lists_in_parts(client, owner, monkeypatch):
    monkeypatch.setattr(sheets, "MOST_LISTED", BOUND)
    study, token = with_roster(owner, KINDS["roster"](70), 140), AuthToken.objects.create(owner)[1]
    address, headers = f"/api/v1/studies/{study.pk}/batches/1/lists/", {"Authorization": f"Token {token}"}
    *parts, beyond = (client.get(address, {"by": "stratum", "part": n}, headers=headers).json() for n in (1, 2, 3, 4))
    listed = [(name, row[0]) for part in parts for name, rows in part["lists"].items() for row in rows]
    assert sorted(listed) == sorted((row["district"], row["assignment_id"]) for row in sheet_rows(study))
    assert [(part["part"], part["parts"]) for part in parts] == [(1, 3), (2, 3), (3, 3)]
    assert beyond["errors"] == [{"field": "part", "message": "Ask for a part from 1 to 3."}]
    assert client.get(address, {"by": "village"}, headers=headers).json()["errors"][0]["field"] == "by"


def test_with_very_many_strata_some_are_listed_and_all_are_counted(client, owner, monkeypatch):
    monkeypatch.setattr(headcounts, "MOST_LISTED", 5)
    study = with_roster(owner, KINDS["roster"](40) | {"batches": [40]}, 40, lambda at: f"Pair {at // 2:02}")
    upload(study, owner, results([row for row in sheet_rows(study) if row["district"] < "Pair 12"]))
    close = client.get(f"/studies/{study.pk}/batches/1/close/").text
    for text in ("5 of the 20 strata", "Count the 16 absent rows", "Pair 16 and others, 8 in all"):
        assert text in close
    assert "5 of the 20 strata" in client.get(f"/studies/{study.pk}/roster/").text
    owed = client.get(f"/studies/{study.pk}/batches/1/owed/").text
    assert ("8 of the 20" in owed, "the 5 that owe most" in owed, owed.count("Pair ")) == (True, True, 5)
    headers = {"Authorization": f"Token {AuthToken.objects.create(owner)[1]}"}
    address = f"/api/v1/studies/{study.pk}/batches/1/"
    assert client.get(address, headers=headers).json()["strata"] is None
    strata = client.get(f"{address}?whole=true", headers=headers).json()["strata"]
    assert [(each["answered"], each["absent"]) for each in strata] == [(2, 0)] * 12 + [(0, 2)] * 8
