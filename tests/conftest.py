"""Fixtures that the whole suite shares."""

import pytest

from tests.processes import Server


@pytest.fixture
def server(tmp_path):
    """A real `blin serve`, started for the first time."""
    with Server(tmp_path) as running:
        yield running


@pytest.fixture
def owner(django_user_model):
    return django_user_model.objects.create(email="owner@example.org")


@pytest.fixture
def outsider(django_user_model):
    return django_user_model.objects.create(email="outsider@example.org")
