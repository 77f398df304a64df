"""A forgotten password: asking for a link, and following it."""

import logging

from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from experiments_app.models import User
from experiments_app.services.team import accounts, limits, mail, passwords
from experiments_app.web.limits import network_of, shows_limits
from experiments_app.web.study_views import posted, refusals_on

from .forms import AddressForm, PasswordForm

log = logging.getLogger(__name__)


@login_not_required
@require_http_methods(["GET", "POST"])
@shows_limits
def forgotten(request: HttpRequest) -> HttpResponse:
    form, by_mail, sent = AddressForm(posted(request)), mail.carries_secrets(), False
    if by_mail and form.is_valid():
        email = accounts.address(form.cleaned_data["email"])
        limits.RESETS_FROM_NETWORK.spend(network_of(request))
        limits.LETTERS_TO_ADDRESS.spend("reset", email)
        try:
            passwords.mail_reset(email=email)
            sent = True
        except OSError as error:
            log.warning("A reset link could not be mailed: %r", error)
            limits.LETTERS_TO_ADDRESS.refund("reset", email)
            form.add_error(None, "The email could not be sent. Try again later, or ask whoever runs this server.")
    return render(request, "account/forgotten.html", {"form": form, "by_mail": by_mail, "sent": sent})


@login_not_required
@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
@sensitive_post_parameters()
def choose(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    holder = User.objects.filter(pk=user_id).first()
    if not (signer := passwords.signer_of(holder, token)):
        return render(request, "account/spent.html", {"reason": passwords.SPENT, "reset": True}, status=404)
    form = PasswordForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            login(request, passwords.set_password(user_id=user_id, token=token, password=form.cleaned_data["password"]))
            return redirect("studies")
    context = {"form": form, "holder": holder, "reclaims": signer is passwords.RECLAIM}
    return render(request, "account/choose.html", context)
