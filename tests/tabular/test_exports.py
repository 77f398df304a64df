import csv
import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from experiments_app.tabular.output.exports import TOOLS, BadLink, Export, decimal_text, tool_names

LINK = "https://forms.example.org/view?usp=pp_url&entry.1=assignment_id&entry.2=Price"


def written(tool, described, *rows, link=LINK):
    export = Export(TOOLS[tool], tool_names([*described, "Price"]), described)
    text = "".join(export.lines([["KTB-XRMDQF", *row] for row in rows], link))
    return list(csv.reader(io.StringIO(text), delimiter="\t" if tool == "survey-solutions" else ","))


@pytest.mark.parametrize(
    ("tool", "header", "row"),
    [
        ("odk", "assignment_id assignment_key label name_2 e_mail_2 price", "KTB-XRMDQF|KTB-XRMDQF|A · a@b|A|a@b|-2"),
        ("qualtrics", "ExternalDataReference Email FirstName LastName name_2 price", "KTB-XRMDQF|a@b|||A|-2"),
        ("redcap", "record_id assignment_id name_2 e_mail_2 price", "KTB-XRMDQF|KTB-XRMDQF|A|a@b|-2"),
        ("survey-solutions", "assignment_id name_2 e_mail_2 price", "KTB-XRMDQF|A|a@b|-2"),
        ("limesurvey", "token firstname lastname email attribute_1 attribute_2", "KTBXRMDQF|||a@b|A|-2"),
    ],
)
def test_each_tool_gets_its_own_columns(tool, header, row):
    assert written(tool, ["name", "E-mail"], ["A", "a@b", "-2"]) == [header.split(), row.split("|")]


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("text", ["=1+1", " @A1", "-1+2", '"=1+1"', "a\t=1", "a\n=1", "_=1"])
def test_no_cell_runs_as_a_formula_and_negative_numbers_stay(tool, text):
    header, row = written(tool, ["=village"], [text, "-0.5"])
    assert len(header) == len(row)
    assert [cell for cell in header + row if cell.lstrip().startswith(tuple("=+-@"))] == ["-0.5"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.text("aA_ 2é价$", max_size=4) | st.text("ab", min_size=25, max_size=28), unique=True))
def test_names_suit_every_tool_and_never_collide(names):
    made = tool_names(names).values()
    assert all(re.fullmatch(r"[a-z](_?[a-z0-9])*", name) and len(name) <= 26 for name in made)
    assert len({name.replace("_", "") for name in made}) == len(names)


def test_a_good_name_is_never_taken_by_another_column():
    assert tool_names(["prïce", "price", "label"]) == {"prïce": "price_2", "price": "price", "label": "label_2"}


def test_numbers_have_no_exponent():
    assert list(map(decimal_text, [1e-7, -0.0, 70.0, 1e15])) == ["0.0000001", "0", "70", "1" + "0" * 15]


def test_a_link_is_filled_in_and_stays_one_link():
    assert written("links", [], ["2.5"])[1][-1].endswith("?usp=pp_url&entry.1=KTB-XRMDQF&entry.2=2.5")
    monkey = "https://example.org/r/A?assignment_id=[assignment_id_value]&v=[village_value]"
    assert written("links", ["village"], ["a&b #", "1"], link=monkey)[1][-1].endswith("=KTB-XRMDQF&v=a%26b%20%23")


@pytest.mark.parametrize("link", ["", "=1+1", "ftp://example.org/?a=assignment_id", "https://example.org/r/A"])
def test_a_link_with_no_place_for_the_id_is_refused(link):
    with pytest.raises(BadLink):
        written("links", [], ["1"], link=link)
