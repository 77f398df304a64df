"""Makes an upgrade fixture: `python tests/upgrades/make.py tests/upgrades/N`, at each release that changes a format.

Run it at the root of the release's checkout. It leaves no table empty. A committed fixture is never made again.
"""

import csv
import io
import json
import os
import sqlite3
import sys
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

EMAIL, PASSWORD = "owner@example.org", "maize and millet"
FAR_OFF = "2999-01-01T00:00:00Z"  # so that the fixture reads the same on any day
DESIGN = {
    "factors": [{"name": "price", "unit": "€", "low": 1, "high": 10, "step": 1}],
    "outcomes": [{"name": "spent", "kind": "number"}],
    "batches": [24, 24, 24],
    "seed": 1,
}


def results(rows, shift=0):
    """Spending peaks at a price of 4, with a wobble that stands in for noise."""
    spent = (20 - (float(row["price"]) - 4) ** 2 / 4 + int(row["row"]) * 7 % 5 / 4 + shift for row in rows)
    lines = (f"{row['assignment_id']},{value}" for row, value in zip(rows, spent, strict=True))
    return "\n".join(["assignment_id,spent", *lines])


class Study:
    def __init__(self, client, name, **changes):
        self.client, self.name, self.path = client, name, "/api/v1/studies/"
        design = {key: value for key, value in (DESIGN | changes).items() if value is not None}
        self.id = self.call("", name=name, **design)["id"]
        self.path += f"{self.id}/"

    def call(self, ending, method="post", **body):
        return self._answer(getattr(self.client, method)(self.path + ending, body, content_type="application/json"))

    def send(self, ending, text, **fields):
        return self._answer(self.client.post(self.path + ending, {"file": file_of(text), **fields}))

    def _answer(self, response):
        assert response.status_code < 300, response.content
        return response.json()

    def get(self, ending=""):
        response = self.client.get(self.path + ending)
        assert response.status_code == 200, ending
        return response.getvalue()

    def sheet(self):
        number = json.loads(self.get())["current_batch"]
        return list(csv.DictReader(io.StringIO(self.get(f"batches/{number}/sheet.csv").decode("utf-8-sig"))))

    def play(self):
        self.send("uploads/", results(self.sheet()))
        work()

    def downloads(self):
        """Each file by the ending of its address."""
        study = json.loads(self.get())
        endings = ["", "report/", "uploads/", "amendments/", "rehearsals/"]
        endings += [f"rehearsals/{each['number']}/" for each in json.loads(self.get("rehearsals/"))]
        if study["status"] != "draft":
            endings += ["data.csv", "preregistration.txt", "report/versions/", "report/details/", "bundle.zip"]
        endings += [f"batches/{each['number']}/sheet.csv" for each in study["batches"]]
        endings += [f"voided/{each['id']}/sheet.csv" for each in study["voided"]]
        return {ending: self.get(ending) for ending in endings}


def file_of(text):
    file = io.BytesIO(text.encode())
    file.name = "week 1.csv"
    return file


def work():
    from experiments_app.services.work import worker

    worker.run_owed_jobs()


def corrected(client):
    study = Study(client, "corrected", control={"treatment": {"price": 0}, "share": 0.25})
    study.call("launch/")
    rows = study.sheet()
    study.play()
    study.send("uploads/", results(rows[:2], shift=1), replace=True)
    mistake = study.send("uploads/", results(study.sheet()[:5], shift=2))
    study.call(f"uploads/{mistake['id']}/retract/", reason="The wrong week’s file")
    study.send("uploads/", results(study.sheet()[:8]))
    study.call("batches/2/deadline/", "put", at=FAR_OFF)
    waiting = client.post(f"/studies/{study.id}/uploads/", {"file": file_of(results(study.sheet()[8:10]))})
    assert "/uploads/" in waiting.url
    return study


