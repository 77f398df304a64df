"""What was settled for one file, applied to the next."""

import pytest

from experiments_app.tabular import Choices, Field
from tests.tabular.reading import asked, clean, read

SURVEY = "StartDate,Finished,ResponseId,id,Q2\nStart Date,Finished,Response ID,id,{}\n2026,1,R_1,a,1\n"


def after(first, **choices):
    return Choices.from_dict(choices).remembered(read(first, **choices).signatures)


@pytest.mark.parametrize("later", ["id,Q2\na,1\n", "extra;q2;ID\n7;1;a\n", "id,y\na,1\n"])
def test_a_mapping_serves_later_files_without_a_question(later):
    assert clean(read(later, **after("id,Q2\na,5\n", columns={"y": "Q2"}))) == {"a": 1}


@pytest.mark.parametrize(
    ("first", "later"), [("id,Q2\na,5\n", "id,Q2,y\na,1,2\n"), (SURVEY.format("Bags?"), SURVEY.format("Age?"))]
)
def test_a_column_that_may_now_mean_something_else_is_asked_about_once(first, later):
    kept = after(first, columns={"y": "Q2"})
    assert asked(read(later, **kept)) == ["columns.y"]
    settled = Choices.from_dict(kept).settle("columns.y", "Q2").to_dict()
    assert clean(read(later, **settled)) == clean(read(later, **after(later, **settled))) == {"a": 1}


def test_a_recoding_is_not_applied_to_a_file_coded_in_another_way():
    kept = after("id,Q2\na,2\n", columns={"y": "Q2"}, labels={"y": {"1": 0, "2": 1}})
    assert asked(read("id,y\na,1\n", **kept)) == ["columns.y"]
    assert [problem.row for problem in read("id,Q2\na,1\nb,0\n", Field("y", binary=True), **kept).problems] == [3]


def test_what_holds_for_one_file_is_forgotten():
    assert after("id,y\na,1\n", decimal=",", batch=2) == {}
