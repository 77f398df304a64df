import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from experiments_app.engine.examples import EXAMPLES
from experiments_app.models import Study
from experiments_app.services.running import batches
from experiments_app.services.work import worker
from tests.studies import DESIGN, draft, fresh, launched, sheet_rows
from tests.web.reading import address, entries, words

NEW = "/studies/new/"
DESIGNS = {
    **{key: example.document for key, example in EXAMPLES.items()},
    "unnamed": {"name": "", "batches": [7], "seed": 0},
    "growing": {"batches": [400, 600, 900], "seed": 2**63 - 1},
    "uneven": {"batches": [1000, 3, 250_000]},
    "classic": {"batches": None, "participants": 900, "rule": {"name": "classic", "noise": 0.1, "lipschitz": 1.234}},
    "authors": {
        "batches": None,
        "participants": 900,
        "rule": {"name": "classic", "preset": "authors", "max_batches": 3},
    },
    "control": {"control": {"treatment": {"price": 0}}},
    "fieldwork": {
        "factors": [{"name": "price", "low": 1, "high": 10}, {"name": "term", "values": [1, 2]}],
        "outcomes": [
            {"name": "spent", "zero_when": "bought", "low": 0, "high": 90, "winsorise": {"low": 0, "high": 50.5}},
            {"name": "bought", "kind": "binary"},
        ],
        "control": {"treatment": {"price": 0, "term": 1}},
        "anchors": [{"treatment": {"price": 5, "term": 1}}, {"treatment": {"price": 2.5, "term": 2}, "share": 0.07}],
        "menu": {"most": 6, "replicates": 2},
        "roster": {"id": 'Plot "no."', "stratum": "aldeia ç", "covariates": ["a", "b"], "reusable": True},
        "constraints": ["price + term <= 11", "price >= 2"],
        "guardrail": "bought >= 0.1",
        "budget": {"cost": "2 + price * bought", "total": 100000, "unit": "kwacha"},
        "confirmation": 40,
        "record_delivered": True,
    },
    "everything": {
        "factors": [
            {"name": "größe", "values": [1e-7, 0.5, 1.234, 1500], "scale": "log", "unit": '<"m">'},
            {"name": "dose", "low": -1 / 3, "high": 1e15},
            *({"name": f"x{k}", "low": 1, "high": 1000, "step": 0.001, "scale": "log"} for k in range(4)),
        ],
        "outcomes": [{"name": "yield", "low": 0, "unit": "t"}, {"name": "lost", "kind": "binary", "unit": "plots"}],
        "objective": {"goal": "minimise", "formula": "lost - yield ^ 2"},
        "control": {"treatment": {"größe": 0, "dose": 0.1, "x0": 0, "x1": 1, "x2": 2, "x3": 3}, "share": 1 / 3},
    },
}


@pytest.fixture
def filled(client):
    return entries(client.get(NEW, {"example": "fertiliser"}))


@pytest.mark.parametrize("name", DESIGNS)
def test_saving_an_untouched_form_keeps_the_design(client, owner, name):
    study = draft(owner, **DESIGNS[name])
    saved = client.post(address("study-edit", study), entries(client.get(address("study-edit", study))))
    assert saved.status_code == 302, saved.context["form"].errors
    assert fresh(study).design.model_dump() == study.design.model_dump()
    assert "Ready to start?" in words(client.get(saved.url))


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"factors.1.high": "-5"}, "factors.1.high"),
        ({"factors.0.low": "1,000"}, "factors.0.low"),
        ({"factors.0.scale": "log"}, "factors.0.scale"),
        ({"factors.1.kind": "values", "factors.1.values": "3, 2"}, "factors.1.values"),
        ({"outcomes.0.name": "nitrogen"}, "outcomes.0.name"),
        ({"objective.formula": "yeild"}, "objective.formula"),
        ({"participants": "1"}, "participants"),
        ({"participants": "9" * 50}, "participants"),
        ({"batch_count": "0"}, "batch_count"),
        ({"plan": "typed", "batches": "10, 2.5"}, "batches"),
        ({"rule.name": "classic", "rule.noise": "0"}, "rule.noise"),
        ({"seed": "-1"}, "seed"),
        ({"menu.most": "1"}, "menu.most"),
        ({"constraints": "nitrogen <= 100\npotash <= 3"}, "constraints"),
        ({"guardrail": "yield"}, "guardrail"),
        ({"budget.total": "100"}, "budget.cost"),
        ({"confirmation": "50"}, "confirmation"),
        ({"outcomes.0.zero_when": "sown"}, "outcomes.0.zero_when"),
        ({"outcomes.0.winsorise_low": "5", "outcomes.0.winsorise_high": "2"}, "outcomes.0.winsorise_high"),
        ({"anchors.0.0": "0", "anchors.0.1": "0", "anchors.0.share": "150"}, "anchors.0.share"),
        ({"control.used": "on", "factors.0.control": "0", "control.share": "10"}, "factors.1.control"),
        (
            {"control.used": "on", "factors.0.control": "0", "factors.1.control": "0", "control.share": "150"},
            "control.share",
        ),
    ],
)
def test_an_error_shows_beside_its_field_and_loses_nothing(client, filled, changes, field):
    response = client.post(NEW, filled | changes)
    assert list(response.context["form"].errors) == [field]
    assert f'id="id_{field}_error"' in response.text
    assert entries(response) | {"csrfmiddlewaretoken": ""} == filled | changes | {"csrfmiddlewaretoken": ""}
    assert not Study.objects.exists()


