from datetime import timedelta

import pytest
from django.utils import timezone

from experiments_app.models import Observation, Upload, WaitingFile
from experiments_app.reads import queries
from experiments_app.services.intake import files, previews, uploads
from experiments_app.services.running import batches
from experiments_app.services.work import worker
from experiments_app.tabular import Choices
from tests.studies import data_rows, fresh, launched, play_batch, results, sheet_rows, spent, upload


@pytest.fixture
def study(owner):
    return launched(owner)


def stored(study):
    return [row["spent"] for row in data_rows(study)]


def test_several_files_fill_a_batch_and_the_last_closes_it(study, owner):
    rows = sheet_rows(study)
    upload(study, owner, results(rows[25:]))
    assert (fresh(study).status, queries.batch(study, 1).answered) == ("collecting", 15)
    upload(study, owner, results(rows[:25][::-1]))
    assert fresh(study).status == "analysing"
    assert list(map(float, stored(study))) == list(map(spent, rows))


def test_a_blank_is_missing_and_keeps_the_batch_open(study, owner):
    saved = upload(study, owner, results(sheet_rows(study), lambda row: "" if row["row"] == "2" else 0))
    assert stored(study)[:3] == ["0", "", "0"]
    assert (saved.counts["blank"], saved.counts["missing"], fresh(study).status) == (1, 1, "collecting")


def test_a_blank_does_not_erase_an_earlier_value(study, owner):
    rows = sheet_rows(study)[:1]
    upload(study, owner, results(rows, lambda row: 5))
    upload(study, owner, results(rows, lambda row: ""))
    assert stored(study)[0] == "5"


def test_a_row_has_a_result_once_it_has_every_outcome_that_the_objective_needs(owner):
    outcomes = [{"name": name, "kind": "number"} for name in ("spent", "refund", "age")]
    study = launched(owner, outcomes=outcomes, objective={"formula": "spent - refund"})
    rows = sheet_rows(study)
    upload(study, owner, results(rows, lambda row: 5))
    assert queries.batch(study, 1).answered == 0
    upload(study, owner, results(rows, lambda row: 2, column="refund"))
    assert fresh(study).status == "analysing"
    assert {(row["objective"], row["age"]) for row in data_rows(study)} == {("3", "")}


def test_a_cumulative_export_adds_only_what_is_new(study, owner):
    rows = sheet_rows(study)
    upload(study, owner, results(rows[:10]))
    counts = upload(study, owner, results(rows[:30])).counts
    assert (counts["saved"], counts["already_stored"], Observation.objects.count()) == (20, 10, 30)


@pytest.mark.parametrize(
    ("line", "consent", "message", "first_two"),
    [
        ("KTB-BBBBBB,1", "skip_unknown", "Row 3: 'KTB-BBBBBB' is not on any sheet", ["7", "9"]),
        ("{2},lots", "skip_invalid", "Row 3: 'lots'", ["7", "9"]),
        ("{0},8", "replace", "Row 3: spent is 8, but 7 was stored earlier", ["8", "9"]),
    ],
)
def test_a_problem_stores_nothing_until_the_user_accepts_it(study, owner, line, consent, message, first_two):
    ids = [row["assignment_id"] for row in sheet_rows(study)]
    upload(study, owner, f"assignment_id,spent\n{ids[0]},7".encode())
    content = f"assignment_id,spent\n{ids[1]},9\n{line.format(*ids)}".encode()
    with pytest.raises(files.Unsettled, match=message):
        upload(study, owner, content)
    assert (stored(study)[:2], Upload.objects.count()) == (["7", ""], 1)
    upload(study, owner, content, **{consent: True})
    assert stored(study)[:2] == first_two


def test_another_studys_sheet_is_unknown(study, owner):
    other = sheet_rows(launched(owner))
    seen = previews.preview(study, results(other), Choices(), owner)
    assert (seen.counts["matched"], seen.counts["unknown"]) == (0, 40)


