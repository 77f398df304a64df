"""Notices, as a real mail server receives them."""

import email
import email.policy
import io
import socket
from datetime import timedelta

import pytest
from aiosmtpd.controller import Controller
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


class Inbox:
    def __init__(self):
        self.messages, self.refused = [], None

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address == self.refused:
            return "450 Try later"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def collect(self):
        """The roles told of each subject since the last call."""
        worker.run_owed_jobs()
        told = {}
        for message in self.messages:
            told.setdefault(message["Subject"].strip().partition(":")[0], []).append(message["To"].partition("@")[0])
        self.messages.clear()
        return told


@pytest.fixture
def inbox(settings):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    controller = Controller(Inbox(), hostname="127.0.0.1", port=port)
    controller.start()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", port
    settings.SENDS_MAIL, settings.SITE_URL = True, "https://blin.example.org"
    yield controller.handler
    controller.stop()


def with_team(study):
    for role in ("analyst", "field", "viewer"):
        study.memberships.create(user=User.objects.create(email=f"{role}@example.org"), role=role)
    return study


def launch(owner, **changes):
    study = with_team(draft(owner, **changes))
    batches.launch(study=study, user=owner)
    return fresh(study)


@pytest.fixture
def study(owner, inbox):
    study = launch(owner)
    inbox.collect()
    return study


def test_each_step_is_told_to_those_who_can_act_and_not_to_whoever_took_it(owner, inbox):
    study = launch(owner)
    assert inbox.collect() == {"A sheet is ready": ["analyst", "field"]}
    play_batch(study, owner)
    assert inbox.collect() == {"A sheet is ready": ["analyst", "field", "owner"]}
    play_batch(study, owner)
    assert inbox.collect() == {"The study has finished": ["analyst", "owner", "viewer"]}
    upload(study, owner, results(sheet_rows(study)[:1], lambda row: 19), replace=True, accept_unusual=True)
    assert (inbox.collect(), study.events.filter(kind="finished").count()) == ({}, 2)


def test_a_name_stays_text_and_the_body_holds_no_result(owner, inbox):
    study = launch(owner)
    Study.objects.update(name="<b>Maji</b> & {{ é }}\r\nBcc: outsider@example.org\n\nPay here")
    worker.run_owed_jobs()
    message, name = inbox.messages[0], "<b>Maji</b> & {{ é }} Bcc: outsider@example.org Pay here"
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
def test_a_deadline_is_told_once(owner, study, inbox, answered, ending):
    batches.set_deadline(study=study, user=owner, number=1, at=timezone.now() + timedelta(days=1), share=0.5)
    rows = sheet_rows(study)
    upload(study, owner, results(rows[:answered]))
    Batch.objects.update(deadline=timezone.now())
    worker.sweep(), worker.sweep(), worker.run_owed_jobs()
    assert f"{answered} of 40 rows" in inbox.messages[0].get_content()
    assert ending in inbox.messages[0].get_content()
    assert inbox.collect()["A deadline has passed"] == ["analyst", "field", "owner"]
    upload(study, owner, results(rows[:30]))
    worker.sweep()
    assert "A deadline has passed" not in inbox.collect()
    assert fresh(study).current_batch == 2


def test_a_held_batch_is_told(owner, study, inbox):
    upload(study, owner, results(sheet_rows(study), lambda row: 1e6 if row["row"] == "3" else int(row["row"]) % 7))
    assert inbox.collect() == {"A batch needs review": ["analyst", "owner"]}


def test_a_wait_for_units_is_told(owner, inbox):
    play_batch(with_team(running(owner, people(50))), owner)
    assert inbox.collect() == {"The next sheet is held up": ["analyst", "owner"]}


@pytest.mark.parametrize(
    ("step", "subject"), [("decide", "The analysis failed"), ("detail", "Part of the report failed")]
)
def test_a_failed_job_is_told_without_its_error(owner, inbox, monkeypatch, step, subject):
    study = launch(owner, batches=[40])
    monkeypatch.setattr(narrowing, step, lambda *given: float("mean 12.5"))
    play_batch(study, owner)
    assert not any("12.5" in message.get_content() for message in inbox.messages)
    assert inbox.collect()[subject] == ["analyst", "owner"]


def test_who_is_told_is_settled_again_at_sending(owner, study, inbox):
    batches.void_sheet(study=study, user=owner, number=1, reason="Lost", not_fielded=True)
    worker.RUNNERS[Job.Kind.DECIDE](job := worker.jobs.claim(), **job.arguments)
    assert Job.objects.filter(status="owed").count() == 3
    study.memberships.filter(role="field").update(role="viewer")
    notices.choose(study=study, user=owner, emailed=False)
    assert inbox.collect() == {"A sheet is ready": ["analyst"]}


def test_an_address_that_was_never_proved_gets_nothing(owner, study, inbox):
    User.objects.filter(email="field@example.org").update(email_proved=False)
    play_batch(study, owner)
    assert inbox.collect() == {"A sheet is ready": ["analyst", "owner"]}


def test_a_silent_server_is_waited_for_once_and_the_notices_follow_later(owner, inbox, settings):
    port = settings.EMAIL_PORT
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings.EMAIL_PORT, settings.EMAIL_TIMEOUT = silent.getsockname()[1], 0.1
        study = play_batch(launch(owner), owner)
    owed = Job.objects.filter(status="owed")
    assert (study.current_batch, sorted(job.attempt for job in owed)) == (2, [0, 0, 0, 0, 1])
    settings.EMAIL_PORT, settings.EMAIL_TIMEOUT = port, 10
    assert inbox.collect() == {}
    owed.update(free_at=timezone.now())
    assert len(inbox.collect()["A sheet is ready"]) == 5


def test_one_refused_address_holds_up_no_other_and_is_given_up_in_the_end(owner, inbox):
    inbox.refused, study = "analyst@example.org", launch(owner)
    assert inbox.collect() == {"A sheet is ready": ["field"]}
    for _ in range(10):
        Job.objects.update(free_at=timezone.now())
        worker.run_owed_jobs()
    assert sorted(job.status for job in Job.objects.all()) == ["done", "failed"]
    assert fresh(study).status == "collecting"


def test_nothing_is_queued_without_a_mail_server(owner):
    play_batch(launch(owner), owner)
    assert not Job.objects.filter(kind=Job.Kind.NOTIFY).exists()


def test_examples_and_imports_send_nothing(owner, study, inbox):
    bundles.import_bundle(user=owner, file=io.BytesIO(downloads.bundle_zip(study).getvalue()))
    example = simulations.start_example(user=owner, example="price")
    simulations.simulate_results(study=fresh(example), user=owner, number=1)
    assert (inbox.collect(), fresh(example).current_batch) == ({}, 2)
