"""Notices, as a real mail server receives them."""

import io
import socket
from datetime import timedelta

import pytest
from django.utils import timezone

from experiments_app import downloads
from experiments_app.engine import narrowing
from experiments_app.models import Batch, Job, Study, User
from experiments_app.services.keeping import bundles
from experiments_app.services.running import batches, simulations
from experiments_app.services.team import notices
from experiments_app.services.work import worker
from tests.rosters import people, running
from tests.studies import draft, fresh, play_batch, results, sheet_rows, upload

pytestmark = pytest.mark.django_db


def collect(postbox):
    """The roles told of each subject since the last call."""
    worker.run_owed_jobs()
    told = {}
    for _, letter in postbox:
        told.setdefault(letter["Subject"].strip().partition(":")[0], []).append(letter["To"].partition("@")[0])
    postbox.clear()
    return told


def with_team(study):
    for role in ("analyst", "field", "viewer"):
        study.memberships.create(user=User.objects.create(email=f"{role}@example.org"), role=role)
    return study


def launch(owner, **changes):
    study = with_team(draft(owner, **changes))
    batches.launch(study=study, user=owner)
    return fresh(study)


@pytest.fixture
def study(owner, postbox):
    study = launch(owner)
    collect(postbox)
    return study


def test_each_step_is_told_to_those_who_can_act_and_not_to_whoever_took_it(owner, postbox):
    study = launch(owner)
    assert collect(postbox) == {"A sheet is ready": ["analyst", "field"]}
    play_batch(study, owner)
    assert collect(postbox) == {"A sheet is ready": ["analyst", "field", "owner"]}
    play_batch(study, owner)
    assert collect(postbox) == {"The study has finished": ["analyst", "owner", "viewer"]}
    upload(study, owner, results(sheet_rows(study)[:1], lambda row: 19), replace=True, accept_unusual=True)
    assert (collect(postbox), study.events.filter(kind="finished").count()) == ({}, 2)


def test_a_name_stays_text_and_the_body_holds_no_result(owner, postbox):
    study = launch(owner)
    Study.objects.update(name="<b>Maji</b> & {{ é }}\r\nBcc: outsider@example.org\n\nPay here")
    worker.run_owed_jobs()
    message, name = postbox[0][1], "<b>Maji</b> & {{ é }} Bcc: outsider@example.org Pay here"
    assert (message["Subject"].strip(), message["Bcc"]) == (f"A sheet is ready: {name}", None)
    assert message.get_content_type() == "text/plain"
    assert message.get_content().splitlines() == [
        f"Study: {name}",
        "",
        "Issued the sheet for batch 1, with 40 rows.",
        "Download it from the study's page.",
        "",
        f"https://blin.example.org/studies/{study.pk}/",
        "",
        f"To stop this study's emails: https://blin.example.org/studies/{study.pk}/emails/",
    ]


@pytest.mark.parametrize(("answered", "ending"), [(10, "stays open."), (30, "enough to close it.")])
def test_a_deadline_is_told_once(owner, study, postbox, answered, ending):
    batches.set_deadline(study=study, user=owner, number=1, at=timezone.now() + timedelta(days=1), share=0.5)
    rows = sheet_rows(study)
    upload(study, owner, results(rows[:answered]))
    Batch.objects.update(deadline=timezone.now())
    worker.sweep(), worker.sweep(), worker.run_owed_jobs()
    assert f"{answered} of 40 rows" in postbox[0][1].get_content()
    assert ending in postbox[0][1].get_content()
    assert collect(postbox)["A deadline has passed"] == ["analyst", "field", "owner"]
    upload(study, owner, results(rows[:30]))
    worker.sweep()
    assert "A deadline has passed" not in collect(postbox)
    assert fresh(study).current_batch == 2


def test_a_held_batch_is_told(owner, study, postbox):
    upload(study, owner, results(sheet_rows(study), lambda row: 1e6 if row["row"] == "3" else int(row["row"]) % 7))
    assert collect(postbox) == {"A batch needs review": ["analyst", "owner"]}


def test_a_wait_for_units_is_told(owner, postbox):
    play_batch(with_team(running(owner, people(50))), owner)
    assert collect(postbox) == {"The next sheet is held up": ["analyst", "owner"]}


@pytest.mark.parametrize(
    ("step", "subject"), [("decide", "The analysis failed"), ("detail", "Part of the report failed")]
)
def test_a_failed_job_is_told_without_its_error(owner, postbox, monkeypatch, step, subject):
    study = launch(owner, batches=[40])
    monkeypatch.setattr(narrowing, step, lambda *given: float("mean 12.5"))
    play_batch(study, owner)
    assert not any("12.5" in message.get_content() for _, message in postbox)
    assert collect(postbox)[subject] == ["analyst", "owner"]


def test_who_is_told_is_settled_again_at_sending(owner, study, postbox):
    batches.void_sheet(study=study, user=owner, number=1, reason="Lost", not_fielded=True)
    worker.RUNNERS[Job.Kind.DECIDE](job := worker.jobs.claim(), **job.arguments)
    assert Job.objects.filter(status="owed").count() == 3
    study.memberships.filter(role="field").update(role="viewer")
    notices.choose(study=study, user=owner, emailed=False)
    assert collect(postbox) == {"A sheet is ready": ["analyst"]}


def test_an_address_that_was_never_proved_gets_nothing(owner, study, postbox):
    User.objects.filter(email="field@example.org").update(email_proved=False)
    play_batch(study, owner)
    assert collect(postbox) == {"A sheet is ready": ["analyst", "owner"]}


def test_a_silent_server_is_waited_for_once_and_the_notices_follow_later(owner, postbox, settings):
    port = settings.EMAIL_PORT
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings.EMAIL_PORT, settings.EMAIL_TIMEOUT = silent.getsockname()[1], 0.1
        study = play_batch(launch(owner), owner)
    owed = Job.objects.filter(status="owed")
    assert (study.current_batch, sorted(job.attempt for job in owed)) == (2, [0, 0, 0, 0, 1])
    settings.EMAIL_PORT, settings.EMAIL_TIMEOUT = port, 10
    assert collect(postbox) == {}
    owed.update(free_at=timezone.now())
    assert len(collect(postbox)["A sheet is ready"]) == 5


def test_one_refused_address_holds_up_no_other_and_is_given_up_in_the_end(owner, postbox):
    postbox.refused, study = "analyst@example.org", launch(owner)
    assert collect(postbox) == {"A sheet is ready": ["field"]}
    for _ in range(10):
        Job.objects.update(free_at=timezone.now())
        worker.run_owed_jobs()
    assert sorted(job.status for job in Job.objects.all()) == ["done", "failed"]
    assert fresh(study).status == "collecting"


def test_nothing_is_queued_without_a_mail_server(owner):
    play_batch(launch(owner), owner)
    assert not Job.objects.filter(kind=Job.Kind.NOTIFY).exists()


def test_examples_and_imports_send_nothing(owner, study, postbox):
    bundles.import_bundle(user=owner, file=io.BytesIO(downloads.bundle_zip(study).getvalue()))
    example = simulations.start_example(user=owner, example="price")
    simulations.simulate_results(study=fresh(example), user=owner, number=1)
    assert (collect(postbox), fresh(example).current_batch) == ({}, 2)
