import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from experiments_app.models import WaitingFile
from tests.remote import parse
from tests.studies import data_rows, fresh, launched, results, sheet_rows, upload
from tests.web.reading import Sent, address, entries, words


@pytest.fixture
def study(owner):
    return launched(owner)


def values(study):
    return [row["spent"] for row in data_rows(study) if row["spent"]]


def test_nothing_is_saved_until_the_preview_is_confirmed(client, study):
    rows = sheet_rows(study)
    typed = dict(zip("1234", ["5", "", "plenty", "7"], strict=True))
    sent = Sent(client, study, results(rows[:4], lambda row: typed[row["row"]]) + b"\nNOBODY,1")
    for expected in ("Matched 4", "2 of 40 results", "Unknown 1", "Invalid 1", "Row 4: 'plenty'", "Row 6: 'NOBODY'"):
        assert expected in words(sent.page)
    assert values(study) == []
    assert "Saved 2 results from week 1.csv" in sent.confirm()
    assert (values(study), WaitingFile.objects.count()) == (["5", "7"], 0)
    assert "no longer waiting" in sent.confirm()


def test_the_preview_gives_each_outcomes_average_and_names_the_row_of_a_slip(client, study):
    rows, typed = sheet_rows(study), [4, 6] * 20
    page = words(Sent(client, study, results(rows, lambda row: typed[int(row["row"]) - 1])).page)
    assert re.search(r"spent 5\.0\b.* on average, from 4 to 6", page)
    assert not re.search("Far from the rest|Unknown|Invalid", page)
    typed[8] = 40
    page = words(Sent(client, study, results(rows, lambda row: typed[int(row["row"]) - 1])).page)
    assert "Far from the rest: 40 in row 10." in page


def test_answers_in_words_are_asked_about_first_with_a_plain_yes_and_no_proposed(client, owner):
    study = launched(owner, outcomes=[{"name": "spent", "kind": "binary"}])
    said = ['"Yes, I would"'] * 3 + ['"No, I would not"', "No opinion"]
    sent = Sent(client, study, results(sheet_rows(study)[:5], lambda row: said[int(row["row"]) - 1]))
    assert not re.search("Invalid|Save ", words(sent.page))
    typed = entries(sent.page, "meanings")
    assert [typed[f"number:{at}"] for at in range(3)] == ["1", "0", ""]
    assert "spent 75% are yes" in sent.post("meanings", typed | {"blank:2": "on"})


def test_questions_are_answered_in_place_and_can_be_undone(client, study):
    sent = Sent(client, study, results(sheet_rows(study)[:1], lambda row: '"1,250"', column="Q7"))
    assert "Nothing was saved" in sent.confirm()
    assert "Which is the decimal mark?" in sent.post("choose", {"choice:columns.spent": "Q7"})
    assert "Give decimal as" in sent.post("choose", {"choice:decimal": "?"})
    assert "spent 2 " + sheet_rows(study)[0]["assignment_id"] + " 1250" in sent.post("choose", {"choice:decimal": "."})
    assert "no column called spent" in sent.post("choose", {"forget": ""})
    sent.post("choose", {"choice:columns.spent": "Q7", "choice:decimal": ","})
    sent.confirm()
    assert values(study) == ["1.25"]


def test_an_earlier_value_is_replaced_only_after_it_was_shown_and_ticked(client, owner, study):
    rows = sheet_rows(study)[:1]
    sent = Sent(client, study, results(rows, lambda row: 2))
    upload(study, owner, results(rows, lambda row: 1))
    assert "spent is 2, but 1 was stored earlier" in sent.confirm()
    sent.confirm()
    assert values(study) == ["1"]
    sent.confirm(replace="on")
    assert values(study) == ["2"]


def test_a_discarded_file_leaves_nothing(client, study):
    assert "nothing was saved" in Sent(client, study, results(sheet_rows(study))).post("discard")
    assert (values(study), WaitingFile.objects.count(), fresh(study).status) == ([], 0, "collecting")


