"""Whose answers about a file the next one starts from."""

import pytest

from experiments_app.services.intake import files
from experiments_app.services.keeping import erasure
from experiments_app.tabular import Choices
from tests.rosters import people, running
from tests.studies import fresh, results, sheet_rows, upload


@pytest.fixture
def study(owner, outsider):
    study = running(owner, people(80))
    study.memberships.create(user=outsider, role="field")
    return study


def save(study, user, row, *missing):
    upload(study, user, results([sheet_rows(study)[row]]), Choices(missing=missing))


def offered(study, user):
    return files.hold_file(study=fresh(study), user=user, name="results.csv", content=b"").choices.get("missing")


def test_a_field_members_codes_apply_to_their_own_files_until_the_studys_change(study, owner, outsider):
    save(study, owner, 0, "-99")
    assert offered(study, outsider) == ["-99"]
    save(study, outsider, 1, "0")
    save(study, owner, 2, "-99")
    assert (offered(study, owner), offered(study, outsider)) == (["-99"], ["0"])
    save(study, owner, 3, "-88")
    assert (offered(study, owner), offered(study, outsider)) == (["-88"], ["-88"])


def test_an_erased_id_does_not_stay_among_a_field_members_codes(study, owner, outsider):
    save(study, outsider, 0, "HH-00007x")
    erasure.erase(study=fresh(study), user=owner, participant="HH-00007x")
    assert "HH-00007x" not in repr(list(study.memberships.values()))
