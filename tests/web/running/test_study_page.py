import re

import pytest
from django.urls import reverse

from experiments_app.engine import narrowing
from experiments_app.reads import queries
from experiments_app.services.running import batches, simulations
from experiments_app.services.work import jobs, worker
from tests.studies import draft, fresh, launched, play_batch, results, sheet_rows, upload
from tests.web.reading import address, entries, words

MARKUP = "<i>$a_b$ & co"
SHAPES = {
    "listed": {"factors": [{"name": "price", "values": [1, 2, 5, 10], "scale": "log"}]},
    "control": {"control": {"treatment": {"price": 0}, "share": 0.2}},
    "classic": {"batches": None, "participants": 150, "rule": {"name": "classic", "preset": "authors"}},
    "three factors": {"factors": [{"name": name, "low": 1, "high": 10} for name in ("price", "size", "term")]},
    "fieldwork": {
        "factors": [{"name": name, "low": 1, "high": 10} for name in ("price", "size")],
        "control": {"treatment": {"price": 10, "size": 1}},
        "anchors": [{"treatment": {"price": 5, "size": 2}}],
        "constraints": ["price + size <= 9"],
        "guardrail": "spent >= 15",
        "budget": {"cost": "price", "total": 5000, "unit": MARKUP},
        "confirmation": 20,
        "record_delivered": True,
    },
    "markup": {"name": MARKUP, "factors": [{"name": "price", "unit": MARKUP, "low": 1, "high": 10}]},
}


def crawl(client, study):
    """Every page, chart and table that can be reached from a study's page."""
    pages, pending = {}, {address("study", study)}
    while pending:
        here = pending.pop()
        pages[here] = response = client.get(here, follow=True)
        assert response.status_code == 200, here
        if response["Content-Type"].startswith("text/html"):
            pending |= set(
                re.findall(rf'(?:href|src)="({address("study", study)}[^"]*)"(?! download)', response.text)
            ) - set(pages)
    return {here: response.text for here, response in pages.items() if not response.streaming}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_page_of_a_study_opens_and_text_stays_text(client, owner, shape):
    study = launched(owner, **SHAPES[shape])
    while study.status != "finished":
        study = play_batch(study, owner)
    pages = crawl(client, study)
    assert sum(here.endswith(".svg") for here in pages) == 4
    for here, text in pages.items():
        assert here.endswith(".json") or not re.search(r"<i>|\bNone\b|\bnan\b", text), here


@pytest.mark.parametrize(
    ("shape", "changes"),
    [
        ("listed", {"factors.0.values": "2, 3, 4"}),
        ("control", {"factors.0.low": "3", "factors.0.high": "6"}),
        ("classic", {"participants": "170"}),
    ],
)
def test_every_page_opens_after_a_change_of_plan(client, owner, shape, changes):
    study = launched(owner, **SHAPES[shape])
    form = entries(client.get(address("study-amend", study))) | changes | {"reason": MARKUP}
    client.post(address("study-amend", study), form)
    while study.status != "finished":
        study = play_batch(study, owner)
    assert study.protocol.version == 2
    assert not any("<i>" in text for text in crawl(client, study).values())


def test_a_study_that_ends_with_no_results_says_so(client, owner):
    study = launched(owner, batches=[10])
    assert "None of its 10 rows has a result" in words(client.get(address("batch-close", study, 1)))
    client.post(address("batch-close", study, 1))
    worker.run_owed_jobs()
    assert "Nothing to report" in crawl(client, study)[address("report", study)]


def test_the_page_waits_for_the_analysis_and_says_if_no_worker_is_there(client, owner):
    study = launched(owner)
    upload(study, owner, results(sheet_rows(study)))
    progress = address("study-progress", study)
    assert "is not running analyses" in words(client.get(progress, follow=True))
    worker.sweep()
    assert client.get(progress).status_code == 204
    worker.run_owed_jobs()
    assert "The sheet for batch 2 is ready" in words(client.get(progress, follow=True))


def test_a_failed_analysis_can_be_tried_again(client, owner):
    study = launched(owner)
    batches.close_batch(study=study, user=owner, number=1)
    jobs.fail(jobs.claim(), "Out of memory")
    assert re.search("batch 1 failed .* Out of memory", words(client.get(address("study", study))))
    client.post(address("study-retry", study))
    worker.run_owed_jobs()
    assert fresh(study).current_batch == 2


def test_the_report_is_interim_until_the_study_is_finished(client, owner):
    study = launched(owner)
    assert "Nothing to report yet" in words(client.get(address("report", study)))
    assert "Interim report" in words(client.get(address("report", play_batch(study, owner))))
    assert "Interim" not in words(client.get(address("report", play_batch(study, owner))))


def test_an_example_is_marked_on_every_page_and_never_refitted(client, owner, monkeypatch):
    study = simulations.start_example(user=owner, example="price")
    client.post(address("batch-simulate", study, 1))
    worker.run_owed_jobs()
    monkeypatch.delattr(narrowing, "appraise")
    monkeypatch.delattr(narrowing, "decide")
    assert {"Simulated example" in text for here, text in crawl(client, study).items() if here.endswith("/")} == {True}


def test_a_chart_may_style_itself_and_nothing_else(client, owner):
    study = launched(owner)
    response = client.get(address("chart", study, queries.decision(study, 0).pk, "cubes"))
    assert {"default-src 'none'", "style-src 'unsafe-inline'"} <= set(response["Content-Security-Policy"].split("; "))
    assert "private" in response["Cache-Control"]


def test_a_browser_reuses_a_chart_only_if_it_is_still_the_same(client, owner):
    study = launched(owner)
    here = address("chart", study, queries.decision(study, 0).pk, "cubes")
    first = client.get(here)
    assert "no-cache" in first["Cache-Control"]
    again = client.get(here, headers={"If-None-Match": first["ETag"]})
    assert (again.status_code, again["Content-Security-Policy"]) == (304, first["Content-Security-Policy"])
    assert client.get(here + "?narrow", headers={"If-None-Match": first["ETag"]}).status_code == 200


def test_studies_that_need_attention_come_first_at_no_cost_in_queries(client, owner, django_assert_num_queries):
    launched(owner, name="Running")
    draft(owner, name="Idea")
    play_batch(launched(owner, name="Done", batches=[20]), owner)
    with django_assert_num_queries(3):  # the session, the user and the studies
        page = words(client.get(reverse("studies")))
    assert re.search("Running Batch 1 has 0 of 40 results .* Idea .* Done", page)
