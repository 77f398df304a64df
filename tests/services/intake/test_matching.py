"""Finding a file's ids on a roster."""

import pytest

from experiments_app.models import bulk
from experiments_app.reads import histories, queries
from experiments_app.services.intake import previews
from experiments_app.services.running import batches
from experiments_app.tabular import Choices
from tests.rosters import add, running
from tests.studies import draft, fresh, play_batch, sheet_rows, upload

LAYOUT = {"id": "farm"}


def farms(numbers, spelling="F{}"):
    return [{"farm": spelling.format(number)} for number in numbers]


def preview(study, user, *ids):
    return previews.preview(study, "\n".join(["farm,spent", *(f"{each},1" for each in ids)]).encode(), Choices(), user)


def test_ids_are_found_in_every_file_and_run_of_the_roster(owner, monkeypatch):
    monkeypatch.setattr(bulk, "ROWS_PER_FETCH", 7)
    monkeypatch.setattr(bulk, "ROWS_PER_TRANSACTION", 7)
    add(study := draft(owner, roster=LAYOUT), owner, farms(range(45)))
    add(study, owner, farms(range(45, 80)))
    batches.launch(study=fresh(study), user=owner)
    study = play_batch(study, owner)
    drawn = [int(row["farm"][1:]) for row in sheet_rows(study, 1)]
    content = "\n".join(["farm,spent", *(f"f{farm},{farm}" for farm in sorted(drawn))]).encode()
    upload(study, owner, content, replace=True, accept_unusual=True)
    assert histories.values(study.design, queries.batch(study, 1), study.revision + 1).tolist() == [drawn]


@pytest.mark.parametrize("spelling", ["Farm  {}_%", "ÉTÉ-{}", "Straße {}", "{}.0"])
def test_one_late_id_is_found_however_it_is_spelt(owner, spelling):
    study = play_batch(running(owner, farms(range(80), spelling), LAYOUT), owner)
    late = " ".join(sheet_rows(study, 1)[0]["farm"].swapcase().split()).removesuffix(".0")
    assert preview(study, owner, late).serials.tolist() == [0]


def test_a_mistyped_id_fetches_no_unit_that_is_on_no_sheet(owner, monkeypatch):
    study, fetched, labels = running(owner, farms(range(1000, 1400)), LAYOUT), set(), histories._labels
    monkeypatch.setattr(histories, "_labels", lambda units: (found := labels(units), fetched.update(found[1]))[0])
    drawn = [row["farm"] for row in sheet_rows(study)]
    (problem,) = preview(study, owner, drawn[1], drawn[0] + "x").unknown
    assert problem.message.endswith(f"The nearest id is '{drawn[0]}'.")
    assert fetched == set(drawn)


def test_the_nearest_id_may_be_on_an_earlier_sheet(owner):
    study = play_batch(running(owner, farms(range(10, 90)), LAYOUT), owner)
    meant = sheet_rows(study, 1)[0]["farm"]
    (problem,) = preview(study, owner, sheet_rows(study, 2)[0]["farm"], "G" + meant[1:]).unknown
    assert problem.message.endswith(f"The nearest id is '{meant}'.")
