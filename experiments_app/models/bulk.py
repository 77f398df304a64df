"""Rows in bulk: their keys, and ways to write and read them several times faster than the ORM does."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from typing import Any

from django.db import connection, models, transaction
from django.db.backends.utils import CursorWrapper

# SQLite has one writer. This many rows hold it for about a twentieth of a second.
ROWS_PER_TRANSACTION = 20_000
ROWS_PER_FETCH = 20_000
CELLS_PER_STATEMENT = 999  # the most that every SQLite allows
BLOCK = 2**24


class KeyBlock(models.Model):
    """A parent whose rows take their primary keys from a block that belongs to it.

    Its rows are then one range of keys, and a row's key follows from its number, with no index and no look-up.
    """

    class Meta:
        abstract = True

    @property
    def first_key(self) -> int:
        return int(self.pk) * BLOCK

    @property
    def keys(self) -> tuple[int, int]:
        """The first and last key of the block."""
        return self.first_key, self.first_key + BLOCK - 1


def insert(model: type[models.Model], names: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Commits as it goes, so the rows must belong to a parent that no query sees yet."""
    quote = connection.ops.quote_name
    target = f"{quote(model._meta.db_table)} ({', '.join(map(quote, names))})"
    remaining = iter(rows)
    while chunk := list(islice(remaining, ROWS_PER_TRANSACTION)):
        with transaction.atomic(), connection.cursor() as cursor, connection.wrap_database_errors:
            if connection.vendor == "postgresql":
                with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                    for row in chunk:
                        copy.write_row(row)
            else:
                _insert_in_groups(cursor, target, len(names), list(chain.from_iterable(chunk)))


def _insert_in_groups(cursor: CursorWrapper, target: str, width: int, cells: list[Any]) -> None:
    """SQLite takes a statement of many rows in half the time that it takes them one by one."""
    row, size = f"({', '.join(['%s'] * width)})", CELLS_PER_STATEMENT // width * width
    whole = len(cells) // size * size
    groups = [cells[at : at + size] for at in range(0, whole, size)]
    cursor.executemany(f"INSERT INTO {target} VALUES {', '.join([row] * (size // width))}", groups)
    cursor.executemany(
        f"INSERT INTO {target} VALUES {row}", [cells[at : at + width] for at in range(whole, len(cells), width)]
    )


def update(model: type[models.Model], column: str, rows: Sequence[tuple[Any, int]]) -> None:
    """Each row is the column's new value and a primary key."""
    quote = connection.ops.quote_name
    with connection.cursor() as cursor:
        cursor.executemany(f"UPDATE {quote(model._meta.db_table)} SET {quote(column)} = %s WHERE id = %s", rows)


def chunks(rows: models.QuerySet[Any], *fields: str) -> Iterator[list[Sequence[Any]]]:
    """A column for each field, for one run of rows after another. It takes numbers, text and non-null JSON."""
    query = rows.values_list(*fields).query
    encoded = [isinstance(column.output_field, models.JSONField) for column in query.select]
    with connection.chunked_cursor() as cursor:
        cursor.execute(*query.sql_with_params())
        while fetched := cursor.fetchmany(ROWS_PER_FETCH):
            parts = (list(map(itemgetter(at), fetched)) for at in range(len(fields)))
            yield [
                json.loads(f"[{','.join(part)}]") if is_json else part
                for is_json, part in zip(encoded, parts, strict=True)
            ]


def columns(rows: models.QuerySet[Any], *fields: str) -> list[list[Any]]:
    """The whole of each column."""
    whole: list[list[Any]] = [[] for _ in fields]
    for chunk in chunks(rows, *fields):
        for column, part in zip(whole, chunk, strict=True):
            column += part
    return whole


class Listed(models.Aggregate):
    """A column of text or whole numbers as one JSON list, which crosses from the database far faster than its rows.

    The order is not defined, but the lists of one query share it.
    """

    function = "JSON_GROUP_ARRAY"
    output_field = models.JSONField()

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template="JSON_AGG(%(expressions)s)::text", **context)
