from xml.etree import ElementTree

import pytest
from pyxform.xls2xform import convert

from experiments_app.tabular import Field
from experiments_app.tabular.output.exports import tool_names
from experiments_app.tabular.output.xlsform import XlsForm


def converted(factors, outcomes, units, gates, title="Filters"):
    names = tool_names([*factors, *(outcome.name for outcome in outcomes)])
    with XlsForm(title, "sheetktb", names, factors, outcomes, units, gates, roster=True).workbook() as book:
        result = convert(book.read(), validate=False, file_type=".xlsx")
    assert result.warnings == []
    return ElementTree.fromstring(result.xform)


def binds(form):
    return {
        bind.attrib["nodeset"].removeprefix("/data/"): {key: " ".join(text.split()) for key, text in bind.items()}
        for bind in form.iterfind(".//{*}bind")
    }


def test_the_form_looks_up_the_treatment_and_keeps_limits_and_skips():
    outcomes = [Field("spent", low=1e-5, high=50), Field("bought", True), Field("home", True)]
    form = converted(["price"], outcomes, {"price": "dollars"}, {"spent": "bought", "bought": "home"})
    bound = binds(form)
    assert "jr://file-csv/sheetktb.csv" in [each.get("src") for each in form.iterfind(".//{*}instance")]
    assert bound["assignment_id"]["constraint"] == (
        "string-length(pulldata('sheetktb', 'assignment_key', 'assignment_key', .)) > 0"
    )
    assert bound["price"]["calculate"] == "pulldata('sheetktb', 'price', 'assignment_key', /data/assignment_id )"
    assert bound["spent"]["constraint"] == ". >= 0.00001 and . <= 50"
    assert bound["spent"]["relevant"] == "not( /data/home = 0) and not( /data/bought = 0)"
    assert [each.get("ref") for each in form.find("{*}body")][-3:] == ["/data/home", "/data/bought", "/data/spent"]
    assert "dollars" in "".join(form.find("{*}body").itertext())


@pytest.mark.parametrize(
    "text", ["${meta}", "$", "instance('sheetktb')/root/item[1]/label", "<b>x</b> & y", "**a** [b](c)", "=1+1", "#"]
)
def test_awkward_names_and_words_stay_words(text):
    factors, names = ["name", "价格", "_"], ["meta", "Meta_", "产量", "x" * 64, "x" * 63, "data", "pulldata", "and"]
    form = converted(factors, list(map(Field, names)), dict.fromkeys(factors + names, text), {"产量": "meta"}, text)
    body = form.find("{*}body")
    assert len(body) == 2 + len(names)
    outputs = [each.get("value").strip() for each in form.iterfind(".//{*}output")]
    assert outputs == ["/data/sheet-unit", "/data/name_2", "/data/v", "/data/v_2"]
    assert not set("".join(body.itertext())) & set("<>{}[]*#_")
