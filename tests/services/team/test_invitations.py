import io
import zipfile

import pytest
from django.core import serializers
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from experiments_app.models import Event, Invitation, Study, User
from experiments_app.services.team import accounts, members
from tests.services.team.people import PASSWORD, browser_of, choose, invite, link_for, link_in, member, person, roles
from tests.studies import draft, launched
from tests.web.reading import address, words

pytestmark = pytest.mark.django_db
NEW = "new@example.org"


def test_a_link_lets_one_newcomer_in_and_opening_it_changes_nothing(owner, study):
    link = link_for(owner, study)
    assert "invites you" in words(Client().get(link))
    browser_of(person("scanner")).get(link)
    assert "You have joined" in words(choose(link, "New@Example.org"))
    assert choose(link, "second@example.org").status_code == 404
    assert roles(study) == {owner.email: "owner", NEW: "field"}
    assert not User.objects.get(email=NEW).email_proved
    assert [event.kind for event in study.events.all()][-2:] == ["invited", "joined"]


def test_the_links_secret_is_stored_nowhere(owner, study):
    secret = link_for(owner, study).split("/")[-2]
    assert secret not in serializers.serialize("json", [*Invitation.objects.all(), *Event.objects.all()])
    assert secret not in browser_of(owner).get(address("team", study)).text


def test_someone_with_an_account_signs_in_and_comes_back(owner, study):
    link, user, browser = link_for(owner, study, "analyst"), person("analyst"), Client()
    path = link.removeprefix("http://testserver")
    assert f'?next={path}"' in browser.get(link).text
    page = browser.post(
        reverse("account_login"), {"login": user.email, "password": PASSWORD, "next": path}, follow=True
    )
    assert ("Join the study" in words(page), user.email in roles(study)) == (True, False)
    browser.post(link)
    assert roles(study)[user.email] == "analyst"


@pytest.mark.parametrize("named", ["", "script@example.org"])
def test_a_link_never_sets_the_password_of_an_account_that_exists(owner, study, named):
    accounts.issue_token(email="script@example.org")
    assert "has an account already" in words(choose(link_for(owner, study, email=named), "Script@example.org"))
    assert not User.objects.get(email="script@example.org").has_usable_password()
    assert (len(roles(study)), Invitation.objects.count()) == (1, 1)


def test_typing_an_invited_address_does_not_give_its_place(owner, study, outsider):
    link_for(owner, study, email=NEW)
    choose(link_for(outsider, draft(outsider)), NEW)
    assert browser_of(User.objects.get(email=NEW)).get(address("team", study)).status_code == 404


def test_an_invitation_to_an_address_is_for_that_address_only(owner, study, outsider):
    link = link_for(owner, study, email=NEW)
    assert f"is for {NEW}" in words(browser_of(outsider).post(link))
    choose(link, "other@example.org")
    assert set(roles(study)) == {owner.email, NEW}


@pytest.mark.parametrize(("has", "offered"), [("analyst", "viewer"), ("viewer", "owner")])
def test_accepting_never_changes_a_members_role(owner, study, has, offered):
    user = member(study, has).user
    assert "on this team already" in words(browser_of(user).post(link_for(owner, study, offered)))
    assert (roles(study)[user.email], Invitation.objects.count()) == (has, 1)
    assert "on the team already" in words(invite(owner, study, offered, user.email))


@pytest.mark.parametrize("end", ["expired", "revoked", "replaced", "demoted", "removed", "left", "deleted"])
def test_an_invitation_ends(owner, study, end):
    inviter = member(study, "owner")
    link, on_inviter = (
        link_for(inviter.user, study, email=NEW),
        {"study": study, "user": owner, "member_id": inviter.pk},
    )
    {
        "expired": lambda: Invitation.objects.update(expires_at=timezone.now()),
        "revoked": lambda: browser_of(owner).post(address("invitation-revoke", study, Invitation.objects.get().pk)),
        "replaced": lambda: invite(owner, study, "viewer", NEW),
        "demoted": lambda: [members.change_role(**on_inviter, role=role) for role in ("analyst", "owner")],
        "removed": lambda: members.remove(**on_inviter),
        "left": lambda: members.leave(study=study, user=inviter.user),
        "deleted": lambda: Study.objects.update(deleted_at=timezone.now()),
    }[end]()
    assert "Ask an owner of the study for a new one" in words(choose(link, NEW))
    assert not User.objects.filter(email=NEW).exists()


def test_a_mailed_link_is_seen_by_its_reader_alone_and_so_proves_the_address(owner, study, postbox):
    page = invite(owner, study, "viewer", NEW)
    link = link_in(postbox.last_to(NEW))
    assert link.startswith("https://blin.example.org/")
    assert ("was sent to" in words(page), link in page.text) == (True, False)
    choose(link)
    assert (roles(study)[NEW], User.objects.get(email=NEW).email_proved) == ("viewer", True)


def test_no_link_is_mailed_that_was_built_on_the_requests_host(owner, study, postbox, settings):
    settings.SITE_URL = ""
    assert (link_for(owner, study, email=NEW).startswith("http://testserver/"), postbox) == (True, [])


def test_when_sending_fails_the_owner_gets_the_link_and_it_proves_nothing(owner, study, postbox):
    postbox.refusing = True
    page = invite(owner, study, email=NEW)
    assert "could not be sent" in words(page)
    assert "could not be sent" in words(choose(link_in(page.text)))
    assert (roles(study)[NEW], User.objects.get(email=NEW).email_proved) == ("field", False)


def test_an_address_that_fits_no_envelope_is_a_failure_to_send(owner, study, postbox):
    assert "could not be sent" in words(invite(owner, study, email=f"new@{'ü' * 63}.example.org"))


def test_a_studys_name_stays_text_in_the_email(owner, study, postbox):
    Study.objects.update(name="<b>Maïs</b> & {{ link }}\r\nBcc: outsider@example.org")
    invite(owner, study, email=NEW)
    [(to, letter)] = postbox
    assert (to, letter["Bcc"], letter.get_content_type()) == ([NEW], None, "text/plain")
    assert letter["Subject"].strip() == "Join “<b>Maïs</b> & {{ link }} Bcc: outsider@example.org” on BLiN Field"


def test_the_trail_names_members_and_the_bundle_does_not(owner):
    study = launched(owner)
    choose(link_for(owner, study, email=NEW))
    on_newcomer = {"study": study, "user": owner, "member_id": study.memberships.get(user__email=NEW).pk}
    members.change_role(**on_newcomer, role="viewer")
    members.remove(**on_newcomer)
    trail = words(browser_of(owner).get(address("trail", study)))
    assert all(f"{deed} {NEW}" in trail for deed in ("Invited", "role of", "Removed"))
    with zipfile.ZipFile(io.BytesIO(browser_of(owner).get(address("study-bundle", study)).getvalue())) as bundle:
        assert [name for name in bundle.namelist() if b"@example.org" in bundle.read(name)] == []
