import sqlite3
from contextlib import closing

import pytest
from django.db import OperationalError, connection, transaction

from experiments_app.models.patience import waiting_at_most


@pytest.mark.sqlite_only
@pytest.mark.django_db(transaction=True)
def test_a_transaction_that_cannot_begin_leaves_no_cursor_for_another_thread_to_collect():
    cursors = []

    def note(execute, sql, params, many, context):
        cursors.append(context["cursor"])
        return execute(sql, params, many, context)

    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as writer, waiting_at_most(1):
        writer.execute("BEGIN IMMEDIATE")
        with pytest.raises(OperationalError, match="locked"), connection.execute_wrapper(note), transaction.atomic():
            pass
    with pytest.raises(sqlite3.ProgrammingError, match="closed cursor"):
        cursors[0].cursor.fetchone()
