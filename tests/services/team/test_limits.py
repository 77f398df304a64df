import pytest
from django.db.models import F
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from experiments_app.models import Tally
from experiments_app.services.team import accounts, limits
from tests.services.team.people import PASSWORD, browser_of, choose, link_for, person, sign_in, together
from tests.web.reading import address, words

pytestmark = pytest.mark.django_db
HERE, THERE = {"REMOTE_ADDR": "192.0.2.1"}, {"REMOTE_ADDR": "192.0.2.2"}


def use_up(limit, *who):
    limit.spend(*who)
    Tally.objects.filter(pk=limit._key(who)).update(count=limit.most)


def refused(response):
    return response.status_code == 429 and 0 < int(response["Retry-After"]) <= 3600 and "Try again in" in response.text


def test_wrong_passwords_stop_one_place_for_five_minutes_and_nobody_else():
    email, colleague = person("analyst").email, person("field").email
    assert {sign_in(f" {email.upper()}", "guess", **HERE).status_code for _ in range(10)} == {200}
    assert all(refused(sign_in(email, **HERE)) for _ in range(100))
    assert "10 wrong passwords in 5 minutes" in words(sign_in(email, **HERE))
    assert sign_in(email, **THERE).status_code == sign_in(colleague, **HERE).status_code == 302
    Tally.objects.update(until=F("until") - 5 * limits.MINUTE)
    assert sign_in(email, **HERE).status_code == 302
    assert not Tally.objects.filter(until__lte=timezone.now()).exists()


def test_right_passwords_are_not_counted():
    email = person("field").email
    assert {sign_in(email).status_code for _ in range(12)} == {302}
    assert set(Tally.objects.values_list("count", flat=True)) == {0}


def test_guesses_spread_over_places_or_accounts_are_stopped():
    email = person("analyst").email
    use_up(limits.WRONG_FROM_NETWORK, "192.0.2.1")
    assert (refused(sign_in(email, **HERE)), refused(sign_in(email, **THERE))) == (True, False)
    use_up(limits.WRONG_FOR_ACCOUNT, email)
    assert refused(sign_in(email, **THERE))


def test_the_old_password_cannot_be_guessed_from_a_session():
    browser, change = browser_of(person("analyst")), {"oldpassword": "x", "password1": PASSWORD, "password2": PASSWORD}
    assert [browser.post(reverse("account_change_password"), change).status_code for _ in range(11)][-2:] == [200, 429]


@pytest.mark.parametrize(
    ("proxies", "header", "same"),
    [
        (0, "192.0.2.{}", True),
        (1, "192.0.2.{}, 198.51.100.1", True),
        (1, "198.51.100.1, 192.0.2.{}", False),
        (1, "2001:db8::{}", True),
        (1, "2001:db8:0:{}::1", False),
        (1, "::ffff:192.0.2.{}", False),
    ],
)
def test_a_client_is_who_the_trusted_proxy_says(settings, proxies, header, same):
    settings.ALLAUTH_TRUSTED_PROXY_COUNT = proxies
    answers = [sign_in("a@example.org", HTTP_X_FORWARDED_FOR=header.format(number)) for number in range(11)]
    assert refused(answers[-1]) == same


def test_one_address_gets_five_reset_emails_an_hour(postbox):
    answers = [Client().post(reverse("password-forgotten"), {"email": "a@example.org"}) for _ in range(6)]
    assert (len(postbox), refused(answers[-1])) == (5, True)


def test_inviting_and_joining_are_limited(owner, study):
    link = link_for(owner, study)
    use_up(limits.INVITATIONS, owner.pk)
    use_up(limits.JOINS_FROM_NETWORK, "127.0.0.1")
    api = Client(headers={"Authorization": f"Token {accounts.issue_token(email=owner.email)}"})
    assert refused(browser_of(owner).post(address("team", study), {"role": "field"}))
    assert refused(api.post(f"/api/v1/studies/{study.pk}/invitations/", {"role": "field"}))
    assert refused(choose(link, "new@example.org"))
    assert study.invitations.count() == 1


def test_every_way_to_upload_shares_one_limit_for_each_user(owner, study, outsider):
    use_up(limits.UPLOADS, owner.pk)
    api, base = Client(headers={"Authorization": f"Token {accounts.issue_token(email=owner.email)}"}), "/api/v1"
    calls = [f"{base}/studies/{study.pk}/{kind}/" for kind in ("uploads", "roster", "pilot")] + [f"{base}/bundles/"]
    assert [call for call in calls if not refused(api.post(call))] == []
    pages = [address("upload-new", study), reverse("study-import")]
    assert [page for page in pages if not refused(browser_of(owner).post(page))] == []
    assert api.get(calls[0]).status_code == browser_of(outsider).post(pages[1]).status_code == 200


@pytest.mark.django_db(transaction=True)
def test_requests_at_once_cannot_slip_under_a_limit():
    limit = limits.Limit(5, limits.MINUTE, "tries in a minute")
    outcomes = together(*[lambda: limit.spend("someone")] * 12)
    assert (outcomes.count(None), sum(isinstance(each, limits.TooMany) for each in outcomes)) == (5, 7)
