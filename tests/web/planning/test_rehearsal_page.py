import re

import pytest

from experiments_app.services.changes import Refusal
from experiments_app.services.planning import drafts, rehearsals
from experiments_app.services.work import jobs, worker
from tests.rehearsing import brief, run, start  # noqa: F401
from tests.studies import draft, fresh
from tests.web.reading import address, entries, words

ALWAYS = {"csrfmiddlewaretoken", "shape", "level", "effect", "non_response", "weeks_per_batch", "tolerance"}
BINARY = {"outcomes": [{"name": "bought", "kind": "binary"}]}
SEVERAL = {
    "outcomes": [{"name": name, "kind": "number"} for name in ("unused", "spent", "returned")],
    "objective": {"formula": "spent - returned"},
}

pytestmark = pytest.mark.usefixtures("brief")


def form(client, study):
    return entries(client.get(address("rehearsal", study)), "guess")


@pytest.mark.parametrize(
    ("changes", "asked"),
    [
        ({}, {"spread"}),
        (BINARY, set()),
        (SEVERAL, {"spread", "others.returned"}),
        ({"control": {"treatment": {"price": 0}}}, {"spread", "control_level"}),
        ({"roster": {"id": "home", "cluster": "village"}}, {"spread", "icc", "cluster_size"}),
    ],
)
def test_the_form_asks_only_what_the_design_needs(client, owner, changes, asked):
    assert set(form(client, draft(owner, **changes))) == ALWAYS | asked


def test_rates_are_typed_as_percentages_and_shown_again_as_typed(client, owner):
    study = draft(owner, **BINARY)
    typed = {"level": "40", "effect": "7", "non_response": "12.5", "weeks_per_batch": "3"}
    client.post(address("rehearsal", study), form(client, study) | typed)
    guess = rehearsals.latest(study).guess
    assert (guess.level, guess.effect, guess.non_response, guess.weeks_per_batch) == (0.4, 0.07, 0.125, 3)
    assert form(client, study).items() >= typed.items()


def test_a_fault_is_shown_at_its_field_and_nothing_typed_is_lost(client, owner):
    study = draft(owner)
    page = client.post(address("rehearsal", study), form(client, study) | {"level": "2,5", "effect": "1"})
    assert list(page.context["form"].errors) == ["spread"]
    assert (entries(page, "guess")["level"], rehearsals.latest(study)) == ("2,5", None)


def test_polling_brings_each_new_result_and_stops_at_the_end(client, owner):
    def poll(page):
        return re.search('hx-get="(.*?)"', page.text)[1]

    start(study := draft(owner))
    waiting = client.get(address("rehearsal", study))
    assert "not running simulations" in words(waiting)
    assert client.get(poll(waiting)).status_code == 204
    run()
    partial = client.get(poll(waiting))
    assert "25% done" in words(partial)
    assert "Is it better than an ordinary trial?" in words(partial)
    assert "Launch the study" not in words(partial)
    assert 'name="plan"' not in partial.text
    jobs.fail(jobs.claim(), "Out of memory")
    worker.run_owed_jobs()
    ended = client.get(poll(partial))
    assert "hx-get" not in ended.text
    assert "What no design can do" in words(ended)
    assert "1 of the rehearsal’s 4 parts failed, and the figures leave it out." in words(ended)
    assert "What went wrong Out of memory" in words(ended)
    assert 'name="plan"' in ended.text

    drafts.change_draft(study=study, user=owner, changes={"batches": [41, 40]})
    outdated = client.get(address("rehearsal", study))
    assert "The design has changed since this rehearsal" in words(outdated)
    assert 'name="plan"' not in outdated.text


def test_only_plans_that_were_simulated_can_be_applied(client, owner):
    start(study := draft(owner))
    worker.run_owed_jobs()
    tried = [bool(plan["studies"]) for plan in rehearsals.latest(study).plans]
    offered = re.findall(r'name="plan" value="(\d)"', client.get(address("rehearsal", study)).text)
    assert offered == [str(index) for index in range(1, len(tried)) if tried[index]]
    with pytest.raises(Refusal, match="before it simulated that plan"):
        rehearsals.apply_plan(study=study, user=owner, number=1, plan=tried.index(False))


@pytest.mark.parametrize(
    ("objective", "shape"),
    [
        ({"formula": "bought * (price - 1)"}, "falling"),
        ({"formula": "bought * (50 - price)"}, "rising"),
        ({"formula": "price - 30 * bought", "goal": "minimise"}, "rising"),
        ({"formula": "bought"}, "peak"),
    ],
)
def test_the_shape_first_offered_pulls_against_the_formula(client, owner, objective, shape):
    assert form(client, draft(owner, **BINARY, objective=objective))["shape"] == shape


def test_a_rehearsal_is_cancelled_from_its_page(client, owner):
    start(study := draft(owner))
    page = client.post(address("rehearsal-cancel", study), {"number": "1"}, follow=True)
    assert "cancelled before it had any results" in words(page)
    assert jobs.claim() is None


def test_the_launch_page_fixes_a_design_that_cannot_learn(client, owner):
    study = draft(owner, rule={"name": "classic"}, batches=None, participants=600)
    fix = re.search('name="fix" value="(.*?)"', client.get(address("study", study)).text)[1]
    page = client.post(address("study-fix", study), {"fix": fix}, follow=True)
    assert (fresh(study).design.rule.name, page.context["warnings"]) == ("pooled", [])
