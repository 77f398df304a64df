import io
from datetime import datetime, timedelta

import pytest
from django.core.management import CommandError, call_command
from django.test import Client
from django.urls import reverse

from experiments_app.models import User
from experiments_app.services.team import accounts, passwords, tokens
from tests.services.team.people import browser_of, choose, link_for, link_in, person, roles, sign_in
from tests.studies import draft
from tests.web.reading import address, words

pytestmark = pytest.mark.django_db
NEW, BETTER = "new@example.org", "sorghum and beans"


def forget(email, **request):
    return Client().post(reverse("password-forgotten"), {"email": email}, **request)


def command(*arguments):
    call_command(*arguments, stdout=(printed := io.StringIO()), stderr=io.StringIO())
    return printed.getvalue().strip()


def test_a_reset_works_once_and_ends_sessions_and_tokens(postbox):
    user = person("analyst")
    elsewhere = browser_of(user)
    accounts.issue_token(email=user.email)
    forget("Analyst@example.org", HTTP_HOST="localhost:81")
    link = link_in(postbox.last_to(user.email))
    assert link.startswith("https://blin.example.org/")
    assert "revokes its API tokens" in words(Client().get(link))
    assert "Find the best price" in words(choose(link, password=BETTER))
    assert choose(link).status_code == 404
    assert (sign_in(user.email).status_code, sign_in(user.email, BETTER).status_code) == (200, 302)
    assert (elsewhere.get(reverse("account")).status_code, tokens.tokens_of(user)) == (302, [])


@pytest.mark.parametrize("refusing", [False, True])
def test_the_answer_does_not_tell_who_has_an_account(postbox, refusing):
    postbox.refusing = refusing
    emails = [person("analyst").email, person("field", email_proved=False).email, NEW]
    [answer] = {words(forget(email)).replace(email, "") for email in emails}
    assert ("could not be sent" if refusing else "on its way") in answer


def test_a_link_lasts_a_day_and_fits_one_account(monkeypatch):
    user, other = person("analyst"), person("viewer")
    link = passwords.reset_path(user)
    assert Client().get(link.replace(f"/{user.pk}/", f"/{other.pk}/")).status_code == 404
    for hours, status in [(23, 200), (25, 404)]:
        monkeypatch.setattr(passwords.Signer, "_now", lambda _, hours=hours: datetime.now() + timedelta(hours=hours))
        assert Client().get(link).status_code == status


@pytest.mark.parametrize(("setting", "value"), [("SENDS_MAIL", False), ("SITE_URL", "")])
def test_without_mail_the_page_names_the_command(postbox, settings, setting, value):
    setattr(settings, setting, value)
    user = person("analyst")
    assert ("blin reset-password" in words(forget(user.email)), postbox) == (True, [])
    choose(command("reset-password", user.email), password=BETTER, browser=Client(HTTP_HOST="localhost"))
    assert sign_in(user.email, BETTER).status_code == 302
    with pytest.raises(CommandError, match="has no account"):
        command("reset-password", NEW)


def test_an_operator_adds_the_first_user_whose_scripts_go_on_working():
    accounts.issue_token(email=NEW)
    choose(command("add-user", NEW))
    assert (sign_in(NEW).status_code, len(tokens.tokens_of(User.objects.get()))) == (302, 1)
    assert accounts.setup_token() is None
    for more in [(), ("--reclaim",)]:
        with pytest.raises(CommandError):
            command("add-user", NEW, *more)


def test_confirming_an_address_takes_both_its_link_and_its_account(owner, study, postbox):
    choose(link_for(owner, study), NEW, browser=(browser := Client()))
    link = link_in(postbox.last_to(NEW))
    Client().post(link)
    browser_of(owner).post(link)
    browser.get(link)
    assert not User.objects.get(email=NEW).email_proved
    assert "is confirmed" in words(browser.post(link, follow=True))
    forget(NEW)
    assert study.name in words(choose(link_in(postbox.last_to(NEW)), password=BETTER))


@pytest.mark.parametrize("by", ["email", "command"])
def test_an_addresss_true_owner_gets_it_back_and_neither_gets_the_others_studies(owner, study, postbox, by):
    choose(link_for(owner, study), NEW)
    typist = User.objects.get(email=NEW)
    forget(NEW)
    typist.set_password("changed to spoil the link")
    typist.save()
    link = link_in(postbox.last_to(NEW)) if by == "email" else command("add-user", NEW, "--reclaim")
    assert study.name not in words(choose(link, password=BETTER))
    typist.refresh_from_db()
    assert (set(roles(study)), typist.email.endswith(".invalid")) == ({owner.email, typist.email}, True)
    assert sign_in(NEW, BETTER).status_code == sign_in(typist.email, "changed to spoil the link").status_code == 302
    assert choose(link).status_code == 404


def test_someone_who_reclaimed_their_own_address_can_be_given_their_studies_back(owner, study, postbox):
    choose(link_for(owner, study), NEW)
    own = draft(first := User.objects.get(email=NEW))
    with pytest.raises(CommandError, match="No earlier account"):
        command("reset-password", NEW, "--restore")
    forget(NEW)
    link = link_in(postbox.last_to(NEW))
    assert "--restore" in words(Client().get(link))
    choose(link, password=BETTER, browser=(browser := Client()))
    browser.post(link_for(owner, study, "viewer"))
    call_command("reset-password", NEW, stdout=io.StringIO(), stderr=(hint := io.StringIO()))
    assert ("add --restore" in hint.getvalue(), NEW in roles(own)) == (True, False)
    command("reset-password", NEW, "--restore")
    assert (roles(own), roles(study)) == ({NEW: "owner"}, {owner.email: "owner", NEW: "viewer"})
    assert not first.memberships.exists()
    assert f"to {NEW}, as owner" in words(browser.get(f"/studies/{own.pk}/trail/"))


def test_someone_who_cannot_confirm_their_address_is_told_why(owner, study, postbox, settings):
    settings.SITE_URL = ""
    choose(link_for(owner, study), NEW, browser=(browser := Client()))
    assert "runs this server sets BLIN_URL" in words(browser.get(address("study-emails", study)))
