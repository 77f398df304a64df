"""Deadlines, reviews, voids, retractions and changes of plan, through the pages."""

from datetime import UTC, datetime

import pytest
from django.utils import timezone

from experiments_app.models import Batch
from experiments_app.reads import queries
from experiments_app.services.work import worker
from tests.studies import data_rows, fresh, launched, play_batch, results, sheet_rows, spent, upload
from tests.web.reading import address, entries, words


@pytest.fixture
def study(owner):
    return launched(owner)


@pytest.fixture
def press(client):
    """Sends a form, lets the worker run, and reads the page that followed."""

    def send(name, study, /, *more, **data):
        page = words(client.post(address(name, study, *more), data, follow=True))
        worker.run_owed_jobs()
        return page

    return send


@pytest.fixture
def read(client):
    return lambda name, study, *more, **query: words(client.get(address(name, study, *more), query, follow=True))


def test_a_deadline_is_set_in_local_time_and_says_when_it_is_overdue(client, owner, study, press, read):
    asked = {"day": "2099-03-01", "time": "18:00", "zone": "Africa/Blantyre", "share": "75"}
    assert "That time has passed" in press("batch-deadline", study, 1, **asked | {"day": "2001-01-01"})
    assert "1 Mar 2099, 18:00 (Africa/Blantyre), if 75% are in" in press("batch-deadline", study, 1, **asked)
    client.logout()
    client.force_login(owner)
    assert "18:00 (Africa/Blantyre)" in read("study", study)  # the zone is the study's, and not one visitor's
    assert Batch.objects.get().deadline == datetime(2099, 3, 1, 16, tzinfo=UTC)
    Batch.objects.update(deadline=timezone.now())
    assert "overdue, and waiting" in read("study", study)
    assert "overdue" not in press("batch-deadline", study, 1, remove="")


def test_a_void_needs_its_attestation_and_happens_once(study, press, read):
    asked = {"reason": "Misprinted", "sheet": queries.batch(study, 1).pk}
    press("batch-void", study, 1, **asked)
    assert not queries.voided_batches(study)
    assert "Preparing the first sheet" in press("batch-void", study, 1, **asked, not_fielded="on")
    assert "voided already" in press("batch-void", study, 1, **asked, not_fielded="on")
    assert read("batches", study).count("Reason: Misprinted") == 1


def test_a_held_batch_shows_its_rows_and_closes_once_corrected(owner, study, press, read):
    rows = sheet_rows(study)
    upload(study, owner, results(rows, lambda row: 250_000 if row["row"] == "9" else spent(row)))
    worker.run_owed_jobs()
    assert f"9 {rows[8]['assignment_id']} 250000" in read("study", study)
    press("batch-close", study, 1, recheck="")
    assert fresh(study).status == "review"
    assert ("Winsorise" in read("study", study), "Check again" in read("study", study)) == (True, False)
    upload(study, owner, results(rows), replace=True)
    assert ("Winsorise" in read("study", study), "Check again" in read("study", study)) == (False, True)
    press("batch-close", study, 1, recheck="")
    assert fresh(study).current_batch == 2


def test_a_close_page_opened_before_the_hold_cannot_accept_it(client, owner, study, press):
    before = entries(client.get(address("batch-close", study, 1)), "close")
    upload(study, owner, results(sheet_rows(study), lambda row: 250_000 if row["row"] == "9" else spent(row)))
    worker.run_owed_jobs()
    press("batch-close", study, 1, **before)
    assert fresh(study).status == "review"
    press("batch-close", study, 1, **entries(client.get(address("batch-close", study, 1)), "close"))
    assert fresh(study).status == "collecting"


def test_skip_logic_is_declared_with_one_click(owner, press):
    outcomes = [{"name": "spent"}, {"name": "bought", "kind": "binary"}]
    study = launched(owner, outcomes=outcomes, batches=[120, 40])
    answer = lambda row: f"1,{spent(row)}" if int(row["row"]) % 2 else "0,"  # noqa: E731
    upload(study, owner, results(sheet_rows(study), answer, "bought,spent"))
    press("batch-close", study, 1)
    press("batch-remedy", study, 1, 0)
    assert (fresh(study).design.outcomes[0].zero_when, queries.report(study)["participants"]) == ("bought", 120)
    assert "no longer on offer" in press("batch-remedy", study, 1, 0)


