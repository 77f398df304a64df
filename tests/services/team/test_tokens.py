import re
from datetime import timedelta

import pytest
from django.core import serializers
from django.core.management import call_command
from django.test import Client
from django.urls import reverse
from django.utils import timezone
from knox.models import AuthToken

from experiments_app.services.keeping import backups
from tests.services.team.people import browser_of, choose, link_for
from tests.web.reading import words

pytestmark = pytest.mark.django_db


@pytest.fixture
def token(owner):
    page = browser_of(owner).post(reverse("account"), {"name": "<i>nightly</i>", "days": 30})
    assert "no-store" in page["Cache-Control"]
    return re.search(r'id="token" value="(\w+)"', page.text)[1]


def works(token):
    return Client().get("/api/v1/studies/", headers={"Authorization": f"Token {token}"}).status_code == 200


def test_a_token_is_shown_once_and_stored_hashed(owner, token):
    page = browser_of(owner).get(reverse("account"))
    assert (works(token), "<i>nightly</i>" in words(page)) == (True, True)
    assert token not in page.text + serializers.serialize("json", AuthToken.objects.all())


def test_a_token_expires(owner, token):
    assert abs(AuthToken.objects.get().expiry - timezone.now() - timedelta(days=30)) < timedelta(hours=1)
    AuthToken.objects.update(expiry=timezone.now())
    assert "You have none" in words(browser_of(owner).get(reverse("account")))
    assert not works(token)


def test_only_its_holder_revokes_a_token(owner, outsider, token):
    key = AuthToken.objects.get().token_key
    for user, still in [(outsider, True), (owner, False)]:
        browser_of(user).post(reverse("token-revoke"), {"key": key})
        assert works(token) == still


def test_a_token_from_before_tokens_had_names_is_listed(owner):
    AuthToken.objects.create(owner)
    assert "Unnamed" in words(browser_of(owner).get(reverse("account")))


@pytest.mark.django_db(transaction=True)
def test_tokens_and_invitations_outlive_a_backup(owner, study, token, tmp_path):
    link = link_for(owner, study)
    backups.back_up(tmp_path / "backup.zip")
    call_command("flush", interactive=False)
    backups.restore(tmp_path / "backup.zip")
    assert (works(token), AuthToken.objects.get().label.name) == (True, "<i>nightly</i>")
    assert "You have joined" in words(choose(link, "new@example.org"))
