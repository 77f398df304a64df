import html
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import HttpResponse
from django.urls import reverse

from experiments_app.models import Decision, Job, Study
from experiments_app.reads import queries
from experiments_app.services.intake.results import close_with_zeros
from experiments_app.services.running import batches
from experiments_app.services.work import worker
from tests.studies import draft, fresh, launched, play_batch, results, sheet_rows, spent, upload
from tests.web.reading import address, entries, words

MARKUP = "<script>alert(1)</script>"
FIELD = {
    "name": MARKUP,
    "objective": {"formula": "spent - price"},
    "control": {"treatment": {"price": 0}, "share": 0.2},
    "anchors": [{"treatment": {"price": 5}, "share": 0.2}],
}


@pytest.fixture
def study(owner):
    """Finished, with a voided sheet and four results missing."""
    study = play_batch(launched(owner, **FIELD), owner)
    batches.void_sheet(study=study, user=owner, number=2, reason=f"Misprinted {MARKUP}", not_fielded=True)
    worker.run_owed_jobs()
    upload(study, owner, results(sheet_rows(study)[4:]))
    batches.close_batch(study=fresh(study), user=owner, number=2)
    worker.run_owed_jobs()
    return fresh(study)


def test_the_report_downloads_as_one_inert_file_with_every_figure_and_table(client, study):
    page = words(client.get(address("report", study)))
    file = HttpResponse(client.get(address("report-file", study)).getvalue())
    for text in (page, words(file)):
        assert re.findall(r"(?<!in )Figure (\d)\. ", text) == list("1234")
        assert re.findall(r"Table (\d)\. ", text) == list("123456")
        assert "There is no result for 4 of 80 assignments (5%)" in text
        assert f"The sheet of batch 2 was voided. Misprinted {MARKUP}" in text
        assert "gain from adapting" in text
        assert "20% to the control (price 0 dollars)" in text
        assert queries.protocols(study).first().digest in text
    assert "Exploratory" in page
    assert "Exploratory" not in words(file)
    assert "Batch 2 by price" in words(file)
    assert not re.search(r'<script|<link|<form|href=|hx-|url\(|src="(?!data:)', file.text)


def test_the_report_says_which_results_are_zeros_that_nobody_measured(client, owner):
    outcomes = [{"name": "spent", "zero_when": "bought"}, {"name": "bought", "kind": "binary"}]
    study = launched(owner, outcomes=outcomes, batches=[40])
    upload(study, owner, results(sheet_rows(study)[6:]))
    close_with_zeros(study=fresh(study), user=owner, number=1, absent=6)
    worker.run_owed_jobs()
    batches.close_batch(study=fresh(study), user=owner, number=1)
    worker.run_owed_jobs()
    page = words(client.get(address("report", study)))
    assert "Flow of participants" in page
    assert page.count("6 assignments in no results file had a result of zero declared") == 2
    assert "no attrition" not in page
    assert "except that a blank spent counted as 0 where bought was 0" in page


def test_an_objective_is_reported_under_the_name_and_unit_that_it_was_given(client, owner):
    objective = {"formula": "spent - price", "name": "profit", "unit": "$"}
    study = play_batch(launched(owner, objective=objective, batches=[80]), owner)
    page = words(client.get(address("report", study)))
    assert re.search(r"gain in profit over the average treatment is \$[\d.]+ a participant", page)
    assert re.search(r"Expected profit \$[\d.]+ 95% interval \$[\d.]+ to \$", page)
    assert "maximise the average of profit = spent − price" in page
    for formula, unit in {"spent - 2 * price": "$", "spent / price": "", "spent": ""}.items():
        assert (
            re.search(r"an expected (\D*)", words(client.get(address("what-if", study), {"formula": formula})))[1]
            == unit
        )


def test_the_report_quotes_the_warning_under_which_a_batch_was_held(client, owner):
    study = launched(owner, batches=[200])
    upload(study, owner, results([row for row in sheet_rows(study) if float(row["price"]) < 7]))
    for _ in ("held", "closed anyway"):
        batches.close_batch(study=fresh(study), user=owner, number=1)
        worker.run_owed_jobs()
    page = words(client.get(address("report", study)))
    assert "Batch 1 was held for review before it was analysed, with this warning: “The response rate" in page


