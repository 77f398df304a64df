"""Each limit on a design that the manual states: a design may reach it, and one step past it is refused."""

import numpy as np
import pytest

from experiments_app.engine import Design, DesignError
from experiments_app.engine.specification import costs
from tests.studies import DESIGN

FACTOR = {"name": "price", "low": 1, "high": 100}


def names(count):
    return [f"n{k}" for k in range(count)]


LIMITS = [
    ("name", 200, lambda n: "a" * n),
    ("factors", 6, lambda n: [FACTOR | {"name": name} for name in names(n)]),
    ("factors", 1000, lambda n: [{"name": "price", "values": [*range(n)]}]),
    ("factors", 64, lambda n: [FACTOR | {"name": "a" * n}]),
    ("factors", 200, lambda n: [FACTOR | {"unit": "a" * n}]),
    ("outcomes", 20, lambda n: [{"name": name} for name in names(n)]),
    ("batches", 50, lambda n: [10] * n),
    ("batches", 2_000_000, lambda n: [n - 1, 1]),
    ("anchors", 20, lambda n: [{"treatment": {"price": 1 + k}, "share": 0.01} for k in range(n)]),
    ("constraints", 20, lambda n: ["price < 50"] * n),
    ("roster", 20, lambda n: {"id": "home", "covariates": names(n)}),
    ("roster", 20, lambda n: {"id": "home", "carry": names(n)}),
    ("objective", 500, lambda n: {"formula": "spent*1.".ljust(n, "0")}),
    ("objective", 40, lambda n: {"formula": "-" * n + "spent"}),
]


@pytest.mark.parametrize(("key", "most", "part"), LIMITS)
def test_a_design_may_reach_a_limit_and_not_pass_it(key, most, part):
    document = DESIGN | {"factors": [FACTOR]}
    Design.from_dict(document | {key: part(most)})
    with pytest.raises(DesignError, match=f"{most:,}|{most}") as refused:
        Design.from_dict(document | {key: part(most + 1)})
    assert [path.partition(".")[0] for path in refused.value.errors] == [key]


@pytest.mark.parametrize(
    ("cost", "exact"),
    [
        ("price * spent", lambda price, visits: 10 * price),
        ("price * spent + 200 - visits", lambda price, visits: 10 * price + 200 - visits),
        ("spent", lambda price, visits: 10),
    ],
)
def test_more_treatments_than_can_be_priced_one_by_one_share_a_close_upper_bound(monkeypatch, cost, exact):
    parts = {"factors": [FACTOR, FACTOR | {"name": "visits"}], "outcomes": [{"name": "spent", "low": 0, "high": 10}]}
    design = Design.from_dict(DESIGN | parts | {"budget": {"cost": cost}})
    treatments = np.random.default_rng(0).uniform(1, 100, (50_000, 2))
    monkeypatch.setattr(costs, "MAX_STEPS", 40_000)
    worst, truth = costs.worst_costs(design, treatments), exact(*treatments.T)
    assert len(np.unique(worst)) <= 40_000
    assert (worst >= truth - 1e-9).all()
    assert worst.mean() < 1.02 * np.mean(truth)
