"""A study's audit trail, a page at a time and the latest first."""

from dataclasses import dataclass
from datetime import datetime

from django.core.paginator import Page, Paginator
from django.db.models import Max

from experiments_app.models import Event, Study
from experiments_app.prose.events import sentence

PER_PAGE = 100


@dataclass(frozen=True)
class Line:
    at: datetime
    user: str | None  # an address; None for the product itself, and for whatever came in a bundle
    from_bundle: bool
    kind: str
    sentence: str


def page(study: Study, number: str | int | None) -> tuple["Page[Event]", list[Line]]:
    """A number that is no page gives the nearest one."""
    found = Paginator(study.events.select_related("user").order_by("-pk"), PER_PAGE).get_page(number)
    imported = study.events.filter(kind="imported").aggregate(last=Max("pk", default=0))["last"]
    return found, [
        Line(e.at, e.user.email if e.user else None, e.pk < imported, e.kind, sentence(e.kind, e.details))
        for e in found
    ]
