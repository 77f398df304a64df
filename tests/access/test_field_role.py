"""What the field role can learn and do, and what a viewer learns of participants."""

import io
import re
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from experiments_app.models import Membership, WaitingFile
from experiments_app.reads import queries
from experiments_app.services.changes import WrongStatus
from experiments_app.services.intake import files, previews
from experiments_app.services.intake.results import close_with_zeros
from experiments_app.services.work import worker
from experiments_app.tabular import Choices
from experiments_app.tabular.output.exports import TOOLS
from tests.access.visiting import PHONE, SEED, STATUSES, filled, outcome, parts_of, routes
from tests.studies import data_rows, draft, fresh, launched, results, sheet_rows, spent, upload
from tests.web.reading import Sent, address, words

SECRETS = re.compile(rf"\b86,?4\d\d(?:000)?\b|{SEED}|\bcubes?\b|probability|estimated|recommend", re.IGNORECASE)


def text_of(response):
    if not zipfile.is_zipfile(file := io.BytesIO(response.body)):
        return response.body.decode(errors="replace")
    with zipfile.ZipFile(file) as archive:
        return " ".join(archive.read(name).decode(errors="replace") for name in archive.namelist())


def everything(visitor, study):
    """The text of every answer to a GET that is not a refusal, for each batch and each survey tool."""
    parts, addresses = parts_of(study, visitor.user), {"/", "/api/v1/studies/"}
    for route in routes():
        if "<study_id>" in route and set(re.findall(r"<(\w+)>", route)) <= set(parts):
            addresses |= {filled(route, parts | {"number": n, "tool": tool}) for n in (1, 2) for tool in TOOLS}
    answers = {each: visitor.ask("GET", each) for each in addresses}
    return {each: text_of(answer).replace(each, "") for each, answer in answers.items() if answer.status_code != 404}


def send(visitor, study, content, **fields):
    fields["file"] = SimpleUploadedFile("a.csv", content)
    return visitor.api.post(f"/api/v1/studies/{study.pk}/uploads/", fields)


def stored(study):
    return [row["spent"] for row in data_rows(study)]


@pytest.fixture
def field(team):
    return team["field"]


@pytest.fixture
def study(team):
    """The analyst has given the first two rows of the open batch, as 7."""
    study = team.join(launched(team.owner))
    upload(study, team["analyst"].user, results(sheet_rows(study)[:2], lambda row: 7))
    return fresh(study)


@pytest.mark.parametrize("status", STATUSES)
def test_nothing_that_the_field_role_can_fetch_holds_a_secret(team, field, status):
    fetched = everything(field, team.study(status))
    assert {each: found for each, text in fetched.items() if (found := SECRETS.findall(text))} == {}
    assert any(PHONE in text for text in fetched.values()) == (status != "draft")


def test_a_viewer_finds_those_secrets_and_no_contact_details(team):
    text = " ".join(everything(team["viewer"], study := team.study("collecting")).values())
    assert {str(SEED), "cube", "probability", str(int(outcome(sheet_rows(study, 1)[0])))} <= set(SECRETS.findall(text))
    assert PHONE not in text


def test_costs_are_hidden_since_they_are_worked_out_from_outcomes(team, field):
    study = team.join(launched(team.owner, budget={"cost": "price", "total": 5000}))
    for name, shown in (("field", False), ("viewer", True)):
        whole = team[name].ask("GET", f"/api/v1/studies/{study.pk}/").json()
        batch = team[name].ask("GET", f"/api/v1/studies/{study.pk}/batches/1/").json()
        assert [bool(each["cost"]) for each in (batch, *whole["batches"])] == [shown, shown]


@pytest.mark.parametrize("fields", [{}, {"problems": True}, {"dry_run": True, "skip_taken": True}, {"replace": True}])
def test_a_right_guess_at_anothers_result_is_answered_like_a_wrong_one(field, study, fields):
    rows = sheet_rows(study)[:1]
    right, wrong = (send(field, study, results(rows, lambda row, n=n: n), **fields).getvalue() for n in (7, 8))
    assert right == wrong
    assert stored(study)[0] == "7"


