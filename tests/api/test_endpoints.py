import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from experiments_app.models import Observation
from tests.remote import parse
from tests.studies import DESIGN, data_rows, draft, launched, play_batch, results, sheet_rows


def post_file(api, study, content, **fields):
    return api.post(f"/api/v1/studies/{study.pk}/uploads/", {"file": SimpleUploadedFile("a.csv", content), **fields})


def test_a_draft_is_created_edited_copied_and_deleted(api):
    created = api.post("/api/v1/studies/", DESIGN, format="json")
    assert (created.status_code, created.data["status"], created.data["design"]) == (201, "draft", DESIGN)
    url = f"/api/v1/studies/{created.data['id']}/"
    assert api.put(url, DESIGN | {"name": "Renamed"}, format="json").data["name"] == "Renamed"
    assert api.post(url + "copy/").status_code == 201
    assert api.delete(url).status_code == 204
    assert [study["name"] for study in api.get("/api/v1/studies/").data] == ["Renamed (copy)"]


def test_a_faulty_design_names_its_fields(api):
    document = DESIGN | {"factors": [{"name": "price", "low": 5, "high": 1}], "colour": "red"}
    refused = api.post("/api/v1/studies/", document, format="json")
    assert refused.status_code == 400
    assert {error["field"] for error in refused.data["errors"]} == {"factors.0.high", "colour"}


@pytest.mark.parametrize(
    "body", ["", "[]", "{", '{"seed": NaN}', "[" * 100_000, '"' + "x" * 5_000_000 + '"', '{"\\ud800": 1}'], ids=len
)
def test_a_body_that_is_no_design_is_refused(api, body):
    refused = api.post("/api/v1/studies/", body, content_type="application/json")
    assert refused.status_code == 400
    assert refused.json()["detail"]


def test_the_report_is_null_before_the_first_decision(api, owner):
    for study in (draft(owner), launched(owner)):
        report = api.get(f"/api/v1/studies/{study.pk}/report/").json()
        assert [report[key] for key in ("best", "gain", "region", "conclusive")] == [None] * 4


def test_the_sheet_and_the_data_have_their_columns(api, owner):
    study = play_batch(launched(owner, control={"treatment": {"price": 0}, "share": 0.25}), owner)
    url = f"/api/v1/studies/{study.pk}/"
    sheet = parse(api.get(url + "batches/2/sheet.csv", HTTP_ACCEPT="text/csv").getvalue())
    assert list(sheet[0]) == ["assignment_id", "row", "price", "arm"]
    data = parse(api.get(url + "data.csv").getvalue())
    assert list(data[0]) == ["assignment_id", "batch", "arm", "price", "probability", "spent", "objective"]
    assert [(row["assignment_id"], row["price"], "") for row in sheet] == [
        (row["assignment_id"], row["price"], row["spent"]) for row in data[40:]
    ]
    assert [(row["price"], row["probability"]) for row in data if row["arm"] == "control"] == [("0", "0.25")] * 20


def test_a_bad_row_is_named_with_the_field_that_settles_it(api, owner):
    study = launched(owner)
    content = results(sheet_rows(study), lambda row: "lots" if row["row"] == "13" else 1)
    (error,) = post_file(api, study, content).data["errors"]
    assert (error["row"], error["field"], error["settled_by"]) == (14, "spent", "skip_invalid")
    assert post_file(api, study, content, skip_invalid="true", dry_run="true").data["counts"]["saved"] == 39
    assert not Observation.objects.exists()
    assert post_file(api, study, content, skip_invalid="true").status_code == 201
    assert Observation.objects.count() == 39


def test_a_question_is_answered_under_its_own_field(api, owner):
    study = launched(owner)
    content = results(sheet_rows(study), lambda row: 3, column="Q7")
    (question,) = post_file(api, study, content).data["errors"]
    assert "Q7" in question["options"]
    assert post_file(api, study, content, **{question["field"]: "Q7"}).status_code == 201
    assert {row["spent"] for row in data_rows(study)} == {"3"}


@pytest.mark.parametrize(("fields", "named"), [({"decimal": "x"}, "decimal"), ({"skip": "1"}, "skip")])
def test_a_bad_request_field_is_named(api, owner, fields, named):
    study = launched(owner)
    assert post_file(api, study, results(sheet_rows(study)), **fields).data["errors"][0]["field"] == named


def test_steps_out_of_order_are_refused(api, owner):
    assert post_file(api, draft(owner), b"assignment_id,spent\na,1").status_code == 409
    url = f"/api/v1/studies/{launched(owner).pk}/"
    assert api.put(url, DESIGN, format="json").status_code == 409
    assert api.post(url + "batches/2/close/").status_code == 404
    assert api.get(url + f"batches/{10**30}/sheet.csv").status_code == 404


@pytest.mark.parametrize("ending", ["studies", "studies/7/", "nothing/"])
def test_an_unknown_call_is_refused_in_json(api, ending):
    answer = api.post(f"/api/v1/{ending}")
    assert (answer.status_code, answer.json()["errors"]) == (404, [])


def test_the_openapi_document_is_valid():
    call_command("spectacular", "--validate", "--fail-on-warn", stdout=io.StringIO())


def test_health_needs_a_worker(client, db):
    assert client.get("/healthz").json() == {"database": True, "worker": False}
    assert client.get("/healthz").status_code == 503
