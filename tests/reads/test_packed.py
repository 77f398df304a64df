"""Packed arrays spare the reading of rows, and never say anything that the rows do not."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest
from django.db import OperationalError, connection, transaction
from django.test.utils import CaptureQueriesContext

from experiments_app.models import Observation, PackedArrays
from experiments_app.reads import headcounts, histories, packed, queries
from experiments_app.services.intake import files, rosters
from experiments_app.services.intake import results as stored_results
from experiments_app.services.keeping import deletion
from experiments_app.services.planning import amendments, drafts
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
        history = histories.history(study, 2, study.revision)
    assert not [
        query for query in asked for table in ("unit", "assignment", "observation") if f'_{table}"' in query["sql"]
    ]
    np.testing.assert_array_equal(history.roster.covariates[:, 0], np.arange(130) / 4)
    np.testing.assert_array_equal(history.roster.stratum, np.arange(130) % 3)
    PackedArrays.objects.all().delete()
    for number, (played, again) in enumerate(
        zip(history.batches, histories.history(study, 2, study.revision).batches, strict=True), 1
    ):
        assert [f"F{unit}" for unit in played.sheet.unit] == [row["farm"] for row in sheet_rows(study, number)]
        np.testing.assert_array_equal(played.outcomes["spent"], again.outcomes["spent"])


def test_a_roster_that_replaces_another_leaves_nothing_of_it(owner):
    add_farms(study := draft(owner, roster=LAYOUT), owner, range(4))
    rosters.remove_roster(study=fresh(study), user=owner)
    assert not PackedArrays.objects.exists()
    add_farms(study, owner, [8, 12])
    assert histories.roster(fresh(study)).covariates.tolist() == [[2], [3]]


def test_a_reader_who_holds_an_earlier_design_does_not_spoil_the_roster(owner):
    stale = fresh(study := draft(owner, roster={"id": "farm", "covariates": ["acres"]}))
    assert stale.design.roster.stratum is None
    drafts.change_draft(study=study, user=owner, changes={"roster": LAYOUT})
    add_farms(study, owner, range(4))
    PackedArrays.objects.all().delete()
    headcounts.of_roster(stale)
    assert histories.roster(fresh(study)).stratum.tolist() == [0, 1, 2, 0]
    assert headcounts.of_roster(fresh(study)).strata == 3


def test_a_measure_that_is_added_keeps_the_results_and_what_a_later_file_repeated(owner):
    rows = sheet_rows(study := launched(owner))
    first, _ = [upload(study, owner, results(rows[:end], lambda row: 3)) for end in (2, 3)]
    amendments.amend(study=study, user=owner, changes={"record_delivered": True}, reason="To check compliance")
    retract(study, owner, first.pk)
    study = fresh(study)
    found = histories.values(study.design, queries.batch(study, 1), study.revision)
    np.testing.assert_array_equal(found[:, :4], [[3, 3, 3, np.nan], [np.nan] * 4])


def test_a_retraction_that_is_rolled_back_leaves_no_copy_of_itself(owner):
    rows = sheet_rows(study := launched(owner))
    first = upload(study, owner, results(rows[:2]))
    with transaction.atomic():
        retract(study, owner, first.pk)
        transaction.set_rollback(True)
    upload(study, owner, results(rows[2:5]))  # it takes the revision that the retraction had
    assert headcounts.of_batch(fresh(study), queries.batch(study, 1)).absent == 35


def test_a_slow_reader_leaves_no_copy_of_a_deleted_study(owner):
    batch = queries.batch(study := launched(owner), 1)
    deletion.delete_study(study=study, name=study.name)
    PackedArrays.objects.all().delete()  # as the sweep does
    assert len(histories.sheet(study, batch)) == 40
    assert not PackedArrays.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_a_reader_does_not_wait_for_a_busy_writer(owner):
    study, writing, read = draft(owner), Event(), Event()
    packed.store(study, "name", 0, {"x": np.zeros(1)})

    def write():
        with transaction.atomic():
            PackedArrays.objects.update(stamp="1")
            writing.set()
            outlasted = read.wait(10)
        connection.close()
        return outlasted

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(write)
        assert writing.wait(10)
        assert packed.kept(study, "name", 2, lambda: {"x": np.ones(1)})["x"].tolist() == [1]
        read.set()
    assert writer.result()


@pytest.mark.django_db(transaction=True)
@pytest.mark.sqlite_only
def test_a_full_disk_is_nothing_to_a_reader_and_an_outage_to_a_writer(owner):
    study, large = draft(owner), {"x": np.ones(2**20)}
    connection.cursor().execute("PRAGMA max_page_count = 1")  # SQLite takes it as the present size
    try:
        assert packed.kept(study, "name", 0, lambda: large) is large
        with pytest.raises(OperationalError, match="full"), transaction.atomic():
            packed.store(study, "name", 0, large)
    finally:
        connection.close()
    assert not PackedArrays.objects.exists()