def test_rows_that_another_gave_are_listed_and_left_out_and_the_analyst_hears_of_a_difference(team, field, study):
    content = results(sheet_rows(study)[:5], lambda row: 6 + int(row["row"]))
    refused = send(field, study, content, replace=True).json()["errors"]
    assert [(each["row"], each["settled_by"]) for each in refused] == [(2, "skip_taken"), (3, "skip_taken")]
    sent = Sent(field.pages, study, content)
    assert "Already uploaded by somebody else: 2 rows" in words(sent.page)
    assert "Saved 3 results" in sent.confirm()
    assert stored(study)[:6] == ["7", "7", "9", "10", "11", ""]
    uploads = f"/api/v1/studies/{study.pk}/uploads/"
    (own,) = field.api.get(uploads).json()
    assert (own["counts"]["taken"], own["counts"]["already_stored"], "doubts" in own["counts"]) == (2, 0, False)
    assert "disagreed" not in words(field.pages.get(address("results", study)))
    assert "In 1 of the rows left out" in words(team["analyst"].pages.get(address("results", study)))


def test_the_field_role_corrects_its_own_results_until_an_analyst_has(team, field, study):
    rows = sheet_rows(study)[2:3]
    send(field, study, results(rows, lambda row: 1))
    assert "is 2, but 1 was stored" in send(field, study, results(rows, lambda row: 2)).json()["detail"]
    send(field, study, results(rows, lambda row: 2), replace=True)
    assert stored(study)[2] == "2"
    upload(study, team["analyst"].user, results(rows, lambda row: 3), replace=True)
    send(field, study, results(rows, lambda row: 2), replace=True, skip_taken=True)
    assert stored(study)[2] == "3"


def test_a_skipped_question_does_not_give_away_the_answer_before_it(team, field):
    outcomes = [{"name": "spent", "zero_when": "bought"}, {"name": "bought", "kind": "binary"}]
    study = team.join(launched(team.owner, outcomes=outcomes))
    rows = sheet_rows(study)[:2]
    upload(study, team.owner, results(rows, lambda row: {"1": "1,5", "2": "0,"}[row["row"]], "bought,spent"))
    buyer, other = (
        send(field, study, results([row], lambda row: "4,", "spent,bought"), dry_run=True, skip_taken=True).json()
        for row in rows
    )
    assert (buyer, buyer["counts"]["taken"]) == (other, 1)


def test_the_field_role_sees_who_owes_results_in_counts_that_no_outcome_moves(team, field):
    """A buyer's row is incomplete without `spent` and another's is not, so counting complete rows would give sales."""
    outcomes = [{"name": "spent", "zero_when": "bought"}, {"name": "bought", "kind": "binary"}]
    layout = {"id": "home", "stratum": "district", "cluster": "village"}
    study = team.join(draft(team.owner, outcomes=outcomes, roster=layout, batches=[16]))
    roster = "\n".join(["home,district,village", *(f"H{n},{'NS'[n // 3 % 2]},V{n // 3:02}" for n in range(48))])
    api = f"/api/v1/studies/{study.pk}/"
    team["owner"].api.post(f"{api}roster/", {"file": SimpleUploadedFile("a.csv", roster.encode())})
    team["owner"].api.post(f"{api}launch/")
    page, rows = address("batch-owed", study, 1), sheet_rows(study)
    assert "16 of the 16 clusters" in words(field.pages.get(page))
    sent = [row for row in rows if row["home"] != "H0" and row["village"] != "V07"]
    upload(study, team.owner, results(sent, lambda row: int(row["home"][1:]) % 2, "bought"))
    assert page in field.pages.get(address("study", study)).text
    assert field.pages.get(page).context["table"].rows == [["V00", "1", "3"], ["V07", "3", "3"]]
    assert field.pages.get(page, {"by": "stratum"}).context["table"].rows == [["N", "1", "24"], ["S", "3", "24"]]


