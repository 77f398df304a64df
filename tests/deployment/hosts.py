"""Processes that are started as an operator starts them, each with an empty data folder of its own."""

import subprocess
import sys
from contextlib import suppress

import requests

from tests.processes import BLIN, ROOT, Server, free_port, wait_until

GUNICORN = [sys.executable, "-m", "gunicorn", "--no-control-socket", "blin_site.wsgi", "--bind", "127.0.0.1:{port}"]
CELERY = [sys.executable, "-m", "celery", "-A", "blin_site"]
WEB = [*BLIN, "web", "--workers", "1", "--port", "{port}"]
WORKER = [*BLIN, "worker", "--concurrency", "1"]


class Host(Server):
    def __init__(self, folder, command, **variables):
        super().__init__(folder, PYTHONPATH=str(ROOT), DJANGO_SETTINGS_MODULE="blin_site.settings", **variables)
        self.port = free_port()
        self.command, self.url = [word.format(port=self.port) for word in command], f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                self.command, env=self.env, cwd=self.folder, stdout=log, stderr=log, start_new_session=True
            )
        return self

    def until(self, condition):
        wait_until(lambda: self.process.poll() is not None or condition(), 120, every=0.1)
        assert self.process.poll() is None, self.log.read_text()

    def says(self, words):
        self.until(lambda: words in self.log.read_text())

    def shows_life(self, name):
        """Waits for a new sign of it."""
        (sign := self.folder / "data" / f"{name}.alive").unlink(missing_ok=True)
        self.until(sign.exists)

    def health(self):
        with suppress(requests.ConnectionError):
            return requests.get(f"{self.url}/healthz", allow_redirects=False, timeout=60).status_code


def submit(browser, url, **fields):
    """Opens a page and sends its form, as a browser does."""
    page = browser.get(url)
    assert page.status_code == 200
    origin = "/".join(page.url.split("/")[:3])
    fields["csrfmiddlewaretoken"] = browser.cookies["csrftoken"]
    return browser.post(page.url, fields, headers={"Origin": origin})


def refusal(server, *arguments):
    done = subprocess.run([*server.blin, *arguments], env=server.env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    return done.stderr
