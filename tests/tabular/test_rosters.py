import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from experiments_app.tabular import BadChoice, Choices, Field, id_key, read_answers, read_header
from tests.tabular.reading import asked, values


def roster(content, numbers=(), texts=(), **choices):
    data = content.encode() if isinstance(content, str) else content
    fields, chosen = [Field(name) for name in numbers], Choices.from_dict(choices)
    return read_answers(data, id_name="farm", fields=fields, texts=texts, choices=chosen, every_column=True)


def results(content):
    return read_answers(content.encode(), id_name="id", other_id_name="farm", fields=[Field("y")], choices=Choices())


def pilot(content):
    fields = [Field("x"), Field("y")]
    return read_answers(content.encode(), id_name=None, fields=fields, choices=Choices(), every_column=True)


def test_a_roster_may_have_one_column():
    names = ["007", "Total Farm", "Mary Ann", "#12", "Sum Dara", "7", "Jo Banda"]
    answers = roster("Our farms\n\nFarm\n" + "\n".join(names))
    assert (answers.ids, answers.problems, answers.questions, answers.set_aside) == (names, [], [], {})
    assert read_header(b"farm\na\nb\n", Choices()) == (["farm"], [])


@pytest.mark.parametrize(
    "content", ["farm;area\nF1;2,5\nF2;3,5\n", ",farm,area\n0,F1,2\n1,F2,3\n", "Zomba, May\nfarm;area\nF1;2\nF2;3\n"]
)
def test_a_header_is_found_without_knowing_its_names(content):
    assert read_header(content.encode(), Choices()) == (["farm", "area"], [])


def test_a_name_like_a_total_is_kept_when_its_row_is_like_the_others():
    answers = roster("farm,district\nF1,North\nTotal,South\nSum,North\nMean Sokha,South\n", texts=["district"])
    assert (answers.ids, answers.questions) == (["F1", "Total", "Sum", "Mean Sokha"], [])
    assert answers.texts == {"district": ["North", "South", "North", "South"]}


def test_the_foot_of_a_table_of_codes_is_set_aside_and_counted():
    answers = roster("farm,area\nF1,2\nF2,3\nTotal,5\n\nSource: census\n", ["area"])
    assert (answers.ids, answers.questions) == (["F1", "F2"], [])
    assert answers.set_aside == {"totals rows": 1, "notes": 1, "empty rows": 1}


@pytest.mark.parametrize("rows", ["Ada,2\nSum,3", "F1,2\nTotal North,2", "Ada,2\n\nPrinted in May,", "F1,2\nJo Banda,"])
def test_a_doubtful_row_is_asked_about(rows):
    content = f"farm,area\n{rows}\n"
    (key,) = asked(roster(content, ["area"]))
    kept, left = (roster(content, ["area"], **{key: answer}) for answer in ("real", "remark"))
    assert (len(kept.ids), len(left.ids), kept.questions, left.questions) == (2, 1, [], [])


def test_a_unit_with_no_id_is_a_problem():
    answers = roster("name,farm\nAda,\nMean Sokha,\nJo,#REF!\nAl,F1\n", texts=["name"])
    assert ([problem.row for problem in answers.problems], answers.ids) == ([2, 3, 4], ["F1"])


def test_a_failed_lookup_is_not_a_district():
    answers = roster("farm,district\nF1,#N/A\nF2,NA\n", texts=["district"])
    assert (answers.texts["district"], [problem.row for problem in answers.problems]) == (["", "NA"], [2])


@pytest.mark.parametrize(("meaning", "value"), [("missing", None), ("real", -99)])
def test_a_code_in_a_covariate_can_be_settled(meaning, value):
    content, name = "farm,Area (sq. m)\nF1,2\nF2,-99\n", "Area (sq. m)"
    (key,) = asked(roster(content, [name]))
    answers = roster(content, [name], **{key: meaning})
    assert (values(answers, name), answers.questions) == ([2, value], [])


def test_a_column_can_be_asked_for_twice():
    answers = roster("farm,area\nF1,02\n", ["area", "area"], ["area", "farm", "area"])
    assert (values(answers, "area"), answers.texts) == ([2], {"area": ["02"], "farm": ["F1"]})


def test_every_column_of_a_roster_is_needed():
    answers = roster("farm,area,districts\nF1,2,N\n", ["area"], ["district"])
    assert (asked(answers), answers.columns["district"]) == (["columns.district"], "districts")


def test_results_use_the_roster_id_only_without_the_assignment_id():
    assert results("farm,id,y\nF1,a,1\n").ids == ["a"]
    assert results("farm,y\nTotal Farm,1\nMary Ann,\nJo,2\n").ids == ["Total Farm", "Mary Ann", "Jo"]


def test_a_pilot_has_no_ids():
    answers = pilot("site,x,y\n,kg,t/ha\nTotal Farm,1,2\nb,,3\n\nsite,x,y\nb,1,2\nTotal,2,7\n")
    assert (answers.rows.tolist(), answers.problems) == ([3, 4, 7], [])
    assert (values(answers, "x"), values(answers)) == ([1, None, 1], [2, 3, 2])


def test_ids_are_compared_without_case_spacing_or_a_spreadsheets_additions():
    assert id_key(" Mary\xa0 ANN ") == id_key("mary ann")
    assert id_key("Zoe\u0308") == id_key("ZOË")
    assert [id_key(text) for text in ("17.0", "007", "1.10")] == ["17", "007", "1.10"]


def test_a_batch_is_a_whole_number_from_one():
    assert Choices.from_dict(Choices().settle("batch", "2").to_dict()).batch == 2
    with pytest.raises(BadChoice, match="batch"):
        Choices().settle("batch", "0")


words = st.lists(st.sampled_from(["Total", "sum", "Mean", "Ann", "007", "#", "Note:", "é,"]), min_size=1, max_size=3)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.lists(st.tuples(words.map(" ".join), st.sampled_from(["", "3", "North"])), min_size=1, max_size=8))
def test_every_row_is_kept_or_counted_and_any_can_be_kept(rows):
    text = io.StringIO()
    csv.writer(text).writerows([("farm", "place"), *rows])
    answers = roster(text.getvalue(), texts=["place"])
    assert len(answers.ids) + sum(answers.set_aside.values()) == len(rows)
    kept = roster(text.getvalue(), texts=["place"], ids={id_key(name): "real" for name, _ in rows})
    assert (list(zip(kept.ids, kept.texts["place"], strict=True)), kept.questions) == (rows, [])


@pytest.mark.parametrize(
    "content",
    [
        "plot,name,name,\nP1,Ana,Banda,x\nP2,Ben,Phiri,y",
        "plot,name,name,\nNorth,Ana,Banda,x\nSouth,Ben,Phiri,y",
        "Zomba,May\nplot,name,name,\nP1,Ana,Banda,2\nP2,Ben,Phiri,NA\nP3,Jo,Phiri,3",
    ],
)
def test_a_column_with_no_heading_does_not_make_a_unit_the_header(content):
    assert read_header(content.encode(), Choices())[0] == ["plot", "name (column B)", "name (column C)"]


def test_a_stray_full_stop_makes_no_new_district():
    answers = roster("farm,district\nF1,North.\nF2,North\nF3,St. John Is.\n", texts=["district"])
    assert answers.texts["district"] == ["North", "North", "St. John Is."]
