"""The engine raises for one study."""

import re

from tests.faults.fieldwork import Fieldwork
from tests.studies import results


def test_the_page_says_so_other_studies_go_on_and_its_retry_works(site):
    study, flag = Fieldwork(site, name="Unlucky"), site.folder / "engine raises"
    rows = study.launched()
    flag.write_text("Unlucky")
    study.upload(results(rows))
    assert study.state() == ("failed", 1)
    expected = Fieldwork(site).play().outcome()
    assert expected["status"] == ("finished", 2)

    page = site.page(f"/studies/{study.id}/").text
    assert "The analysis of batch 1 failed" in page
    assert "FloatingPointError: a fault put here by a test" in page
    retry = re.search(r'action="([^"]+)"(?:(?!</form>).)*Try again', page, re.DOTALL)[1]
    site.page(retry, "POST")
    assert study.state() == ("failed", 1)
    assert site.rows("job", "attempt", study)[0] == (2,)

    flag.unlink()
    site.page(retry, "POST")
    assert study.state() == ("collecting", 2)
    assert study.play().outcome() == expected
