import ast
from pathlib import Path

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

import experiments_app
from experiments_app.models import Event
from experiments_app.prose.events import SENTENCES, sentence
from experiments_app.reads import trail
from experiments_app.services.team.notices import NOTICES
from tests.studies import launched, play_batch

KEYS = ["batch", "size", "at", "share", "reason", "saved", "late", "needs", "design", "email", "role", "answered"]
VALUES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=9) | st.lists(st.none())


def recorded_kinds():
    """The third argument of every call of `changes.record`."""
    for file in Path(experiments_app.__file__).parent.rglob("*.py"):
        for call in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(call, ast.Call) and ast.unparse(call.func) in ("record", "changes.record"):
                kind = call.args[2]
                for each in [kind.body, kind.orelse] if isinstance(kind, ast.IfExp) else [kind]:
                    yield ast.literal_eval(each)


def test_every_kind_that_is_recorded_has_a_sentence_and_no_other_has():
    assert set(recorded_kinds()) == set(SENTENCES) >= set(NOTICES)


@given(st.dictionaries(st.sampled_from(KEYS), VALUES | st.just("0001-01-01T00:00+05:00")))
def test_any_details_give_a_sentence(details):
    assert all(sentence(kind, details)[0].isupper() for kind in SENTENCES)


@pytest.mark.django_db
def test_a_study_is_told_in_order(owner):
    study = play_batch(launched(owner, batches=[40]), owner)
    assert [(line.user, line.sentence) for line in trail.page(study, None)[1]] == [
        (None, "Wrote the final report, after batch 1."),
        (None, "Analysed the results up to batch 1."),
        (owner.email, "Closed batch 1, with results for 40 of 40 rows."),
        (owner.email, "Uploaded new results for 40 rows."),
        (owner.email, "Issued the sheet for batch 1, with 40 rows."),
        (owner.email, f"Launched the study, and locked its design (hash {study.protocol.digest[:12]})."),
        (owner.email, "Created the draft."),
    ]


@pytest.mark.django_db
def test_what_a_bundle_says_stays_text_and_is_marked_as_its_word(client, owner):
    study = launched(owner)
    study.events.create(kind="<script>", details={})
    study.events.create(kind="sheet_voided", details={"batch": 1, "reason": "<img src=x>"})
    study.events.create(kind="sheet_issued", details={"batch": {"a": None}})
    study.events.create(kind="imported", user=owner, details={"verified": True})
    page = client.get(reverse("trail", args=[study.pk])).text
    assert all(text in page for text in ("“&lt;script&gt;”", "“&lt;img src=x&gt;”", "“sheet issued”"))
    assert page.count("As the imported bundle says") == 6


@pytest.mark.django_db
def test_a_long_trail_is_paged_with_no_more_queries(client, owner):
    study = launched(owner)
    url = reverse("trail", args=[study.pk])
    with CaptureQueriesContext(connection) as short:
        client.get(url)
    queries = len(short)
    Event.objects.bulk_create(Event(study=study, user=owner, kind="edited") for _ in range(250))
    with CaptureQueriesContext(connection) as long:
        assert client.get(url).text.count("<time") == 100
    assert len(long) == queries
    assert client.get(url, {"page": "9" * 30}).text.count("<time") == 53
