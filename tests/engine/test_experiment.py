import numpy as np
import pytest

from experiments_app.engine import Design, Experiment
from experiments_app.engine.examples import EXAMPLES
from experiments_app.engine.report import empty_report
from tests.engine.studies import hill, inside, run, start

OUTCOMES = [{"name": "y", "kind": "binary"}, {"name": "age", "low": 0, "high": 120}]


def test_the_sheet_repeats_and_the_report_is_empty_until_results_are_told():
    experiment = start(seed=None)
    assert np.array_equal(experiment.ask()["x"], experiment.ask()["x"])
    assert (experiment.best(), experiment.report()) == (None, empty_report())


@pytest.mark.parametrize(
    ("results", "words"),
    [
        ({"y": [1, 0]}, "each of 3 rows"),
        ({"y": [1, 0, 2]}, "is 2 at index 2"),
        ({"y": [1, 0, "yes"]}, "must hold numbers"),
        ({"y": [1, 0, 1], "age": [1, np.inf, 3]}, "from 0 to 120"),
        ({"age": [1, 2, 3]}, "needs 'y'"),
        ({"Y": [1, 0, 1]}, "'Y' is not an outcome"),
    ],
)
def test_bad_results_are_explained_and_lose_nothing(results, words):
    experiment = start(outcomes=OUTCOMES, batches=[3])
    experiment.ask()
    with pytest.raises(ValueError, match=words):
        experiment.tell(results)
    experiment.tell({"y": [True, None, 0]})
    assert experiment.report()["participants"] == 2


def test_results_need_a_sheet_and_a_finished_study_has_none():
    with pytest.raises(ValueError, match="before tell"):
        start().tell({"y": np.zeros(200)})
    with pytest.raises(ValueError, match="finished"):
        run(hill()).ask()


def test_reusing_an_array_does_not_rewrite_an_earlier_batch():
    experiment = start()
    results = experiment.ask()["x"]
    experiment.tell({"y": results})
    results[:] = -1
    assert experiment.history.batches[0].outcomes["y"].min() > 0


@pytest.mark.parametrize("example", EXAMPLES.values(), ids=EXAMPLES)
def test_each_example_ends_with_a_clear_answer(example):
    experiment, rng = Experiment(Design.from_dict(example.document).with_seed(1)), np.random.default_rng(1)
    while not experiment.finished:
        experiment.tell(example.respond(experiment.ask(), rng))
    report = experiment.report()
    assert report["conclusive"]
    assert report["gain"]["low"] > 0
    assert any(inside(cube, example.optimum) for cube in report["region"])
    assert report["region_share"] < 0.5
