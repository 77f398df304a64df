"""The one-time page that creates the owner's account."""

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from experiments_app.services.team import accounts
from experiments_app.web.study_views import posted, refusals_on

from .forms import NewAccountForm


@login_not_required
@sensitive_post_parameters()
def setup(request: HttpRequest, token: str) -> HttpResponse:
    if not accounts.setup_is_open(token):
        messages.info(request, "That set-up link has been used, or is not the one that was printed.")
        return redirect("account_login")
    form = NewAccountForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            email, password = form.cleaned_data["email"], form.cleaned_data["password"]
            login(request, accounts.create_owner(token=token, email=email, password=password))
            return redirect("studies")
    return render(request, "account/setup.html", {"form": form})