def test_absent_rows_are_zeros_only_if_ticked_and_can_be_retracted(owner, study, press, read):
    upload(study, owner, results(sheet_rows(study)[:15]))
    assert "Count the 25 absent rows as zero" in read("batch-close", study, 1)
    press("batch-close", study, 1, absent_as_zero="25")
    assert [row["spent"] for row in data_rows(study)[15:40]] == ["0"] * 25
    zeros = queries.uploads(study).get(imputed=True).pk
    assert "Give a reason" in press("results-retract", study, zeros, reason=" ")
    assert "Reason: A site was late" in press("results-retract", study, zeros, reason="A site was late")
    assert [row["spent"] for row in data_rows(study)[15:40]] == [""] * 25


def test_short_money_shows_the_costs_and_offers_the_largest_batch(owner, press, read):
    study = launched(owner, budget={"cost": "10", "total": 655, "unit": "$"})
    assert "Left at worst $255 of $655" in read("study", study)
    assert "Use 25 participants in batch 2" in read("study", play_batch(study, owner))
    press("study-shrink", study)
    assert len(sheet_rows(study)) == 25


def test_a_change_of_plan_needs_a_reason_and_leaves_issued_sheets_alone(client, study, press):
    form = entries(client.get(address("study-amend", study))) | {"reason": "More money"}
    assert "changes nothing" in press("study-amend", study, **form)
    refused = client.post(address("study-amend", study), form | {"batches": "30, 40"})
    assert list(refused.context["form"].errors) == ["batches"]
    form |= {"batches": "40, 60, 20", "factors.0.high": "12", "constraints": "price >= 2"}
    assert "price >= 2" in press("amend-preview", study, **form)
    assert "Give a reason" in press("study-amend", study, **form | {"reason": ""})
    assert "Reason: More money" in press("study-amend", study, **form)
    assert "changed after you opened the form" in press("study-amend", study, **form | {"batches": "40"})
    design = fresh(study).design
    assert (design.batches, design.factors[0].high, design.constraints) == ((40, 60, 20), 12, ("price >= 2",))


def test_a_best_at_the_edge_suggests_a_wider_range_until_it_is_widened(client, owner, press, read):
    study = play_batch(launched(owner, factors=[{"name": "price", "low": 6, "high": 12}]), owner)
    assert "the low end of price" in read("study", study)
    form = entries(client.get(address("study-amend", study)))
    press("study-amend", study, **form | {"factors.0.low": "1", "reason": "At the edge"})
    assert "the low end of price" not in read("study", study)


def test_a_late_result_after_an_early_finish_makes_a_dated_version(owner, study, press, read):
    rows = sheet_rows(study)
    upload(study, owner, results(rows[:30]))
    press("study-stop", study, reason="The rains came")
    upload(study, owner, results(rows))
    worker.run_owed_jobs()
    assert "10 late" in read("results", study)
    assert "Participants with a result 40" in read("report", study)
    for expected in ("An earlier version", "Participants with a result 30"):
        assert expected in read("report", study, version=1)


def test_a_deadline_at_the_end_of_the_calendar_is_refused(client, owner, study, press):
    asked = {"day": "9999-12-31", "time": "18:00", "zone": "America/Los_Angeles", "share": "75"}
    assert "too far off" in press("batch-deadline", study, 1, **asked)
    assert Batch.objects.get().deadline is None


@pytest.mark.parametrize(
    ("day", "time", "in_utc", "shown"),
    [("2099-07-01", "18:00", 17, "18:00"), ("2099-03-29", "01:00", 1, "02:00"), ("2099-10-25", "01:00", 0, "01:00")],
    ids=["summer time", "a skipped hour", "a repeated hour"],
)
def test_a_deadline_follows_the_clocks(study, press, day, time, in_utc, shown):
    page = press("batch-deadline", study, 1, day=day, time=time, zone="Europe/London", share="75")
    assert f"2099, {shown} (Europe/London)" in page
    assert Batch.objects.get().deadline == datetime.fromisoformat(day).replace(hour=in_utc, tzinfo=UTC)
