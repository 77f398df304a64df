"""A download that fails midway is a broken transfer, never a short file."""

import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
import requests

from tests.deployment.test_proxy import Nginx
from tests.faults.fieldwork import LARGE, Fieldwork
from tests.faults.installation import PATIENCE
from tests.processes import require

PARTIAL_FILE = 18  # curl's exit code


@pytest.mark.parametrize("proxied", [False, True])
def test_clients_report_a_download_that_fails_midway(site, proxied, tmp_path):
    study = Fieldwork(site, batches=[LARGE])
    study.call("POST", "launch/")
    with ExitStack() as stack:
        url, certificate = site.url, requests.certs.where()
        if proxied:
            stack.enter_context((proxy := Nginx(tmp_path)).in_front_of(site))
            url, certificate = proxy.url, proxy.certificate
        url += f"/api/v1/studies/{study.id}/batches/1/sheet.csv"
        options = {"headers": study.headers, "verify": certificate, "timeout": PATIENCE}
        whole = requests.get(url, **options)
        assert (whole.headers["Transfer-Encoding"], whole.text.count("\n")) == ("chunked", LARGE + 1)

        (flag := Path(site.folder, "download fails")).touch()
        stack.callback(flag.unlink)
        with pytest.raises(requests.exceptions.ChunkedEncodingError):
            requests.get(url, **options)
        curl = [require("curl"), "--cacert", certificate, "-H", f"Authorization: Token {site.token}", url]
        assert subprocess.run(curl, capture_output=True).returncode == PARTIAL_FILE
        if not proxied:  # as a proxy that was not told the version would ask
            assert b"not answering" in subprocess.run([*curl, "--http1.0"], capture_output=True).stdout