@pytest.mark.parametrize("content", [b"", b"%PDF-1.7\n\x00\x01"])
def test_a_file_that_is_no_table_says_so(client, study, content):
    assert "week 1.csv could not be read" in words(Sent(client, study, content).page)


def test_another_file_takes_the_place_of_one_that_could_not_be_read(client, study):
    replacing = Sent(client, study, b"").page.context["waiting"].pk
    file = SimpleUploadedFile("week 2.csv", results(sheet_rows(study)))
    client.post(address("upload-new", study), {"file": file, "purpose": "results", "replacing": replacing})
    assert [waiting.name for waiting in WaitingFile.objects.all()] == ["week 2.csv"]


def test_words_get_numbers_in_place_and_the_next_file_needs_no_answers(client, study):
    rows, said = sheet_rows(study), ["Agree", "agree ", "<b>Disagree", "Rather not say", "55"]
    content = results(rows[:5], lambda row: said[int(row["row"]) - 1], column="Q7")
    sent = Sent(client, study, content)
    assert "Agree in spent 2 <b>Disagree in spent 1" in sent.post("choose", {"choice:columns.spent": "Q7"})
    typed = entries(sent.page, "meanings") | {"number:0": "4,5", "number:1": "low", "blank:2": "on", "codes": "-5, 55"}
    assert "were not applied" in sent.post("meanings", typed)
    assert entries(sent.page, "meanings").items() >= {"number:0": "4,5", "blank:2": "on", "codes": "-5, 55"}.items()
    assert "values coded as no answer (2)" in sent.post("meanings", typed | {"number:1": "-1"})
    sent.confirm()
    assert values(study) == ["4.5", "4.5", "-1"]

    later = Sent(client, study, results(rows[5:6], lambda row: "AGREE", column="Q7"))
    assert "remembered from the last upload" in words(later.page)
    assert "Saved 1 result" in later.confirm()


def test_a_number_or_a_code_can_be_withdrawn(client, study):
    sent = Sent(client, study, results(sheet_rows(study)[:2], lambda row: ["Agree", "7"][int(row["row"]) - 1]))
    assert "Save 1 result" in sent.post("meanings", entries(sent.page, "meanings") | {"number:0": "4", "codes": "7"})
    typed = entries(sent.page, "meanings") | {"number:0": ""}
    del typed["missing"]
    assert "Invalid 1" in sent.post("meanings", typed)
    sent.confirm()
    assert values(study) == ["7"]


def test_every_problem_row_downloads(client, study):
    sent = Sent(client, study, results(sheet_rows(study)[:1], lambda row: "lots") + b"\nNOBODY,1" * 300)
    assert f"{sent.address}problems.csv" in sent.page.text
    listed = parse(client.get(f"{sent.address}problems.csv").getvalue())
    assert [row["row"] for row in listed] == list(map(str, range(2, 303)))


def test_a_file_that_was_left_can_be_returned_to(client, study):
    sent = Sent(client, study, results(sheet_rows(study)))
    assert sent.address in client.get(address("results", study)).text


def test_a_large_file_shows_its_progress_and_works_without_scripts(client, study):
    lines = [f"{row['assignment_id']},3,{'x' * 30_000}" for row in sheet_rows(study)[:39]]
    sent = Sent(client, study, "\n".join(["assignment_id,spent,notes", *lines, "NOBODY,1,x"]).encode())
    assert "Reading week 1.csv" in words(sent.page)
    assert client.get(f"{sent.address}progress/").status_code == 204
    WaitingFile.objects.update(progress=0.42)
    assert "42% read" in words(client.get(f"{sent.address}progress/"))
    sent.page = client.get(f"{sent.address}?now")
    assert "Saving week 1.csv" in sent.confirm()
    assert values(study) == []
    assert "Saved 39 results" in sent.confirm()
