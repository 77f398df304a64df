"""A client of the API of a running server."""

import csv
import io

import requests

from tests.processes import wait_until


def parse(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


class RemoteStudy:
    patience = 60  # seconds

    def __init__(self, server, design):
        self.server = server
        self.headers = {"Authorization": f"Token {server.token}"}
        self.path = ""
        self.path = self.call("POST", json=design, expect=201).json()["id"] + "/"

    def ask(self, method, ending="", **options):
        """The response, whatever its status."""
        url = f"{self.server.url}/api/v1/studies/{self.path}{ending}"
        return requests.request(method, url, headers=self.headers, timeout=self.patience, **options)

    def call(self, method, ending="", expect=200, **options):
        response = self.ask(method, ending, **options)
        assert response.status_code == expect, response.text
        return response

    def table(self, ending):
        return parse(self.call("GET", ending).content)

    def upload(self, content, **fields):
        return self.call("POST", "uploads/", files={"file": ("results.csv", content)}, data=fields, expect=201).json()

    def settled(self):
        """The study, once it is no longer being analysed."""
        return wait_until(lambda: (study := self.call("GET").json())["status"] != "analysing" and study)
