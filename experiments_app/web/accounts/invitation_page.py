"""Where an invitation's link leads. Opening it changes nothing, since mail scanners open links."""

from django import forms
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from experiments_app import access
from experiments_app.models import Invitation, User
from experiments_app.services.changes import Refusal
from experiments_app.services.team import invitations, limits
from experiments_app.web.limits import network_of, shows_limits
from experiments_app.web.study_views import posted, refusals_on
from experiments_app.web.team.team_page import DUTIES, Role

from .account_page import ask_to_confirm
from .forms import NewAccountForm


@login_not_required
@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
@sensitive_post_parameters()
@shows_limits
def show(request: HttpRequest, secret: str) -> HttpResponse:
    try:
        invitation = invitations.find(secret)
    except Refusal as refusal:
        return render(request, "account/spent.html", {"reason": str(refusal)}, status=404)
    form = _form(request, invitation)
    if form.is_valid():
        with refusals_on(form):
            _accept(request, secret, form)
            messages.success(request, f"You have joined the team. Your role is {invitation.role}.")
            return redirect("study", invitation.study_id)
    context = {
        "invitation": invitation,
        "duty": DUTIES[Role(invitation.role)],
        "form": form,
        "joined": access.studies_of(request.user).filter(pk=invitation.study_id).first(),
        # Whether an address has an account is told, unasked, only to someone who reads its mail.
        "has_account": invitation.mailed and User.objects.filter(email=invitation.email).exists(),
    }
    return render(request, "account/invitation.html", context)


def _form(request: HttpRequest, invitation: Invitation) -> forms.Form:
    if request.user.is_authenticated:
        return forms.Form(posted(request))
    form = NewAccountForm(posted(request), initial={"email": invitation.email})
    form.fields["email"].disabled = bool(invitation.email)
    return form


def _accept(request: HttpRequest, secret: str, form: forms.Form) -> None:
    limits.JOINS_FROM_NETWORK.spend(network_of(request))
    if isinstance(request.user, User):
        invitations.accept(secret=secret, user=request.user)
    else:
        user = invitations.join(secret=secret, email=form.cleaned_data["email"], password=form.cleaned_data["password"])
        login(request, user)
        ask_to_confirm(request, user)
