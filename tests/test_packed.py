"""Packed arrays spare the reading of rows, and never say anything that the rows do not."""

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from experiments_app import histories, queries
from experiments_app.models import Observation, PackedArrays, Unit, bulk
from experiments_app.services.intake import files, rosters
from experiments_app.services.intake import results as stored_results
from experiments_app.services.running import batches
from experiments_app.tabular import Choices
from tests.studies import draft, fresh, launched, play_batch, results, sheet_rows, upload

LAYOUT = {"id": "farm", "stratum": "district", "covariates": ["acres"]}


def add_farms(study, owner, numbers):
    lines = ["farm,district,acres", *(f"F{number},D{number % 3},{number / 4}" for number in numbers)]
    content, consent = "\n".join(lines).encode(), files.Consent()
    rosters.add_units(study=fresh(study), user=owner, name="f.csv", content=content, choices=Choices(), consent=consent)


def retract(study, owner, key):
    stored_results.retract(study=fresh(study), user=owner, upload_id=key, reason="The wrong file")


@pytest.mark.parametrize("seed", range(3))
def test_every_revision_has_the_last_word_of_the_files_that_counted_then(owner, seed):
    study, rng = launched(owner), np.random.default_rng(seed)
    batch, rows, counted, expected = queries.batch(study, 1), sheet_rows(study), {}, {}
    for _ in range(20):
        if counted and rng.random() < 0.4:
            retract(study, owner, key := int(rng.choice(list(counted))))
            del counted[key]
        else:
            said = {int(at): int(rng.random() < 0.2) for at in rng.choice(12, 8, replace=False)}
            content = results([rows[at] | {"said": said[at]} for at in said], lambda row: row["said"])
            counted[upload(study, owner, content, replace=True).pk] = said
        expected[fresh(study).revision] = now = np.full((1, batch.size), np.nan)
        for said in counted.values():
            now[0, list(said)] = list(said.values())
        for revision in (rng.choice(list(expected)), max(expected)):
            np.testing.assert_array_equal(histories.values(study.design, batch, revision), expected[revision])


def test_a_retraction_copies_a_repeated_value_once_and_only_if_the_file_gave_it(owner):
    rows = sheet_rows(study := launched(owner))
    first, *_ = [upload(study, owner, results(rows[:end])) for end in (5, 15, 25, 35)]
    retract(study, owner, first.pk)
    assert (Observation.objects.count(), queries.batch(study, 1).answered) == (35 + 5, 35)


def test_a_history_reads_no_row_twice_and_is_the_same_from_the_rows(owner):
    add_farms(study := draft(owner, roster=LAYOUT, batches=[40] * 3), owner, range(90))
    batches.launch(study=fresh(study), user=owner)
    play_batch(study, owner)
    add_farms(study, owner, range(90, 130))
    study = play_batch(study, owner)
    with CaptureQueriesContext(connection) as asked:
        packed = histories.history(study, 2, study.revision)
    assert not [
        query for query in asked for table in ("unit", "assignment", "observation") if f'_{table}"' in query["sql"]
    ]
    np.testing.assert_array_equal(packed.roster.covariates[:, 0], np.arange(130) / 4)
    np.testing.assert_array_equal(packed.roster.stratum, np.arange(130) % 3)
    PackedArrays.objects.all().delete()
    for number, (played, again) in enumerate(
        zip(packed.batches, histories.history(study, 2, study.revision).batches, strict=True), 1
    ):
        assert [f"F{unit}" for unit in played.sheet.unit] == [row["farm"] for row in sheet_rows(study, number)]
        np.testing.assert_array_equal(played.outcomes["spent"], again.outcomes["spent"])


def test_a_roster_that_replaces_another_leaves_nothing_of_it(owner):
    add_farms(study := draft(owner, roster=LAYOUT), owner, range(4))
    rosters.remove_roster(study=fresh(study), user=owner)
    assert not PackedArrays.objects.exists()
    add_farms(study, owner, [8, 12])
    assert histories.roster(fresh(study)).covariates.tolist() == [[2], [3]]


def test_ids_are_found_in_every_file_and_run_of_the_roster(owner, monkeypatch):
    monkeypatch.setattr(bulk, "ROWS_PER_FETCH", 7)
    monkeypatch.setattr(bulk, "ROWS_PER_TRANSACTION", 7)
    add_farms(study := draft(owner, roster=LAYOUT), owner, range(45))
    add_farms(study, owner, range(45, 80))
    batches.launch(study=fresh(study), user=owner)
    study = play_batch(study, owner)
    farms = [int(row["farm"][1:]) for row in sheet_rows(study, 1)]
    content = "\n".join(["farm,spent", *(f"f{farm},{farm}" for farm in sorted(farms))]).encode()
    upload(study, owner, content, replace=True, accept_unusual=True)
    assert histories.values(study.design, queries.batch(study, 1), study.revision + 1).tolist() == [farms]


@pytest.mark.django_db
@pytest.mark.parametrize("size", [0, 1, 165, 166, 167, 400])
def test_rows_written_in_bulk_come_back_whatever_their_number(size, monkeypatch):
    monkeypatch.setattr(bulk, "ROWS_PER_FETCH", 150)
    rows = [(key, f"é{key}%s", "", "", f"[{key}.1, null]", "[]") for key in range(size)]
    bulk.insert(Unit, ["id", "label", "stratum", "cluster", "covariates", "carried"], rows)
    labels, covariates = bulk.columns(Unit.objects.order_by("pk"), "label", "covariates")
    assert (labels, covariates) == ([row[1] for row in rows], [[float(f"{key}.1"), None] for key in range(size)])
