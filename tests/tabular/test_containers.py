import io
import zipfile

import pytest

from experiments_app.tabular import MAX_BYTES, MAX_ROWS, Choices, Field, UnreadableFile, read_answers
from tests.tabular.containers import xlsx, zipped
from tests.tabular.datasets import dta, sav
from tests.tabular.reading import asked, clean, read

CSV = "id,y\na,1\n"
SOLUTIONS = "interview__key\tinterview__id\tid\ty"


@pytest.mark.parametrize(
    "members",
    [
        {"out/Results.CSV": CSV, "__MACOSX/out/._Results.CSV": "\0", "photo.jpg": "x"},
        {"results.xlsx": xlsx()},
        {"results.dta": dta("a", [1])},
        {"units.csv": "id,name\nb,Jo\n", "results.xlsx": xlsx()},
        {"f-plots.csv": "id,y,PARENT_KEY,KEY\nb,2,k,l\n", "f.csv": "SubmissionDate,id,y,KEY\n1,a,1,k\n"},
        {
            "plots.tab": f"{SOLUTIONS}\n1\t1\tb\t2\n",
            "farm.tab": f"{SOLUTIONS}\tinterview__status\n1\t1\ta\t1\t100\n",
            "interview__errors.tab": "",
            "export__readme.txt": "Read me",
        },
    ],
)
def test_the_table_of_a_zip_is_found(members):
    assert clean(read(zipped(members))) == {"a": 1}


def test_several_tables_that_would_do_are_a_question():
    data = zipped({"one.csv": CSV, "two.xlsx": xlsx([["id", "y"], ["b", 2]])})
    (question,) = read(data).questions
    assert [clean(read(data, sheet=title)) for title, _ in question.options] == [{"a": 1}, {"b": 2}]
    assert asked(read(data, sheet="three.csv")) == ["sheet"]


@pytest.mark.parametrize(
    ("main", "repeats"),
    [
        ("SubmissionDate,KEY,ReviewState\n1,k\n1,r,rejected\n", "id,y,PARENT_KEY,KEY\na,1,k,x\nb,2,r/plots[1],z\n"),
        (
            "interview__key,interview__id,interview__status\n1,k,100\n2,r,65\n",
            "interview__key,interview__id,id,y\n1,k,a,1\n2,r,b,2\n",
        ),
    ],
)
@pytest.mark.parametrize("sheet", [None, "farm-plots.csv"])
def test_the_repeats_of_a_rejected_response_are_set_aside_with_it(main, repeats, sheet):
    answers = read(zipped({"farm-plots.csv": repeats, "farm.csv": main}), sheet=sheet)
    assert (clean(answers), answers.set_aside) == ({"a": 1}, {"rejected responses": 1})


def bzipped():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.csv", CSV)
    return file.getvalue()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: zipped({"a.zip": zipped({"a.csv": CSV})}), "another zip"),
        (lambda: zipped({"a.csv": zipped({"a.csv": CSV})}), "another zip"),
        (lambda: zipped({"a.pdf": "x"}), "no table"),
        (lambda: zipped({}), "no table"),
        (lambda: zipped({"a.csv": bytes(MAX_BYTES + 1)}), "200 MB once unzipped"),
        (lambda: zipped({"a.csv": CSV}).replace(b"a.csv", b"b.csv", 1), "damaged"),
        (bzipped, "unusual method"),
        (lambda: dta("ab", [1, 2])[:-5], "Stata or SPSS file that is damaged"),
        (lambda: sav("ab", [1, 2])[:100], "Stata or SPSS file that is damaged"),
        (lambda: dta("a", [1], rows=MAX_ROWS + 1), "2,000,000 rows"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_cause(make, cause):
    with pytest.raises(UnreadableFile, match=cause):
        read(make())


def test_declared_missing_values_are_blank_and_single_precision_reads_as_typed():
    assert clean(read(dta("abcd", [1.1, ".", ".a", ".z"]))) == {"a": 1.1, "b": None, "c": None, "d": None}
    assert clean(read(sav("abc", [1.234, -99, 9], missing=[-99, 9]))) == {"a": 1.234, "b": None, "c": None}


def test_value_labels_give_text_its_words_and_a_binary_field_its_meaning():
    data = dta("ab", [1, 2], {1: "Yes", 2: "No"})
    assert clean(read(data)) == {"a": 1, "b": 2}
    assert clean(read(data, Field("y", binary=True))) == {"a": 1, "b": 0}
    assert clean(read(data, labels={"y": {"yes": 5, "no": 3}})) == {"a": 5, "b": 3}
    answers = read_answers(data, id_name="id", fields=[], texts=["y"], choices=Choices())
    assert (answers.texts, answers.captions) == ({"y": ["Yes", "No"]}, {"y": "Bags harvested"})


def test_a_value_labelled_as_no_answer_is_asked_about():
    data = dta("ab", [5, 6], {6: "Don't know"})
    assert asked(read(data)) == ["codes.y.6"]
    assert [clean(read(data, codes={"y.6": meaning}))["b"] for meaning in ("missing", "real")] == [None, 6]


def test_a_merged_cell_describes_each_of_its_rows_but_is_one_result():
    def merge(book, sheet):
        sheet.merge_range("B2:B3", 4)
        sheet.merge_range("C2:C4", "North")

    data = xlsx([["id", "y", "district"], ["a"], ["b"], ["c", 1], ["d", 2]], more=merge)
    answers = read_answers(data, id_name="id", fields=[Field("y")], texts=["district"], choices=Choices())
    assert (answers.texts["district"], clean(answers)) == (["North"] * 3 + [""], {"a": 4, "b": None, "c": 1, "d": 2})
