"""The site behind nginx, configured as docs/server.md says."""

import re
import subprocess
from contextlib import contextmanager

import pytest
import requests
from django.core.exceptions import ImproperlyConfigured

from blin_site.address import public_address
from tests.deployment.hosts import WEB, Host, refusal, submit
from tests.processes import BLIN, ROOT, Server, Service, require
from tests.remote import RemoteStudy
from tests.studies import DESIGN, results

PASSWORD = "a long way from the field"


class Nginx(Service):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.url = folder, f"https://localhost:{self.port}"
        self.command = [require("nginx", "/usr/sbin"), "-p", folder, "-c", "nginx.conf", "-e", "error.log"]
        self.certificate = str(folder / "certificate.pem")
        names = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
        files = ["-keyout", folder / "key.pem", "-out", self.certificate]
        subprocess.run([require("openssl"), "req", "-x509", "-nodes", *names, *files], check=True, capture_output=True)

    @contextmanager
    def in_front_of(self, host):
        block = re.search(r"```nginx\n(.*?)```", (ROOT / "docs" / "server.md").read_text(encoding="utf-8"), re.S)[1]
        block = block.replace("443", f"127.0.0.1:{self.port}").replace("/etc/ssl/blin", str(self.folder))
        block = block.replace("http://127.0.0.1:8000", host.url)
        scratch = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        alone = "daemon off; master_process off; pid nginx.pid; events {}"
        (self.folder / "nginx.conf").write_text(f"{alone} http {{ access_log off; {scratch} {block} }}")
        with self:
            yield


@pytest.mark.parametrize("command", ["serve", "web"])
def test_an_owner_signs_in_uploads_and_downloads_over_https(command, request, tmp_path, monkeypatch):
    proxy = Nginx(tmp_path)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", proxy.certificate)
    line, variables = [*BLIN, "serve", "--port", "{port}"], {}
    if command == "web":
        line, variables = WEB, request.getfixturevalue("shared")
    with Host(tmp_path / "host", line, BLIN_URL=proxy.url, **variables) as host, proxy.in_front_of(host):
        host.says("Ctrl+C")
        plain = requests.get(f"{host.url}/?a=1", allow_redirects=False)
        assert (plain.status_code, plain.headers["Location"]) == (301, f"{proxy.url}/?a=1")
        assert host.health() == {"serve": 200, "web": 503}[command]  # `web` has no worker here

        link = re.search(r"https://\S+", host.run("add-user", "owner@example.org"))[0]
        submit(requests.Session(), link, password=PASSWORD, again=PASSWORD)
        browser = requests.Session()
        home = submit(browser, proxy.url, login="owner@example.org", password=PASSWORD)
        assert (home.url, home.status_code) == (f"{proxy.url}/", 200)
        assert {cookie.name for cookie in browser.cookies if cookie.secure} >= {"sessionid", "csrftoken"}
        assert "max-age" in home.headers["Strict-Transport-Security"]
        assert "unsafe" not in home.headers["Content-Security-Policy"]

        proxy.token = host.token
        study = RemoteStudy(proxy, DESIGN)
        study.call("POST", "launch/")
        header, *rows = results(study.table("batches/1/sheet.csv")).split(b"\n")
        study.upload(b"\n".join([header + b",note", *(row + b"," + b"x" * 100_000 for row in rows)]))
        assert [bool(row["spent"]) for row in study.table("data.csv")[:40]] == [True] * 40


def test_one_setting_makes_the_deployment_check_clean(tmp_path):
    check = ["check", "--deploy", "--fail-level", "WARNING"]
    assert "no issues (0 silenced)" in Server(tmp_path, BLIN_URL="https://blin.example.org").run(*check)
    assert "SECURE_SSL_REDIRECT" in refusal(Server(tmp_path), *check)
    assert "Give it as https://" in refusal(Server(tmp_path, BLIN_URL="blin.example.org"), "serve")


@pytest.mark.parametrize(
    ("typed", "origin"),
    [
        ("", ""),
        (" HTTPS://Blin.Example.org:443/ ", "https://blin.example.org"),
        ("https://blin.example.org:8443", "https://blin.example.org:8443"),
        ("http://[::1]:8000/", "http://[::1]:8000"),
    ],
)
def test_the_address_is_read_as_a_browser_writes_it(typed, origin):
    assert public_address(typed).geturl() == origin


@pytest.mark.parametrize("typed", ["example.org", "ftp://example.org", "https://example.org/blin", "https://", "://a"])
def test_an_address_that_would_not_work_is_refused(typed):
    with pytest.raises(ImproperlyConfigured, match="BLIN_URL"):
        public_address(typed)
