"""A PostgreSQL and a Redis for each test file."""

import os

import pytest

from tests.processes import postgresql, redis


@pytest.fixture(scope="module")
def shared():
    """All that hosts have in common."""
    if not hasattr(os, "fork"):
        pytest.skip("gunicorn does not run on Windows")
    with postgresql() as database, redis() as broker:
        yield {"DATABASE_URL": database, "REDIS_URL": broker}
