"""What the tests of rehearsals share."""

import pytest

from experiments_app.engine import rehearsal as engine
from experiments_app.services.planning import rehearsals
from experiments_app.services.work import jobs, worker

GUESS = {"level": 20, "spread": 2, "effect": 6, "studies": 4}


@pytest.fixture
def brief(monkeypatch):
    shorten(monkeypatch)


def shorten(monkeypatch):
    """Keeps four of a rehearsal's real chunks: the first two and the last two."""
    planned = engine.plan_chunks
    monkeypatch.setattr(engine, "plan_chunks", lambda *given: (chunks := planned(*given))[:2] + chunks[2:][-2:])


def start(study, **changes):
    return rehearsals.start(study=study, guess=GUESS | changes)


def run(job=None):
    job = job or jobs.claim()
    worker.RUNNERS[job.kind](job, **job.arguments)
    return job
