import pytest

from experiments_app.tabular import Field, merge_repeats
from tests.tabular.reading import asked, read, values


def test_repeats_that_agree_merge_and_unmatched_rows_are_dropped():
    answers = read("id,y,z\nb,1,\nx,5,5\na,,\nb,,2\nb,1,\n", Field("y"), Field("z"))
    merged, keys = merge_repeats(answers, [7, -1, 3, 7, 7], None)
    assert (keys.tolist(), merged.ids, merged.rows.tolist()) == ([3, 7], ["a", "b"], [4, 2])
    assert (values(merged), values(merged, "z")) == ([None, 1], [None, 2])
    assert (asked(merged), merged.set_aside) == ([], {"repeated rows": 2})


def test_different_answers_are_a_question():
    merged, _ = merge_repeats(read("id,y\na,1\na,1\na,4\n"), [0, 0, 0], None)
    assert values(merged) == [None]
    assert merged.questions[0].message.startswith("Rows 2 and 4 give different values of y for 'a': 1 and 4.")


@pytest.mark.parametrize(("rule", "expected"), [("first", 1), ("last", 4), ("mean", 2.5)])
def test_a_rule_settles_them_and_passes_over_blanks(rule, expected):
    merged, _ = merge_repeats(read("id,y\na,\na,1\na,4\na,\n"), [0] * 4, rule)
    assert (values(merged), asked(merged)) == ([expected], [])


def test_nothing_matched_leaves_nothing():
    merged, keys = merge_repeats(read("id,y\na,1\n"), [-1], None)
    assert (merged.ids, values(merged), keys.tolist()) == ([], [], [])
