"""The zip: writing it, and reading it back against its hashes."""

import csv
import hashlib
import io
import json
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from operator import itemgetter
from typing import IO, Any

from experiments_app.tabular import csv_lines
from experiments_app.tabular.storable import unstorable

from .codebook import README, codebook
from .record import FORMAT, BadBundle, Documents, Record
from .tables import Table, headers, read_record, tables

MANIFEST = "manifest.json"
MAX_UNZIPPED = 2 * 2**30  # some four times a study of the largest size with three outcomes
MAX_DOCUMENT = 2**28  # bytes of JSON, which is read whole


def write_bundle(record: Record, data: Table) -> IO[bytes]:
    """A temporary file, rewound."""
    files = {
        "data.csv": csv_lines(*data),
        **tables(record),
        "codebook.csv": csv_lines(*codebook(record.design, {"data.csv": data[0], **headers(record.design)})),
        "README.txt": [README],
        "preregistration.txt": [record.documents.study.preregistration],
        "record.json": [record.documents.model_dump_json(indent=1)],
    }
    file, hashes = tempfile.TemporaryFile(), {}  # noqa: SIM115 - the caller closes it
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, chunks in files.items():
            with archive.open(name, "w") as member:
                hashes[name] = _digest(chunks, member)
        archive.writestr(MANIFEST, json.dumps({"format": FORMAT, "sha256": hashes}, indent=1))
    file.seek(0)
    return file


def read_bundle(file: IO[bytes]) -> Record:
    """Raises BadBundle unless every file has its hash, and every table says what the others imply."""
    with _explained(), zipfile.ZipFile(file) as archive:
        hashes = _checked_hashes(archive)
        documents = Documents.model_validate(_document(archive, "record.json"))
        if _digest([documents.study.preregistration]) != hashes["preregistration.txt"]:
            raise BadBundle("preregistration.txt disagrees with the rest of the bundle.")
        record = read_record(documents, {name: _lines(archive, name) for name in hashes})
        for name, text in tables(record).items():
            if _digest(text) != hashes[name]:
                raise BadBundle(f"{name} disagrees with the rest of the bundle.")
        return record


def data_columns(file: IO[bytes], names: list[str]) -> Iterator[tuple[str, ...]]:
    """These columns of each row of data.csv."""
    with _explained(), zipfile.ZipFile(file) as archive:
        rows = csv.reader(_lines(archive, "data.csv"))
        header = next(rows, [])
        yield from map(itemgetter(*map(header.index, names)), rows)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except BadBundle:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise BadBundle(f"The file is not a readable zip: {error}.") from error
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, csv.Error) as error:
        raise BadBundle(f"The bundle is incomplete or damaged: {str(error)[:300]}") from error


def _checked_hashes(archive: zipfile.ZipFile) -> dict[str, str]:
    if sum(member.file_size for member in archive.infolist()) > MAX_UNZIPPED:
        raise BadBundle(f"The bundle unzips to more than {MAX_UNZIPPED // 2**30} GB, which is the limit.")
    if MANIFEST not in archive.namelist():
        raise BadBundle(f"The zip has no {MANIFEST}, so it is not a replication bundle.")
    manifest = _document(archive, MANIFEST)
    if manifest["format"] != FORMAT:
        raise BadBundle(f"The bundle has format {manifest['format']}. Upgrade BLiN Field to read it.")
    for name in dict.fromkeys([*manifest["sha256"], *archive.namelist()]):
        if name != MANIFEST:
            with archive.open(name) as member:
                if hashlib.file_digest(member, "sha256").hexdigest() != manifest["sha256"].get(name):  # type: ignore[call-overload]
                    raise BadBundle(f"{name} has changed since the bundle was made: its hash is not the manifest's.")
    return dict(manifest["sha256"])


def _document(archive: zipfile.ZipFile, name: str) -> Any:
    if archive.getinfo(name).file_size > MAX_DOCUMENT:
        raise BadBundle(f"{name} is larger than {MAX_DOCUMENT // 2**20} MB, which is the limit.")
    if found := unstorable(document := json.loads(archive.read(name))):
        raise BadBundle(f"{name} holds {found}, so it is damaged.")
    return document


def _lines(archive: zipfile.ZipFile, name: str) -> Iterator[str]:
    with archive.open(name) as member:
        yield from io.TextIOWrapper(member, "utf-8", newline="")


def _digest(chunks: Iterable[str], copy: IO[bytes] | None = None) -> str:
    digest = hashlib.sha256()
    for chunk in map(str.encode, chunks):
        digest.update(chunk)
        if copy:
            copy.write(chunk)
    return digest.hexdigest()
