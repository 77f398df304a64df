"""One person's requests: to pages with a session, and to the API with a token."""

import time
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPMessage
from typing import Any
from urllib.parse import urlsplit

import requests

from .launcher import QUERIES
from .measures import Measure

LONGEST = 600  # seconds to wait for anything
CSRF_SECRET = "s" * 32  # a browser's own, which it sends as a cookie and with each form


@dataclass(frozen=True)
class Answer:
    status: int
    headers: HTTPMessage
    body: bytes
    measure: Measure


@dataclass(frozen=True)
class Visitor:
    url: str
    session: str = ""
    token: str = ""

    def credentials(self, address: str) -> dict[str, str]:
        if address.startswith("/api/"):
            return {"Authorization": f"Token {self.token}"}
        session = f"; sessionid={self.session}" if self.session else ""
        return {"Cookie": f"csrftoken={CSRF_SECRET}{session}", "X-CSRFToken": CSRF_SECRET}

    def ask(self, address: str, counting: bool = False, compressed: bool = False) -> Answer:
        """A GET by the barest client, since the client's own time would draw every ratio towards 1."""
        headers = self.credentials(address) | ({QUERIES: "?"} if counting else {})
        headers |= {"Accept-Encoding": "gzip"} if compressed else {}
        with closing(HTTPConnection(urlsplit(self.url).netloc, timeout=LONGEST)) as connection:
            start = time.perf_counter()
            connection.request("GET", address, headers=headers)
            response = connection.getresponse()
            body = response.read(1)
            first_byte = time.perf_counter() - start
            rest = response.read()
            measure = Measure(time.perf_counter() - start, first_byte, len(body) + len(rest), streamed=response.chunked)
        measure.queries = int(response.headers[QUERIES]) if QUERIES in response.headers else None
        return Answer(response.status, response.headers, body + rest, measure)

    def get(self, address: str, **options: bool) -> Answer:
        answer = self.ask(address, **options)
        if answer.status != 200:
            raise RuntimeError(f"{address} answered {answer.status}")
        return answer

    def send(self, method: str, address: str, **options: Any) -> requests.Response:
        """Follows redirects, as a browser does after a form."""
        with requests.Session() as session:
            headers = self.credentials(address)
            session.cookies.update(dict(pair.split("=") for pair in headers.pop("Cookie", "").split("; ") if pair))
            response = session.request(method, self.url + address, headers=headers, timeout=LONGEST, **options)
        if not response.ok:
            raise RuntimeError(f"{address} answered {response.status_code}: {response.text[:300]}")
        return response
