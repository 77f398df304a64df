"""An owner erases a participant, reads the trail, archives the study and deletes it."""

from tests.remote import RemoteStudy
from tests.studies import DESIGN


def test_a_study_is_put_away(signed_in, server):
    visitor, study = signed_in, RemoteStudy(server, DESIGN | {"roster": {"id": "person", "carry": ["name"]}})
    roster = "\n".join(["person,name", *(f"HH-{n:05}x,Given{n} Family{n}" for n in range(80))])
    study.call("POST", "roster/", 201, files={"file": roster})
    study.call("POST", "launch/")
    visitor.page.goto(f"{server.url}/studies/{study.path}")

    visitor.press("Manage")
    visitor.sees("Erase a participant")
    visitor.press("Find the participant")
    visitor.fill({"Their id on the roster, or an assignment id": "hh-00003x"})
    visitor.press("Find them")
    visitor.sees("Given3 Family3")
    visitor.press("Erase them")
    visitor.sees("The identifiers were erased.")
    visitor.press("Archive the study")
    visitor.sees("The study was archived.")
    visitor.press("Audit trail")
    visitor.sees("Erased one participant's identifiers.")

    visitor.press("Manage")
    visitor.press("Delete…")
    assert visitor.download("Download the bundle").startswith(b"PK")
    visitor.fill({"To confirm, type the study’s name": DESIGN["name"]})
    visitor.press("Delete the study")
    visitor.sees("The study was deleted.")
