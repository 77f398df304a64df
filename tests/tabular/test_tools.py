import numpy as np
import pytest

from experiments_app.assignment_ids import IdScheme
from experiments_app.tabular import Choices, Field, read_answers, read_header
from tests.tabular.reading import asked, clean, read, values

NAMES = "StartDate,Status,Finished,ResponseId,ExternalReference,id,y\n"
TEXTS = "Start Date,Response Type,Finished,Response ID,External Data Reference,id,How many bags?\n"
IMPORTS = ",".join(['"{""ImportId"":""x""}"'] * 7) + "\n"
ROWS = "2026-01-01,0,1,R_1,a,a,1\n2026-01-01,1,1,R_2,,p,9\n2026-01-02,Spam,True,R_3,s,s,9\n2026-01-02,16,1,R_4,b,b,2\n"
QUALTRICS = NAMES + TEXTS + IMPORTS + ROWS
SKIPPED = {"previews": 1, "spam responses": 1}
REJECTED = {"rejected responses": 1}
V1 = "V1,V2,V3,V4,id,y,\nResponseID,ResponseSet,Status,Finished,id,Bags,\nR,D,0,1,a,1,\nR,D,2,1,t,9,\nR,D,0,1,b,2,\n"


@pytest.mark.parametrize(
    ("tool", "content", "set_aside"),
    [
        ("Qualtrics", QUALTRICS, SKIPPED),
        ("Qualtrics", QUALTRICS.replace(",", "\t").encode("utf-16"), SKIPPED),
        ("Qualtrics", NAMES + TEXTS.replace("Start Date", "Début").replace("Response ID", "Réponse") + ROWS, SKIPPED),
        ("Qualtrics", "Wave 1\n\n" + NAMES + ROWS, SKIPPED),
        ("Qualtrics", 'id,y\nYour id,Bags\n{"ImportId":"a"},{"ImportId":"b"}\na,1\nb,2\n', {}),
        ("Qualtrics", V1, {"test responses": 1}),
        ("KoboToolbox", "g/id;g/y;_id;_validation_status\na;1;1;\nr;9;2;Not Approved\nb;2;3;On Hold\n", REJECTED),
        (
            "ODK Central",
            "SubmissionDate,status,id,g-h-y,KEY,Status,ReviewState\n1,x,a,1,k\n1,x,r,9,k,,rejected\n1,x,b,2,k,,hasIssues\n"
            "1,,,,k,not decrypted,\n",
            REJECTED | {"encrypted responses": 1},
        ),
        ("ODK Briefcase", 'SubmissionDate,g-id,g-y,KEY\n"Apr 2, 2018",a,1,k\n"Apr 2, 2018",b,2,k\n', {}),
        (
            "SurveyCTO",
            "id,y,formdef_version,review_status,KEY\na,1,1,APPROVED,k\nr,9,1,REJECTED,k\nb,2,1,,k\n",
            REJECTED,
        ),
        ("REDCap", "id,y,visit_complete\na,1,2\nu,,0\nb,2,1\n", {"unfinished responses": 1}),
        (
            "LimeSurvey",
            "\ufeffResponse ID;Date submitted;Last page;id;y\n1;2026;2;a;1\n2;;1;u;N/A\n3;2026;2;b;2\n",
            {"unfinished responses": 1},
        ),
        ("SurveyMonkey", "Respondent ID,Collector ID,id,Harvest,\n,,Response,x,y\n1,1,a,9,1\n2,1,b,9,2\n", {}),
        (
            "Survey Solutions",
            "interview__key\tid\ty\tinterview__status\n1\ta\t1\t100\n2\tr\t9\t65\n3\tb\t2\t130\n",
            REJECTED,
        ),
        ("Google Forms", "Timestamp,ID,Y?\n1/1/2026,a,1\n1/1/2026,b,2\n", {}),
    ],
)
def test_an_export_is_read_as_it_comes(tool, content, set_aside):
    answers = read(content)
    assert (answers.tool, clean(answers), answers.set_aside) == (tool, {"a": 1, "b": 2}, set_aside)


@pytest.mark.parametrize("name", ["Status", "KEY", "Finished", "ReviewState", "review_status", "visit_complete", "V1"])
@pytest.mark.parametrize("cell", ["0", "1", "rejected", ""])
def test_an_ordinary_file_with_one_of_a_tools_names_loses_no_row(name, cell):
    answers = read(f"id,y,{name}\na,1,{cell}\n")
    assert (answers.tool, clean(answers)) == (None, {"a": 1})


def test_a_tools_own_numbering_is_not_taken_for_the_ids():
    content = "ID,Start time,Completion time,Your farm,y\n1,9:00,9:05,7,2\n"
    assert (read(content).tool, asked(read(content))) == ("Microsoft Forms", ["id_column"])
    assert [clean(read(content, id_column=name)) for name in ("Your farm", "ID")] == [{"7": 2}, {"1": 2}]


