"""Sends one email."""

from smtplib import SMTPException
from typing import Any

from django.conf import settings
from django.core.mail import send_mail
from django.template import Context
from django.template.engine import Engine

MAX_SUBJECT = 150


def carries_secrets() -> bool:
    """Whether a link that opens an account can be mailed. Built on a request's Host header, it could lead anywhere."""
    return bool(settings.SENDS_MAIL and settings.SITE_URL)


def send(to: str, template: str, **context: Any) -> None:
    """Plain text from `templates/mail/<template>.txt`, whose first line is the subject.

    Each string in the context is put on one line, so that a name can add neither a header nor a paragraph that seems
    to be ours. Raises OSError, as smtplib's errors all are, if the mail server is away or refuses.
    """
    flat = {name: " ".join(value.split()) if isinstance(value, str) else value for name, value in context.items()}
    text = Engine.get_default().get_template(f"mail/{template}.txt").render(Context(flat, autoescape=False))
    subject, _, body = text.strip().partition("\n")
    try:
        send_mail(" ".join(subject.split())[:MAX_SUBJECT], body.strip() + "\n", None, [to])
    except ValueError as error:  # an address that passes as one, yet cannot be put in an envelope
        raise SMTPException(str(error)) from error
