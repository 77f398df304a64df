"""Rehearsing a draft through the API."""

import pytest

from experiments_app.engine import rehearsal as engine
from tests.api.client import Client
from tests.rehearsing import GUESS, brief, run  # noqa: F401
from tests.studies import DESIGN

CLASSIC = {"rule": {"name": "classic"}, "batches": None, "participants": 600}

pytestmark = pytest.mark.usefixtures("brief")


def test_a_rehearsal_shows_partial_results_and_keeps_them_when_cancelled(api):
    study = Client(api)
    started = api.post(study.url + "rehearsals/", GUESS, format="json")
    assert (started.status_code, started.data["status"], started.data["summary"]) == (201, "running", None)
    run()
    partial = study.get("rehearsals/1/")
    assert (partial["status"], partial["done"], partial["planned"]) == ("running", 1, 4)
    assert partial["summary"]["methods"]["adaptive"]["gap"] >= 0
    assert api.post(study.url + "rehearsals/1/apply/", {"plan": 0}).status_code == 409
    study.post("rehearsals/1/cancel/")
    assert study.get("rehearsals/1/") == partial | {"status": "cancelled"}
    assert [(each["number"], each["status"]) for each in study.get("rehearsals/")] == [(1, "cancelled")]


def test_a_plan_is_applied_only_to_the_design_that_was_rehearsed(api):
    study = Client(api)
    study.post("rehearsals/", 201, **GUESS)
    assert study.post("rehearsals/1/cancel/")["status"] == "done"
    plans = study.get("rehearsals/1/")["summary"]["plans"]
    own, other, *_ = (index for index, plan in enumerate(plans) if plan["studies"])
    api.put(study.url, renamed := DESIGN | {"name": "Renamed"}, format="json")
    assert not study.get("rehearsals/1/")["outdated"]

    assert study.post("rehearsals/1/apply/", plan=other)["design"] == renamed | plans[other]["changes"]
    assert study.get("rehearsals/1/")["outdated"]
    assert study.post("rehearsals/1/apply/", plan=own)["design"] == renamed
    for plan in (-1, len(plans)):
        assert study.post("rehearsals/1/apply/", 400, plan=plan)["errors"][0]["field"] == "plan"
    api.put(study.url, DESIGN | {"objective": {"goal": "minimise"}}, format="json")
    assert "has changed" in study.post("rehearsals/1/apply/", 409, plan=other)["detail"]


@pytest.mark.parametrize(
    ("changes", "field"), [({"spread": -1}, "spread"), ({"colour": 1}, "colour"), ({"shape": "pilot"}, "shape")]
)
def test_a_faulty_guess_names_its_field_and_starts_nothing(api, changes, field):
    study = Client(api)
    assert study.post("rehearsals/", 400, **GUESS | changes)["errors"][0]["field"] == field
    assert study.get("rehearsals/") == []


def test_only_a_draft_is_rehearsed(api):
    study = Client(api)
    for number in (0, 1, 10**30):
        assert api.get(study.url + f"rehearsals/{number}/").status_code == 404
    study.post("launch/")
    study.post("rehearsals/", 409, **GUESS)


def test_the_drafts_roster_is_rehearsed_on(api, monkeypatch):
    study, sizes, real = Client(api, roster={"id": "plot"}), [], engine.run_chunk
    study.send("roster/", "\n".join(["plot", *(f"P{n}" for n in range(85))]).encode())
    monkeypatch.setattr(engine, "run_chunk", lambda *given: (sizes.append(len(given[3])), real(*given))[1])
    study.post("rehearsals/", 201, **GUESS)
    assert (sizes, study.get("rehearsals/1/")["status"]) == ([85] * 4, "done")


def test_a_design_that_cannot_learn_is_warned_of_and_fixed(api):
    study = Client(api, **CLASSIC)
    fix = study.get("warnings/")[0]["fix"]
    assert sum(study.post("warnings/", fix=fix)["design"]["batches"]) == 600
    assert study.get("warnings/") == []
    study.post("warnings/", 400, fix=fix)
