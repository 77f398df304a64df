from datetime import timedelta

import pytest
from django.apps import apps
from django.http import Http404

from experiments_app import access
from experiments_app.engine import narrowing
from experiments_app.models import Assignment, Heartbeat, Study, bulk
from experiments_app.services.changes import Refusal, WrongStatus
from experiments_app.services.intake import files, results
from experiments_app.services.keeping import deletion, erasure
from experiments_app.services.work import worker
from tests.rosters import people, running
from tests.studies import data_rows, fresh, launched, play_batch, sheet_rows, upload
from tests.studies import results as results_file

pytestmark = pytest.mark.django_db


@pytest.fixture
def no_grace(monkeypatch):
    monkeypatch.setattr(deletion, "GRACE", timedelta(0))
    monkeypatch.setattr(deletion, "PAUSE_SECONDS", 0)


def row_counts():
    return {model.__name__: model._default_manager.count() for model in apps.get_models() if model is not Heartbeat}


def delete(study):
    deletion.delete_study(study=study, name=study.name)


def test_a_launched_study_needs_its_name(owner):
    study = launched(owner)
    with pytest.raises(WrongStatus):
        deletion.delete_study(study=study)
    with pytest.raises(Refusal, match="not the study's name"):
        deletion.delete_study(study=study, name="Price")
    assert list(access.studies_of(owner)) == [study]
    deletion.delete_study(study=study, name=" price of a  water filter")
    assert not access.studies_of(owner)


def test_every_row_goes_a_chunk_at_a_time_and_no_other_study_loses_one(owner, no_grace, monkeypatch):
    kept = play_batch(running(owner, people(80)), owner)
    data, before = data_rows(kept), row_counts()
    study = play_batch(play_batch(running(owner, people(80)), owner), owner)
    erasure.erase(study=study, user=owner, participant="HH-00001x")
    files.hold_file(study=study, user=owner, name="more.csv", content=b"a")
    delete(study)
    monkeypatch.setattr(bulk, "ROWS_PER_TRANSACTION", 30)
    monkeypatch.setattr(deletion, "SECONDS_PER_SWEEP", -1)
    left = [sum(row_counts().values())]
    while Study.objects.filter(pk=study.pk).exists() and len(left) < 50:
        worker.sweep()
        left.append(sum(row_counts().values()))
    assert left[0] - left[1] == 30
    assert (row_counts(), data_rows(kept)) == (before, data)


def test_the_rows_stay_for_whoever_was_still_reading_them(owner):
    study = launched(owner)
    delete(study)
    worker.sweep()
    assert len(sheet_rows(study)) == 40


def test_an_upload_under_way_leaves_nothing(owner, no_grace, monkeypatch):
    before, study, write = row_counts(), launched(owner), results.write
    monkeypatch.setattr(results, "write", lambda *given: (delete(study), worker.sweep(), write(*given)))
    with pytest.raises(Http404):
        upload(study, owner, results_file(sheet_rows(study)))
    worker.sweep()
    assert row_counts() == before


@pytest.mark.parametrize("step", [(narrowing, "appraise"), (bulk, "insert")], ids=["computing", "writing"])
def test_a_decision_under_way_leaves_nothing_and_the_worker_carries_on(owner, no_grace, monkeypatch, step):
    before, study, original = row_counts(), launched(owner), getattr(*step)
    upload(study, owner, results_file(sheet_rows(study)))

    def interrupted(*given):
        monkeypatch.setattr(*step, original)
        delete(study)
        if step[0] is bulk:
            worker.sweep()
            assert (fresh(study).deleted_at is not None, Assignment.objects.count()) == (True, 0)
        return original(*given)

    monkeypatch.setattr(*step, interrupted)
    worker.run_owed_jobs()
    worker.sweep()
    assert row_counts() == before
