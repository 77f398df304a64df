import pytest

from experiments_app.models import WaitingFile
from tests.studies import data_rows, fresh, launched, results, sheet_rows, upload
from tests.web.reading import Sent, words


@pytest.fixture
def study(owner):
    return launched(owner)


def values(study):
    return [row["spent"] for row in data_rows(study) if row["spent"]]


def test_nothing_is_saved_until_the_preview_is_confirmed(client, study):
    rows = sheet_rows(study)
    typed = dict(zip("1234", ["5", "", "plenty", "7"], strict=True))
    sent = Sent(client, study, results(rows[:4], lambda row: typed[row["row"]]) + b"\nNOBODY,1")
    for expected in ("Matched 4", "Missing 38", "Unknown 1", "Invalid 1", "Row 4: 'plenty'", "Row 6: 'NOBODY'"):
        assert expected in words(sent.page)
    assert values(study) == []
    assert "Saved 2 results from week 1.csv" in sent.confirm()
    assert (values(study), WaitingFile.objects.count()) == (["5", "7"], 0)
    assert "no longer waiting" in sent.confirm()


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
