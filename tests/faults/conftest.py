"""One running installation of each mode, which the tests share."""

import os

import pytest

from tests.faults.installation import MODES, Installation

collect_ignore_glob = [] if hasattr(os, "fork") else ["test_*.py"]  # they need process groups and signals


@pytest.fixture(scope="package")
def one_machine(tmp_path_factory):
    with Installation("one machine", tmp_path_factory.mktemp("one-machine")) as running:
        yield running


@pytest.fixture(scope="package")
def team(tmp_path_factory):
    with Installation("team", tmp_path_factory.mktemp("team")) as running:
        yield running


@pytest.fixture(params=MODES)
def site(request):
    return request.getfixturevalue(request.param.replace(" ", "_"))
