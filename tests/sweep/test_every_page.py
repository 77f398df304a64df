"""Every page in every state is plain to read, accessible and fits a phone.

Set BLIN_SCREENSHOTS to a folder to keep pictures of them, charts included.
"""

import os
import re
from itertools import pairwise
from pathlib import Path

import pytest
from django.conf import settings

from tests.access.visiting import undone
from tests.processes import require
from tests.rehearsing import shorten
from tests.sweep.browsing import browser, distinct
from tests.sweep.pages import Sweep
from tests.sweep.wording import slips

pytestmark = pytest.mark.django_db
FOLDER = os.environ.get("BLIN_SCREENSHOTS")
DOCS_FILES = ("/api/v1/docs/?script=", "/api/v1/schema/")


@pytest.fixture(scope="module")
def files():
    return {}


@pytest.fixture(scope="module")
def pages(django_db_setup, django_db_blocker, files):
    def draw(client, html):
        for address in re.findall(r'(?:src|srcset)="(/studies/[^"]+)"', html):
            files[address] = files.get(address) or client.get(address).getvalue()

    with django_db_blocker.unblock(), undone(), pytest.MonkeyPatch.context() as patch:
        shorten(patch)
        sweep = Sweep(draw if FOLDER else None)
        files.update({address: sweep.client.get(address).text for address in DOCS_FILES})
    return sweep.pages


def test_every_template_of_a_whole_page_is_swept(pages):
    root = Path(settings.TEMPLATES[0]["DIRS"][0])
    texts = {path.relative_to(root).as_posix(): path.read_text("utf-8") for path in root.rglob("*.html")}
    whole = {name for name, text in texts.items() if "{% extends" in text}
    assert whole - {name for page in pages for name in page.templates} == set()


def test_no_page_shows_an_internal_word_or_meaningless_digits(pages):
    found = {slip: page for page in pages for slip in slips(page.html)}
    assert not found, "\n".join(f"{page} shows {kind}: {words}" for (kind, words), page in found.items())


@pytest.mark.parametrize(
    "text", ["The job failed", "Best: None", "Gain nan", "menu_most", "KeyError", "0.30000000004", "1e-07", "-0.0 kg"]
)
def test_a_slip_is_noticed_unless_it_is_set_as_code(text):
    assert (len(slips(f"<p>{text}</p>")), slips(f"<code>{text}</code>")) == (1, [])


def test_no_page_scrolls_sideways_or_has_a_serious_fault_of_accessibility(pages, files):
    """Each arrangement of elements is measured. axe is slower, and sees each template and kind of element."""
    faults, audited = {}, list(distinct(pages, set))
    with browser(require("chromium"), files) as shown:
        for number, page in enumerate(distinct(pages, pairwise)):
            shown.show(page)
            if shown.overflow() > 0:
                faults[page] = "scrolls sideways"
            if page in audited and (found := shown.violations()):
                faults[page] = found
            if FOLDER:
                shown.photograph(Path(FOLDER), re.sub(r"\W+", "-", f"{number:03} {page}"))
    assert not faults, "\n".join(f"{page}: {fault}" for page, fault in faults.items())
