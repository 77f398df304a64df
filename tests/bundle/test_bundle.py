import hashlib
import io
import json
import re
import subprocess
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from rest_framework.test import APIClient

from experiments_app.bundle import archive, tables, units
from experiments_app.bundle.record import BadBundle
from experiments_app.bundle.verification import verify
from experiments_app.engine import narrowing
from experiments_app.models import Assignment, Study
from experiments_app.services.team.accounts import issue_token
from tests.api.client import Client
from tests.processes import BLIN
from tests.remote import parse
from tests.studies import results

ROSTER = {"id": "plot", "stratum": "field", "covariates": ["slope"], "carry": ["farmer"]}


def roster(numbers):
    lines = [f"-{n}a,F{n % 2},{'' if n == 3 else n % 5},Farmer {n}" for n in numbers]
    return "\n".join(["plot,field,slope,farmer", *lines]).encode()


@pytest.fixture
def api(owner):
    return APIClient(HTTP_AUTHORIZATION=f"Token {issue_token(email=owner.email)}")


@pytest.fixture
def study(api):
    """Half finished, after a pilot, added units, a retraction, a void, a late file and an amendment."""
    study = Client(api, roster=ROSTER, batches=[40, 40, 40], control={"treatment": {"price": 0}})
    study.send("roster/", roster(range(90)))
    study.send("pilot/", b"price,spent\n2,18\n4,20\n8,14")
    study.post("launch/")
    first = study.sheet()
    mistake = study.send("uploads/", results(first[:20]))
    study.send("uploads/", results(first[10:35]))
    study.post("batches/1/close/")
    study.post(f"uploads/{mistake['id']}/retract/", reason="The wrong file")
    study.post("amendments/", changes={"constraints": ["price >= 2"]}, reason="A floor")
    study.post("batches/2/void/", reason="Below the floor", not_fielded=True)
    study.send("uploads/", results(first[35:]))
    study.send("roster/", roster(range(120)))
    study.play()
    assert study.state == ("collecting", 3)
    return study


def download(study):
    return study.api.get(study.url + "bundle.zip").getvalue()


def files_of(bundle):
    with zipfile.ZipFile(io.BytesIO(bundle)) as opened:
        return {name: opened.read(name).decode() for name in opened.namelist()}


def tampered(bundle, changes, rehash=True):
    files = files_of(bundle)
    for name, (pattern, replacement) in changes.items():
        files[name], count = re.subn(pattern, replacement, files[name], count=1)
        assert count
    if rehash:
        manifest = json.loads(files.pop("manifest.json"))
        hashes = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in files.items()}
        files["manifest.json"] = json.dumps(manifest | {"sha256": hashes})
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as written:
        for name, text in files.items():
            written.writestr(name, text)
    return file


def fault(file):
    try:
        return verify(file).difference
    except BadBundle as error:
        return str(error)


def test_the_command_verifies_a_bundle_without_a_database(study, tmp_path, monkeypatch):
    (tmp_path / "bundle.zip").write_bytes(download(study))
    monkeypatch.setenv("BLIN_DATA_DIR", str(tmp_path))
    done = subprocess.run([*BLIN, "verify", tmp_path / "bundle.zip"], capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, "Verified: 4 decisions and 4 sheets."), done.stderr
    assert not (tmp_path / "blin.sqlite3").exists()


def test_the_bundle_explains_every_column_and_leaves_out_names(study):
    files = files_of(download(study))
    explained = {(row["file"], row["column"]) for row in parse(files["codebook.csv"].encode())}
    tables = [name for name in files if name.endswith(".csv") and name != "codebook.csv"]
    assert explained == {(name, column) for name in tables for column in parse(files[name].encode())[0]}
    assert parse(files["data.csv"].encode()) == study.table("data.csv")
    assert not any("Farmer" in text or "example.org" in text for text in files.values())


def test_the_codebook_gives_the_objective_its_unit(api):
    study = Client(api, objective={"formula": "spent - price", "unit": "kwacha"})
    study.post("launch/")
    codebook = parse(files_of(download(study))["codebook.csv"].encode())
    assert [row["unit"] for row in codebook if row["column"] == "objective"] == ["kwacha"]


def test_the_preregistration_holds_the_design_at_launch_and_its_hash(study):
    text = study.api.get(study.url + "preregistration.txt").getvalue().decode()
    document = text.splitlines()[-1]
    assert json.loads(document) == study.get("amendments/")[0]["document"]
    assert f"SHA-256 of the design: {hashlib.sha256(document.encode()).hexdigest()}" in text


