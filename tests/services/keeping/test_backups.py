"""What a backup holds. These run on whichever database the suite is given."""

import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import connection

from experiments_app.models import Membership, Pilot
from experiments_app.services.intake import files, rosters
from experiments_app.services.keeping import backups, erasure
from experiments_app.services.running import batches
from experiments_app.services.team import invitations, tokens
from experiments_app.tabular import Choices
from tests import rehearsing
from tests.studies import draft, fresh, launched, play_batch, results, sheet_rows, upload

pytestmark = pytest.mark.django_db(transaction=True)


def contents(path):
    with zipfile.ZipFile(path) as archive:
        return {name: [json.loads(line) for line in archive.open(name)] for name in archive.namelist()}


def test_writes_between_one_table_and_the_next_go_ahead_and_are_not_in_the_backup(owner, tmp_path, monkeypatch):
    study = launched(owner)
    rows, name_of = sheet_rows(study), backups._member
    backups.back_up(tmp_path / "quiet.zip")

    def write():
        try:
            upload(study, owner, results([rows.pop()]))
        finally:
            connection.close()

    def after_a_write(table):
        with ThreadPoolExecutor(1) as other:
            other.submit(write).result()
        return name_of(table)

    monkeypatch.setattr(backups, "_member", after_a_write)
    backups.back_up(tmp_path / "busy.zip")
    assert fresh(study).revision > 10
    assert contents(tmp_path / "busy.zip") == contents(tmp_path / "quiet.zip")


def test_every_table_comes_back_as_it_was(owner, tmp_path):
    study = draft(owner, roster={"id": "plot", "carry": ["note"]})
    roster = "\n".join(["plot,note", *(f"P{n},é\\{n}" for n in range(90))]).encode()
    rosters.add_units(study=study, user=owner, name="a.csv", content=roster, choices=Choices(), consent=files.Consent())
    rehearsing.start(rehearsed := draft(owner))
    rehearsing.run()
    rehearsed.jobs.all().delete()
    Pilot.objects.create(study=rehearsed, name="pilot.csv", size=1, columns={"price": [1.5], "spent": [None]})
    batches.launch(study=fresh(study), user=owner)
    erasure.erase(study=play_batch(study, owner), user=owner, participant="P1")
    invitations.invite(study=study, user=owner, role=Membership.Role.FIELD, site="http://localhost")
    tokens.create_token(user=owner, name="nightly")
    ours = apps.get_app_config("experiments_app").get_models()
    kept = [model for model in ours if model._meta.model_name not in backups.LEFT_OUT]

    def stored():
        return {model: list(model._base_manager.order_by("pk").values()) for model in kept}

    before = stored()
    assert [model for model, rows in before.items() if not rows] == [], "give each new table a row in this test"
    backups.back_up(tmp_path / "backup.zip")
    call_command("flush", interactive=False)
    backups.restore(tmp_path / "backup.zip")
    assert stored() == before
    assert play_batch(study, owner).status == "finished"
