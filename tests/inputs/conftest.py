import pytest
from rest_framework.test import APIClient


@pytest.fixture
def api(owner):
    client = APIClient()
    client.force_authenticate(owner)
    return client


@pytest.fixture
def client(client, owner):
    client.force_login(owner)
    return client
