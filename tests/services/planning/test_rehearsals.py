"""A rehearsal's chunks as jobs: in any order, retried, cancelled, and behind real work."""

import pytest
from django.utils import timezone

from experiments_app import tasks
from experiments_app.engine import DesignError
from experiments_app.engine import rehearsal as engine
from experiments_app.models import Job, RehearsalChunk
from experiments_app.services.intake import files, pilots
from experiments_app.services.keeping import deletion
from experiments_app.services.planning import drafts, rehearsals
from experiments_app.services.work import jobs, worker
from experiments_app.tabular import Choices
from tests.rehearsing import brief, run, start  # noqa: F401
from tests.rosters import LAYOUT, add, people
from tests.studies import draft, fresh, launched, results, sheet_rows, upload

pytestmark = pytest.mark.usefixtures("brief")


def now(study, number=1):
    return rehearsals.find(fresh(study), number)


def before_each_chunk(monkeypatch, action):
    real = engine.run_chunk
    monkeypatch.setattr(engine, "run_chunk", lambda *given: (action(*given), real(*given))[1])


def import_pilot(study, owner, rows=40):
    content = "\n".join(["price,spent", *(f"{1 + n % 10},{n % 10 + n % 3}" for n in range(rows))]).encode()
    pilots.import_pilot(study=study, user=owner, name="p", content=content, choices=Choices(), consent=files.Consent())


def test_many_workers_finishing_backwards_give_what_one_does(owner):
    study = draft(owner)
    start(study)
    worker.run_owed_jobs()
    start(study)
    for job in reversed(list(iter(jobs.claim, None))):
        assert now(study, 2).status == "running"
        run(job)
    assert (now(study).status, now(study, 2).status) == ("done", "done")
    assert now(study).summary["studies"] == 4
    assert now(study).summary == now(study, 2).summary


def test_a_chunk_that_was_taken_over_counts_once(owner):
    start(study := draft(owner))
    slow = jobs.claim()
    Job.objects.update(free_at=timezone.now())
    assert run().pk == slow.pk
    run(slow)
    assert now(study).done == 1


def test_each_worker_wakes_another_while_chunks_are_left(owner, monkeypatch):
    start(draft(owner))
    waiting = []
    monkeypatch.setattr(jobs, "wake", lambda: waiting.append(jobs.claimable().count()))
    monkeypatch.setattr(engine, "run_chunk", lambda *given: {})
    tasks.work()
    assert waiting == [3, 2, 1]


def test_a_decision_waits_only_for_the_chunk_under_way(owner, monkeypatch):
    real, seen = launched(owner), []

    def close_a_batch_during_the_first(*given):
        if not seen:
            upload(real, owner, results(sheet_rows(real)))
        seen.append((fresh(real).status, fresh(real).current_batch))

    before_each_chunk(monkeypatch, close_a_batch_during_the_first)
    start(draft(owner))
    tasks.work()
    assert seen == [("analysing", 1)] + [("collecting", 2)] * 3


def test_owners_take_turns_however_many_rehearsals_each_has(owner, outsider):
    first, second, other = draft(owner), draft(owner), draft(outsider)
    start(first)
    start(second)
    turns = [jobs.claim().study for _ in range(2)]
    start(other)
    turns += [job.study for job in iter(jobs.claim, None)]
    assert set(turns[:2]) == {first, second}
    assert turns[2:] == [other, turns[0], other, turns[1], other, turns[0], other, turns[1], *turns[:2]]


def test_a_new_rehearsal_cancels_the_last_and_its_chunk_under_way(owner):
    start(study := draft(owner))
    run()
    under_way = jobs.claim()
    start(study)
    run(under_way)
    assert [(each.status, each.done) for each in rehearsals.listed(study)] == [("cancelled", 1), ("running", 0)]
    assert jobs.claimable().count() == 4


def test_a_draft_can_be_deleted_under_a_chunk(owner, monkeypatch, caplog):
    start(study := draft(owner))
    before_each_chunk(monkeypatch, lambda *given: deletion.delete_study(study=study))
    worker.run_owed_jobs()
    assert (Job.objects.count(), RehearsalChunk.objects.count(), caplog.text) == (0, 0, "")


def test_a_failed_chunk_shows_and_leaves_the_rest_and_the_draft(owner, monkeypatch):
    start(study := draft(owner))
    divisors = iter([1, 0, 1, 1])
    before_each_chunk(monkeypatch, lambda *given: 1 / next(divisors))
    worker.run_owed_jobs()
    assert (now(study).status, now(study).done, fresh(study).status) == ("failed", 3, "draft")
    assert now(study).errors == ["ZeroDivisionError: division by zero"]


def test_chunks_get_the_design_as_it_was_and_stop_when_the_pilot_changes(owner, monkeypatch):
    import_pilot(study := draft(owner), owner)
    given = []
    before_each_chunk(monkeypatch, lambda design, guess, chunk, roster, pilot: given.append((design, pilot)))
    rehearsals.start(study=study, guess={"shape": "pilot", "studies": 4})
    drafts.change_draft(study=study, user=owner, changes={"batches": [90]})
    run()
    ((design, pilot),) = given
    assert (design.batches, len(pilot.treatments)) == ((40, 40), 40)
    pilots.remove_pilot(study=study, user=owner)
    worker.run_owed_jobs()
    assert (now(study).status, now(study).done, now(study).inputs_changed) == ("cancelled", 1, True)


def test_a_roster_with_other_columns_cancels_a_rehearsal_and_does_not_fail_it(owner):
    start(study := draft(owner, roster={"id": "person"}))
    drafts.change_draft(study=study, user=owner, changes={"roster": LAYOUT})
    add(study, owner, people(80))
    worker.run_owed_jobs()
    assert (now(study).status, now(study).errors) == ("cancelled", [])


@pytest.mark.parametrize(
    ("rows", "replay", "says"), [(9, False, "needs 10 results for spent, and has 9"), (10, True, "has two results")]
)
def test_too_small_a_pilot_is_refused_when_the_rehearsal_is_asked_for(owner, rows, replay, says):
    import_pilot(study := draft(owner), owner, rows)
    guess = {"shape": "pilot", "studies": 2, "replay": replay}
    with pytest.raises(DesignError, match=says):
        rehearsals.start(study=study, guess=guess)
    assert not Job.objects.exists()
    import_pilot(study, owner, rows + 1)
    rehearsals.start(study=study, guess=guess)
    worker.run_owed_jobs()
    assert now(study).status == "done"
