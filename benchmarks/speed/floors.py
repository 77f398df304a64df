"""The bare scripts that uploads and downloads are compared with."""

import csv
import io
from contextlib import closing

from .installations import Installation
from .measures import Measure, timed

# JSON is left as text, and nothing is formatted or worked out.
SHEET = "a.code, a.id, CAST(t.levels AS text), t.arm"
DATA = "a.code, t.arm, CAST(t.levels AS text), t.probability, o.value"
SHEET_UNITS = "u.label, u.stratum, CAST(u.carried AS text)"
DATA_UNITS = "u.label, u.stratum, CAST(u.covariates AS text)"
BLOCK = 2**24  # of primary keys that a batch owns; the models cannot be imported without Django's settings
ROWS_PER_FETCH = 10_000


def insertion(installation: Installation, content: bytes) -> Measure:
    """Parses the file with `csv`, and inserts its rows into one unindexed table in one transaction."""
    with closing(installation.connect()) as connection:
        header = content.partition(b"\r\n")[0].decode().split(",")
        marks = ", ".join(["%s" if installation.database_url else "?"] * len(header))
        connection.execute(f"CREATE TABLE floor ({', '.join(f'{name} text' for name in header)})")
        connection.commit()

        def insert() -> None:
            rows = csv.reader(io.StringIO(content.decode(), newline=""))
            next(rows)
            connection.cursor().executemany(f"INSERT INTO floor VALUES ({marks})", rows)
            connection.commit()

        measure = timed(insert)
        connection.execute("DROP TABLE floor")
        connection.commit()
    return measure


def writing(installation: Installation, study_id: str, data: bool, roster: bool) -> Measure:
    """A bare `csv.writer` over the stored rows of the first sheet, or of the data file."""
    columns, unit_columns = (DATA, DATA_UNITS) if data else (SHEET, SHEET_UNITS)
    query = f"SELECT {columns}{f', {unit_columns}' * roster} FROM experiments_app_assignment a"
    query += " JOIN experiments_app_treatment t ON t.id = a.treatment_id"
    query += " JOIN experiments_app_unit u ON u.id = a.unit_id" * roster
    query += " LEFT JOIN experiments_app_observation o ON o.assignment_id = a.id" * data
    with closing(installation.connect()) as connection:
        batches = f"SELECT id FROM experiments_app_batch WHERE study_id = '{study_id.replace('-', '')}' ORDER BY number"
        keys = [key * BLOCK for (key,) in connection.execute(batches)]

        def write() -> None:
            writer = csv.writer(io.StringIO())
            for key in keys if data else keys[:1]:
                cursor = connection.execute(f"{query} WHERE a.id BETWEEN {key} AND {key + BLOCK - 1} ORDER BY a.id")
                while rows := cursor.fetchmany(ROWS_PER_FETCH):
                    writer.writerows(rows)

        return timed(write)
