"""Runs pytest on a PostgreSQL and a Redis of its own: `python -m tests.on_postgresql ARGUMENTS`. A skip fails it."""

import os
import sys

import pytest

from tests.processes import postgresql, redis


class NoSkips:
    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session):
        if session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped"):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED


if __name__ == "__main__":
    with postgresql() as database, redis() as broker:
        os.environ.update(DATABASE_URL=database, REDIS_URL=broker)
        sys.exit(pytest.main(sys.argv[1:], plugins=[NoSkips()]))
