"""Markup in anything that a user names or writes stays text, in everything that a study's pages lead to."""

import csv
import io
import zipfile
from collections import Counter
from xml.etree import ElementTree

import pytest

from experiments_app.engine import Design, DesignError
from tests.crawling import Markup, crawl, undrawn
from tests.inputs.studies import Worded
from tests.studies import DESIGN

# Whichever part of it escaped would make a tag or attribute called `leak`, a formula, or the word LEAKED.
LINE = """=1+1 "'><leak leak=1>]]>--></title>&lt; {{'leaked'|upper}}{%x%}{0}%s $\\x$ \uffff\u202e"""
TEXT = f"{LINE}\r\nLeak: 1\t\x0b\x1b\x7f\ufffe\u2028,;"


def check_page(content):
    page = Markup(content.decode())
    assert not [tag for tag, given in page.tags if tag == "leak" or "leak" in given]
    assert "LEAKED" not in page.text
    assert "&lt;leak" not in page.text, "escaped twice"
    return page.text


def check_xml(content):
    root = ElementTree.fromstring(content)
    assert not [each for each in root.iter() if each.tag.rpartition("}")[2] in ("leak", "f") or "leak" in each.attrib]
    return " ".join(root.itertext())


def check_table(content, delimiter=","):
    cells = [cell for row in csv.reader(io.StringIO(content.decode("utf-8-sig")), delimiter=delimiter) for cell in row]
    assert not [cell for cell in cells if cell.lstrip().startswith(("=", "Leak"))]
    return " ".join(cells)


def check_zip(content):
    checks = {"xml": check_xml, "csv": check_table}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = [name for name in archive.namelist() if name[-3:] in checks]
        return " ".join(checks[name[-3:]](archive.read(name)) for name in names)


CHECKS = {
    "text/html": check_page,
    "image/svg+xml": check_xml,
    "text/csv": check_table,
    "text/tab-separated-values": lambda content: check_table(content, "\t"),
    "application/zip": check_zip,
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": check_zip,
}
INERT = {"text/plain", "application/json", "application/pdf", "image/png"}


def check(response):
    """The response's kind, and the text that it shows."""
    assert response.status_code in (200, 204, 302)
    assert response["X-Content-Type-Options"] == "nosniff"
    assert not [value for value in response.headers.values() if "<" in value or not value.isprintable()]
    kind = response.get("Content-Type", "text/plain").partition(";")[0]
    return kind, "" if kind in INERT else CHECKS[kind](response.getvalue())


def worth_drawing(address):
    """Each chart as a page shows it, and one in every other form, since drawing is slow."""
    return "/response" in address or not address.endswith(("/pdf/", "/png/", "/svg/", "?narrow"))


@pytest.mark.filterwarnings("ignore:Glyph")
def test_markup_stays_text_in_every_page_chart_file_and_header(api, client):
    study, showing, faults = Worded(api, LINE, TEXT), Counter(), {}
    for step in study.steps:
        found = {"/": client.get("/")}
        for start in [*step(client), study.page]:
            found |= crawl(client.get, start, worth_drawing if step == study.finish else undrawn)
        for address, response in found.items():
            try:
                kind, text = check(response)
                showing[kind] += "<leak" in text
            except (AssertionError, ElementTree.ParseError) as fault:
                faults[address] = str(fault)[:200]
    assert not faults, "\n".join(f"{address}: {fault}" for address, fault in faults.items())
    assert all(showing[kind] for kind in CHECKS), showing


@pytest.mark.parametrize("name", ["<b>", "a b", "=a", "a\n", "$a$", "a\u202e", "{{a}}"])
@pytest.mark.parametrize("part", ["factors", "outcomes"])
def test_the_name_of_a_factor_or_outcome_holds_no_markup(part, name):
    try:
        design = Design.from_dict(DESIGN | {part: [DESIGN[part][0] | {"name": name}]})
    except DesignError as faults:
        assert list(faults.errors) == [f"{part}.0.name"]  # noqa: PT017
    else:
        assert getattr(design, part)[0].name == "a"
