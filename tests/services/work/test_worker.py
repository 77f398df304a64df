"""The sweep, when a step of it fails or its worker freezes."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.db import connection
from django.utils import timezone

from experiments_app.models import WaitingFile
from experiments_app.models.patience import waiting_at_most
from experiments_app.reads import queries
from experiments_app.services.intake import files
from experiments_app.services.running import deadlines
from experiments_app.services.work import worker
from tests.studies import launched


def test_one_failing_step_is_raised_and_holds_up_no_other(owner, monkeypatch):
    files.hold_file(study=launched(owner), user=owner, name="results.csv", content=b"")
    WaitingFile.objects.update(created_at=timezone.now() - timedelta(days=2))
    monkeypatch.setattr(deadlines, "keep", Mock(side_effect=ZeroDivisionError))
    with pytest.raises(ZeroDivisionError):
        worker.sweep()
    assert (queries.worker_is_up(), WaitingFile.objects.exists()) == (True, False)


@pytest.mark.django_db(transaction=True)
def test_a_worker_that_freezes_at_its_heartbeat_holds_up_no_other():
    others = []

    def another_sweep():
        try:
            with waiting_at_most(200):
                worker.sweep()
        finally:
            connection.close()

    def freeze(execute, sql, *details):
        result = execute(sql, *details)
        if "heartbeat" in sql:
            with ThreadPoolExecutor(1) as pool:
                others.append(pool.submit(another_sweep))
        return result

    worker.sweep()
    with connection.execute_wrapper(freeze):
        worker.sweep()
    assert {sweep.exception() for sweep in others} == {None}