def test_a_figure_downloads_in_each_format_and_no_other(client, study):
    decision = queries.decisions(study).last().pk
    for format, start in {"svg": b"<?xml", "pdf": b"%PDF", "png": b"\x89PNG"}.items():
        response = client.get(address("chart-file", study, decision, "outcome-1", format))
        assert response.getvalue().startswith(start)
        assert response["Content-Disposition"].endswith(f'outcome-1.{format}"')
    for kind, format in [("outcome-1", "eps"), ("outcome-2", "svg"), ("region", "svg")]:
        assert client.get(address("chart-file", study, decision, kind, format)).status_code == 404


def test_what_if_moves_the_recommendation_and_stores_nothing(client, study):
    before = list(Decision.objects.values())
    page = client.get(address("what-if", study), {"formula": "spent + 100 * price"})
    dearer, chart = words(page), client.get(html.unescape(re.search(r'<img src="([^"]+chart=wide)"', page.text)[1]))
    assert (chart["Content-Type"], "spent + 100 × price" in chart.text) == ("image/svg+xml", True)
    assert "default-src 'none'" in chart["Content-Security-Policy"]
    assert "would move to price 10 dollars" in dearer
    assert "The changed objective by price" in dearer
    assert "profit" in client.get(address("what-if", study), {"formula": "profit * 2"}).context["error"]
    assert list(Decision.objects.values()) == before


def test_an_interim_report_shows_its_answer_at_once_and_fills_in(client, owner):
    study = play_batch(launched(owner), owner)
    first = words(client.get(address("report", study)))
    assert "Figure 1." in first
    assert "Roll out" not in first
    assert "Flow of participants" not in first
    assert "Working out" in words(client.post(address("report-details", study), follow=True))
    assert client.get(address("report-progress", study)).status_code == 204
    Job.objects.filter(kind=Job.Kind.DETAIL).update(status=Job.Status.FAILED)
    assert "Try again" in words(client.get(address("report-progress", study), follow=True))
    client.post(address("report-details", study))
    worker.run_owed_jobs()
    filled = words(client.get(address("report-progress", study), follow=True))
    assert "Flow of participants" in filled
    assert "gain from adapting" not in filled


def test_batches_that_disagree_are_flagged(client, owner):
    study = launched(owner, batches=[200, 200], menu={"most": 8})
    for slope in (0.2, -3):
        rows = sheet_rows(study)
        upload(
            study, owner, results(rows, lambda row, k=slope: 50 + k * (float(row["price"]) - 7) + int(row["row"]) % 7)
        )
        worker.run_owed_jobs()
    assert "The batches disagree" in words(client.get(address("report", study)))


def test_a_bundle_from_the_page_restores_the_study_and_a_broken_one_is_refused(client, study):
    digest = queries.protocols(study).first().digest
    assert digest in words(client.get(address("study-design", study)))
    assert digest in client.get(address("study-preregistration", study)).getvalue().decode()
    bundle = client.get(address("study-bundle", study)).getvalue()
    refused = client.post(reverse("study-import"), {"file": SimpleUploadedFile("a.zip", bundle[:500])})
    assert refused.context["form"].errors["file"]
    client.post(reverse("study-import"), {"file": SimpleUploadedFile("a.zip", bundle)})
    assert queries.report(Study.objects.get(imported=True)) == queries.report(study)


def test_the_design_form_takes_a_tolerance(client, owner):
    study = draft(owner)
    form = entries(client.get(address("study-edit", study))) | {"tolerance": "1.5"}
    assert "Within 1.5 of the best" in words(client.post(address("study-edit", study), form, follow=True))
    assert entries(client.get(address("study-edit", study)))["tolerance"] == "1.5"


def test_a_few_treatments_are_listed_with_their_observed_means(client, owner):
    study = play_batch(launched(owner, factors=[{"name": "price", "values": [1, 4, 10]}], batches=[60]), owner)
    table = next(
        placed.block
        for placed in client.get(address("report", study)).context["sections"]["The response"]
        if placed.kind == "Table"
    )
    assert [row[:2] for row in table.rows] == [["1", "20"], ["4", "20"], ["10", "20"]]
    for price, _, observed, *_ in table.rows:
        mean = sum(spent(row) for row in sheet_rows(study, 1) if row["price"] == price) / 20
        assert float(observed) == pytest.approx(mean, abs=0.06)
