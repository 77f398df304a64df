import subprocess
import sys

import numpy as np
import pytest

from experiments_app.engine import Design, DesignError
from tests.engine.studies import X, classic, document

BINARY = [{"name": "y", "kind": "binary"}]


def errors(**changes):
    with pytest.raises(DesignError) as caught:
        Design.from_dict(document(**changes))
    return caught.value.errors


def value_of(formula, x=0.5, y=3.0):
    design = Design.from_dict(document(objective={"formula": formula}))
    return design.objective_values(np.array([[x]]), {"y": np.array([y])})[0]


@pytest.mark.parametrize(
    ("changes", "path", "words"),
    [
        ({"colour": 1}, "colour", "'colour' is not a known"),
        ({"factors": []}, "factors", "at least 1"),
        ({"factors": [X | {"name": f"x{k}"} for k in range(7)]}, "factors", "at most 6"),
        ({"factors": [X | {"high": 0}]}, "factors.0.high", "above the low end"),
        ({"factors": [{"name": "x", "low": 0}]}, "factors.0.high", "both ends"),
        *[
            ({"factors": [X | {"low": bad}]}, "factors.0.low", "number")
            for bad in (True, "0", np.nan, -np.inf, 10**400)
        ],
        ({"factors": [X | {"step": 2}]}, "factors.0.step", "no larger"),
        ({"factors": [X | {"step": 1e-12}]}, "factors.0.step", "too fine"),
        ({"factors": [X | {"scale": "log"}]}, "factors.0.scale", "above 0"),
        ({"factors": [{"name": "x", "values": [2, 1]}]}, "factors.0.values", "lowest to highest"),
        ({"factors": [{"name": "x", "values": list(range(1001))}]}, "factors.0.values", "at most 1000"),
        ({"factors": [{"name": "x", "values": [1, 2], "low": 1}]}, "factors.0.low", "not both"),
        ({"factors": [X | {"name": "loan size"}]}, "factors.0.name", "letters"),
        ({"factors": [X | {"name": "Batch"}]}, "factors.0.name", "column of their own"),
        ({"outcomes": [{"name": "X"}]}, "outcomes.0.name", "Another"),
        ({"outcomes": [{"name": "y", "kind": "count"}]}, "outcomes.0.kind", "Choose"),
        ({"outcomes": [{"name": "y", "low": 1, "high": 1}]}, "outcomes.0.high", "above"),
        ({"name": "a\0b"}, "name", "control characters"),
        ({"name": "a" * 201}, "name", "at most 200"),
        ({"batches": [5, 5, 2.5]}, "batches.2", "whole number"),
        ({"batches": [5] * 51}, "batches", "at most 50"),
        ({"batches": [1_500_000] * 2}, "batches", "2,000,000"),
        ({"batches": None}, "batches", "size of each"),
        ({"participants": 100}, "participants", "Only the classic"),
        (classic(None), "participants", "number of participants"),
        (classic(100, preset="authors", noise=1), "rule.noise", "preset"),
        ({"rule": {"noise": 1}}, "rule.noise", "Only the classic"),
        ({"control": {"treatment": {}}}, "control.treatment.x", "control's x"),
        ({"control": {"treatment": {"x": 0, "w": 0}}}, "control.treatment.w", "not a factor"),
        ({"control": {"treatment": {"x": 0}, "share": 15}}, "control.share", "between 0 and 1"),
        ({"seed": -1}, "seed", "whole number"),
    ],
)
def test_a_fault_is_a_sentence_under_its_field(changes, path, words):
    found = errors(**changes)
    assert list(found) == [path]
    assert words in found[path]


def test_independent_faults_are_reported_together():
    found = errors(factors=[X | {"high": -1}], batches=[0], objective={"formula": "y +"}, extra=1)
    assert set(found) == {"factors.0.high", "batches.0", "objective.formula", "extra"}


@pytest.mark.parametrize(
    ("formula", "changes", "words"),
    [
        ("x", {}, "at least one outcome"),
        ("y * price", {}, "'price' is not"),
        ("y.real", {}, "cannot be part"),
        ("open(y)", {}, "not a known function"),
        ("max(0, y - 3,5)", {}, "decimals with a point"),
        ("y * 9**9**9", {}, "no value"),
        ("-" * 60 + "y", {}, "nested"),
        ("y+" * 300 + "y", {}, "at most 500"),
        ("y / x", {}, "when x is 0"),
        ("y / (3 * x - 1)", {}, "divides by zero"),
        ("y / (x - 4321)", {"factors": [X | {"high": 100_000, "step": 1}]}, "x is 4321"),
        ("x / y", {"outcomes": BINARY}, "y is 0"),
        ("log(y)", {"outcomes": [{"name": "y", "low": 0}]}, "y is 0"),
        ("y * log(x)", {"factors": [X | {"low": 0.1}], "control": {"treatment": {"x": 0}}}, "x is 0"),
    ],
)
def test_a_formula_without_a_value_is_refused_in_the_design(formula, changes, words):
    assert words in errors(objective={"formula": formula}, **changes)["objective.formula"]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("2 * y^2 + 1", 19),
        ("-y^2", -9),
        ("2^y^2", 512),
        ("y × (x − 1.5)", -3),
        ("MAX(y, 4, x) + (y > 2) + (y <= 2)", 5),
        ("log(exp(y)) / sqrt(abs(-4e0))", 1.5),
    ],
)
def test_formulas_follow_ordinary_arithmetic(formula, expected):
    assert value_of(formula) == pytest.approx(expected)


@pytest.mark.parametrize(("formula", "y"), [("y > 2", np.nan), ("y^0", np.nan), ("0 * y", np.nan), ("min(1/y, 5)", 0)])
def test_a_missing_or_infinite_step_never_becomes_a_number(formula, y):
    assert np.isnan(value_of(formula, y=y))


@pytest.mark.parametrize("name", ["yield", "größe", "उपज", "कीमत", "max", "True"])
def test_keywords_and_other_scripts_are_names(name):
    design = Design.from_dict(document(outcomes=[{"name": name}], objective={"formula": f"2*{name}-x"}))
    assert design.objective_values(np.array([[1.0]]), {name: np.array([4.0])}) == [7]


def test_a_design_is_exported_as_it_was_given():
    given = document(factors=[{"name": "x", "low": 0.1, "high": 0.75, "step": 0.2}])
    design = Design.from_dict(given)
    assert design.with_seed(7).to_dict() == given | {"seed": 7}
    assert (design.factors[0].bounds, design.total, design.formula, design.goal) == ((0.1, 0.7), 600, "y", "maximise")


def test_reading_designs_loads_neither_scipy_nor_django():
    modules = ", ".join(f"experiments_app.engine.{name}" for name in ("design", "examples", "report"))
    code = f"import sys, {modules}; print(sorted({{'scipy', 'django'}} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_numpy_numbers_are_numbers():
    design = Design.from_dict(document(factors=[{"name": "x", "values": np.arange(3)}], batches=np.full(2, 5)))
    assert design.to_dict() == document(factors=[{"name": "x", "values": [0, 1, 2]}], batches=[5, 5])