def test_tampering_is_named_even_if_the_hashes_are_redone(study):
    bundle = download(study)
    value = {"observations.csv": (r"(?m)(^1,15,.*,2,spent,)[\d.]+", r"\g<1>19")}
    assert "observations.csv has changed" in fault(tampered(bundle, value, rehash=False))
    for changes, words in [
        (value, "The decision after batch 1 differs"),
        ({"sheets.csv": (r"adaptive(,\d+,[\d.]+,)[\d.]+", r"adaptive\g<1>99")}, "sheets.csv disagrees"),
        ({"sheets.csv": (r"(\n1,1,1,[\w-]+,)\d+", r"\g<1>91")}, "The sheet of batch 1 differs in row 1's unit"),
        ({"data.csv": (r"control,0,0.15,[\d.]+", "control,0,0.15,7")}, "of data.csv is"),
        ({"data.csv": (",1,control,", ",2,control,")}, "of data.csv is"),
        ({"data.csv": (",1,control,", ",1,adaptive,")}, "of data.csv is"),
        ({"data.csv": (",F1,", ",F0,")}, "of data.csv is"),
        ({"data.csv": (",F1,1", ",F1,9")}, "of data.csv is"),
        ({"record.json": ('"reading": {}', '"reading": {"repeats": "all"}')}, "damaged"),
        ({"units.csv": (r"(?s)(F1,)1(.*?F1,)1(.*?F1,)1", r"\g<1>9\g<2>9\g<3>9")}, "differs at"),
        ({"record.json": (r'"seed": 1', '"seed": 2')}, "The opening decision differs"),
        ({"record.json": (r'("gain": {\s+"estimate": )', r"\g<1>1")}, "report.gain.estimate"),
        ({"record.json": (r'"name": "Price of a water filter",(\s+"factors")', r'"name": "x",\1')}, "the hash"),
        ({"record.json": ('"live": false', '"live": true')}, "marked as live"),
        ({"record.json": ('"final": false', '"final": true')}, "marked as final"),
        ({"preregistration.txt": ("Maximise", "Minimise")}, "preregistration.txt disagrees"),
        ({"menus.csv": (r"(?s)\n.*", "\n")}, "damaged"),
        ({"observations.csv": (r"\n1,1,", r"\n1,0,")}, "cannot be"),
        ({"observations.csv": (",1,spent,", ",99,spent,")}, "cannot be"),
        ({"observations.csv": (r"\n1,", r"\n9,")}, "observations.csv disagrees"),
        ({"record.json": ('"zone": "UTC"', '"zone": "Nowhere"')}, "no such time zone"),
    ]:
        assert words in (fault(tampered(bundle, changes)) or "verified"), changes


def test_a_difference_says_so_if_other_versions_made_the_decision(study, monkeypatch):
    bundle = download(study)
    monkeypatch.setitem(narrowing.VERSIONS, "numpy", "99.0")
    assert verify(io.BytesIO(bundle)).difference is None
    verdict = verify(tampered(bundle, {"record.json": (r'("gain": {\s+"estimate": )', r"\g<1>1")}))
    assert "numpy 99.0" in verdict.other_versions


def imported(study):
    answer = study.api.post("/api/v1/bundles/", {"file": SimpleUploadedFile("bundle.zip", download(study))})
    assert answer.status_code == 201, answer.data
    copy = object.__new__(Client)
    copy.api, copy.url = study.api, f"/api/v1/studies/{answer.data['id']}/"
    return copy


def test_an_imported_study_still_knows_its_codes_for_no_answer(api):
    study = Client(api)
    study.post("launch/")
    rows = study.sheet()
    study.send("uploads/", results(rows[:4], lambda row: 2), missing='["-1"]')
    copy = imported(study)
    copy.send("uploads/", results(rows[4:20], lambda row: int(row["row"]) % 4 - 1))
    assert {row["spent"] for row in copy.table("data.csv")} == {"", "0", "1", "2"}


def test_an_imported_study_keeps_its_time_zone(api):
    study = Client(api)
    study.post("launch/")
    Study.objects.update(zone="Africa/Blantyre")
    imported(study)
    assert Study.objects.get(imported=True).zone == "Africa/Blantyre"


def test_the_whole_roster_gives_an_imported_study_its_names_for_sheets_to_come(api):
    study = Client(api, roster=ROSTER)
    study.send("roster/", roster(range(90)))
    study.post("launch/")
    copy = imported(study)
    issued = copy.sheet()
    assert copy.send("roster/", roster(range(95)))["counts"] == {"added": 5, "already_stored": 90, "invalid": 0}
    assert copy.sheet() == issued
    copy.play()
    assert [row["farmer"] for row in copy.sheet()] == [f"Farmer {row['plot'][2:-1]}" for row in copy.sheet()]


def test_an_imported_study_carries_on_as_the_original_does(study, monkeypatch):
    whole = files_of(download(study))
    for module in (tables, units):
        monkeypatch.setattr(module, "STRETCH", 7)
    assert files_of(download(study)) == whole
    copy = imported(study)
    assert copy.sheet() == [row | {"farmer": ""} for row in study.sheet()]
    for each in (study, copy):
        each.post(f"uploads/{each.get('uploads/')[1]['id']}/retract/", reason="Also wrong")
        each.play()
    assert (copy.state, copy.get("report/")) == (("finished", 3), study.get("report/"))
    assert (copy.table("data.csv"), copy.get("amendments/")) == (study.table("data.csv"), study.get("amendments/"))
    assert verify(io.BytesIO(download(copy))).difference is None


def test_what_is_no_sound_bundle_is_not_imported(study, api, monkeypatch):
    bundle, rows = download(study), Assignment.objects.count()

    def refusal(content):
        answer = api.post("/api/v1/bundles/", {"file": SimpleUploadedFile("bundle.zip", content)})
        assert (answer.status_code, Study.objects.count(), Assignment.objects.count()) == (400, 1, rows)
        return answer.data["detail"]

    assert "not a readable zip" in refusal(bundle[:500])
    assert "does not verify" in refusal(tampered(bundle, {"record.json": ('"seed": 1', '"seed": 2')}).getvalue())
    monkeypatch.setattr(archive, "MAX_UNZIPPED", 1000)
    assert "the limit" in refusal(bundle)
