from datetime import UTC, datetime, timedelta

from tests.remote import RemoteStudy, parse
from tests.studies import DESIGN, results


def test_a_field_member_gets_the_sheet_uploads_and_undoes_a_mistake(signed_in, server):
    visitor, page, study = signed_in, signed_in.page, RemoteStudy(server, DESIGN)

    study.call("POST", "launch/")
    study.call("PUT", "batches/1/deadline/", json={"at": (datetime.now(UTC) + timedelta(days=9)).isoformat()})
    study.upload(results(study.table("batches/1/sheet.csv")[:4]))
    page.context.clear_cookies()
    page.goto(study.call("POST", "invitations/", 201, json={"role": "field"}).json()["link"])
    visitor.choose_password("beans and barley", "field@example.org")
    visitor.press("Create account and join")
    visitor.sees("4 of 40 results in")
    rows = parse(visitor.download("Download the sheet"))
    visitor.upload("wrong.csv", results(rows[:10]))
    visitor.sees("Already uploaded by somebody else: 4 rows")
    visitor.inspect("field-preview")
    visitor.press("Save 6 results")
    visitor.press("Your uploads")
    visitor.sees("6 saved, 4 left out")
    visitor.press("Retract")
    page.get_by_label("Reason").fill("The wrong file")
    visitor.press("Retract it")
    visitor.sees("wrong.csv was retracted")
    visitor.upload("right.csv", results(rows[4:]))
    visitor.press("Save 36 results")
    visitor.sees("0 of 40 results in")
    visitor.press("BLiN Field")
    visitor.sees("your role: field")