def test_a_late_result_counts_from_the_next_decision_and_changes_no_sheet(study, owner):
    rows = sheet_rows(study)
    upload(study, owner, results(rows[:30]))
    batches.close_batch(study=study, user=owner, number=1)
    assert upload(study, owner, results(rows[30:])).counts["late"] == 10
    worker.run_owed_jobs()
    assert queries.report(study)["participants"] == 30
    play_batch(study, owner)
    assert (queries.report(study)["participants"], sheet_rows(study, 1)) == (80, rows)


@pytest.mark.parametrize("decided_first", [True, False])
def test_a_result_after_the_last_close_makes_a_new_report(owner, decided_first):
    study = launched(owner, batches=[40])
    rows = sheet_rows(study)
    upload(study, owner, results(rows[:30]))
    batches.close_batch(study=study, user=owner, number=1)
    if decided_first:
        worker.run_owed_jobs()
    upload(study, owner, results(rows))
    worker.run_owed_jobs()
    versions = study.decisions.filter(after=1).order_by("pk")
    assert [(each.report["participants"], each.live) for each in versions] == [(30, False), (40, True)]
    assert fresh(study).status == "finished"


def test_an_upload_overtaken_by_another_is_compared_again(study, owner):
    rows = sheet_rows(study)
    upload(study, owner, results(rows[:1], lambda row: 1))
    stale = fresh(study)
    upload(study, owner, results(rows[:20], lambda row: 2), replace=True)
    content = results(rows[:1] + rows[20:], lambda row: 1)
    arguments = {"study": stale, "user": owner, "name": "results.csv", "content": content, "choices": Choices()}
    with pytest.raises(files.Unsettled):
        uploads.upload_results(**arguments, consent=files.Consent())
    assert Observation.objects.count() == 21
    uploads.upload_results(**arguments, consent=files.Consent(replace=True))
    assert (stored(study), fresh(study).status) == (["1"] + ["2"] * 19 + ["1"] * 20, "analysing")


def test_an_upload_overtaken_by_a_close_is_checked_for_unusual_late_values(study, owner, monkeypatch):
    rows, require_settled = sheet_rows(study), uploads.require_settled
    upload(study, owner, results(rows[:30]))

    def close_once_settled(seen, consent):
        require_settled(seen, consent)
        batches.close_batch(study=study, user=owner, number=1)

    monkeypatch.setattr(uploads, "require_settled", close_once_settled)
    with pytest.raises(files.Unsettled) as refusal:
        upload(study, owner, results(rows[30:31], lambda row: 1e6))
    assert ([problem.kind for problem in refusal.value.problems], Observation.objects.count()) == (["unusual"], 30)


@pytest.mark.django_db(transaction=True)
@pytest.mark.sqlite_only
def test_no_trace_of_an_unused_column_stays_on_disk(study, owner, settings):
    def on_disk():
        return any(b"0888 123" in file.read_bytes() for file in settings.DATA_DIR.glob("test.sqlite3*"))

    content = results(sheet_rows(study), lambda row: "1,0888 123", column="spent,phone")
    waiting = files.hold_file(study=study, user=owner, name="results.csv", content=content)
    assert on_disk()
    files.confirm_file(waiting, uploads.upload_results, user=owner, consent=files.Consent())
    assert not on_disk()


def test_a_confirmed_or_abandoned_file_is_deleted(study, owner):
    content = results(sheet_rows(study)[:5])
    confirmed, abandoned, waiting = (
        files.hold_file(study=study, user=owner, name="results.csv", content=content) for _ in range(3)
    )
    files.confirm_file(confirmed, uploads.upload_results, user=owner, consent=files.Consent())
    WaitingFile.objects.filter(pk=abandoned.pk).update(created_at=timezone.now() - timedelta(hours=25))
    worker.sweep()
    assert list(WaitingFile.objects.all()) == [waiting]
    assert queries.batch(study, 1).answered == 5
