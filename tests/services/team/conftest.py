import email
import email.policy

import pytest
from aiosmtpd.controller import Controller

from tests.processes import free_port
from tests.studies import draft


class Postbox(list):
    """Pairs of a letter's recipients and the letter."""

    refusing = False
    refused = None  # one address

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address == self.refused:
            return "450 Try again later"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.refusing:
            return "451 Try again later"
        self.append((envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default)))
        return "250 OK"

    def last_to(self, address):
        return [letter.get_content() for to, letter in self if to == [address]][-1]


@pytest.fixture
def postbox(settings):
    """What a real mail server has received."""
    server = Controller(Postbox(), hostname="127.0.0.1", port=free_port())
    server.start()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = server.hostname, server.port
    settings.SENDS_MAIL, settings.SITE_URL = True, "https://blin.example.org"
    yield server.handler
    server.stop()


@pytest.fixture
def study(owner):
    return draft(owner)
