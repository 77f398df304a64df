"""Values that a database, JSON or Python's numbers choke on, in each field of each form and call, and in addresses.

Each request is undone, so that all meet the same study. BLIN_LONG_TESTS=1 tries every value in every field.
"""

import json
import os
import random
import re
from html.parser import HTMLParser
from urllib.parse import urlencode, urljoin, urlsplit

import pytest
from django.db import transaction
from django.test import Client

from tests.crawling import crawl, is_page, undrawn
from tests.inputs.studies import Worded, table

LONG = bool(os.environ.get("BLIN_LONG_TESTS"))
HUGE = [str(2**31), str(2**63), "9" * 400, "9" * 5000]
TYPED = ["a\x00b", *HUGE, "-1", "", "nan", "1e999", "1e-320", "²", "9999-12-31T23:59-23:00", "0001-01-01", "x" * 20_000]
IN_JSON = ['"a\\u0000b"', '"\\ud800"', '{"\\u0000": 1}', '{"\\udfff": "\\udfff"}', '["\\ud800"]', *HUGE, "NaN", "1e999"]
IN_JSON += ["[" * depth + "]" * depth for depth in (1, 400, 100_000)] + ["null", "true", "{}", '"nan"', "-1"]
IN_JSON += ['"9999-12-31T23:59-23:00"', '"0001-01-01T00:00+23:00"', '{"spent": "\\u0000"}', '{"spent": {"\\ud800": 1}}']
PLACE = "odd value"


class Trial:
    def __init__(self):
        self.faults, self.count, self.rng = {}, 0, random.Random(0)

    def some(self, values):
        """The first, which PostgreSQL cannot store, and one other."""
        return values if LONG else [values[0], self.rng.choice(values[1:])]

    def attempt(self, send, address, *body, **options):
        self.count += 1
        with transaction.atomic():
            try:
                response = send(address, *body, **options)
                assert response.status_code < 500
                assert response.status_code != 429
                response.getvalue()
            except Exception as error:
                self.faults[re.sub(r"[-0-9a-f]{36}", "", address)[:70], repr(error)[:150]] = f"{body!a:.200}"
            transaction.set_rollback(True)


@pytest.fixture
def trial():
    yield (trial := Trial())
    print(f"{trial.count:,} requests")
    assert not trial.faults, "\n".join(f"{where}: {body}" for where, body in trial.faults.items())


class Forms(HTMLParser):
    """Each form's method, addresses and fields, with every box ticked and every blank filled."""

    def __init__(self, page):
        super().__init__()
        self.found, self.menu = [], None
        self.feed(page)

    def handle_starttag(self, tag, pairs):
        given = dict(pairs)
        if tag == "form":
            self.found.append((given.get("method", "get"), {given.get("action", "")}, {}))
        if not self.found:
            return
        _, addresses, fields = self.found[-1]
        addresses |= {given[key] for key in ("formaction", "hx-post") if key in given}
        if tag == "select":
            self.menu = given["name"]
        elif tag == "option" and ("selected" in given or self.menu not in fields):
            fields[self.menu] = given.get("value", "")
        elif tag in ("input", "textarea", "button") and given.get("name", "csrf")[:4] != "csrf":
            usual = "1" if "required" in given else ""
            sent = tag != "button" and (
                given.get("type") not in ("checkbox", "radio") or {"checked", "required"} & {*given}
            )
            if sent or given["name"] not in fields:
                fields[given["name"]] = given.get("value", usual) if sent else None


def pages(study, client):
    """Each with the client that sees it. Those of each stage come while the study is at it."""
    stranger, link = Client(), study.post("invitations/", role="field")["link"]
    for address in ("/accounts/login/", "/accounts/forgotten/", urlsplit(link).path):
        yield stranger, address, stranger.get(address)
    for address in ("/", "/studies/new/", "/accounts/", "/accounts/password/"):
        yield client, address, client.get(address)
    for step in study.steps:
        for start in [*step(client), study.page]:
            yield from ((client, *each) for each in crawl(client.get, start, only_pages).items())


def only_pages(address):
    return undrawn(address) and "." not in address and "/sheet/" not in address


def test_no_form_fails_on_an_odd_value(api, client, trial):
    tried = set()
    for visitor, page, response in pages(Worded(api, "Plain", "plain"), client):
        assert response.status_code < 400, page
        for method, addresses, fields in Forms(response.text).found if is_page(response) else ():
            usual = {name: value for name, value in fields.items() if value is not None}
            for address in sorted(urljoin(page, each) for each in addresses if "logout" not in each):
                for name in [name for name in fields if (address, name) not in tried]:
                    tried.add((address, name))
                    # The design's forms are large and slow, and share their fields.
                    if LONG or len(fields) < 20 or trial.rng.random() < 0.2:
                        for value in trial.some(TYPED):
                            trial.attempt(getattr(visitor, method), address, usual | {name: value})
    assert len(tried) > 100


