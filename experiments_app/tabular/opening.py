"""Finding the table in a file: which worksheet, if it has any, and which row is the header."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from .findings import Question, UnreadableFile, quoted
from .header import Header, find_header
from .source import check_size, open_sources
from .workbooks import SIGNATURES, open_workbook


def open_table(
    data: bytes, title: str | None, names: Sequence[str], narrowest: int, fit: Callable[[Header], int]
) -> Header | Question:
    """A worksheet is taken without asking only if it has a better `fit` than every other."""
    check_size(data)
    if not data.startswith(SIGNATURES):
        return find_header(open_sources(data), names, narrowest)
    titles, sheets = open_workbook(data, title)
    if title is not None and title not in titles and titles:
        return _ask(f"The workbook has no sheet called {quoted(title)}.", titles)
    if sheets is None:
        return _ask(f"The workbook has {len(titles)} sheets.", titles)
    headers = {}
    for name, sheet in sheets.items():
        try:
            headers[name] = replace(find_header([sheet], names, narrowest), sheet=name)
        except UnreadableFile:
            continue
    if not headers:
        place = "The workbook" if title is None else f"The sheet {quoted(title)}"
        raise UnreadableFile(f"{place} has no table with a row of column names, each in a cell of its own.")
    fits = {name: fit(header) for name, header in headers.items()}
    best, *others = sorted(fits, key=fits.__getitem__, reverse=True)
    if others and fits[others[0]] == fits[best]:
        return _ask("The workbook has several sheets that could be meant.", [best, *others])
    return headers[best]


def _ask(reason: str, titles: list[str]) -> Question:
    return Question("sheet", f"{reason} Which should be read?", [(title, title) for title in titles])
