"""Every URL, by every method, for every role, an outsider and an anonymous visitor. The answers are in table.txt."""

import re
from contextlib import contextmanager
from pathlib import Path

from django.db import connection

from experiments_app.models import Membership
from tests.access.visiting import ROLES, filled, parts_of, routes
from tests.studies import fresh

VISITORS = (*ROLES, "outsider", "anonymous")
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
ANYTHING = {"token": "unknown", "secret": "unknown", "user_id": 1}
# A route that names a row by its key, and not by its place in the study.
KEYED = re.compile(r"<study_id>.*_id>")
WRITE = re.compile(r'(INSERT INTO|UPDATE|DELETE FROM) "experiments_app_(?!tally)')  # a rate limit counts refusals too


def read_table():
    """By route and method, what each visitor gets."""
    table, under = {}, ""
    for line in Path(__file__).with_name("table.txt").read_text(encoding="utf-8").splitlines():
        match line.partition("#")[0].split():
            case ["under", prefix]:
                under = prefix
            case [ending, methods, *answers]:
                for method in methods.split(","):
                    route = under + ending.removeprefix(".")
                    table.setdefault(route, {})[method] = dict(zip(VISITORS, answers, strict=True))
    return table


TABLE = read_table()


def verdict(response):
    if response.headers.get("Location", "").startswith("/accounts/login/"):
        return "login"
    return "yes" if response.status_code in (200, 201, 202, 204, 302, 400, 409, 415) else str(response.status_code)


@contextmanager
def writes():
    found = []

    def note(execute, sql, *more):
        found.extend(WRITE.findall(sql))
        return execute(sql, *more)

    with connection.execute_wrapper(note):
        yield found


def test_the_table_lists_every_url():
    assert sorted(routes()) == sorted(TABLE)


def test_everyone_gets_what_the_table_says_and_a_refusal_writes_nothing(team):
    study, wrong = team.study("collecting"), []
    for name in VISITORS:
        parts = ANYTHING | parts_of(study, team[name if name in ROLES else "owner"].user)
        for route, methods in TABLE.items():
            for method, expected in methods.items():
                with writes() as written:
                    got = verdict(team[name].ask(method, filled(route, parts)))
                if got != expected[name] or (written and got != "yes"):
                    wrong.append(f"{name}: {method} {route} gives {got}, not {expected[name]}, and writes {written}")
    assert not wrong, "\n".join(wrong)


def test_a_study_answers_no_method_that_the_table_leaves_out(team):
    parts = ANYTHING | parts_of(team.study("collecting"), team.owner)
    answered = [
        (method, route)
        for route, listed in TABLE.items()
        for method in METHODS
        if "<study_id>" in route and method not in listed
        if team["owner"].ask(method, filled(route, parts)).status_code != 405
    ]
    assert answered == []


def test_a_study_of_ones_own_is_no_way_to_the_rows_of_another(team):
    """Not even for the owner of both, for whom only the study in the address stands in the way."""
    other, own = team.study("collecting"), team.study("collecting")
    parts = parts_of(other, team.owner) | {"study_id": own.pk}
    tried = [(method, route) for route in filter(KEYED.search, TABLE) for method in TABLE[route]]
    assert len(tried) > 15
    for method, route in tried:
        valid = {"role": "field"} if "<member_id>" in route else {"reason": "A mistake"}
        with writes() as written:
            response = team["owner"].ask(method, filled(route, parts), **valid)
        gone = response.status_code in (204, 404) or response.get("Location") == f"/studies/{own.pk}/"
        assert (gone, written) == (True, []), (method, route)


def test_a_waiting_file_is_its_senders_alone(team):
    study = team.study("collecting")
    parts = parts_of(study, team["analyst"].user)
    for route in (route for route in TABLE if "<file_id>" in route):
        for method in TABLE[route]:
            with writes() as written:
                response = team["field"].ask(method, filled(route, parts))
            assert (response.body if response.status_code != 403 else b"", written) == (b"", []), route


def test_a_refusal_names_the_role_and_whom_to_ask(team):
    study = team.study("draft")
    for address in (f"/studies/{study.pk}/design/", f"/api/v1/studies/{study.pk}/report/"):
        text = team["field"].ask("GET", address).text
        assert "Your role in this study is field" in text
        assert "owner@example.org" in text


def test_a_change_of_role_holds_from_the_next_request(team):
    study = team.study("draft")
    address = f"/api/v1/studies/{study.pk}/"
    assert team["analyst"].ask("GET", address).json()["design"] == fresh(study).design.to_dict()
    Membership.objects.filter(role="analyst").update(role="field")
    answer = team["analyst"].ask("GET", address).json()
    assert (answer["role"], answer["archived"], answer["design"]) == ("field", False, None)
