import pytest
from django.core.exceptions import PermissionDenied
from rest_framework.test import APIClient

from experiments_app.models import FileContent, Study, User
from experiments_app.services.changes import Refusal
from experiments_app.services.intake import files
from experiments_app.services.team import accounts, invitations, members
from tests.services.team.people import PASSWORD, browser_of, choose, link_for, member, roles, together
from tests.studies import draft, launched
from tests.web.reading import address, words

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("archived", [False, True])
def test_an_owner_changes_a_role_removes_a_member_and_hands_over(owner, study, archived):
    Study.objects.update(archived=archived)
    heir, viewer, browser = member(study, "field"), member(study, "viewer"), browser_of(owner)
    browser.post(address("member-role", study, heir.pk), {"role": "owner"})
    browser.post(address("member-remove", study, viewer.pk))
    assert "You have left" in words(browser.post(address("team-leave", study), follow=True))
    assert roles(study) == {heir.user.email: "owner"}
    assert [event.kind for event in study.events.all()][-3:] == ["role_changed", "member_removed", "left"]
    assert browser_of(viewer.user).get(address("study", study)).status_code == 404


@pytest.mark.parametrize("action", ["member-role", "member-remove", "team-leave"])
def test_the_last_owner_stays(owner, study, action):
    member(study, "analyst")
    own = [] if action == "team-leave" else [study.memberships.get(user=owner).pk]
    page = browser_of(owner).post(address(action, study, *own), {"role": "viewer"}, follow=True)
    assert ("A study needs an owner" in words(page), roles(study)[owner.email]) == (True, "owner")


def test_an_owner_cannot_reach_the_members_or_invitations_of_another_study(owner, study, outsider):
    other = draft(outsider)
    link_for(outsider, other)
    theirs = member(other, "field").pk
    targets = {"member-role": theirs, "member-remove": theirs, "invitation-revoke": other.invitations.get().pk}
    for name, key in targets.items():
        assert browser_of(owner).post(address(name, study, key), {"role": "owner"}).status_code == 404


def test_removing_a_member_asks_first(owner, study):
    field, browser = member(study, "field"), browser_of(owner)
    link = address("member-remove", study, field.pk)
    assert f'href="{link}"' in browser.get(address("team", study)).text
    assert f"{field.user.email} has the field role" in words(browser.get(link))
    assert field.user.email in roles(study)


def test_a_removed_members_waiting_files_go(owner):
    study = launched(owner)
    field = member(study, "field")
    for user in (owner, field.user):
        files.hold_file(study=study, user=user, name="week.csv", content=user.email.encode())
    members.remove(study=study, user=owner, member_id=field.pk)
    assert [bytes(content.data) for content in FileContent.objects.all()] == [owner.email.encode()]


def test_the_team_is_managed_through_the_api(owner, study):
    api = APIClient(HTTP_AUTHORIZATION=f"Token {accounts.issue_token(email=owner.email)}")
    base = f"/api/v1/studies/{study.pk}"
    assert api.post(f"{base}/invitations/", {"role": "chief"}).json()["errors"][0]["field"] == "role"
    used, spare = (api.post(f"{base}/invitations/", {"role": "field"}).json() for _ in range(2))
    choose(used["link"], "new@example.org")
    assert api.get(f"{base}/invitations/").json() == [spare["invitation"]]
    assert api.delete(f"{base}/invitations/{spare['invitation']['id']}/").status_code == 204
    assert choose(spare["link"], "late@example.org").status_code == 404
    newcomer, own = api.get(f"{base}/members/").json()
    assert (newcomer["email"], newcomer["email_confirmed"]) == ("new@example.org", False)
    assert api.post(f"{base}/leave/").status_code == 400
    assert api.put(f"{base}/members/{newcomer['id']}/", {"role": "owner"}).json() == newcomer | {"role": "owner"}
    assert api.delete(f"{base}/members/{own['id']}/").status_code == 204
    assert roles(study) == {"new@example.org": "owner"}


def test_a_scripts_account_joins_with_its_token(owner, study):
    api = APIClient(HTTP_AUTHORIZATION=f"Token {accounts.issue_token(email='script@example.org')}")
    asked = {"link": link_for(owner, study)}
    assert api.post("/api/v1/join/", asked).json() == {"study": str(study.pk), "role": "field"}
    assert api.post("/api/v1/join/", asked).json()["errors"][0]["field"] == "link"
    assert roles(study)["script@example.org"] == "field"


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("how", ["leave", "remove", "demote"])
def test_two_owners_acting_at_once_leave_one(owner, study, how):
    first, second = study.memberships.get(), member(study, "owner")
    act = {
        "leave": lambda own, other: members.leave(study=study, user=own.user),
        "remove": lambda own, other: members.remove(study=study, user=own.user, member_id=other.pk),
        "demote": lambda own, other: members.change_role(study=study, user=own.user, member_id=other.pk, role="field"),
    }[how]
    outcomes = together(lambda: act(first, second), lambda: act(second, first))
    assert sum(isinstance(each, Refusal | PermissionDenied) for each in outcomes) == 1
    assert list(roles(study).values()).count("owner") == 1


@pytest.mark.django_db(transaction=True)
def test_a_link_used_by_six_at_once_lets_one_in(owner, study):
    secret = link_for(owner, study).split("/")[-2]
    emails = [f"new{number}@example.org" for number in range(6)]
    outcomes = together(*(lambda to=to: invitations.join(secret=secret, email=to, password=PASSWORD) for to in emails))
    assert sum(isinstance(each, Refusal) for each in outcomes) == 5
    assert (len(roles(study)), User.objects.count()) == (2, 2)
