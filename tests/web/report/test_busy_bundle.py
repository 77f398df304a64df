"""A bundle is asked for while results are coming in."""

import io

import pytest

from experiments_app.bundle.verification import verify
from experiments_app.downloads import bundle
from experiments_app.services.team.accounts import issue_token
from tests.studies import launched, results, sheet_rows, upload
from tests.web.reading import address, words


@pytest.fixture
def interrupted(owner, monkeypatch):
    """A study that gets a result during each of this many attempts at its bundle."""

    def launch(times):
        study, write = launched(owner), bundle.write_bundle
        rows = sheet_rows(study)[:times]

        def overtaken(*parts):
            if rows:
                upload(study, owner, results([rows.pop()]))
            return write(*parts)

        monkeypatch.setattr(bundle, "write_bundle", overtaken)
        return study

    return launch


def test_a_bundle_that_is_overtaken_is_made_again(client, interrupted):
    verdict = verify(io.BytesIO(client.get(address("study-bundle", interrupted(2))).getvalue()))
    assert not verdict.difference
    assert len(verdict.record.observations[0]) == 2


def test_a_study_that_never_stands_still_is_given_up_on(client, owner, interrupted):
    study = interrupted(2 * bundle.ATTEMPTS)
    assert "kept changing" in words(client.get(address("study-bundle", study), follow=True))
    token = {"Authorization": f"Token {issue_token(email=owner.email)}"}
    answer = client.get(f"/api/v1/studies/{study.pk}/bundle.zip", headers=token)
    assert (answer.status_code, "kept changing" in answer.json()["detail"]) == (409, True)
