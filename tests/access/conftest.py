import pytest

from tests.access.visiting import Team


@pytest.fixture
def team(db):
    return Team()
