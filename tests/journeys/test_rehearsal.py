from tests.remote import RemoteStudy
from tests.studies import DESIGN

CLASSIC = {"rule": {"name": "classic"}, "batches": None, "participants": 400}


def test_a_hopeless_design_is_fixed_rehearsed_and_given_another_plan(signed_in, server):
    visitor = signed_in
    study = RemoteStudy(server, DESIGN | CLASSIC | {"control": {"treatment": {"price": 0}}})
    visitor.page.goto(f"{server.url}/studies/{study.path}")
    visitor.sees("the classic rule cannot be expected")
    visitor.press("Use the pooled rule")
    visitor.press("Rehearse it first")
    visitor.fill({"Average": "20", "Spread": "5", "Effect": "4", "Weeks per batch": "3"})
    visitor.press("Rehearse")
    visitor.sees("Equal arms, fitted curve")
    visitor.sees("Twice the participants")
    visitor.press("Cancel")
    visitor.sees("The rehearsal was cancelled at")
    visitor.inspect("rehearsal")
    visitor.press("Apply: Twice the participants")
    visitor.sees("The draft has changed since it was rehearsed")
    assert study.call("GET").json()["design"]["batches"] == [200] * 4