@pytest.mark.parametrize("buyers", [0, 7])
def test_the_count_of_results_does_not_tell_the_field_role_how_many_bought(team, field, buyers):
    outcomes = [{"name": "spent", "zero_when": "bought"}, {"name": "bought", "kind": "binary"}]
    study = team.join(launched(team.owner, outcomes=outcomes))
    rows, api = sheet_rows(study), f"/api/v1/studies/{study.pk}/"
    upload(study, team.owner, results(rows[:10], lambda row: int(int(row["row"]) <= buyers), "bought"))
    assert team["owner"].api.get(api).json()["batches"][0]["answered"] == 10 - buyers

    batch = field.api.get(f"{api}batches/1/").json()
    assert (batch["answered"], batch["strata"][0]["answered"]) == (10, 10)
    assert field.api.get(api).json()["batches"][0]["answered"] == 10
    for page in ("/", address("study", study)):
        assert "10 of 40 results" in words(field.pages.get(page))
    own = results(rows[10:11], lambda row: "1,5", "bought,spent")
    assert send(field, study, own, dry_run=True).json()["counts"]["missing"] == 29


def test_a_late_value_is_not_measured_against_other_peoples_but_the_analyst_is_warned(team, field):
    study = team.join(launched(team.owner))
    *early, late = sheet_rows(study)
    upload(study, team.owner, results(early, spent))
    team["owner"].api.post(f"/api/v1/studies/{study.pk}/batches/1/close/")
    worker.run_owed_jobs()
    wild = results([late], lambda row: 250_000)
    assert send(team["analyst"], study, wild).json()["errors"][0]["settled_by"] == "accept_unusual"
    assert send(field, study, wild).status_code == 201
    assert "out of keeping" in words(team["analyst"].pages.get(address("results", study)))


def test_a_file_overtaken_by_anothers_cannot_replace_their_results(team, field, study):
    rows = sheet_rows(study)[2:4]
    seen = previews.preview(study, results(rows), Choices(), field.user)
    upload(study, team.owner, results(rows[:1], lambda row: 1))
    with pytest.raises(WrongStatus, match="Somebody else"):
        seen.against(fresh(study))


def test_the_field_role_retracts_its_own_upload_until_the_batch_closes(team, field, study):
    def retract(key):
        return field.api.post(f"/api/v1/studies/{study.pk}/uploads/{key}/retract/", {"reason": "Mistake"}).status_code

    rows, analysts = sheet_rows(study), queries.uploads(study).get().pk
    first, second = (send(field, study, results(part)).json()["id"] for part in (rows[2:4], rows[4:]))
    assert fresh(study).status == "analysing"
    worker.run_owed_jobs()
    assert (retract(analysts), retract(first), retract(second)) == (404, 409, 409)
    assert field.pages.get(address("results-retract", study, analysts)).status_code == 404
    third = send(field, study, results(sheet_rows(study, 2)[:5])).json()["id"]
    assert field.pages.get(address("results", study)).text.count("/retract/") == 1
    assert (retract(third), queries.batch(study, 2).answered) == (200, 0)


@pytest.mark.parametrize("purpose", ["roster", "pilot"])
def test_the_field_role_uploads_nothing_but_results(team, field, purpose):
    study = team.study("draft")
    sent = {"file": SimpleUploadedFile("a.csv", b"household\nH1"), "purpose": purpose}
    assert field.pages.post(address("upload-new", study), sent).status_code == 403
    assert not WaitingFile.objects.exists()
    held = files.hold_file(study=study, user=team["analyst"].user, name="a.csv", content=b"a\n1", purpose=purpose)
    Membership.objects.filter(role="analyst").update(role="field")
    assert team["analyst"].pages.post(address("upload-confirm", study, held.pk)).status_code == 403


def test_a_late_result_can_replace_a_zero_that_was_declared_for_its_row(team, field, study):
    rows = sheet_rows(study)
    close_with_zeros(study=study, user=team["analyst"].user, number=1, absent=len(rows) - 2)
    late = results(rows[1:3], lambda row: 5)
    assert send(field, study, late, skip_taken=True).status_code == 400
    assert send(field, study, late, skip_taken=True, replace=True, accept_unusual=True).status_code == 201
    assert [float(value) for value in stored(study)[:4]] == [7, 7, 5, 0]
