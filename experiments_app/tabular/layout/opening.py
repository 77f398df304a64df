"""Finding the table in a file: which member of a zip, which worksheet, and which row is the header."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from experiments_app.tabular.containers.archives import Archive, open_archive
from experiments_app.tabular.containers.source import MAX_BYTES, check_size, open_sources
from experiments_app.tabular.containers.workbooks import DATASET, SIGNATURES, open_workbook
from experiments_app.tabular.findings import Question, UnreadableFile, quoted

from .header import Header
from .locating import find_header

COMPARED = 12  # tables of a zip that are opened to find the one meant; among more, the user chooses
SEARCHED = 100  # tables opened to find the main one; a long questionnaire has dozens of rosters


def open_table(
    data: bytes, title: str | None, names: Sequence[str], narrowest: int, fit: Callable[[Header], int]
) -> Header | Question:
    """A table is taken without asking only if it has a better `fit` than every other, or is a tool's main table."""
    check_size(data)
    archive = open_archive(data)
    headers = _in_archive(archive, title, names, narrowest) if archive else _in_file(data, title, names, narrowest)
    if isinstance(headers, Question):
        return headers
    fits = [(fit(header), not (header.tool and header.tool.secondary)) for header in headers]
    best, *others = sorted(range(len(headers)), key=fits.__getitem__, reverse=True)
    if others and fits[others[0]] == fits[best]:
        reason = "The zip has several tables" if archive else "The workbook has several sheets"
        return _ask(f"{reason} that could be meant.", [headers[at].sheet or "" for at in (best, *others)])
    header = headers[best]
    return replace(header, main=_main_table(archive)) if archive and header.tool and header.tool.link else header


def _main_table(archive: Archive) -> Header | None:
    """Shortest names first, since ODK adds a repeat's name to the main table's."""
    for member in sorted(archive.members, key=len)[:SEARCHED]:
        with suppress(UnreadableFile):
            found = _in_member(archive, member, None, (), 1)
            if isinstance(found, list) and found[0].tool and found[0].tool.rules and not found[0].tool.secondary:
                return found[0]
    return None


def _in_archive(archive: Archive, title: str | None, names: Sequence[str], narrowest: int) -> list[Header] | Question:
    """Among several members, a table's title is its member's name, and then its worksheet's if it has one."""
    members = list(archive.members)
    if len(members) == 1:
        return _in_file(archive.read(members[0]), None if title in members else title, names, narrowest)
    if title is not None:
        member = next((name for name in members if title == name or title.startswith(f"{name}: ")), None)
        if member is None:
            return _ask(f"The zip has no table called {quoted(title)}.", members)
        return _in_member(archive, member, title[len(member) + 2 :] or None, names, narrowest)
    if len(members) > COMPARED or sum(member.file_size for member in archive.members.values()) > MAX_BYTES:
        return _ask(f"The zip has {len(members):,} tables.", members)
    headers: list[Header] = []
    for member in members:
        try:
            found = _in_member(archive, member, None, names, narrowest)
        except UnreadableFile:
            found = None
        # A table that cannot be read may be the one meant, and choosing it shows why not.
        if not isinstance(found, list):
            return _ask(f"The zip has {len(members)} tables.", members)
        headers += found
    return headers


def _in_member(
    archive: Archive, member: str, title: str | None, names: Sequence[str], narrowest: int
) -> list[Header] | Question:
    found = _in_file(archive.read(member), title, names, narrowest)
    if isinstance(found, Question):
        return replace(found, options=[(f"{member}: {sheet}", sheet) for sheet, _ in found.options])
    return [replace(header, sheet=f"{member}: {header.sheet}" if header.sheet else member) for header in found]


def _in_file(data: bytes, title: str | None, names: Sequence[str], narrowest: int) -> list[Header] | Question:
    if not data.startswith(SIGNATURES) and not DATASET.match(data):
        return [find_header(open_sources(data), names, narrowest)]
    titles, sheets = open_workbook(data, title)
    if title is not None and title not in titles and titles:
        return _ask(f"The workbook has no sheet called {quoted(title)}.", titles)
    if sheets is None:
        return _ask(f"The workbook has {len(titles)} sheets.", titles)
    if None in sheets:
        return [find_header([sheets[None]], names, narrowest)]
    headers = []
    for name, sheet in sheets.items():
        try:
            headers.append(replace(find_header([sheet], names, narrowest), sheet=name))
        except UnreadableFile:
            continue
    if not headers:
        place = "The workbook" if title is None else f"The sheet {quoted(title)}"
        raise UnreadableFile(f"{place} has no table with a row of column names, each in a cell of its own.")
    return headers


def _ask(reason: str, titles: list[str]) -> Question:
    return Question("sheet", f"{reason} Which should be read?", [(title, title) for title in titles])
