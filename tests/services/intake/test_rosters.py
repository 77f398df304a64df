"""Adding a file's units."""

import pytest

from experiments_app.reads import queries
from experiments_app.services.intake import units
from tests.rosters import add
from tests.studies import draft

LAYOUT = {"id": "farm", "stratum": "district", "carry": ["note"]}


def farms(*lines):
    return [dict(zip(["farm", "district", "note"], line.split(","), strict=True)) for line in lines]


def test_a_unit_that_a_file_lists_twice_is_added_once_however_far_apart(owner, monkeypatch):
    monkeypatch.setattr(units, "KEYS_AT_ONCE", 2)
    rows = farms("A1,North,x", "B2,north,y", "C3,,z", "C3,South,z", "a1,NORTH,x", "b2,South,y")
    counts = add(study := draft(owner, roster=LAYOUT), owner, rows, skip_invalid=True)
    assert counts == {"added": 3, "already_stored": 1, "invalid": 2}
    assert list(queries.units(study, "label", "stratum")) == [("A1", "North"), ("B2", "North"), ("C3", "South")]


@pytest.mark.parametrize(("line", "plain"), [("A,B,C", True), ("É,B,C", False), ("A,É,C", False), ("A,B,É", False)])
def test_a_file_knows_whether_all_its_text_is_ascii(owner, line, plain):
    add(study := draft(owner, roster=LAYOUT), owner, farms(line, "X,Y,Z"))
    assert queries.roster_files(study).get().ascii == plain
