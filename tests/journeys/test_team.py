"""An owner invites, a newcomer joins on a phone, forgets the password and is later removed."""

import re

from tests.journeys.visitor import Visitor
from tests.studies import DESIGN

NEWCOMER = "newcomer@example.org"


def test_a_newcomer_joins_by_link_on_a_phone(signed_in, server):
    owner = signed_in
    owner.press("Account")
    owner.fill({"Name": "nightly upload"})
    owner.press("Create token")
    token = owner.page.get_by_label("Your new token").input_value()
    headers = {"Authorization": f"Token {token}"}
    study = owner.page.request.post(f"{server.url}/api/v1/studies/", data=DESIGN, headers=headers).json()["id"]
    assert owner.page.request.post(f"{server.url}/api/v1/studies/{study}/launch/", headers=headers).ok

    owner.page.goto(f"{server.url}/studies/{study}/")
    owner.press("Team")
    owner.press("Invite")
    link = owner.page.get_by_label("Link to pass on").input_value()

    phone = Visitor(owner.page.context.browser.new_page(viewport={"width": 375, "height": 700}, has_touch=True))
    phone.page.goto(link)
    phone.choose_password("rain in march", NEWCOMER)
    phone.press("Create account and join")
    phone.sees("Your role is field")
    phone.press("More")
    phone.press("Team")
    phone.sees("Leave this study")
    phone.inspect("team-as-field")

    phone.press("Sign out")
    phone.press("Forgotten your password?")
    phone.sees("blin reset-password")
    phone.page.goto(re.sub(r"http://[^/]+", server.url, server.run("reset-password", NEWCOMER).strip()))
    phone.choose_password("sun in april")
    phone.press("Set password")
    phone.sees(DESIGN["name"])

    owner.press("Team")
    owner.sees(NEWCOMER)
    owner.press(f"Remove {NEWCOMER}")
    owner.press("Remove them")
    owner.sees("no longer on the team")
    phone.page.reload()
    phone.sees("Find the best price")
    assert phone.complaints == []
