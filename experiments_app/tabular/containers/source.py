"""What every source of records provides, the limits on a file, and the source that is delimited text."""

import csv
import io
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import charset_normalizer

from experiments_app.tabular.findings import UnreadableFile

MAX_BYTES = 200 * 1024 * 1024
TOO_LARGE = f"The file is larger than {MAX_BYTES // 2**20} MB. Split it, or leave out unused columns."
MAX_ROWS = 2_000_000
MAX_COLUMNS = 5_000
MAX_LINE = 5_000_000  # characters: a thousand for each of the most columns allowed

ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # in order of preference: almost any bytes decode as the last
TELLING_BYTES = 2**20
DELIMITERS = ",;\t"
SAVE_AS_CSV = "Save it as CSV and try again."
SIGNATURES = {
    b"\x1f\x8b": "a compressed archive",
    b"%PDF": "a PDF document",
    b"Rar!\x1a": "a RAR archive",
    b"7z\xbc\xaf": "a 7-Zip archive",
}

# A GPS trace in one cell can pass the module's default, and the limit cannot be set for one reader.
csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))


@dataclass(frozen=True)
class Notes:
    """What a format keeps beside its cells. Columns count from 0 and rows from 1."""

    captions: Sequence[str] = ()  # each variable's label
    value_labels: Mapping[int, Mapping[str, str]] = field(default_factory=dict)  # column -> code -> label
    merges: Sequence[tuple[int, int, int]] = ()  # column, first row, last row


class Source(Protocol):
    """One way to read a file as rows of text, such as with one delimiter."""

    @property
    def point_is_decimal(self) -> bool:
        """Whether whatever wrote this format would mean 1.234 as a little more than one."""

    @property
    def notes(self) -> Notes: ...

    @property
    def most_rows(self) -> int:
        """A bound on the number of rows that is quick to find."""

    def records(self) -> Iterator[list[str]]:
        """Every row from the first, empty ones included. Can be called again."""


@dataclass(frozen=True)
class DelimitedText:
    data: bytes
    encoding: str
    delimiter: str
    declared: bool  # the first line is Excel's `sep=;`, which Excel does not show as a row
    notes = Notes()

    @property
    def point_is_decimal(self) -> bool:
        return self.delimiter == ","

    @property
    def most_rows(self) -> int:
        returns = self.data.count(b"\r")
        pair = b"\r\0\n" if self.encoding == "utf_16" else b"\r\n"
        return self.data.count(b"\n") + returns - (self.data.count(pair) if returns else 0) + 1

    def records(self) -> Iterator[list[str]]:
        # Strict, because otherwise one stray quotation mark silently swallows the rows after it.
        reader = csv.reader(self._lines(), delimiter=self.delimiter, skipinitialspace=True, strict=True)
        row = 0
        try:
            for row, record in enumerate(reader, 1):  # noqa: B007
                yield record
        except csv.Error:
            raise UnreadableFile(
                f'Row {row + 1} has a quotation mark (") that is not closed at the end of its cell. '
                "Remove it, or save the file again as CSV."
            ) from None
        except UnicodeError:
            raise UnreadableFile(f"The file mixes text encodings. {SAVE_AS_CSV}") from None

    def _lines(self) -> Iterator[str]:
        text = io.TextIOWrapper(io.BytesIO(self.data), self.encoding, newline="")
        if self.declared:
            text.readline()
        while line := text.readline(MAX_LINE):
            if len(line) == MAX_LINE:
                raise UnreadableFile(f"The file has a line of {MAX_LINE:,} characters or more, which is the limit.")
            if "\0" in line:
                raise UnreadableFile(f"The file is damaged, or is not text. {SAVE_AS_CSV}")
            # A byte-order mark starts the file, and also each file that was joined on to it.
            yield line.removeprefix("\ufeff")


def check_size(data: bytes) -> None:
    if len(data) > MAX_BYTES:
        raise UnreadableFile(TOO_LARGE)


def _telling_part(data: bytes) -> bytes:
    """Whole characters from the first byte that is not ASCII. Decoding all of a file would keep its unused columns."""
    start = 0 if data.isascii() else next(re.finditer(rb"[\x80-\xff]", data)).start()
    cut = re.compile(rb"[\0-\x7f]{3}").search(data, start + TELLING_BYTES)
    return data[start : cut.start() + cut.start() % 2 if cut else None]  # even, for UTF-16


def open_sources(data: bytes) -> list[Source]:
    """The ways in which this text might be read. The header decides between them."""
    for signature, kind in SIGNATURES.items():
        if data.startswith(signature):
            raise UnreadableFile(f"The file is {kind}. {SAVE_AS_CSV}")
    # Whether the bytes decode is the test. Scoring how messy the text looks misjudges tables full of signs and digits.
    matches = charset_normalizer.from_bytes(_telling_part(data), cp_isolation=ENCODINGS, threshold=math.inf, steps=1)
    decodable = {name for match in matches for name in match.could_be_from_charset}
    encoding = next((name for name in ENCODINGS if name in decodable), None)
    if encoding is None:
        raise UnreadableFile(f"The file is not text in UTF-8, UTF-16 or Windows-1252. {SAVE_AS_CSV}")
    declared = re.match(r'\ufeff?"?sep=(.)"?[\r\n]', data[:24].decode(encoding, "ignore"), re.IGNORECASE)
    delimiters = declared[1] if declared and declared[1] in DELIMITERS + "|" else DELIMITERS
    return [DelimitedText(data, encoding, delimiter, bool(declared)) for delimiter in delimiters]
