"""Archiving, deletion, erasure and the choice of emails, through the pages and the API."""

import pytest
from django.urls import reverse
from rest_framework.test import APIClient

from experiments_app import access
from experiments_app.reads import queries
from experiments_app.services.team import notices
from experiments_app.services.team.accounts import issue_token
from tests.rosters import people, running
from tests.studies import draft, fresh, launched

pytestmark = pytest.mark.django_db


def post(client, name, study, /, **fields):
    return client.post(reverse(name, args=[study.pk]), fields, follow=True).text


def test_erasure_shows_who_was_found_before_it_erases(client, owner):
    study = running(owner, people(80))
    assert "neither on the roster" in post(client, "study-erase", study, participant="nobody")
    assert "Given3 Family3" in post(client, "study-erase", study, participant="HH-00003x")
    assert ("HH-00003x",) in queries.units(study, "label")
    done = post(client, "study-erase", study, participant="HH-00003x", confirmed="")
    assert "(erased 1)" in done
    assert ("HH-00003x",) not in queries.units(study, "label")


def test_deletion_offers_the_bundle_and_asks_for_the_name(client, owner):
    study = launched(owner)
    assert reverse("study-bundle", args=[study.pk]) in post(client, "study-delete", study)
    assert "Nothing was deleted" in post(client, "study-delete", study, name="Another")
    assert "The study was deleted" in post(client, "study-delete", study, name=study.name)
    assert "The draft was deleted" in post(client, "study-delete", draft(owner))
    assert not access.studies_of(owner)


def test_an_archived_study_takes_a_choice_of_emails_and_comes_back(client, owner, settings):
    study, settings.SENDS_MAIL = launched(owner), True
    post(client, "study-archive", study, archived="1")
    assert "emails are off" in post(client, "study-emails", study, emailed="0")
    assert (fresh(study).archived, notices.is_emailed(study, owner)) == (True, False)
    post(client, "study-archive", study, archived="0")
    assert not fresh(study).archived


def test_the_api_does_the_same(owner):
    study, api = running(owner, people(80)), APIClient(HTTP_AUTHORIZATION=f"Token {issue_token(email=owner.email)}")
    url = f"/api/v1/studies/{study.pk}/"
    assert api.post(url + "archive/").json()["archived"] is True
    assert api.post(url + "batches/1/close/").status_code == 409
    assert api.put(url + "emails/", {"emailed": False}, format="json").json() == {"emailed": False}
    assert api.post(url + "erase/", {"participant": "HH-00003x"}, format="json").json() == {"placeholder": "(erased 1)"}
    assert api.delete(url + "archive/").json()["archived"] is False
    kinds = [event["kind"] for event in api.get(url + "events/").json()["events"]]
    assert kinds[:3] == ["brought_back", "participant_erased", "archived"]
    assert api.delete(url).status_code == 409
    assert api.post(url + "delete/", {"name": "Another"}, format="json").status_code == 400
    assert api.post(url + "delete/", {"name": study.name}, format="json").status_code == 204
    assert api.get(url).status_code == 404
