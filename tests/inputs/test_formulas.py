"""A formula reaches nothing but arithmetic, and one with no value is refused or shown as such, wherever it is used."""

import json

import pytest

from experiments_app.engine import Design, DesignError
from experiments_app.services.work import worker
from tests.api.client import Client
from tests.crawling import Markup, crawl, is_page, undrawn
from tests.studies import DESIGN, results

OUTCOMES = [{"name": "spent", "low": -9, "high": 99}]
USES = {
    "objective.formula": lambda part: {"objective": {"formula": f"spent + {part}"}},
    "guardrail": lambda part: {"guardrail": f"spent + {part} <= 5"},
    "budget.cost": lambda part: {"budget": {"cost": f"price + {part}"}},
    "constraints": lambda part: {"constraints": [f"price + {part} <= 50"]},
}
NOT_ARITHMETIC = [
    "__import__('os')",
    "price.real",
    "price[0]",
    "(lambda: 1)()",
    "eval(price)",
    "(a := 1)",
    "f'{price}'",
]
NOT_ARITHMETIC += ["[a for a in price]", "(1 if price else 2)", "max(*price, 1)", "abs(price=1)", "1; 2", "1 # a", "1j"]
TOO_BIG = ["(" * 240 + "1" + ")" * 240, "-" * 450 + "1", "1^" * 240 + "1", "1+" * 10**5 + "1"]
VALUELESS = [
    "9**9**9",
    "9^9^9^9",
    "1e999",
    "1/0",
    "0/0",
    "log(0)",
    "sqrt(-1)",
    "exp(1000 * price)",
    "1/(price - price)",
]
SOMEWHERE = ["1/(price - 4)", "log(price - 1)"]


@pytest.mark.parametrize("use", USES)
def test_a_design_takes_only_arithmetic_that_has_a_value(use):
    Design.from_dict(DESIGN | {"outcomes": OUTCOMES} | USES[use]("1/price"))
    for part in [*NOT_ARITHMETIC, *TOO_BIG, *VALUELESS, *(SOMEWHERE if use != "constraints" else ())]:
        with pytest.raises(DesignError) as refused:
            Design.from_dict(DESIGN | {"outcomes": OUTCOMES} | USES[use](part))
        assert [path.removesuffix(".0") for path in refused.value.errors] == [use], part


def test_a_treatment_at_which_a_constraint_has_no_value_is_never_assigned(api):
    study = Client(api, constraints=["1/(price - 4) <= 50"])
    study.post("launch/")
    assert "4" not in {row["price"] for row in study.sheet()}


def test_what_if_takes_only_arithmetic_that_has_a_value(api):
    study = Client(api, batches=[40])
    study.post("launch/")
    study.play()
    study.post("report/what-if/", formula="spent + 1/price")
    for part in [*NOT_ARITHMETIC, *TOO_BIG, *VALUELESS, *SOMEWHERE, "spent * 1e300 * 1e7"]:
        assert study.post("report/what-if/", 400, formula=f"spent + {part}")["errors"][0]["field"] == "formula", part


def assert_shows_only_numbers(study, client):
    page = study.url.removeprefix("/api/v1")
    for address, response in crawl(client.get, page, undrawn).items():
        assert response.status_code < 400, address
        if is_page(response):
            assert not {"nan", "inf", "-inf", "−inf", "nan%"} & set(Markup(response.text).text.lower().split()), address


@pytest.mark.parametrize(
    ("changes", "bad"),
    [
        ({"objective": {"formula": "100 / spent"}}, 0),
        ({"objective": {"formula": "log(spent)"}}, -0.5),
        ({"objective": {"formula": "exp(spent)"}}, 709),
        ({"guardrail": "1 / spent <= 5"}, 0),
    ],
)
@pytest.mark.parametrize("rows", [3, 40])
def test_results_that_give_a_formula_no_value_hold_the_batch_and_are_counted(api, client, changes, bad, rows):
    study = Client(api, batches=[40], **changes)
    study.post("launch/")
    study.send(
        "uploads/", results(study.sheet(), lambda row: bad if int(row["row"]) <= rows else 1 + int(row["row"]) % 7)
    )
    assert study.state == ("review", 1)
    (concern,) = [each for each in study.get("batches/1/")["concerns"] if each["kind"] == "undefined"]
    assert str(rows) in concern["message"]
    study.post("batches/1/close/")
    assert study.state == ("finished", 1)
    assert study.get("report/details/")["state"] in ("ready", "empty")
    if "objective" in changes:
        assert sum(not row["objective"] for row in study.table("data.csv")) == rows
    assert_shows_only_numbers(study, client)


@pytest.mark.parametrize("formula", ["exp(7 * spent)", "exp(-7 * spent)"])
def test_values_near_the_ends_of_a_floats_range_are_analysed(api, client, formula):
    study = Client(api, batches=[40], objective={"formula": formula})
    study.post("launch/")
    study.send("uploads/", results(study.sheet(), lambda row: 98.3 + int(row["row"]) % 4 / 10))
    study.post("batches/1/close/")
    assert study.state == ("finished", 1), study.get()["error"]
    assert study.get("report/details/")["state"] == "ready"
    assert_shows_only_numbers(study, client)


def test_a_delivered_treatment_that_has_no_cost_counts_as_the_assigned_one(api):
    study = Client(api, budget={"cost": "10 / price", "total": 1000}, record_delivered=True)
    study.post("launch/")
    sheet = study.sheet()
    study.send("uploads/", results(sheet, lambda row: f"{row['row']},0", "spent,delivered_price"))
    study.post("batches/1/close/")
    assert study.get("batches/2/")["cost"]["committed"] == pytest.approx(sum(10 / float(row["price"]) for row in sheet))


@pytest.mark.parametrize(
    ("formula", "level"),
    [("log(spent)", -50), ("log(spent)", 0.1), ("exp(spent)", 1000), ("exp(spent)", 600), ("1/spent", 0)],
)
def test_a_guess_that_gives_the_objective_no_value_is_refused_or_explained(api, client, formula, level):
    study = Client(api, batches=[20, 20], objective={"formula": formula})
    guess = {"level": level, "spread": 2, "effect": 1, "studies": 2}
    asked = api.post(f"{study.url}rehearsals/", guess, format="json")
    worker.run_owed_jobs()
    if asked.status_code == 201:
        rehearsal = study.get("rehearsals/1/")
        assert rehearsal["status"] == "done" or "Error" not in rehearsal["error"], rehearsal["error"]
        json.dumps(rehearsal, allow_nan=False)
    else:
        assert "no value" in asked.json()["detail"]
    assert_shows_only_numbers(study, client)