def clustered(client):
    roster = {"id": "household", "stratum": "district", "cluster": "village", "covariates": ["income"]}
    budget = {"cost": "2 + price", "total": 5000}
    study = Study(client, "clustered", roster=roster | {"carry": ["note"]}, batches=[12, 12], budget=budget)
    lines = (f"{n:04},{['Nord', 'Côte'][n // 2 % 2]},V{n // 2},{n * 37 % 50 or ''},gate {n}" for n in range(80))
    study.send("roster/", "\n".join(["household,district,village,income,note", *lines]))
    study.call("launch/")
    study.play()
    study.call("amendments/", reason="A third season was funded", changes={"batches": [12, 12, 12]})
    study.call("batches/2/void/", reason="Printed on the wrong forms", not_fielded=True)
    work()
    return study


def classic(client):
    rule = {"name": "classic", "noise": 0.5, "lipschitz": 8, "max_batches": 2}
    study = Study(client, "classic", rule=rule, batches=None, participants=60)
    study.call("launch/")
    study.play()
    return study


def finished(client):
    factors = [*DESIGN["factors"], {"name": "visits", "values": [1, 2, 4]}]
    more = {"constraints": ["price + visits <= 12"], "objective": {"formula": "spent - visits"}, "tolerance": 2}
    study = Study(client, "finished", factors=factors, batches=[30, 30], **more)
    study.call("launch/")
    study.play()
    study.play()
    return study


def rehearsed(client):
    study = Study(client, "rehearsed", batches=[24, 24])
    study.send("pilot/", "\n".join(["price,spent", *(f"{n % 10 + 1},{15 + n * 7 % 6}" for n in range(20))]))
    study.call("rehearsals/", level=18, spread=2, effect=4, studies=2)
    work()
    return study


def shared(client):
    study = Study(client, "shared", roster={"id": "household"}, batches=[24, 24])
    study.send("roster/", "\n".join(["household", *(f"H{n}" for n in range(60))]))
    study.call("launch/")
    study.play()
    study.call("invitations/", role="field")
    study.call("erase/", participant=study.sheet()[0]["household"])
    return study


def owed(client):
    """Made last, since any later work would do its job."""
    study = Study(client, "owed", batches=[24, 24])
    study.call("launch/")
    study.send("uploads/", results(study.sheet()))
    return study


def signed_in():
    from django.test import Client
    from knox.models import AuthToken

    from experiments_app.services.team import accounts

    owner = accounts.create_owner(token=accounts.setup_token(), email=EMAIL, password=PASSWORD)
    token = accounts.issue_token(email=EMAIL)
    AuthToken.objects.update(expiry=FAR_OFF)
    client = Client(headers={"Authorization": f"Token {token}", "Host": "localhost"})
    client.force_login(owner)
    return client, token


def write(folder):
    from django.apps import apps
    from django.conf import settings
    from django.contrib.sessions.models import Session
    from django.core.management import call_command

    from experiments_app.services.work import worker

    call_command("migrate", verbosity=0)
    worker.sweep()
    client, token = signed_in()
    studies = [make(client) for make in (corrected, clustered, classic, finished, rehearsed, shared, owed)]
    empty = [table for table in apps.get_app_config("experiments_app").get_models() if not table.objects.exists()]
    assert not empty, f"Add a study that fills {empty}."
    folder.mkdir()
    listing = {
        "email": EMAIL,
        "password": PASSWORD,
        "token": token,
        "studies": {each.name: each.id for each in studies},
    }
    (folder / "fixture.json").write_text(json.dumps(listing, indent=2) + "\n")
    with zipfile.ZipFile(folder / "downloads.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for study in studies:
            for ending, content in study.downloads().items():
                archive.writestr(f"{study.name}/{ending}" + ("" if "." in ending else "index.json"), content)
    Session.objects.all().delete()
    call_command("backup", folder / "backup.zip")
    database = Path(settings.DATABASES["default"]["NAME"])
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("VACUUM INTO ?", [str(copy := database.with_name("copy"))])
    with zipfile.ZipFile(folder / "data.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(copy, database.name)


if __name__ == "__main__":
    import django

    sys.path.insert(0, str(Path.cwd()))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        os.environ |= {"BLIN_DATA_DIR": scratch, "DJANGO_SETTINGS_MODULE": "blin_site.settings"}
        assert "DATABASE_URL" not in os.environ, "A fixture is made on SQLite. Unset DATABASE_URL."
        django.setup()
        print("Running the code in", Path(sys.modules["experiments_app"].__file__).parent.parent)
        write(Path(sys.argv[1]))
