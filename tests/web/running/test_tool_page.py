import csv
import io
import re

import pytest
from pyxform.xls2xform import convert
from rest_framework.test import APIClient

from experiments_app.services.team.accounts import issue_token
from experiments_app.tabular.output.exports import TOOLS
from tests.remote import parse
from tests.studies import data_rows, draft, fresh, launched, sheet_rows
from tests.web.reading import Sent, address, words

LINK = {"link": "https://forms.example.org/view?entry.1=assignment_id"}


@pytest.fixture
def study(owner):
    return launched(owner, outcomes=[{"name": "dépensé", "kind": "number"}, {"name": "bought", "kind": "binary"}])


@pytest.fixture
def api(owner):
    return APIClient(headers={"Authorization": f"Token {issue_token(email=owner.email)}"})


@pytest.mark.parametrize("tool", TOOLS)
def test_the_page_and_the_api_give_the_issued_sheet(client, api, study, tool):
    assert TOOLS[tool].how in words(client.get(address("batch-tools", study, 1), {"tool": tool}))
    response = client.get(address("batch-tool-sheet", study, 1, tool), LINK)
    assert re.fullmatch(r'attachment; filename="[a-z0-9]+\.(csv|tab)"', response["Content-Disposition"])
    text = response.getvalue()
    assert api.get(f"/api/v1/studies/{study.pk}/batches/1/sheet/{tool}/", LINK).getvalue() == text
    _, *rows = csv.reader(io.StringIO(text.decode()), delimiter="\t" if tool == "survey-solutions" else ",")
    assert [(row[0].replace("-", ""), row[-2 if tool == "links" else -1]) for row in rows] == [
        (row["assignment_id"].replace("-", ""), row["price"]) for row in sheet_rows(study)
    ]


def test_what_is_lacking_is_said(client, api, study):
    assert "no email addresses" in words(client.get(address("batch-tools", study, 1), {"tool": "qualtrics"}))
    plain = {"link": "https://forms.example.org/view"}
    assert "no place for the id" in words(client.get(address("batch-tool-sheet", study, 1, "links"), plain))
    sheets = f"/api/v1/studies/{study.pk}/batches/1/sheet/"
    assert api.get(sheets + "links/", plain).data["errors"][0]["field"] == "link"
    assert api.get(sheets + "abacus/").status_code == 404


def test_the_form_pulls_only_what_the_attached_sheet_has(client, api, owner):
    study = draft(owner)
    people = "\n".join(["hh,name,email", *(f"H{n},<b>Head,head{n}@example.org" for n in range(80))])
    sent = Sent(client, study, people.encode(), "roster")
    sent.post("columns", {"id": "hh", "carry": ["name", "email"]})
    sent.confirm()
    client.post(address("study-launch", study))
    sheet = client.get(address("batch-tool-sheet", study, 1, "kobotoolbox"))
    row, name = parse(sheet.getvalue())[0], re.search(r'"(.*)\.csv"', sheet["Content-Disposition"])[1]
    assert row["label"].startswith(f"{row['hh']} · ‹b›Head")
    for response in (client.get(address("study-xlsform", study)), api.get(f"/api/v1/studies/{study.pk}/xlsform.xlsx")):
        form = convert(response.getvalue(), file_type=".xlsx").xform
        pulled = set(re.findall(r"pulldata\('(\w+)', '(\w+)', '(\w+)'", form))
        assert pulled == {(name, column, "assignment_key") for column in ("assignment_key", "label", "price")}
    assert {"assignment_key", "label", "price"} <= row.keys()
    contact = parse(client.get(address("batch-tool-sheet", study, 1, "qualtrics")).getvalue())[0]
    assert contact["Email"] == f"head{sheet_rows(fresh(study))[0]['hh'][1:]}@example.org"


def test_results_under_the_exported_names_need_no_question(client, study):
    token = parse(client.get(address("batch-tool-sheet", study, 1, "limesurvey")).getvalue())[0]["token"]
    sent = Sent(client, study, f"id,submitdate,lastpage,token,depense,bought\n1,2026-03-01,1,{token},12,1".encode())
    sent.confirm()
    assert [data_rows(study)[0][name] for name in ("dépensé", "bought")] == ["12", "1"]
