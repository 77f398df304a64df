import numpy as np
import pytest

from experiments_app.engine import Design, Experiment
from experiments_app.models import Job
from experiments_app.reads import queries
from experiments_app.services.running import batches
from experiments_app.services.work import worker
from tests.studies import fresh, launched, play_batch, results, sheet_rows, spent, upload

CLASSIC = {"rule": {"name": "classic", "preset": "authors"}, "batches": None, "participants": 300}
CONTROLLED = {"control": {"treatment": {"price": 12}, "share": 0.2}, "batches": [50, 30, 30]}


@pytest.mark.parametrize("changes", [{}, CLASSIC, CONTROLLED], ids=["pooled", "classic", "control"])
def test_the_app_and_the_library_agree(owner, changes):
    study = launched(owner, **changes)
    experiment = Experiment(Design.from_dict(study.design.to_dict()))
    while not experiment.finished:
        rows = sheet_rows(study)
        assert [float(row["price"]) for row in rows] == experiment.ask()["price"].tolist()
        experiment.tell({"spent": np.array([spent(row) for row in rows])})
        study = play_batch(study, owner)
        assert queries.report(study) == experiment.report()
    assert study.status == "finished"


def test_every_change_leaves_an_event(owner):
    study = play_batch(launched(owner, batches=[40]), owner)
    assert [(event.kind, event.user) for event in study.events.all()] == [
        ("created", owner),
        ("launched", owner),
        ("sheet_issued", owner),
        ("results_uploaded", owner),
        ("batch_closed", owner),
        ("decided", None),
        ("finished", None),
    ]


def test_a_study_with_no_results_at_all_recommends_nothing(owner):
    study = launched(owner)
    for number in (1, 1, 2, 2):
        batches.close_batch(study=study, user=owner, number=number)
        worker.run_owed_jobs()
    assert (fresh(study).status, queries.report(study)["best"], Job.objects.count()) == ("finished", None, 2)


@pytest.mark.parametrize(("held_back", "versions"), [(0, 1), (1, 2)], ids=["sent again", "with a new result"])
def test_a_file_during_the_last_analysis_reopens_it_only_if_it_says_something_new(owner, held_back, versions):
    study = launched(owner, batches=[40])
    rows = sheet_rows(study)
    upload(study, owner, results(rows[held_back:]))
    batches.close_batch(study=study, user=owner, number=1)
    upload(study, owner, results(rows))
    worker.run_owed_jobs()
    assert queries.report_versions(study).count() == versions
