"""Schemathesis against the OpenAPI document of a running server. BLIN_LONG_TESTS=1 tries 25 times as many requests."""

import os
import random
from collections import Counter
from contextlib import ExitStack, suppress

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis.errors import Unsatisfiable
from schemathesis.checks import not_a_server_error
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi import checks

from tests.processes import Server, postgresql, wait_until
from tests.remote import RemoteStudy
from tests.studies import DESIGN, results

EXAMPLES = 100 if os.environ.get("BLIN_LONG_TESTS") else 4  # valid requests for each call, and as many invalid ones
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
ROSTER = "\n".join(["home,district", *(f"{n},{'AB'[n % 2]}" for n in range(50))])


def draft(server):
    study = RemoteStudy(server, DESIGN | {"batches": [4, 4]})
    study.call("POST", "rehearsals/", 201, json={"level": 20, "spread": 5, "effect": 4, "studies": 2})
    return study


def collecting(server):
    """With a closed batch, a voided sheet, a roster and an invitation."""
    study = RemoteStudy(server, DESIGN | {"batches": [20, 20], "roster": {"id": "home", "stratum": "district"}})
    study.call("POST", "roster/", 201, files={"file": ROSTER})
    study.call("POST", "launch/")
    study.upload(results(study.table("batches/1/sheet.csv")))
    study.settled()
    study.call("POST", "batches/2/void/", json={"reason": "Misprinted", "not_fielded": True})
    study.call("POST", "invitations/", 201, json={"role": "field"})
    return study


def waiting(server):
    study = RemoteStudy(server, DESIGN | {"budget": {"cost": "1", "total": 60}})
    study.call("POST", "launch/")
    study.upload(results(study.table("batches/1/sheet.csv")))
    return study


def finished(server):
    study = RemoteStudy(server, DESIGN | {"batches": [40], "control": {"treatment": {"price": 0}}})
    study.call("POST", "launch/")
    study.upload(results(study.table("batches/1/sheet.csv")))
    wait_until(lambda: study.call("GET", "report/details/").json()["state"] == "ready")
    return study


class Studies:
    """One in each status. One that a request moves on, archives or deletes is made again."""

    def __init__(self, server):
        self.server, self.made = server, {}

    def keys(self, make):
        """Real values for the parameters of a path."""
        if make not in self.made:
            study = make(self.server)
            state = study.settled()
            listed = {name: study.call("GET", f"{name}s/").json() for name in ("upload", "member", "invitation")}
            keys = {"study_id": state["id"], "number": state["current_batch"] or 1}
            keys |= {
                f"{name}_id": rows[0]["id"] for name, rows in (listed | {"batch": state["voided"]}).items() if rows
            }
            self.made[make] = study, keys, self._standing(study)
        return self.made[make][1]

    def check(self, make):
        study, _, standing = self.made[make]
        if self._standing(study) != standing:
            del self.made[make]

    def _standing(self, study):
        state = requests.get(f"{self.server.url}/api/v1/studies/{study.path}", headers=study.headers).json()
        return [state.get(key) for key in ("status", "current_batch", "archived")]


class Run:
    def __init__(self, server):
        self.server, self.studies, self.rng = server, Studies(server), random.Random(0)
        self.faults, self.statuses, self.answered = {}, Counter(), set()

    def send(self, case, make):
        path = case.path_parameters or {}
        real = self.studies.keys(make)
        path |= {name: real[name] for name in path if name in real and (name == "study_id" or self.rng.random() < 0.8)}
        response = case.call(headers={"Authorization": f"Token {self.server.token}"}, timeout=60)
        assert response.status_code != 401
        self.statuses[response.status_code] += 1
        try:
            case.validate_response(response, checks=CHECKS)
        except FailureGroup as failures:
            self.faults[case.operation.label] = f"{failures.exceptions[0]}\n{case.path_parameters} {case.body!r:.500}"
        if response.status_code < 300:
            self.answered.add(case.operation.label)
            if case.method != "GET":
                self.studies.check(make)

    def exercise(self, operation):
        makers = [draft, collecting, waiting, finished]
        for mode in schemathesis.GenerationMode:
            for at, case in enumerate(cases(operation, mode)):
                reads = case.method == "GET" and not at
                for make in makers if reads else [makers[at % len(makers)]]:
                    self.send(case, make)


def cases(operation, mode):
    """Drawn before any is sent, since Hypothesis expects the same input to have the same outcome."""
    drawn = []

    @seed(0)
    @settings(
        max_examples=EXAMPLES, phases=[Phase.generate], database=None, deadline=None, suppress_health_check=HealthCheck
    )
    @given(operation.as_strategy(generation_mode=mode))
    def draw(case):
        drawn.append(case)

    with suppress(Unsatisfiable):  # a call that takes nothing cannot be made wrongly
        draw()
    return drawn


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_no_request_gets_a_500_or_an_answer_that_the_document_does_not_describe(database, tmp_path):
    with ExitStack() as running:
        variables = {"DATABASE_URL": running.enter_context(postgresql())} if database == "postgresql" else {}
        run = Run(server := running.enter_context(Server(tmp_path, **variables)))
        schema = schemathesis.openapi.from_url(f"{server.url}/api/v1/schema/")
        schema.config.generation.update(with_security_parameters=False)  # every request carries the token
        operations = [each.ok() for each in schema.get_all_operations()]
        for operation in operations:
            run.exercise(operation)
    print(f"{run.statuses.total():,} requests to {len(operations)} calls, {len(run.answered)} of which succeeded.")
    print("Statuses:", dict(run.statuses))
    assert not run.faults, "\n\n".join(f"{label}: {fault}" for label, fault in run.faults.items())
    assert len(run.answered) > len(operations) / 2
    assert "Traceback" not in server.log.read_text()
