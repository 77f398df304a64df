import pytest

from experiments_app.engine.examples import EXAMPLES
from experiments_app.reads import queries
from experiments_app.services.changes import WrongStatus
from experiments_app.services.running import simulations
from experiments_app.services.work import worker
from tests.studies import fresh, launched


@pytest.mark.parametrize("example", EXAMPLES)
def test_an_example_runs_to_a_conclusion_on_simulated_results(owner, example):
    study = fresh(simulations.start_example(user=owner, example=example))
    while study.status != "finished":
        simulations.simulate_results(study=study, user=owner, number=study.current_batch)
        worker.run_owed_jobs()
        study = fresh(study)
    assert queries.report(study)["participants"] == study.design.total


def test_a_real_study_takes_no_simulated_results(owner):
    with pytest.raises(WrongStatus):
        simulations.simulate_results(study=launched(owner), user=owner, number=1)