def test_no_address_fails_on_an_odd_number_or_query(api, client, trial):
    (study := Worded(api, "Plain", "plain")).post("launch/")
    queries = [("batches/1/lists/", "by"), ("batches/1/lists/", "part"), ("batches/1/sheet/links/", "link")]
    for ending, name in [*queries, ("events/", "page")]:
        for value in TYPED:
            trial.attempt(api.get, study.path + ending, {name: value})
            trial.attempt(client.get, study.page + ending.replace("events", "trail"), {name: value})
    document = api.get("/api/v1/schema/").json()
    for path, calls in document["paths"].items():
        path = path.replace("{study_id}", study.id)
        for method in calls if "{" in path else ():
            for value in ["0", "%00", *HUGE] if LONG else [HUGE[1]]:
                address = re.sub(r"\{\w+\}", value, path)
                trial.attempt(getattr(api, method), address)
                trial.attempt(getattr(client, method), address.removeprefix("/api/v1"))
    for value in HUGE:
        for ending in (f"decisions/{value}/response.svg", f"results/{value}/retract/", f"batches/1/remedies/{value}/"):
            trial.attempt(client.get, study.page + ending)
            trial.attempt(client.post, study.page + ending)
        trial.attempt(client.get, f"/accounts/reset/{value}/a/")
    for start in ("/setup/", "/invitations/", "/accounts/confirm/", "/accounts/reset/1/", "/studies/", "/api/v1/"):
        for value in ("%00", "%ff", "%ed%a0%80", "é-é"):
            trial.attempt(client.get, f"{start}{value}/")


def places(document):
    """Copies of the document, each with one part swapped for PLACE."""
    yield PLACE
    if isinstance(document, dict):
        yield from (document | {key: each} for key, part in document.items() for each in places(part))
    elif isinstance(document, list):
        yield from ([each, *document[1:]] for each in places(document[0]))


def calls(study, document, kind):
    """Each call that takes this kind of body, and the fields that the document gives it."""
    keys = {"study_id": study.id, "number": study.api.get(study.path).json()["current_batch"] or 1}
    keys["upload_id"] = max((each["id"] for each in study.api.get(f"{study.path}uploads/").json()), default=1)
    for path, methods in document["paths"].items():
        for method, call in methods.items():
            if body := call.get("requestBody", {}).get("content", {}).get(kind):
                shape = document["components"]["schemas"][body["schema"]["$ref"].rpartition("/")[2]]
                address = re.sub(r"\{(\w+)\}", lambda name: str(keys.get(name[1], 1)), path)
                yield getattr(study.api, method), address, shape


def test_no_call_fails_on_an_odd_value(api, client, trial):
    study, document = Worded(api, "Plain", "plain"), api.get("/api/v1/schema/").json()
    usual = {"reason": "Why", "not_fielded": True, "changes": {"batches": [16, 16, 6]}, "at": "2999-01-01T00:00Z"}
    usual |= {"level": 20, "spread": 2, "effect": 4, "email": "field@example.org", "role": "field", "name": "Script"}
    usual |= study.design()
    for step in study.steps if LONG else study.steps[:2]:
        step(client)
        for send, address, shape in calls(study, document, "application/json"):
            body = {name: usual[name] for name in shape["properties"] if name in usual}
            for odd in [*places(body), *(body | {name: PLACE} for name in shape["properties"] if name not in body)]:
                for value in trial.some(IN_JSON):
                    text = json.dumps(odd).replace(json.dumps(PLACE), value)
                    trial.attempt(send, address, text, content_type="application/json")
            trial.attempt(send, address, urlencode({"\x00": "\x00"}), content_type="application/x-www-form-urlencoded")


@pytest.mark.parametrize("ending", ["roster/", "pilot/", "uploads/"])
def test_no_upload_fails_on_an_odd_field_cell_or_name(api, client, trial, ending):
    study = Worded(api, "Plain", "plain")
    rows = (
        [[*study.headers.values()], ["new", "a", "b", 1, "c"]] if ending == "roster/" else [["price", "spent"], [1, 2]]
    )
    if ending == "uploads/":
        study.post("launch/")
        rows = study.answers(1)[:3]
    found = calls(study, api.get("/api/v1/schema/").json(), "multipart/form-data")
    send, address, shape = next(call for call in found if call[1].endswith(ending))
    for name in [*shape["properties"], "columns.spent", "codes.spent.\x00", "earlier", "labels.spent"]:
        for value in [*trial.some(TYPED), *(IN_JSON if name in ("columns", "labels", "missing") else ())]:
            trial.attempt(send, address, {"file": study.file(rows), name: value})
    for value in trial.some([*TYPED, "1e308", "-1e200"]):
        for at in range(len(rows[0])):
            for row in (0, 1):
                odd = [[*each] for each in rows]
                odd[row][at] = value
                for encoding in ("utf-8", "utf-16"):
                    file = study.file([])
                    file.file.write(table(odd).decode().encode(encoding))
                    file.seek(0)
                    trial.attempt(send, address, {"file": file, "skip_invalid": True})
        study.text = value
        trial.attempt(send, address, {"file": study.file(rows)})
