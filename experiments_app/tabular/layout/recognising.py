"""Telling which tool wrote a table, and reading the header that it spreads over several records."""

import re
from collections.abc import Sequence

from experiments_app.tabular.containers.source import Source

from .header import Header
from .tools import IMPORT_IDS, TOOLS, Tool

PLAIN_PARTS = {"response", "open-ended response"}  # SurveyMonkey's names for the only part of a question

Rows = Sequence[tuple[int, list[str]]]


def recognise(source: Source, rows: Rows) -> Header | None:
    """The header that starts at the first of these rows, if a known tool wrote it."""
    records = [[cell.strip().lower() for cell in cells] for _, cells in rows]
    tool = next((tool for tool in TOOLS if _fits(tool, records)), None)
    if tool is None:
        return None
    depth, names, captions = _depth(tool, records), rows[0][1], source.notes.captions
    if depth > 1 and not re.fullmatch(IMPORT_IDS, records[1][0]):
        captions = rows[1][1]
        names = _joined(tool, names + [""] * (len(captions) - len(names)), [*captions, *[""] * len(names)])
    return Header(source, rows[depth - 1][0], names, captions=captions, tool=tool)


def _fits(tool: Tool, records: list[list[str]]) -> bool:
    names = records[0]
    present = {"", *names}
    marked = any(present.issuperset(marks.split(",")) for marks in tool.marks)
    if tool.form_status:
        # Any table can have a column called visit_complete, but hardly with a 2 for yes.
        statuses = [at for at, name in enumerate(names) if re.fullmatch(tool.form_status, name)]
        complete = any(cells[at : at + 1] == ["2"] for cells in records[1:] for at in statuses[-1:])
        return bool(statuses) and (marked or (complete and statuses[-1] == len(names) - 1))
    if marked and tool.below:
        distance, pattern = tool.below
        below = records[distance] if distance < len(records) else [""]
        return bool(re.fullmatch(pattern, below[0])) and sum(map(bool, names)) >= sum(map(bool, below))
    return marked and bool(re.fullmatch(tool.first, names[0]))


def _depth(tool: Tool, records: list[list[str]]) -> int:
    """How many records the header has. People and programs often delete some of them."""
    for depth in (3, 2):
        if len(records) >= depth and re.fullmatch(IMPORT_IDS, records[depth - 1][0]):
            return depth
    second = dict(zip(records[0], records[1], strict=False)) if len(records) > 1 else {}
    more = any(name in second and re.fullmatch(pattern, second[name]) for name, pattern in tool.subheader.items())
    return 2 if more or tool.placeholder else 1


def _joined(tool: Tool, names: list[str], parts: list[str]) -> list[str]:
    joined, question = [], ""
    for name, part in zip(map(str.strip, names), map(str.strip, parts), strict=False):
        question = name or question
        if tool.placeholder and re.fullmatch(tool.placeholder, name.lower()):
            joined.append(part)
        elif tool.spanning and part:
            joined.append(question if part.lower() in PLAIN_PARTS else f"{question} - {part}")
        else:
            joined.append(name)
    return joined