def test_what_is_left_in_a_hidden_field_does_not_count(client, filled):
    client.post(NEW, filled | {"factors.0.values": "junk", "rule.noise": "2", "control.share": "junk", "batches": "?"})
    assert Study.objects.get().design.batches == (128, 128, 128)


@pytest.mark.parametrize(("plan", "sizes"), [("equal", (633, 634, 633)), ("growing", (400, 600, 900))])
def test_participants_are_shared_out_by_the_plan(client, filled, plan, sizes):
    client.post(NEW, filled | {"participants": "1,900", "plan": plan})
    assert Study.objects.get().design.batches == sizes


def test_rows_come_and_go_without_losing_what_was_typed(client, filled):
    filled |= {"factors.1.low": "half typed", "factors.1.control": "7"}
    added = entries(client.post(NEW, filled | {"add": "factors"}))
    assert [added[f"factors.{k}.name"] for k in range(3)] == ["nitrogen", "phosphorus", ""]
    left = entries(client.post(NEW, added | {"remove": "factors.0"}))
    assert [left[f"factors.0.{key}"] for key in ("name", "low", "control")] == ["phosphorus", "half typed", "7"]
    assert (left["outcomes.0.name"], "factors.2.name" in left, Study.objects.exists()) == ("yield", False, False)


def test_an_anchor_keeps_its_levels_when_a_factor_is_removed(client, filled):
    filled = entries(client.post(NEW, filled | {"add": "anchors"}))
    filled |= {"anchors.0.0": "10", "anchors.0.1": "20", "anchors.0.share": "5", "objective.formula": "yield"}
    client.post(NEW, entries(client.post(NEW, filled | {"remove": "factors.0"})))
    assert Study.objects.get().design.to_dict()["anchors"] == [{"treatment": {"phosphorus": 20}, "share": 0.05}]


def test_the_preview_describes_the_design_or_what_it_lacks(client, filled):
    preview = reverse("design-preview")
    assert "384, in 3 batches of 128" in words(client.post(preview, filled))
    assert "Factor 2: from, to" in words(client.post(preview, filled | {"factors.1.low": "", "factors.1.high": ""}))


def test_an_exported_design_imports_as_it_was(client, owner):
    study = draft(owner, **DESIGNS["everything"])
    exported = client.get(address("study-export", study)).content
    client.post(reverse("study-import"), {"file": SimpleUploadedFile("design.json", b"\xef\xbb\xbf" + exported)})
    assert Study.objects.exclude(pk=study.pk).get().design == study.design


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b'{\n"name": }', "line 2"),
        (b"\xff\x00\xfe", "not a design"),
        (b"[" * 100_000, "not a design"),
        (b" " * 2**21, "too large"),
        (json.dumps(DESIGN | {"sead": 1}).encode(), "'sead' is not a known setting"),
    ],
    ids=["syntax", "binary", "nested", "large", "unknown key"],
)
def test_a_bad_import_names_its_cause(client, content, complaint):
    assert complaint in words(client.post(reverse("study-import"), {"file": SimpleUploadedFile("a.json", content)}))
    assert not Study.objects.exists()


def test_a_launched_study_can_be_copied_but_not_edited_or_deleted_at_a_click(client, owner, filled):
    study = launched(owner)
    assert "has been launched" in words(client.post(address("study-edit", study), filled, follow=True))
    client.post(address("study-delete", study))
    client.post(address("study-copy", study))
    client.post(address("study-delete", Study.objects.get(status="draft")))
    assert Study.objects.get(deleted_at=None).design == study.design


def test_a_change_of_plan_offers_to_replace_a_sheet_that_has_no_results(client, owner):
    def offered():
        return address("batch-void", study, 1) in client.get(address("study-design", study)).text

    study = launched(owner)
    assert not offered()
    form = entries(client.get(address("study-amend", study)))
    client.post(address("study-amend", study), form | {"factors.0.high": "20", "reason": "Too narrow"})
    assert offered()
    batches.void_sheet(study=fresh(study), user=owner, number=1, reason="New range", not_fielded=True)
    worker.run_owed_jobs()
    assert not offered()
    assert max(float(row["price"]) for row in sheet_rows(study)) > 15
