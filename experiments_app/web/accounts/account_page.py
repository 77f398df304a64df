"""One's own account: its address and its API tokens."""

import logging
from datetime import timedelta

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from experiments_app.models import User
from experiments_app.services.team import limits, mail, passwords, tokens
from experiments_app.web.limits import limited, shows_limits
from experiments_app.web.study_views import Request, posted, refusals_on

log = logging.getLogger(__name__)


class TokenForm(forms.Form):
    name = forms.CharField(max_length=80, help_text="What will use it, such as “nightly upload”.")
    days = forms.TypedChoiceField(
        label="Lasts",
        coerce=int,
        initial=90,
        choices=[(7, "7 days"), (30, "30 days"), (90, "90 days"), (365, "A year")],
    )


@require_http_methods(["GET", "POST"])
@never_cache
@limited(limits.TOKENS)
def show(request: Request) -> HttpResponse:
    """A new token is shown in the answer to its POST: a redirect would have to store it."""
    form, token = TokenForm(posted(request)), None
    if form.is_valid():
        name, lifetime = form.cleaned_data["name"], timedelta(days=form.cleaned_data["days"])
        form, token = TokenForm(), tokens.create_token(user=request.user, name=name, lifetime=lifetime)
    context = {"form": form, "token": token, "tokens": tokens.tokens_of(request.user)}
    return render(request, "account/show.html", context | {"by_mail": mail.carries_secrets()})


@require_POST
def revoke_token(request: Request) -> HttpResponse:
    tokens.revoke_token(user=request.user, key=request.POST.get("key", "").replace("\0", ""))
    messages.success(request, "That token no longer works.")
    return redirect("account")


@require_POST
@shows_limits
def send_confirmation(request: Request) -> HttpResponse:
    limits.LETTERS_TO_ADDRESS.spend("confirm", request.user.email)
    ask_to_confirm(request, request.user)
    return redirect("account")


def ask_to_confirm(request: HttpRequest, user: User) -> None:
    if user.email_proved or not mail.carries_secrets():
        return
    try:
        passwords.mail_confirmation(user)
        messages.info(request, f"To get notices, and to be able to reset your password, open the link sent to {user}.")
    except OSError as error:
        log.warning("A confirmation could not be mailed: %r", error)
        messages.warning(request, "The email to confirm your address could not be sent. Try again under Account.")


@require_http_methods(["GET", "POST"])
def confirm_address(request: Request, token: str) -> HttpResponse:
    """It takes the account's password as well as the link, so a stranger who is sent one confirms nothing."""
    form = forms.Form(posted(request))
    if form.is_valid():
        with refusals_on(form):
            passwords.confirm_address(user=request.user, token=token)
            messages.success(request, "Your address is confirmed.")
            return redirect("studies")
    return render(request, "account/confirm.html", {"form": form})
