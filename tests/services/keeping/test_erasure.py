import io
from pathlib import Path
from zipfile import ZipFile

import pytest
from django.apps import apps
from django.db import connection

from experiments_app import downloads
from experiments_app.bundle.verification import verify
from experiments_app.reads import queries
from experiments_app.services.changes import Refusal, WrongStatus
from experiments_app.services.intake import files, results, rosters
from experiments_app.services.keeping import archiving, bundles, erasure
from experiments_app.services.planning import amendments
from experiments_app.services.running import batches
from experiments_app.services.work import worker
from experiments_app.tabular import Choices
from tests.rosters import LAYOUT, add, people, running
from tests.studies import data_rows, draft, fresh, launched, play_batch, sheet_rows, spent, upload
from tests.studies import results as results_file


def erase(study, user, participant):
    return erasure.erase(study=fresh(study), user=user, participant=participant)


def bundle(study):
    return io.BytesIO(downloads.bundle_zip(fresh(study)).getvalue())


def everything_stored():
    rows = [list(model._default_manager.values()) for model in apps.get_models()]
    stored = repr(rows).encode()
    if connection.vendor == "sqlite":
        database = Path(connection.settings_dict["NAME"])
        stored += b"".join(file.read_bytes() for file in database.parent.glob(f"{database.name}*"))
    return stored.lower()


def undrawn(study, rows):
    drawn = {row["person"] for row in data_rows(study)}
    return [row["person"] for row in rows if row["person"] not in drawn]


@pytest.mark.django_db(transaction=True)
def test_the_identifiers_are_left_nowhere_and_the_results_stay(owner):
    study = running(owner, people(120), batches=[40, 40, 40])
    row = sheet_rows(study)[5]
    identifiers = [row["person"], row["name"], row["phone"]]
    mention = f"{row['name'].upper()} ({row['person']}, {row['phone']}) withdrew"
    batches.void_sheet(study=study, user=owner, number=1, reason=mention, not_fielded=True)
    worker.run_owed_jobs()
    first = upload(study, owner, results_file(sheet_rows(study)[:3]), Choices(missing=(row["name"], "-99")))
    study.uploads.update(name=f"form_{row['person']}.csv")
    results.retract(study=study, user=owner, upload_id=first.pk, reason=mention)
    amendments.amend(study=study, user=owner, changes={"name": "Filters"}, reason=mention)
    upload(study, owner, results_file(sheet_rows(study)), Choices(missing=(row["name"], "-99")))
    worker.run_owed_jobs()
    files.hold_file(study=fresh(study), user=owner, name="unsaved.csv", content=mention.encode())
    before = data_rows(study)
    assert all(text.lower().encode() in everything_stored() for text in identifiers)

    assert erase(study, owner, row["assignment_id"].lower()) == "(erased 1)"

    archive = ZipFile(bundle(study))
    found = everything_stored() + b"".join(map(archive.read, archive.namelist())).lower()
    assert [text for text in identifiers if text.lower().encode() in found] == []
    assert data_rows(study) == [
        each | {"person": "(erased 1)"} if each["person"] == row["person"] else each for each in before
    ]
    assert queries.voided_batches(study).get().void_reason == "(erased 1) ((erased 1), (erased 1)) withdrew"
    assert fresh(study).reading["missing"] == ["-99"]
    assert study.events.values_list("kind", "details").last() == ("participant_erased", {})
    assert verify(bundle(study)).difference is None


@pytest.mark.sqlite_only
@pytest.mark.django_db(transaction=True)
def test_no_stale_copy_survives_in_unused_space(owner):
    """SQLite leaves one now and then when it moves rows between pages. Here it is made to."""
    study, copy = running(owner, people(80)), draft(owner, roster=LAYOUT)
    add(copy, owner, people(80))
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA secure_delete=OFF")
        rosters.remove_roster(study=copy, user=owner)
        cursor.execute("PRAGMA secure_delete=ON")
    erase(study, owner, "HH-00040x")
    assert b"family40" not in everything_stored()


