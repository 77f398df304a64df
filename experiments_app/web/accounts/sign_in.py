"""allauth's two pages that check a password, with a limit on wrong ones."""

from contextlib import ExitStack
from unicodedata import normalize

from allauth.account import views as allauth
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse_lazy

from experiments_app.services.team import accounts, limits
from experiments_app.web.limits import network_of, shows_limits
from experiments_app.web.study_views import Request, View

from .forms import ChangePasswordForm, SignInForm


@login_not_required
@shows_limits
def login(request: HttpRequest) -> HttpResponseBase:
    page = allauth.LoginView.as_view(
        form_class=SignInForm, extra_context={"first_start": accounts.setup_token() is not None}
    )
    return _guarded(page, request, request.POST.get("login", ""))


@shows_limits
def change_password(request: Request) -> HttpResponseBase:
    page = allauth.PasswordChangeView.as_view(form_class=ChangePasswordForm, success_url=reverse_lazy("account"))
    return _guarded(page, request, request.user.email)


def _guarded(page: View, request: HttpRequest, email: str) -> HttpResponseBase:
    """Counts first, so that guesses sent together cannot all slip under the limit, and refunds all but a wrong one."""
    if request.method not in ("POST", "PUT"):  # Django's form views take either
        return page(request)
    email, network = normalize("NFKC", email).strip().casefold(), network_of(request)
    counts = {
        limits.WRONG_FROM_NETWORK: [network],
        limits.WRONG_PASSWORDS: [network, email],
        limits.WRONG_FOR_ACCOUNT: [email],
    }
    with ExitStack() as refunds:
        for limit, who in counts.items():
            limit.spend(*who)
            refunds.callback(limit.refund, *who)
        response = page(request)
        if response.status_code != 302:
            refunds.pop_all()
        return response
