"""The site's public address."""

from urllib.parse import SplitResult, urlsplit

from django.core.exceptions import ImproperlyConfigured
from django.http.request import split_domain_port

USUAL_PORTS = {"http": "80", "https": "443"}


def public_address(text: str) -> SplitResult:
    """BLIN_URL as a browser writes an origin. Every part is empty if it is not set."""
    scheme, _, rest = text.strip().lower().rstrip("/").partition("://")
    host, port = split_domain_port(rest)
    if not text.strip():
        return urlsplit("")
    if scheme not in USUAL_PORTS or not host:
        raise ImproperlyConfigured(f"BLIN_URL is {text!r}. Give it as https://blin.example.org, with no path.")
    return urlsplit(f"{scheme}://{host}" + ("" if port in ("", USUAL_PORTS[scheme]) else f":{port}"))
