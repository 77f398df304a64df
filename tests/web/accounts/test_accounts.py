import pytest
from django.test import Client
from django.urls import reverse

from experiments_app.models import User
from experiments_app.services.team import accounts
from tests.web.reading import words

pytestmark = pytest.mark.django_db
GOOD = {"email": "Owner@example.org", "password": "maize and millet", "again": "maize and millet"}


@pytest.fixture
def link():
    return reverse("setup", args=[accounts.setup_token()])


def test_the_link_creates_one_account_and_signs_it_in(link):
    assert "Find the best price" in words(Client().post(link, GOOD, follow=True))
    assert "has been used" in words(Client().post(link, GOOD | {"email": "outsider@example.org"}, follow=True))
    assert [user.email for user in User.objects.all()] == ["owner@example.org"]


def test_a_wrong_link_creates_nothing():
    Client().post(reverse("setup", args=["guess"]), GOOD)
    assert not User.objects.exists()


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [({"again": "maize and barley"}, "passwords differ"), ({"password": "short", "again": "short"}, "too short")],
)
def test_a_poor_password_is_refused(link, changes, complaint):
    assert complaint in words(Client().post(link, GOOD | changes))
    assert not User.objects.exists()


def test_a_changed_password_replaces_the_old_one(link):
    browser, new = Client(), "sorghum and beans"
    browser.post(link, GOOD)
    change = {"oldpassword": GOOD["password"], "password1": new, "password2": new}
    assert "successfully changed" in words(browser.post(reverse("account_change_password"), change, follow=True))
    for password, seen in [(GOOD["password"], "not correct"), (new, "Find the best price")]:
        sign_in = {"login": GOOD["email"], "password": password}
        assert seen in words(Client().post(reverse("account_login"), sign_in, follow=True))


def test_a_form_sent_without_its_token_says_what_to_do():
    response = Client(enforce_csrf_checks=True).post(reverse("account_login"))
    assert (response.status_code, "This page had expired" in words(response)) == (403, True)
