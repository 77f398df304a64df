import pytest

from experiments_app.engine import Design
from experiments_app.engine.design import Factor
from experiments_app.engine.report import empty_report
from experiments_app.prose import figures
from experiments_app.prose.methods import software
from experiments_app.prose.wording import about_as_good, judge
from tests.studies import DESIGN

CONTROLLED = Design.from_dict(DESIGN | {"control": {"treatment": {"price": 0}}})


def gain(low, high):
    return {"estimate": (low + high) / 2, "low": low, "high": high}


def confirmed(low, high):
    return {"confirmation": {"treatment": {"price": 5}} | gain(low, high)}


def guarded(**findings):
    return {"conclusive": True, "guardrail": {"formula": "lost <= 0.1", "shown": False, "estimate": 0.2} | findings}


def rival(low, high):
    return {
        "control_wins": True,
        "best": {"price": 0},
        "runner_up": {"treatment": {"price": 4}, "gain": gain(low, high)},
    }


@pytest.mark.parametrize(
    ("findings", "headline", "says"),
    [
        ({"conclusive": True}, "price 4\N{NO-BREAK SPACE}dollars", "is 2.0 a participant (95% interval 1.0 to 3.0)."),
        ({"conclusive": True, "gain": gain(-1, 3)}, "price 4", "not shown to be better"),
        ({}, "Better than the control, but too flat to tell", "cannot be told apart"),
        ({"gain": gain(-1, 3)}, "Too flat to tell", "not shown to be better"),
        ({"baseline": "average", "gain": gain(0, 3)}, "Too flat to tell", "over the average treatment"),
        (confirmed(1, 2), "price 5", "Roll out price 5"),
        ({"conclusive": True} | confirmed(-1, 2), "Not confirmed", "not shown to be better or worse"),
        (confirmed(-2, -1), "The control did better", "−2.0 to −1.0"),
        (guarded(any=True), "price 4", "not shown to meet the guardrail, lost <= 0.1"),
        (guarded(any=False), "No treatment is shown to meet the guardrail", "none is recommended"),
        (rival(-3, -1), "The control does best", "−3.0 to −1.0"),
        (rival(-3, 1), "No treatment beat the control", "not shown to be better or worse"),
    ],
)
def test_a_report_claims_only_what_its_findings_allow(findings, headline, says):
    report = empty_report() | {
        "best": {"price": 4},
        "gain": gain(1, 3),
        "baseline": "control",
        "conclusive": False,
        "control_wins": False,
        "region_bounds": {"price": [3, 6]},
    }
    verdict = judge(CONTROLLED, report | findings)
    assert verdict.headline.startswith(headline)
    assert says in " ".join(verdict.sentences)
    assert verdict.backed == headline.startswith("price")
    advised = findings in ({"conclusive": True}, confirmed(1, 2))
    assert verdict.sentences[0].startswith("Roll out") == advised
    assert "Roll out" not in judge(CONTROLLED, report | findings, final=False).sentences[0]
    if "guardrail" not in findings:
        assert len(verdict.sentences) == 2
        assert "price 3 to 6" in verdict.sentences[1]


@pytest.mark.parametrize(
    ("parts", "says"),
    [
        ([], "No treatment is shown to be within the study’s tolerance of 2"),
        ([[3, 5]], "tolerance of 2: price 3 to 5"),
        ([[3, 4], [7, 8]], "the 2 groups of treatments"),
    ],
)
def test_about_as_good_never_spans_treatments_that_were_not_shown_to_be(parts, says):
    shown = {"bounds": {"price": [3, 8]}, "region": [{"price": part} for part in parts]} if parts else None
    sentence = about_as_good(Design.from_dict(DESIGN | {"tolerance": 2}), {"about_as_good": shown})
    assert says in sentence
    assert "3 to 8" not in sentence
    assert about_as_good(CONTROLLED, {"about_as_good": None}) is None


def test_about_as_good_is_not_said_of_what_a_constraint_forbids():
    design = Design.from_dict(DESIGN | {"tolerance": 2, "constraints": ["price <= 4"]})
    sentence = about_as_good(design, {"about_as_good": {"region": [{"price": [3, 5]}]}})
    assert sentence.startswith("Where price <= 4, these are about as good")
    assert sentence.endswith("price 3 to 4\N{NO-BREAK SPACE}dollars.")


