import datetime
import io
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from experiments_app.tabular import MAX_BYTES, Choices, Field, UnreadableFile, read_header, workbook
from experiments_app.tabular.containers import workbooks
from tests.tabular.containers import TABLE, xlsx, zipped
from tests.tabular.reading import asked, clean, read, values


def edited(data, old, new):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return zipped({name: archive.read(name).replace(old, new) for name in archive.namelist()})


def test_rows_and_columns_are_named_as_the_spreadsheet_names_them():
    data = xlsx([["id", "y", "y"], [254135872, 1.234, 0], [], ["007", True, 0]], at=(4, 2))
    answers = read(data, columns={"y": "y (column D)"})
    assert (clean(answers), answers.rows.tolist()) == ({"254135872": 1.234, "007": 1}, [6, 8])


def test_only_numbers_kept_as_text_can_be_ambiguous():
    data = xlsx([["id", "y"], ["a", "1.234"], ["b", 1.234], ["c", 2.5], ["d", 1e-7]])
    assert asked(read(data)) == ["decimal"]
    assert values(read(data, decimal=",")) == [1234, 1.234, 2.5, 1e-7]


@pytest.mark.parametrize("saved", [b"<v>0</v>", b"<v></v>", b""])
def test_dates_errors_and_uncalculated_formulas_are_problems(saved):
    def formulas(book, sheet):
        sheet.write_formula("B5", "=1/0", None, "#DIV/0!")
        sheet.write_formula("B6", "=3+4", None, 7)

    rows = [["id", "y"], ["a", datetime.date(2026, 3, 1)], ["b", datetime.time(0)], ["c", "=1+1"], ["d"], ["e"]]
    answers = read(edited(xlsx(rows, more=formulas), b"1+1</f><v>0</v>", b"1+1</f>" + saved))
    assert values(answers) == [None, None, None, None, 7]
    assert [problem.row for problem in answers.problems] == [2, 3, 4, 5]
    assert "formula with no saved result" in answers.problems[2].message


def test_a_calculated_zero_is_zero():
    assert clean(read(edited(xlsx([["id", "y"], ["a", "=1-1"]]), b' fullCalcOnLoad="1"', b""))) == {"a": 0}


def test_percentages_and_padded_ids_are_read_as_shown():
    def formatted(book, sheet):
        sheet.write("A2", 7, book.add_format({"num_format": "000"}))
        sheet.write("B2", 0.45125, book.add_format({"num_format": "0.0%"}))

    data = xlsx(more=formatted)
    assert asked(read(data)) == ["percent"]
    assert clean(read(data, Field("y", high=100))) == {"007": 45.125}


def test_the_one_sheet_with_the_columns_is_read():
    answers = read(xlsx([["Read me"]], Units=[["id", "name"], ["b", "Jo"]], Data=TABLE, Empty=[]))
    assert (clean(answers), answers.sheet) == ({"a": 1}, "Data")


def test_several_sheets_that_would_do_are_a_question():
    data = xlsx(Second=[["id", "y", "z"], ["b", 2, 3]])
    (question,) = read(data, Field("y"), Field("z")).questions
    assert (question.key, question.options) == ("sheet", [("First", "First"), ("Second", "Second")])
    assert clean(read(data, sheet="Second")) == {"b": 2}
    assert asked(read(data, sheet="Third")) == ["sheet"]
    assert read_header(data, Choices())[1] == [question]
    assert read_header(data, Choices(sheet="Second")) == (["id", "y", "z"], [])


def test_an_opendocument_sheet_is_read():
    def row(*cells):
        return f"<table:table-row>{''.join(cells)}</table:table-row>"

    text = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    number = '<table:table-cell office:value-type="float" office:value="{}"/>'.format
    rows = row("<table:table-cell/>") + row(text("id"), text("y")) + row(number(17), number(1.234))
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f'<office:spreadsheet><table:table table:name="A">{rows}</table:table></office:spreadsheet>',
    }
    answers = read(zipped(members))
    assert (clean(answers), answers.rows.tolist()) == ({"17": 1.234}, [3])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: xlsx(more=lambda book, sheet: sheet.write("CV1048576", 1)), "memory.*stray cells"),
        (lambda: xlsx(more=lambda book, sheet: sheet.write("CA1048576", 1)), "memory.*stray cells"),
        (lambda: xlsx(more=lambda book, sheet: sheet.write("XFD1", 1)), "5,000 columns"),
        (lambda: zipped({"xl/sharedStrings.xml": bytes(MAX_BYTES + 1)}), "200 MB once unzipped"),
        (lambda: xlsx([["x" * 32_000] * 100] * 70), "200 MB once unzipped"),
        (lambda: xlsx()[:-200], "damaged"),
        (lambda: xlsx([]), "no table"),
    ],
)
def test_a_workbook_that_cannot_be_read_is_refused_with_the_cause(make, cause):
    with pytest.raises(UnreadableFile, match=cause):
        read(make())


def test_a_sheet_past_a_limit_does_not_bar_the_others():
    data = xlsx(more=lambda book, sheet: sheet.write("CV1048576", 1), Data=TABLE)
    assert (asked(read(data)), clean(read(data, sheet="Data"))) == (["sheet"], {"a": 1})


def test_reading_stops_at_the_time_limit(monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_SECONDS", 0)
    with pytest.raises(UnreadableFile, match="seconds"):
        read(xlsx())


def test_threads_each_get_their_own_workbook():
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(read, [xlsx([["id", "y"], ["a", n]]) for n in range(4)]))
    assert [values(answers) for answers in found] == [[0], [1], [2], [3]]


def test_written_text_stays_text_and_numbers_stay_numbers():
    cells = ["=1+1", "{=A1}", "007", "https://example.org", "<r><t>x</t></r>", "<r>&</r>", "_x0041_", -2.5, 3]
    with workbook({"Sheet": ([*cells[:7], "a", "b", "c"], [[*cells, None]])}) as file:
        header, row = (
            CalamineWorkbook.from_filelike(file).get_sheet_by_name("Sheet", load_merged_cells=False).to_python()
        )
    assert (header[:7], row) == (cells[:7], [*cells, ""])


@settings(derandomize=True, deadline=None, database=None, max_examples=12)
@given(st.lists(st.none() | st.integers(10**6, 10**9).map(lambda n: n / 1000), min_size=1, max_size=30))
def test_a_written_workbook_reads_back(numbers):
    rows = [(f"{at:03}", number) for at, number in enumerate(numbers)]
    with workbook({"Sheet": (["id", "y"], rows), "Packing": (["price", "rows"], [[1, 2]])}) as file:
        assert clean(read(file.read())) == dict(rows)
