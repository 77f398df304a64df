"""What the reader tells the person who brought the file."""

from dataclasses import dataclass

QUOTED_LENGTH = 40  # enough to find the cell; a whole paragraph would bury the message


class UnreadableFile(ValueError):
    """Nothing can be read from the file. The message is one sentence or two that name the cause."""


@dataclass(frozen=True, slots=True)
class Problem:
    """Something wrong in the file. Rows are numbered as a spreadsheet numbers them."""

    row: int | None
    column: str | None
    kind: str
    message: str


@dataclass(frozen=True)
class Question:
    """Something the file leaves open. `Choices.settle(key, value)` takes the value of one of the options."""

    key: str
    message: str
    options: list[tuple[str, str]]


def quoted(text: str) -> str:
    """A cell's text, fit to stand in a message."""
    line = " ".join(text[: 4 * QUOTED_LENGTH].split())
    return f"'{line}'" if len(line) <= QUOTED_LENGTH else f"'{line[:QUOTED_LENGTH]}…'"
