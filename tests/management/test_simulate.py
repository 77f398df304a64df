import io
import json

import pytest
from django.core.management import CommandError, call_command

DESIGN = {
    "factors": [{"name": "dose", "values": [1, 2, 3]}],
    "outcomes": [{"name": "weight", "unit": "kg"}],
    "batches": [30],
}


@pytest.fixture
def simulate(tmp_path, monkeypatch):
    """Runs the command, with the database barred as it is for every test that does not ask for it."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data.csv").write_text("Dose;Gain\n1;1,5\n2;9,5\n2;9,5\n3;4,5\n3;\n8;99\n")

    def run(*options, design=DESIGN):
        (tmp_path / "design.json").write_text(design if isinstance(design, str) else json.dumps(design))
        out, err = io.StringIO(), io.StringIO()
        call_command("simulate", "design.json", "--studies=2", *options, stdout=out, stderr=err)
        return out.getvalue(), err.getvalue()

    return run


def test_it_says_what_it_assumed_and_shows_progress_apart(simulate):
    out, err = simulate("--level=50", "--tolerance=2")
    assert out.startswith("Not given, so assumed: --shape peak --spread 20.0 --effect 20.0.")
    for part in ("Equal arms, best arm", "Within 2\N{NO-BREAK SPACE}kg", "Twice the participants", "no design can do"):
        assert part in out
    assert err.endswith("100%\n")


def test_it_replays_a_file_and_says_what_it_set_aside(simulate):
    out, err = simulate("--replay=data.csv", "--column=weight=Gain", "--answer=codes.weight.99=real", "--json")
    summary = json.loads(out)
    assert summary["assumed"] == {}
    assert summary["methods"]["equal_best_arm"]["earned"] == pytest.approx((1.5 + 9.5 + 4.5) / 3)
    assert summary["methods"]["adaptive"]["gap"] == 0
    assert "rows with a blank: 1" in err
    assert "rows outside the factors' ranges: 1" in err


@pytest.mark.parametrize(
    ("options", "design", "message"),
    [
        ([], "{", "not a design in JSON"),
        ([], DESIGN | {"batches": []}, "batches: "),
        (["--icc=2"], DESIGN, "icc: Give a share"),
        (["--level=nan"], DESIGN, "level: "),
        (["--replay=absent.csv"], DESIGN, "Cannot open absent.csv"),
        (["--replay=data.csv"], DESIGN, "Give --column weight= and one of"),
        (["--replay=data.csv", "--column=mass=Gain"], DESIGN, "one of dose, weight"),
        (["--replay=data.csv", "--level=3"], DESIGN, "stand in for --level"),
        (["--pilot=data.csv", "--column=weight=Gain"], DESIGN, "Give --answer codes.weight.99= "),
        (["--pilot=data.csv", "--column=weight=Gain", "--answer=missing=99"], DESIGN, "needs 10 results"),
    ],
)
def test_bad_input_is_named(simulate, options, design, message):
    with pytest.raises(CommandError, match=message):
        simulate(*options, design=design)
