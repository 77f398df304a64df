from datetime import timedelta

import pytest
from django.utils import timezone

from experiments_app.models import Batch, Job, Upload
from experiments_app.reads import queries
from experiments_app.services.changes import WrongStatus
from experiments_app.services.intake import files
from experiments_app.services.keeping import archiving
from experiments_app.services.planning import amendments, drafts, rehearsals
from experiments_app.services.running import batches, details
from experiments_app.services.work import worker
from tests.studies import draft, fresh, launched, play_batch, results, sheet_rows, upload

pytestmark = pytest.mark.django_db

CHANGES = {
    "upload": lambda study, user: upload(study, user, results(sheet_rows(study))),
    "preview": lambda study, user: files.hold_file(study=study, user=user, name="a.csv", content=b"a"),
    "close": lambda study, user: batches.close_batch(study=study, user=user, number=1),
    "void": lambda study, user: batches.void_sheet(study=study, user=user, number=1, reason="a", not_fielded=True),
    "amend": lambda study, user: amendments.amend(study=study, user=user, changes={"name": "B"}, reason="a"),
    "finish": lambda study, user: amendments.finish_early(study=study, user=user, reason="a"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_an_archived_study_refuses_a_change_until_it_is_brought_back(owner, change):
    study = launched(owner)
    archiving.archive(study=study, user=owner)
    with pytest.raises(WrongStatus, match="archived"):
        CHANGES[change](study, owner)
    assert (study.events.last().kind, Upload.objects.count()) == ("archived", 0)
    archiving.bring_back(study=study, user=owner)
    CHANGES[change](study, owner)


def test_archiving_a_draft_cancels_its_rehearsal_and_it_can_still_be_copied(owner):
    study = draft(owner)
    rehearsals.start(study=study, guess={"level": 10, "spread": 2, "effect": 2})
    archiving.archive(study=study, user=owner)
    assert (rehearsals.latest(study).status, Job.objects.count()) == ("cancelled", 0)
    with pytest.raises(WrongStatus, match="archived"):
        batches.launch(study=fresh(study), user=owner)
    assert not drafts.copy_study(study=fresh(study), user=owner).archived


def test_a_decision_under_way_is_not_archived(owner):
    study = launched(owner)
    upload(study, owner, results(sheet_rows(study)))
    with pytest.raises(WrongStatus, match="being analysed"):
        archiving.archive(study=study, user=owner)


def test_an_archived_study_still_gets_its_full_report(owner):
    study = play_batch(launched(owner), owner)
    archiving.archive(study=study, user=owner)
    details.request(study=study, decision=queries.decision(study, 1))
    worker.run_owed_jobs()
    assert details.state(queries.decision(study, 1)) == "ready"


def test_a_deadline_that_passes_in_the_archive_closes_nothing_then_or_later(owner):
    study = launched(owner)
    batches.set_deadline(study=study, user=owner, number=1, at=timezone.now() + timedelta(days=1), share=0)
    archiving.archive(study=study, user=owner)
    Batch.objects.update(deadline=timezone.now())
    worker.sweep()
    archiving.bring_back(study=study, user=owner)
    worker.sweep()
    assert (fresh(study).status, queries.batch(study, 1).deadline) == ("collecting", None)
    assert [event.kind for event in study.events.all()][-3:] == ["archived", "brought_back", "deadline_set"]
