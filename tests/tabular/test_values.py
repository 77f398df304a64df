import pytest

from experiments_app.tabular import BadChoice, Choices, Field
from experiments_app.tabular.layout import table
from tests.tabular.reading import asked, clean, column, read, values


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        *[(text, 1234.5) for text in ["1,234.5", "1.234,5", "1 234,5", "1\u202f234,50 €", "1'234.5", "1.2345E+3"]],
        *[(text, -5.5) for text in ["−5.5", "-$5.50", "$-5.50", "($5.50)", "$(5.50)", "5,5-", "KES -5.5"]],
        *[(text, 1) for text in ["Yes", "TRUE", " y ", "+1", "１"]],
        *[(text, None) for text in ["", " ", "NA", "NaN", "n/a", "#N/A", ".", ".b"]],
        ("12,34,567", 1234567),
        ("0,125", 0.125),
        (",5", 0.5),
        ("FALSE", 0),
    ],
)
def test_a_cell_means_what_its_writer_meant(cell, number):
    assert clean(column([cell])) == {"r0": number}


@pytest.mark.parametrize(
    "cell", ["inf", "1e999", "#DIV/0!", "1_000", "1,2,3", "1 2", "5-10", "--5", "(5", "<5", "5²", "3/4", "12 kg"]
)
def test_anything_else_is_a_problem_on_its_row(cell):
    answers = column(["1", cell])
    assert values(answers) == [1, None]
    assert [(problem.row, problem.column) for problem in answers.problems] == [(3, "y")]


def test_values_outside_a_field_are_problems_that_say_what_to_use():
    (problem,) = column(["1", "yes!"], Field("y", binary=True)).problems
    assert problem.message == "Row 3: 'yes!' is not a value of y. Use 0 or 1, or leave it blank."
    assert values(column(["0", "10", "10.5", "-0.5"], Field("y", low=0, high=10))) == [0, 10, None, None]


@pytest.mark.parametrize(
    ("cells", "first"),
    [(["1,234", "2.5"], 1234), (["1,234", "2,5"], 1.234), (["1.234", "2,5"], 1234), (["1,234", "1,000,000"], 1234)],
)
def test_the_rest_of_a_column_settles_the_decimal_mark(cells, first):
    assert clean(column(cells))["r0"] == first


@pytest.mark.parametrize("cells", [["1,234", "7"], ["1,234", "2,5", "2.5"]])
def test_otherwise_the_decimal_mark_is_asked_for(cells):
    assert (asked(column(cells)), values(column(cells))[0]) == (["decimal"], None)
    assert [clean(column(cells, decimal=mark))["r0"] for mark in ".,"] == [1234, 1.234]


def test_three_decimal_places_are_ordinary_only_in_a_comma_separated_file():
    assert clean(column(["1.234", "5"], delimiter=","))["r0"] == 1.234
    assert asked(column(["1.234", "5"], delimiter=";")) == ["decimal"]
    assert asked(column(["1.250", "980"], delimiter=",")) == ["decimal"]


def test_the_scale_of_a_percentage_comes_from_the_field_or_the_user():
    assert values(column(["7%"], Field("y", low=0, high=1))) == [0.07]
    assert values(column(["7 %"], Field("y", low=0, high=100))) == [7]
    assert asked(column(["7%"])) == ["percent"]
    assert values(column(["7%"], percent="fraction")) == [0.07]


def test_two_currencies_in_a_column_are_a_problem():
    assert [problem.row for problem in column(["$5", "6", "€7"]).problems] == [4]


@pytest.mark.parametrize("code", ["-99", "-888", "999", "99", "-999999999"])
def test_a_code_is_held_back_until_the_user_says_what_it_means(code):
    cells = ["3", code, "12", "0"]
    assert (asked(column(cells)), values(column(cells))) == ([f"codes.y.{code}"], [3, None, 12, 0])
    assert clean(column(cells, codes={f"y.{code}": "real"}))["r1"] == int(code)
    assert clean(column(cells, codes={f"y.{code}": "missing"}))["r1"] is None
    declared = column([*cells, f"{code}.0"], missing=[code])
    assert (values(declared), declared.set_aside) == ([3, None, 12, 0, None], {"values coded as no answer": 2})


