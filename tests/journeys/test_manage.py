"""An owner erases a participant, reads the trail, archives the study and deletes it."""

from tests.services.test_erasure import LAYOUT, people
from tests.studies import DESIGN


def test_a_study_is_put_away(signed_in, server):
    visitor, page = signed_in, signed_in.page
    api, headers = f"{server.url}/api/v1/studies/", {"Authorization": f"Token {server.token}"}
    study = page.request.post(api, data=DESIGN | {"roster": LAYOUT}, headers=headers).json()["id"]
    rows = people(80)
    roster = "\n".join([",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows)]).encode()
    file = {"name": "roster.csv", "mimeType": "text/csv", "buffer": roster}
    assert page.request.post(f"{api}{study}/roster/", multipart={"file": file}, headers=headers).ok
    assert page.request.post(f"{api}{study}/launch/", headers=headers).ok
    page.goto(f"{server.url}/studies/{study}/")

    visitor.press("Manage")
    visitor.sees("Erase a participant")
    visitor.inspect("manage")
    visitor.press("Find the participant")
    visitor.fill({"Their id on the roster, or an assignment id": "hh-00003x"})
    visitor.press("Find them")
    visitor.sees("Given3 Family3")
    visitor.inspect("erase")
    visitor.press("Erase them")
    visitor.sees("The identifiers were erased.")
    visitor.press("Archive the study")
    visitor.sees("The study was archived.")
    visitor.press("Audit trail")
    visitor.sees("Erased one participant's identifiers.")
    visitor.inspect("trail")

    visitor.press("Manage")
    visitor.press("Delete…")
    assert visitor.download("Download the bundle").startswith(b"PK")
    visitor.inspect("delete")
    visitor.fill({"To confirm, type the study’s name": DESIGN["name"]})
    visitor.press("Delete the study")
    visitor.sees("The study was deleted.")
