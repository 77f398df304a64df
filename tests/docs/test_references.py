"""Whatever the manual points to exists, and its references are complete."""

import re
from uuid import uuid4

import pytest
from django.urls import resolve

from experiments_app.engine import Design
from tests.docs.manual import HEADING, PAGES, prose
from tests.processes import ROOT

DOCS = ROOT / "docs"


def links(page):
    """The file and the anchor of each link and image that stays within the project."""
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in re.findall(HEADING, prose(page), re.M)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_anchors_and_images_resolve(page):
    broken = [(to, anchor) for to, anchor in links(page) if not to.is_file() or (anchor and anchor not in anchors(to))]
    assert broken == []


def test_the_readme_lists_every_page_and_every_image_is_shown():
    assert set(DOCS.glob("*.md")) <= {to for to, _ in links(ROOT / "README.md")}
    assert set((DOCS / "images").iterdir()) <= {to for page in PAGES for to, _ in links(page)}


def test_the_design_reference_names_every_key():
    schema, page = Design.model_json_schema(), (DOCS / "design.md").read_text(encoding="utf-8")
    keys = {key for part in [schema, *schema["$defs"].values()] for key in part.get("properties", ())}
    assert {key for key in keys if not re.search(f'[`"]{key}[`"]', page)} == set()


def test_every_call_on_the_api_page_exists():
    calls = re.findall(r"`(GET|POST|PUT|DELETE) ([^`?]+)", prose(DOCS / "api.md"))
    assert calls
    for method, path in calls:
        address = path if path.startswith("/") else f"/api/v1/studies/{uuid4()}/{path.format(n=1, tool='odk')}"
        assert hasattr(getattr(resolve(address).func, "cls", None), method.lower()), f"{method} {path}"
