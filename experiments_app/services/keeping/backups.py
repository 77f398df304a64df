"""A copy of the whole database that either SQLite or PostgreSQL can be restored from.

It is a zip of JSON lines, a file for each table. Both directions work with the tables as the recorded migrations left
them, not as today's code has them, so a backup can be taken before an upgrade and restored after one.
"""

import json
import os
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.loader import MigrationLoader

from experiments_app.models import bulk
from experiments_app.services.changes import Refusal

FORMAT = 1
MANIFEST = "backup.json"
APPS = ("experiments_app", "account", "knox")
# A waiting file holds columns that the study does not use, and heartbeats and rate limits speak of one moment.
# Packed arrays are worked out again.
LEFT_OUT = {"waitingfile", "filecontent", "heartbeat", "tally", "packedarrays"}
CONVERTED = (models.DateField, models.UUIDField, models.JSONField)  # the two databases store these differently

Table = type[models.Model]


def back_up(path: Path) -> None:
    """Everything as it stood at one moment, while others go on writing. The file appears whole or not at all."""
    if path.exists():
        raise Refusal(f"{path} exists already. Choose another name.", "file")
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch, _snapshot():
        if not (migrations := _latest_applied()):
            raise Refusal("There is nothing to back up: this database has never been used.", "file")
        (draft := Path(scratch) / path.name).touch(mode=0o600)
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(MANIFEST, json.dumps({"format": FORMAT, "migrations": migrations}))
            for table in _tables(migrations):
                rows = table._default_manager.values_list(*(field.attname for field in _fields(table)))
                remaining = rows.order_by("pk").iterator(bulk.ROWS_PER_TRANSACTION)
                with archive.open(_member(table), "w", force_zip64=True) as member:
                    while chunk := list(islice(remaining, bulk.ROWS_PER_TRANSACTION)):
                        member.write(f"{json.dumps(chunk, default=str)}\n".encode())
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)


def restore(path: Path) -> None:
    """Fills an empty database, with all of the backup or none of it, and brings it up to date."""
    if any(table._default_manager.exists() for table in _tables(_latest_applied())):
        raise Refusal("This database is in use, and restoring never overwrites. Restore into an empty one.", "file")
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read(MANIFEST))
            migrations, known = manifest["migrations"], MigrationLoader(connection).graph.nodes
            if manifest["format"] != FORMAT or any(tuple(each) not in known for each in migrations.items()):
                raise Refusal("A later release made this backup. Upgrade BLiN Field, then restore it.", "file")
            for app, name in migrations.items():
                call_command("migrate", app, name, verbosity=0, skip_checks=True)
            _load(archive, _tables(migrations))
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError) as error:
        raise Refusal(f"{path} is not a whole backup ({error}). Nothing was restored.", "file") from error
    call_command("migrate", verbosity=0, skip_checks=True)


def _load(archive: zipfile.ZipFile, tables: list[Table]) -> None:
    with transaction.atomic():
        for table in tables:
            bulk.insert(table, [str(field.column) for field in _fields(table)], _rows(archive, table))
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), tables):
                cursor.execute(statement)


def _rows(archive: zipfile.ZipFile, table: Table) -> Iterator[list[Any]]:
    targets = [getattr(field, "target_field", field) for field in _fields(table)]
    converted = [(at, field) for at, field in enumerate(targets) if isinstance(field, CONVERTED)]
    with archive.open(_member(table)) as member:
        for row in chain.from_iterable(map(json.loads, member)):
            for at, field in converted:
                row[at] = field.get_db_prep_save(field.to_python(row[at]), connection)
            yield row


@contextmanager
def _snapshot() -> Iterator[None]:
    """A transaction that only reads. Django's own would take SQLite's one write lock."""
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _latest_applied() -> dict[str, str]:
    return dict(sorted(key for key in MigrationLoader(connection).applied_migrations if key[0] in APPS))


def _tables(migrations: dict[str, str]) -> list[Table]:
    state = MigrationLoader(connection).project_state(list(migrations.items()))
    found = state.apps.get_models(include_auto_created=True)
    return [table for table in found if table._meta.app_label in APPS and table._meta.model_name not in LEFT_OUT]


def _fields(table: Table) -> list["models.Field[Any, Any]"]:
    return list(table._meta.concrete_fields)


def _member(table: Table) -> str:
    return f"{table._meta.db_table}.jsonl"
