"""A real browser on a real server. The journeys share one server, since starting it takes longer than most do."""

import pytest
import requests
from playwright.sync_api import sync_playwright

from tests.journeys.visitor import Visitor
from tests.processes import Server, require

OWNER = {"email": "owner@example.org", "password": "maize and millet", "again": "maize and millet"}


@pytest.fixture(scope="session")
def chromium():
    return require("chromium")


@pytest.fixture(scope="session")
def installation(chromium, tmp_path_factory):
    """A server that has been set up, and the cookies of its owner."""
    with Server(tmp_path_factory.mktemp("journeys")) as server, requests.Session() as owner:
        token = owner.get(server.setup_url).cookies["csrftoken"]
        owner.post(server.setup_url, OWNER | {"csrfmiddlewaretoken": token}).raise_for_status()
        yield server, [{"name": name, "value": value, "url": server.url} for name, value in owner.cookies.items()]


@pytest.fixture
def server(installation):
    """Each journey finds it with no studies."""
    server, _ = installation
    yield server
    studies, headers = f"{server.url}/api/v1/studies/", {"Authorization": f"Token {server.token}"}
    for study in requests.get(studies, headers=headers).json():
        deletion = requests.post(f"{studies}{study['id']}/delete/", json={"name": study["name"]}, headers=headers)
        deletion.raise_for_status()


@pytest.fixture
def visitor(chromium):
    """Anything that the browser complains of fails the test."""
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        visitor = Visitor(browser.new_page())
        yield visitor
    assert visitor.complaints == []


@pytest.fixture
def signed_in(installation, server, visitor):
    """The browser closes before the studies go, so that no page polls a deleted one."""
    visitor.page.context.add_cookies(installation[1])
    visitor.page.goto(server.url)
    visitor.sees("Find the best price")
    return visitor