@pytest.mark.django_db
def test_someone_on_no_sheet_yet_is_never_drawn_and_every_sheet_still_verifies(owner):
    rows = people(82)
    study = running(owner, rows)
    left = undrawn(study, rows)
    for person in left[:2]:
        erase(study, owner, person)
    play_batch(study, owner)
    assert sorted(row["person"] for row in sheet_rows(study)) == left[2:]
    assert verify(bundle(study)).difference is None


@pytest.mark.django_db
def test_a_study_that_waits_for_units_counts_one_fewer(owner):
    rows = people(70)
    study = play_batch(running(owner, rows), owner)
    assert study.shortfall["largest"] == 30
    erase(study, owner, undrawn(study, rows)[0])
    worker.run_owed_jobs()
    assert fresh(study).shortfall["largest"] == 29


@pytest.mark.django_db
def test_the_same_roster_again_neither_enrols_nor_names_them(owner):
    rows = people(80)
    study = running(owner, rows)
    erase(study, owner, "hh-00007X")
    newcomer = people(1, 80)[0] | {"neighbour": "HH-00007x"}
    assert add(study, owner, [*rows, newcomer]) == {"added": 1, "already_stored": 79, "invalid": 0}
    assert "HH-00007x" not in repr(list(queries.units(study, "label", "carried")))
    with pytest.raises(Refusal, match="erased participants"):
        add(study, owner, rows[7:8])
    with pytest.raises(Refusal, match="erased already"):
        erase(study, owner, "HH-00007x")


@pytest.mark.django_db
def test_a_file_of_results_that_still_lists_them_is_taken_without_their_row(owner):
    study = running(owner, people(80))
    rows = sheet_rows(study)
    erase(study, owner, rows[0]["person"])
    by_person = "\n".join(["person,spent", *(f"{row['person']},{spent(row)}" for row in rows)]).encode()
    counts = upload(study, owner, by_person).counts
    assert (counts["saved"], counts["unknown"], counts["set_aside"]) == (39, 0, {"rows of erased participants": 1})
    assert upload(study, owner, results_file(rows)).counts["saved"] == 1


