"""Ids and mappings as they come back from the field."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.api.client import Client
from tests.remote import parse
from tests.studies import results, spent


@pytest.fixture
def study(api):
    study = Client(api)
    study.post("launch/")
    return study


@pytest.fixture
def plots(api):
    study = Client(api, roster={"id": "plot"}, batches=[12])
    study.send("roster/", "\n".join(["plot", *(f"{n:03}" for n in range(1, 11)), "020", "0020"]).encode())
    study.post("launch/")
    return study


def test_a_mistyped_id_is_listed_with_its_nearest_and_never_matched(study):
    right = study.sheet()[7]["assignment_id"]
    refusal = study.send("uploads/", f"assignment_id,spent\n{right[:-1].lower()}a,1".encode(), 400)
    assert f"The nearest id is '{right}'" in refusal["detail"]


def test_lost_leading_zeros_are_proposed_where_one_unit_fits(plots):
    content = b"plot,spent\n7,1\n010,2\n3.0,3\n20,4"
    question, unknown = plots.send("uploads/", content, 400)["errors"]
    assert (question["field"], unknown["row"]) == ("zeros", 5)
    assert "row 2 has '7', and the roster has '007'" in question["message"]
    assert [error["row"] for error in plots.send("uploads/", content, 400, zeros="no")["errors"]] == [2, 4, 5]
    plots.send("uploads/", content, zeros="match", skip_unknown="true")
    saved = {row["plot"]: row["spent"] for row in plots.table("data.csv") if row["spent"]}
    assert saved == {"007": "1", "010": "2", "003": "3"}


def test_a_mapping_is_confirmed_once_and_remembered(study):
    rows = study.sheet()
    first, second, third = (results(rows[at : at + 5], lambda row: "A lot", column="Q7") for at in (0, 5, 10))
    study.send("uploads/", first, columns='{"spent": "Q7"}', labels='{"spent": {"A lot": 9}}')
    study.send("uploads/", second)
    study.send("uploads/", third, 400, forget="true")
    study.send("uploads/", results(rows[10:11]))
    assert [float(row["spent"]) for row in study.table("data.csv")[:11]] == [9] * 10 + [spent(rows[10])]


def test_what_a_number_means_is_not_carried_to_the_next_file(study):
    first, second = (f'assignment_id,spent\n{row["assignment_id"]},"1,234"'.encode() for row in study.sheet()[:2])
    study.send("uploads/", first, decimal=",")
    assert study.send("uploads/", second, 400)["errors"][0]["field"] == "decimal"


def test_every_problem_can_be_downloaded_and_stays_text(study, api):
    content = "\n".join(["assignment_id,spent", *(f"=cmd{n},1" for n in range(300))]).encode()
    assert len(study.send("uploads/", content, 400)["errors"]) == 200
    answer = api.post(study.url + "uploads/", {"file": SimpleUploadedFile("a", content), "problems": "true"})
    listed = parse(answer.getvalue())
    assert [int(row["row"]) for row in listed] == list(range(2, 302))
    assert listed[0]["problem"].startswith("Row 2: '=cmd0'")


def test_a_remembered_column_is_asked_about_when_the_outcomes_own_appears(study):
    first, second = (row["assignment_id"] for row in study.sheet()[:2])
    study.send("uploads/", f"assignment_id,Q7\n{first},1".encode(), columns='{"spent": "Q7"}')
    content = f"assignment_id,Q7,spent\n{second},2,3".encode()
    assert study.send("uploads/", content, 400)["errors"][0]["field"] == "columns.spent"
    study.send("uploads/", content, **{"columns.spent": "spent"})
    assert [row["spent"] for row in study.table("data.csv")[:2]] == ["1", "3"]
