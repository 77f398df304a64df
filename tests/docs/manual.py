"""The README and the pages under docs/, as prose and fenced examples."""

import re
from typing import NamedTuple

from tests.processes import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = r"^ *```(?P<language>\w*)\n(?P<code>(?s:.*?))^ *```$"
HEADING = r"^#+ (?P<heading>.+)$"


class Example(NamedTuple):
    page: str
    heading: str
    language: str
    code: str

    @property
    def place(self):
        return self.page, self.heading, self.language


def prose(page):
    return re.sub(FENCED, "", page.read_text(encoding="utf-8"), flags=re.M)


def examples():
    for page in PAGES:
        for found in re.finditer(f"{FENCED}|{HEADING}", page.read_text(encoding="utf-8"), re.M):
            if found["heading"]:
                heading = found["heading"]
            else:
                yield Example(page.name, heading, found["language"], found["code"])


def code(place):
    [only] = [example.code for example in examples() if example.place == place]
    return only