def test_unfinished_responses_are_asked_about_only_if_they_have_answers():
    assert asked(read(QUALTRICS + "2026,0,0,R_5,,c,\n2026,0,0,R_6,,,4\n")) == []
    content = QUALTRICS + "2026,0,False,R_5,,c,3\n"
    assert (asked(read(content)), read(content).ids, read(content).unfinished) == (["unfinished"], ["a", "b"], 1)
    assert clean(read(content, unfinished="use")) == {"a": 1, "b": 2, "c": 3}
    assert read(content, unfinished="skip").set_aside == SKIPPED | {"unfinished responses": 1}


def test_finishing_can_itself_be_the_outcome():
    assert clean(read(QUALTRICS + "2026,0,False,R_5,,c,\n", columns={"y": "Finished"})) == {"a": 1, "b": 1, "c": 0}


def test_redcap_is_judged_form_by_form():
    content = "record_id,id,y,one_complete,z,two_complete\n1,a,1,2,5,0\n2,b,2,0,6,2\n"
    assert asked(read(content, Field("y"), Field("z"))) == ["unfinished"]
    answers = read(content, Field("y"), Field("z"), unfinished="skip")
    assert (values(answers), values(answers, "z"), answers.set_aside) == ([1, None], [None, 6], {"unfinished forms": 2})


def test_an_id_on_one_row_of_a_redcap_record_serves_the_others():
    answers = read("record_id,redcap_event_name,id,one_complete,y,two_complete\n1,end,,,4,2\n1,start,a,2,,\n")
    assert (clean(answers), answers.set_aside) == ({"a": 4}, {"rows of other forms": 1})


def test_survey_solutions_markers_are_no_answer():
    content = "interview__key\tid\ty\tplace\tinterview__status\n1\ta\t-999999999\t##N/A##\t100\n2\tb\t1.234\tN\t100\n"
    assert clean(read(content)) == {"a": None, "b": 1.234}
    assert read_answers(content.encode(), id_name="id", fields=[], texts=["place"], choices=Choices()).texts == {
        "place": ["", "N"]
    }


def test_question_text_and_loaded_ids_are_proposed():
    answers = read_answers(QUALTRICS.encode(), id_name="assignment_id", fields=[Field("bags")], choices=Choices())
    assert (answers.id_column, answers.columns) == ("ExternalReference", {"bags": "y"})
    assert (asked(answers), answers.captions["y"]) == (["id_column", "columns.bags"], "How many bags?")
    forms = read("Timestamp,What did you eat?,Your ID,How many bags did you sell?\n1,x,a,2\n", Field("bags"))
    assert (forms.id_column, forms.columns) == ("Your ID", {"bags": "How many bags did you sell?"})


def test_a_header_of_two_records_is_joined():
    content = b"Respondent ID,Collector ID,Age,Harvest,\n,,Open-Ended Response,Maize,Beans\n1,1,30,2,3\n"
    assert read_header(content, Choices())[0][2:] == ["Age", "Harvest - Maize", "Harvest - Beans"]


def test_a_field_in_two_groups_is_asked_about_and_a_choice_is_no_field():
    assert asked(read("SubmissionDate,id,a-y,b-y,KEY\n1,a,1,2,k\n")) == ["columns.y"]
    assert asked(read("id;crops;crops/y;_id;_validation_status\na;y;1;1;\n")) == ["columns.y"]


SCHEME = IdScheme("KTB", "key")
ISSUED = SCHEME.ids(np.arange(4))
NOBODY, STRANGERS = [""] * 4, IdScheme("BCD", "key").ids(np.arange(4))


def with_embedded_data(reference, embedded, **choices):
    rows = [f"2026,0,1,R_1,{loaded},{code},1\n" for loaded, code in zip(reference, embedded, strict=True)]
    content = (NAMES + TEXTS + IMPORTS + "2026,1,1,R_0,,,9\n" + "".join(rows)).encode()
    chosen = Choices.from_dict(choices)
    return read_answers(content, id_name="assignment_id", fields=[Field("y")], choices=chosen, count_ids=SCHEME.count)


@pytest.mark.parametrize(
    ("reference", "embedded", "column"),
    [(ISSUED, NOBODY, "ExternalReference"), (NOBODY, ISSUED, "id"), (STRANGERS, ISSUED, "id")],
)
def test_the_only_column_with_the_studys_ids_is_taken_whatever_it_is_called(reference, embedded, column):
    answers = with_embedded_data(reference, embedded, id_column="Gone", earlier={"id_column": "another"})
    assert (answers.id_column, clean(answers)) == (column, dict.fromkeys(ISSUED, 1))


@pytest.mark.parametrize(
    ("reference", "embedded"), [(ISSUED, ISSUED[::-1]), (STRANGERS, NOBODY), ("abcd", [ISSUED[0], "", "", ""])]
)
def test_the_column_of_ids_is_asked_for_if_two_have_them_or_none_has_many(reference, embedded):
    assert asked(with_embedded_data(reference, embedded)) == ["id_column"]


def test_a_chosen_column_outranks_one_that_has_ids():
    assert with_embedded_data("abcd", ISSUED, id_column="ExternalReference").ids == list("abcd")
