import pytest


@pytest.fixture
def client(client, owner):
    """Signed in as the owner."""
    client.force_login(owner)
    return client