@pytest.mark.parametrize(
    ("constraint", "quoted"),
    [
        ("n <= 70", "n 50 to 70 and p 20 to 60"),
        ("n + p <= 95", "n 50 to 75 and p 20 to 40"),
        ("p > n - 20", "n 50 to 80 and p 30 to 60"),
        ("n + p <= 200", "n 50 to 100 and p 20 to 60"),
    ],
)
def test_a_region_is_never_quoted_past_a_constraint(constraint, quoted):
    factors = [{"name": "n", "low": 0, "high": 100}, {"name": "p", "low": 0, "high": 100, "step": 10}]
    design = Design.from_dict(DESIGN | {"factors": factors, "constraints": [constraint]})
    found = {"best": {"n": 50, "p": 40}, "gain": gain(1, 3), "region_bounds": {"n": [50, 100], "p": [20, 60]}}
    verdict = judge(design, empty_report() | found | {"conclusive": True, "baseline": "average"}, True)
    assert f"lies within {quoted}, where {constraint}." in str(verdict)


@pytest.mark.parametrize(
    ("numbers", "shown"),
    [
        ((41.03, 27.51, 55.12), ["41", "28", "55"]),
        ((12345.6, 10321.2, 14999.0), ["12,300", "10,300", "15,000"]),
        ((0.00123, -0.00001, 0.00247), ["0.0012", "0.0000", "0.0025"]),
        ((0.0, 0.0, 0.0), ["0.0", "0.0", "0.0"]),
    ],
)
def test_an_estimate_has_the_digits_that_its_interval_supports(numbers, shown):
    assert list(figures.interval(dict(zip(("estimate", "low", "high"), numbers, strict=True))).values()) == shown


@pytest.mark.parametrize(
    ("factor", "bounds", "shown"),
    [
        ({"low": 0, "high": 1e6, "step": 0.25, "unit": "$"}, [0.25, 123456.75], "$0.25 to $123,456.75"),
        ({"low": 0, "high": 300}, [100 / 3, 300], "33.3 to 300"),
        ({"low": 0.001, "high": 1000, "scale": "log"}, [0.00123456, 123.456], "0.001235 to 123.5"),
        ({"values": [-5, 5], "unit": "€"}, [-5, -5], "−€5"),
    ],
)
def test_a_range_is_given_in_its_own_units(factor, bounds, shown):
    factor = Factor(name="x", **factor)
    assert figures.span(factor, bounds, factor.unit) == shown


@pytest.mark.parametrize(
    ("unit", "text"),
    [
        ("$", "$1.96 (95% interval −$0.04 to $2.73)"),
        ("kg", "2.0\N{NO-BREAK SPACE}kg (95% interval 0.0 to 2.7)"),
        (None, "2.0 (95% interval 0.0 to 2.7)"),
    ],
)
def test_money_keeps_its_sign_and_its_true_cents(unit, text):
    assert figures.with_interval({"estimate": 1.9612, "low": -0.0412, "high": 2.7349}, unit) == text


def test_the_software_is_named_alike_in_whatever_order_its_versions_were_stored():
    assert software({"scipy": "3", "engine": "1", "numpy": "2"}) == "BLiN Field (engine 1, numpy 2, scipy 3)"


@pytest.mark.parametrize(
    ("unit", "noun"),
    [
        *((unit, "plot") for unit in ("kg/ha", "lb per acre", "t ha-1")),
        ("$/hand", "participant"),
        ("mg/kg", "participant"),
    ],
)
def test_amounts_by_area_are_given_to_plots(unit, noun):
    factors = [{"name": "price", "unit": unit, "low": 0, "high": 9}]
    assert figures.apiece(Design.from_dict(DESIGN | {"factors": factors})) == f"a {noun}"


@pytest.mark.parametrize(("formula", "rate"), [("bought", True), ("bought * price", False), ("spent", False)])
def test_only_a_yes_or_no_outcome_as_it_stands_is_a_rate(formula, rate):
    outcomes = [{"name": "bought", "kind": "binary"}, {"name": "spent"}]
    design = Design.from_dict(DESIGN | {"outcomes": outcomes, "objective": {"formula": formula}})
    assert figures.objective_is_rate(design) == rate
