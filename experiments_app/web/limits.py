"""Rate limits on pages."""

from collections.abc import Callable
from functools import wraps
from ipaddress import IPv6Address, ip_address
from typing import Any

from allauth.account.adapter import get_adapter
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render

from experiments_app.services.team.limits import Limit, TooMany

from .study_views import View


def network_of(request: HttpRequest) -> str:
    """The client's address, as the trusted proxies report it. One IPv6 subscriber holds a whole /64."""
    address = ip_address(get_adapter().get_client_ip(request))
    if isinstance(address, IPv6Address):
        return str(address.ipv4_mapped or address.exploded[:19])
    return str(address)


def shows_limits(view: View) -> View:
    """Answers 429 when the view meets a limit."""

    @wraps(view)
    def answering(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        try:
            return view(request, *args, **kwargs)
        except TooMany as refusal:
            response = render(request, "429.html", {"reason": str(refusal)}, status=429)
            response["Retry-After"] = refusal.seconds
            return response

    return answering


def limited(limit: Limit) -> Callable[[View], View]:
    """Counts each POST against the user who is signed in."""

    def decorate(view: View) -> View:
        @shows_limits
        @wraps(view)
        def counted(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if request.method == "POST":
                limit.spend(request.user.pk)
            return view(request, *args, **kwargs)

        return counted

    return decorate