@pytest.mark.django_db
def test_an_imported_study_keeps_them_out_without_knowing_their_id(owner):
    rows = people(81)
    study = running(owner, rows)
    person = undrawn(study, rows)[0]
    erase(study, owner, person)
    imported = bundles.import_bundle(user=owner, file=bundle(study))
    with pytest.raises(files.Unsettled, match="erased before the study was imported"):
        add(imported, owner, rows)
    assert add(imported, owner, rows, skip_invalid=True) == {"added": 0, "already_stored": 80, "invalid": 1}
    play_batch(imported, owner)
    assert not {person, "(erased 1)"} & {row["person"] for row in data_rows(imported)}
    assert verify(bundle(imported)).difference is None


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("home", "renamed"), [(lambda n: n - (n - 1) % 2, True), (lambda n: (n + 1) // 2, False)], ids=["head", "chance"]
)
def test_a_cluster_is_renamed_if_it_bears_their_id_and_not_by_chance(owner, home, renamed):
    rows = [{"person": n, "home": home(n)} for n in range(1, 161)]
    study = play_batch(running(owner, rows, {"id": "person", "cluster": "home"}), owner)
    erase(study, owner, "1")
    name = "(erased 1)" if renamed else "1"
    assert list(queries.units(study, "label", "cluster"))[:2] == [("(erased 1)", name), ("2", name)]
    assert add(study, owner, rows) == {"added": 0, "already_stored": 159, "invalid": 0}
    assert verify(bundle(study)).difference is None
    if renamed:
        with pytest.raises(files.Unsettled, match="home is an erased participant's id"):
            add(study, owner, [{"person": 500, "home": 1}])


@pytest.mark.django_db
def test_a_roster_read_before_an_erasure_is_not_stored_after_it(owner, monkeypatch):
    study, settle = running(owner, people(80)), rosters.require_settled
    monkeypatch.setattr(rosters, "require_settled", lambda *given: (settle(*given), erase(study, owner, "HH-00001x")))
    with pytest.raises(WrongStatus, match="Upload it again"):
        add(study, owner, people(5, 80))


@pytest.mark.django_db
def test_erasure_waits_for_a_decision_but_not_for_an_archived_study(owner):
    study = running(owner, people(80))
    upload(study, owner, results_file(sheet_rows(study)))
    with pytest.raises(WrongStatus, match="being analysed"):
        erase(study, owner, "HH-00001x")
    worker.run_owed_jobs()
    archiving.archive(study=study, user=owner)
    assert erase(study, owner, "HH-00001x") == "(erased 1)"


@pytest.mark.django_db
def test_an_id_that_is_not_there_erases_nobody(owner):
    with pytest.raises(Refusal, match="neither on the roster nor on a sheet"):
        erase(running(owner, people(80)), owner, "HH-00001")
    with pytest.raises(Refusal, match="no roster"):
        erase(launched(owner), owner, "1")


@pytest.mark.django_db
def test_a_number_that_equals_their_id_by_chance_stays(owner):
    def unit(n):
        return {"person": 10000 + n, "income": 9000 + 500 * (n % 7), "neighbour": 10000 + (n + 1) % 80}

    rows = [unit(n) for n in range(80)]
    study = running(owner, rows, {"id": "person", "carry": ["income", "neighbour"]})
    erase(study, owner, "10000")
    rows.append(unit(79) | {"person": 10080})
    assert add(study, owner, rows) == {"added": 1, "already_stored": 79, "invalid": 0}
    incomes, neighbours = zip(*(cells for _, cells in queries.units(study, "label", "carried")), strict=True)
    assert list(incomes[1:]) == [str(row["income"]) for row in rows[1:]]
    assert neighbours[-2:] == ("(erased 1)", "")


@pytest.mark.django_db
def test_what_names_somebody_else_stays_in_a_reason(owner):
    rows = people(80)
    rows[0] |= {"person": "HH-7", "name": "Given", "phone": "unknown"}
    rows[1] |= {"person": "HH-7-2", "name": "Given Second", "phone": "Unknown"}
    study = running(owner, rows)
    reason = "{} ({}) left; Given Second (HH-7-2) stays, phone unknown"
    amendments.amend(study=study, user=owner, changes={"name": "Filters"}, reason=reason.format("Given", "HH-7"))
    erase(study, owner, "HH-7")
    assert fresh(study).protocol.reason == reason.format("(erased 1)", "(erased 1)")


@pytest.mark.django_db
@pytest.mark.parametrize("code", ["-999", "99999"])
def test_a_number_that_means_no_answer_is_still_remembered(owner, code):
    rows = people(80)
    rows[0]["phone"] = code
    study = running(owner, rows)
    upload(study, owner, results_file(sheet_rows(study)[:3]), Choices(missing=(code,)))
    erase(study, owner, rows[0]["person"])
    assert fresh(study).reading["missing"] == [code]


@pytest.mark.django_db
def test_an_erasure_in_the_archive_counts_once_the_study_is_back(owner):
    rows = people(70)
    study = play_batch(running(owner, rows), owner)
    archiving.archive(study=study, user=owner)
    erase(study, owner, undrawn(study, rows)[0])
    archiving.bring_back(study=study, user=owner)
    worker.run_owed_jobs()
    assert fresh(study).shortfall["largest"] == 29


@pytest.mark.django_db
@pytest.mark.parametrize("group", ["stratum", "cluster"])
def test_a_sheet_voided_after_an_erasure_is_replaced_without_them(owner, group):
    rows = [
        {"person": f"HH-{n:03}x", "head": f"HH-{n - n % (2 if group == 'cluster' else 41):03}x"} for n in range(164)
    ]
    study = play_batch(running(owner, rows, {"id": "person", group: "head"}, batches=[40, 40, 40]), owner)
    gone = sorted({sheet_rows(study)[0]["person"], sheet_rows(study)[0]["head"], "HH-082x"})
    for person in gone:
        erase(study, owner, person)
    batches.void_sheet(study=fresh(study), user=owner, number=2, reason="Rain", not_fielded=True)
    worker.run_owed_jobs()
    assert not [row for row in sheet_rows(study) if row["person"].startswith("(erased")]
    play_batch(study, owner)
    archive = ZipFile(bundle(study))
    assert not [name for name in archive.namelist() for person in gone if person.encode() in archive.read(name)]
    assert verify(bundle(study)).difference is None
