"""The tables inside a zip."""

import io
import re
import zlib
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from experiments_app.tabular.findings import UnreadableFile, quoted

from .source import MAX_BYTES

MAX_FILES = 100_000  # photographs come along with some exports
TABLE = re.compile(r".*\.(?:csv|tsv|tab|txt|xlsx|xlsm|xls|ods|dta|z?sav)", re.IGNORECASE)
# What macOS and Office leave behind, Survey Solutions' reports, and ODK Central's logs and attachments.
CLUTTER = re.compile(
    r"(?:^|/)(?:__MACOSX/|\.[^/]|~\$|(?:interview|assignment|export)__|readme\.txt$|media/)| - audit\.csv$",
    re.IGNORECASE,
)
OFFICE = {"[Content_Types].xml", "mimetype", "xl/workbook.xml", "xl/sharedStrings.xml"}
UNZIP = "Unzip it, and upload the table itself."
DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, OverflowError, ValueError)


class Archive:
    def __init__(self, file: ZipFile) -> None:
        self.file = file
        tables = [member for member in file.infolist() if TABLE.fullmatch(member.filename)]
        wanted = [member for member in tables if not CLUTTER.search(member.filename)] or tables
        self.members = {member.filename: member for member in wanted}
        if not self.members:
            nested = any(name.lower().endswith(".zip") for name in file.namelist())
            raise UnreadableFile(f"The zip holds {'another zip' if nested else 'no table'}. {UNZIP}")

    def read(self, name: str) -> bytes:
        member = self.members[name]
        if member.file_size > MAX_BYTES:
            size = f"{MAX_BYTES // 2**20} MB"
            raise UnreadableFile(f"{quoted(name)} is larger than {size} once unzipped. Leave out unused columns.")
        if member.flag_bits & 1:
            raise UnreadableFile(f"The zip is protected by a password. {UNZIP}")
        # zipfile bounds the output of these two methods only.
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise UnreadableFile(f"The zip is compressed by an unusual method. {UNZIP}")
        try:
            with self.file.open(member) as stream:
                data = stream.read(member.file_size + 1)
        except DAMAGE:
            raise UnreadableFile("The zip is damaged. Download it again.") from None
        if _open(data):
            raise UnreadableFile(f"The zip holds another zip. {UNZIP}")
        return data


def open_archive(data: bytes) -> Archive | None:
    """None if this is no zip, or is a workbook, which is a zip too."""
    file = _open(data)
    return Archive(file) if file else None


def _open(data: bytes) -> ZipFile | None:
    if not data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return None
    if data.count(b"PK\x01\x02") > MAX_FILES:
        raise UnreadableFile(f"The zip holds more than {MAX_FILES:,} files. {UNZIP}")
    try:
        file = ZipFile(io.BytesIO(data))
    except DAMAGE:
        raise UnreadableFile("The file is a damaged zip or workbook. Save it as CSV, or download it again.") from None
    return file if OFFICE.isdisjoint(file.namelist()) else None