@pytest.mark.parametrize("cells", [["40", "99", "88", "100"], ["-120", "-99", "35"], ["20", "999", "4000"], ["9", "1"]])
def test_a_number_among_its_like_is_not_taken_for_a_code(cells):
    assert list(clean(column(cells)).values()) == [int(cell) for cell in cells]


def test_a_heap_of_one_code_among_real_values_is_noticed():
    assert asked(column(["20", "4000", "650", "999", "999", "999"])) == ["codes.y.999"]


def test_a_code_is_noticed_beside_a_few_real_losses_or_a_wide_spread():
    assert asked(column(["-12", "23400", "-99", "650"])) == ["codes.y.-99"]
    assert asked(column([*range(60), 99])) == ["codes.y.99"]


def test_a_code_is_settled_for_one_field_at_a_time():
    content = "id,y,z\na,99,99\nb,1,95\nc,0,12\n"
    answers = read(content, Field("y", binary=True), Field("z"), codes={"y.99": "missing"})
    assert (values(answers), values(answers, "z")) == ([None, 1, 0], [99, 95, 12])


def test_a_dash_may_be_zero_or_no_answer():
    assert asked(column(["-", "4"])) == ["codes.y.-"]
    assert [clean(column(["-"], codes={"y.-": meaning}))["r0"] for meaning in ("real", "missing")] == [0, None]


def test_text_can_be_given_numbers_or_declared_missing():
    answers = column(["Agree ", "refused", "2"], labels={"y": {"agree": 4, "2": 0}}, missing=["Refused"])
    assert list(clean(answers).values()) == [4, None, 0]


def test_choices_take_the_answers_to_questions_and_survive_storage():
    choices = Choices().settle("columns.y", "Q1").settle("codes.y.99.9", "real").settle("missing", -99)
    assert choices == Choices(columns={"y": "Q1"}, codes={"y.99.9": "real"}, missing=("-99",))
    assert Choices.from_dict(choices.to_dict()) == choices


@pytest.mark.parametrize(
    "document", [{"decimal": ";"}, {"colour": "red"}, {"columns": "y"}, {"labels.y": {"a": "nan"}}, {"id_column": 3}]
)
def test_a_choice_that_cannot_be_used_is_named(document):
    with pytest.raises(BadChoice) as caught:
        Choices.from_dict(document)
    assert [caught.value.key] == list(document)


def test_a_long_column_keeps_every_value_on_its_row():
    assert values(column([f"{n},5" for n in range(60_000)])) == [n + 0.5 for n in range(60_000)]


def test_texts_that_are_no_number_are_counted_for_mapping():
    assert column(["Agree", "1", "agree ", "Never", "", "#REF!"]).unmapped == {"y": {"Agree": 2, "Never": 1}}


def test_minus_one_is_a_code_unless_it_is_the_tail_of_its_column():
    def heights(counts):
        return [number for number, count in enumerate(counts, -1) for _ in range(count)]

    assert asked(column(heights([3, 12, 30, 40, 28, 10, 2]))) == []
    for counts in ([6, 0, 20, 25, 30, 20], [5, 60, 25, 10, 2], [15, 5, 15, 22, 22, 17]):
        assert asked(column(heights(counts))) == ["codes.y.-1"]


def test_a_price_list_may_end_in_99():
    assert asked(column([0, 49, 99] * 10)) == []


def test_a_column_with_more_texts_than_are_remembered_reads_the_same(monkeypatch):
    monkeypatch.setattr(table, "BLOCK", 7)
    monkeypatch.setattr(table, "MOST_REMEMBERED", 5)
    cells = [at % 11 if at % 10 else "many" for at in range(60)]
    answers = column(cells)
    assert values(answers) == [None if cell == "many" else cell for cell in cells]
    assert (answers.unmapped, len(answers.problems)) == ({"y": {"many": 6}}, 6)
