import pytest

from experiments_app.models import User
from experiments_app.services.changes import Refusal
from experiments_app.services.team import accounts

pytestmark = pytest.mark.django_db


def test_the_setup_link_works_once():
    token = accounts.setup_token()
    with pytest.raises(Refusal):
        accounts.create_owner(token="0" * 32, email="outsider@example.org", password="a long phrase")
    accounts.create_owner(token=token, email="Owner@Example.org", password="a long phrase")
    with pytest.raises(Refusal):
        accounts.create_owner(token=token, email="outsider@example.org", password="a long phrase")
    assert ([user.email for user in User.objects.all()], accounts.setup_token()) == (["owner@example.org"], None)


def test_an_account_made_for_a_token_has_no_password_until_setup_gives_it_one():
    accounts.issue_token(email="owner@example.org")
    assert not User.objects.get().has_usable_password()
    accounts.create_owner(token=accounts.setup_token(), email="owner@example.org", password="a long phrase")
    assert User.objects.get().check_password("a long phrase")
