"""Every GET of a study, found from the table of who may open what, which a test keeps complete."""

import re
from contextlib import closing
from dataclasses import replace
from functools import partial

from tests.crawling import Markup
from tests.processes import ROOT

from .installations import Installation
from .measures import Measure, Recorder, median
from .studies import Study
from .visitors import Visitor

COLUMNS = {"owner": 2, "field": 4}  # of that table
FILE = re.compile(r"\.(csv|xlsx|zip|html|txt|json)$|<tool>|<format>")
WITH_CHARTS, LOGIN = "study with its charts", "login"
PAGE_SECONDS = 0.1  # for the repeats of each
VISITS = 3  # more than there are web processes, so that one of them is asked twice


def routes(role: str) -> list[str]:
    found, base = [], ""
    for line in (ROOT / "tests/access/table.txt").read_text().splitlines():
        cells = line.partition("#")[0].split()
        if cells[:1] == ["under"]:
            base = cells[1]
        elif cells and "GET" in cells[1] and cells[COLUMNS[role]] == "yes":
            found.append(base + cells[0].removeprefix("."))
    return [route for route in found if "<study_id>" in route or route in ("/", "/api/v1/studies/")]


def short(route: str) -> str:
    return route.removeprefix("/api/v1").replace("/studies/<study_id>", "study")


def door_of(route: str) -> str:
    return "API" if route.startswith("/api/") else "page"


def parts_of(installation: Installation, study: Study) -> dict[str, list[object]]:
    """The values to try for each part of a route. A draft has none for most."""
    latest = f"SELECT max(id) FROM experiments_app_decision WHERE study_id = '{study.id.replace('-', '')}'"
    with closing(installation.connect()) as connection:
        (decision,) = connection.execute(latest).fetchone()
    return {
        "study_id": [study.id],
        "number": list(range(1, (study.read()["current_batch"] or 0) + 1)),
        "decision_id": [decision] if decision else [],
        "kind": ["response", "cubes"],
        "format": ["pdf"],
        "tool": ["qualtrics"],
        "upload_id": [upload["id"] for upload in study.read("uploads/")[-1:]],
        "member_id": [study.read("members/")[-1]["id"]],
        "file_id": [],
        "batch_id": [],  # a voided sheet is written as any other
    }


def addresses(route: str, parts: dict[str, list[object]]) -> dict[str, str]:
    """By a name that is the same at every size."""
    found = {short(route): route}
    for part in re.findall(r"<(\w+)>", route):
        mark, keeps_mark = f"<{part}>", part.endswith("_id")
        found = {
            name if keeps_mark else name.replace(mark, str(value)): address.replace(mark, str(value))
            for name, address in found.items()
            for value in parts[part]
        }
    return found


def time_pages(recorder: Recorder, visitor: Visitor, role: str, status: str, parts: dict[str, list[object]]) -> None:
    for route in routes(role):
        if FILE.search(route):
            continue
        with recorder.surviving(door_of(route), short(route)):
            for name, address in addresses(route, parts).items():
                if measure := _page(visitor, address):
                    recorder.note(door_of(route), f"GET {name} ({role}, {status})", measure)


def _page(visitor: Visitor, address: str) -> Measure | None:
    """Nothing for a page that the study does not have in this status. A first visit, which may draw, is left out."""
    first = visitor.ask(address, counting=True)
    if first.status >= 500:
        raise RuntimeError(f"{address} answered {first.status}")
    if first.status != 200:
        return None
    queries = _seen_everywhere(visitor, address)
    return replace(median(lambda: visitor.get(address).measure, PAGE_SECONDS), queries=queries)


def _seen_everywhere(visitor: Visitor, address: str) -> int:
    """Each web process reads a decision once for itself. Returns the queries of one that has."""
    return min(visitor.get(address, counting=True).measure.queries or 0 for _ in range(VISITS))


def time_files(recorder: Recorder, study: Study, parts: dict[str, list[object]], targeted: list[str]) -> None:
    """Each by the page's address, unless only the API has it: the two share their code."""
    files = {short(route): route for route in reversed(routes("owner")) if FILE.search(route)}
    for route in reversed(files.values()):
        for name, address in addresses(route, parts | {"number": [1], "kind": ["response"]}).items():
            if name not in targeted:
                recorder.if_quick(door_of(route), f"download {name}", partial(download, study.owner, address))


def download(visitor: Visitor, address: str) -> Measure:
    return median(lambda: visitor.get(address).measure)


def time_with_charts(recorder: Recorder, study: Study) -> None:
    """In turns with the login page. The bytes include the stylesheets and scripts, which a first visit also needs."""
    tags, stranger = Markup(study.owner.get(study.page).body.decode()).tags, Visitor(study.owner.url)
    charts = [given["src"] for tag, given in tags if tag == "img" and given["src"].startswith(study.page)]
    links = [given.get("src") or given.get("href", "") for _, given in tags]
    if not charts:
        raise RuntimeError("The study's page shows no chart")
    for chart in charts:
        _seen_everywhere(study.owner, chart)
    static = sum(len(stranger.get(link, compressed=True).body) for link in links if link.startswith("/static/"))
    logins, visits = [], []
    for _ in range(31):
        logins.append(stranger.get("/accounts/login/", compressed=True).measure)
        loaded = [study.owner.get(address, compressed=True).measure for address in [study.page, *charts]]
        size = static + sum(each.bytes or 0 for each in loaded)
        visits.append(Measure(sum(each.seconds for each in loaded), bytes=size))
    for name, taken in ((LOGIN, logins), (WITH_CHARTS, visits)):
        recorder.note("page", name, sorted(taken, key=lambda each: each.seconds)[len(taken) // 2])
