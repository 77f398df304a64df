import os
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

MANAGE = Path(__file__).parents[2] / "manage.py"


@pytest.fixture
def check(tmp_path):
    def run(content, *options):
        (tmp_path / "results.csv").write_text(content, "utf-8")
        call_command("check-upload", tmp_path / "results.csv", "--id=key", "--outcome=spend", *options)

    return run


def test_usable_rows_are_printed_and_the_rest_is_accounted_for(check, capsys):
    check("Wave 1\nKey;Spend\nb;2,5\na;\n=c;-3\nTotal;-0,5\n")
    out, err = capsys.readouterr()
    assert out == "id,outcome\nb,2.5\n'=c,-3\n"
    assert err == "Set aside, totals rows: 1\nSet aside, ids with no usable result: 1\n"


@pytest.mark.parametrize(
    ("rows", "hint", "option", "printed"),
    [
        ("a;1,234", "--decimal", "--decimal=,", "a,1.234\n"),
        ("a;1\nb;-99", "--missing=-99", "--missing=-99", "a,1\n"),
        ("a;1\nb;-99", "--real=-99", "--real=-99", "a,1\nb,-99\n"),
        ("a;1\nSum;2", "--unit='sum'", "--roster --unit=Sum", "a,1\nSum,2\n"),
        ("a;1\nSum;2", "--remark='sum'", "--roster --remark=Sum", "a,1\n"),
        ("a;5%", "--percent", "--percent=fraction", "a,0.05\n"),
    ],
)
def test_a_question_names_the_option_that_settles_it(check, capsys, rows, hint, option, printed):
    with pytest.raises(CommandError, match=hint):
        check(f"key;spend\n{rows}\n", *option.split()[:-1])
    check(f"key;spend\n{rows}\n", *option.split())
    assert capsys.readouterr().out == f"id,outcome\n{printed}"


def test_one_of_two_columns_with_the_same_name_can_be_chosen(check, capsys):
    with pytest.raises(CommandError, match=r"--outcome as one of .*'spend \(column C\)'"):
        check("key,spend,spend\na,1,2\n")
    check("key,spend,spend\na,1,2\n", "--outcome=spend (column C)")
    assert capsys.readouterr().out == "id,outcome\na,2\n"


def test_a_problem_is_listed_and_fails_the_check(check, capsys):
    with pytest.raises(CommandError, match="Problems: 1"):
        check("key,spend\na,lots\nb,some\n", "--label=some=2")
    out, err = capsys.readouterr()
    assert out == "id,outcome\nb,2\n"
    assert err.startswith("Row 2: 'lots' is not a value of spend.")


def test_a_file_that_is_not_there_is_named(tmp_path):
    with pytest.raises(CommandError, match=r"Cannot open .*absent\.csv"):
        call_command("check-upload", tmp_path / "absent.csv", "--outcome=y")


def test_it_writes_utf8_and_needs_no_database_scipy_or_matplotlib(tmp_path):
    (tmp_path / "results.csv").write_text("assignment_id,y\nZoë,1\n", "utf-8")
    command = [sys.executable, "-X", "importtime", MANAGE, "check-upload", tmp_path / "results.csv", "--outcome=y"]
    environment = os.environ | {"BLIN_DATA_DIR": str(tmp_path), "DJANGO_SETTINGS_MODULE": "blin_site.settings"}
    done = subprocess.run(
        command, env=environment | {"PYTHONIOENCODING": "ascii"}, capture_output=True, encoding="utf-8", check=True
    )
    assert done.stdout == "id,outcome\nZoë,1\n"
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert imported & {"numpy", "scipy", "matplotlib"} == {"numpy"}
    assert not list(tmp_path.glob("*.sqlite*"))


def test_rows_that_share_an_id_stay_unless_a_rule_is_given(check, capsys):
    check("key,spend\na,1\nA,2\n")
    assert capsys.readouterr().out == "id,outcome\na,1\nA,2\n"
    check("key,spend\na,1\nA,2\n", "--repeats=last")
    assert capsys.readouterr().out == "id,outcome\na,2\n"


@pytest.mark.parametrize(("options", "printed"), [([], "a,1\n"), (["--unfinished=use"], "a,1\nb,2\n")])
def test_unfinished_responses_are_left_out_unless_asked_for(check, capsys, options, printed):
    check("id,submitdate,lastpage,key,spend\n1,2026,2,a,1\n2,,1,b,2\n", *options)
    out, err = capsys.readouterr()
    assert (out, "unfinished responses: 1" in err) == (f"id,outcome\n{printed}", not options)
