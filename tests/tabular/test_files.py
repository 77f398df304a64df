import codecs
import tracemalloc

import pytest

from experiments_app.tabular import MAX_BYTES, MAX_COLUMNS, MAX_ROWS, Field, UnreadableFile, reporting
from tests.tabular.reading import asked, clean, read, values

PLAIN = "id,y\na,1\nb,2.5\n"


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.replace("\n", "\r"),
        PLAIN.encode("utf-8-sig"),
        PLAIN.replace(",", "\t").encode("utf-16"),
        codecs.BOM_UTF16_BE + PLAIN.encode("utf-16-be"),
        "Enquête, 2ème vague\n\nid;y\na;1 €\nb;2,5 €\n".encode("cp1252"),
        "sep=;\nid;y\na;1\nb;2,5\n",
        "Results,,\nZomba,March,2026\n,,\n,id,y\n,a,1\n,,\n,b,2.5\n",
        " Y , ID \n1 , a\n2.5 , b ",
        "id,y,\na,1,\nb,2.5,\nTotal,3.5,\n",
        "id,y\na,1,\nb,2.5,\n",
        "id,y\n,(kg/ha)\na,1\nb,2.5\n",
        "site,id,y\nx,a,1\nx,b,2.5\nGrand total:,,3.5\n",
        "id,y\na,1\n\ufeffID,Y\nb,2.5\n",
        "id,y,note\na,1\nb,2.5\n\nSource: field office\n",
        'id,note,y\na,"two\nlines; and, more",1\nb,5" pipe,2.5\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(content):
    assert clean(read(content)) == {"a": 1, "b": 2.5}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_accents_survive_each_encoding(encoding):
    assert clean(read("id,y\nJosé,1\nZoë,2\n".encode(encoding))) == {"José": 1, "Zoë": 2}


def test_rows_are_numbered_as_in_a_spreadsheet_and_what_is_set_aside_is_counted():
    answers = read('Title\n\nid,y,note\na,1,"x\ny"\n\nid,y,note\nb,\n,,hello\nTotal,1\n')
    assert answers.rows.tolist() == [4, 7]
    assert values(answers) == [1, None]
    assert answers.set_aside == {
        "empty rows": 1,
        "repeated headers": 1,
        "rows with no id and no result": 1,
        "totals rows": 1,
    }


def test_ids_lose_only_what_a_spreadsheet_added():
    assert read("id,y\n 17.0 ,1\n007,1\n1.10,1\n'008,1\nSUM-4,1\n").ids == ["17", "007", "1.10", "008", "SUM-4"]


@pytest.mark.parametrize("row", ["b,2,5,late", "b,2,5,"])
def test_an_unquoted_decimal_comma_is_a_problem_and_not_a_smaller_number(row):
    answers = read(f"id,y,note\na,1,\n{row}\n")
    assert answers.ids == ["a"]
    assert [(problem.row, problem.kind) for problem in answers.problems] == [(3, "too_long")]


def test_a_value_with_no_id_is_a_problem():
    (problem,) = read("id,y\na,1\n,2\n").problems
    assert problem.message == "Row 3: '2' has no id beside it. Fill in id, or delete the row."


@pytest.mark.parametrize("second", ["id,z,y\nb,7,2", "y,id\n2,b"])
def test_a_joined_file_with_other_columns_is_a_problem(second):
    assert read(f"id,y,z\na,1,7\n{second}\n").problems[0].row == 3


def test_unknown_columns_are_proposed_and_asked_about():
    content = "Wave 1\nname,visit-id,visit-bought\nAda,a,1\n"
    answers = read(content, Field("bought"))
    assert answers.header == ["name", "visit-id", "visit-bought"]
    assert (answers.id_column, answers.columns) == ("visit-id", {"bought": "visit-bought"})
    assert (asked(answers), answers.ids) == (["id_column", "columns.bought"], [])
    settled = read(content, Field("bought"), id_column="visit-id", columns=answers.columns)
    assert (settled.ids, values(settled, "bought"), asked(settled)) == (["a"], [1], [])


def test_a_repeated_column_name_is_asked_about():
    content = "id,y,y\na,1,2\n"
    assert asked(read(content)) == ["columns.y"]
    assert clean(read(content, columns={"y": "y (column C)"})) == {"a": 2}


def test_a_file_may_hold_only_some_of_the_fields():
    answers = read(PLAIN, Field("y"), Field("z"))
    assert (answers.columns, asked(answers)) == ({"y": "y"}, [])


def test_a_mapping_kept_from_another_file_gives_way_to_the_names():
    assert clean(read(PLAIN, id_column="Q1", columns={"y": "Q2"})) == {"a": 1, "b": 2.5}


def test_one_column_cannot_be_both_id_and_result():
    assert asked(read("id,z\n1,2\n", columns={"y": "id"})) == ["columns.y"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b" \n\r\n", "empty"),
        (b"just a sentence\n", "no row of column names"),
        (b"PK\x03\x04\x14\x00", "workbook.*Save it as CSV"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "Save it as CSV"),
        (b'id,y,note\na,1,"open\nb,2,\n', "Row 2 has a quotation mark"),
    ],
)
def test_a_file_that_is_no_table_is_refused_with_the_cause(content, cause):
    with pytest.raises(UnreadableFile, match=cause):
        read(content)


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda: bytes(MAX_BYTES + 1), "200 MB"),
        (lambda: b"id,y" + b",x" * MAX_COLUMNS, "5,000 columns"),
        (lambda: b"id,y\n" + b"a,1\n" * (MAX_ROWS + 100), "2,000,000 rows"),
    ],
)
def test_a_file_past_a_limit_is_refused(make, limit):
    with pytest.raises(UnreadableFile, match=limit):
        read(make())


def test_unused_columns_are_not_kept():
    data = ("id,y" + ",x" * 200 + "\n" + "".join(f"r{n},1" + f",{n}" * 200 + "\n" for n in range(1000))).encode()
    read(PLAIN)
    tracemalloc.start()
    read(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * len(data)  # as separate strings the cells would take 13 times the file


def test_progress_is_reported_only_inside_the_context():
    shares = []
    with reporting(shares.append):
        read("id,y\r\n" + "a,1\r\n" * 25_000)
    read(PLAIN)
    assert shares == pytest.approx([0, 0.4, 0.8, 1], abs=0.001)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("filler", ["e", "é"])
def test_the_encoding_of_a_long_file_is_found(encoding, filler):
    assert read(("id,y,note\n" + f"abc,1,{filler * 999}\n" * 1500 + "Zoë,2,\n").encode(encoding)).ids[-1] == "Zoë"
