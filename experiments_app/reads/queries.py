"""Reads that the pages, the API and the services share."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.db.models import Count, QuerySet, Sum
from django.shortcuts import get_object_or_404
from django.utils import timezone

from experiments_app.engine.report import empty_report
from experiments_app.models import (
    Assignment,
    Batch,
    Decision,
    Heartbeat,
    Job,
    Protocol,
    RosterFile,
    Study,
    Treatment,
    Unit,
    Upload,
    bulk,
)

# Several missed beats, so that a busy database is not taken for a dead worker.
WORKER_SILENCE = timedelta(seconds=30)
LONGEST_SHOWN_MENU = 1_000


def batches(study: Study) -> QuerySet[Batch]:
    return Batch.objects.filter(study=study).live()


def batch(study: Study, number: int) -> Batch:
    return get_object_or_404(batches(study), number=number)


def voided_batches(study: Study) -> QuerySet[Batch]:
    return study.batches.filter(status=Batch.Status.VOID).order_by("pk")


def protocols(study: Study) -> QuerySet[Protocol]:
    return study.protocols.order_by("version")


def uploads(study: Study) -> QuerySet[Upload]:
    return Upload.objects.filter(study=study, revision__isnull=False).order_by("revision").defer("repeated")


def decisions(study: Study) -> QuerySet[Decision]:
    """The live decisions in order. Their large fields load only when they are read."""
    return study.decisions.filter(live=True).order_by("after").defer("state", "picture", "details")


def decision(study: Study, after: int) -> Decision:
    return get_object_or_404(decisions(study), after=after)


def report(study: Study) -> dict[str, Any]:
    latest = decisions(study).last()
    return latest.report if latest else empty_report()


def report_versions(study: Study) -> QuerySet[Decision]:
    """Each decision that finished the study, the oldest first."""
    return study.decisions.filter(final=True).order_by("pk").defer("state", "picture", "details")


def failed_job(study: Study) -> Job | None:
    return study.jobs.filter(kind=Job.Kind.DECIDE, status=Job.Status.FAILED).last()


def worker_is_up() -> bool:
    return Heartbeat.objects.filter(at__gte=timezone.now() - WORKER_SILENCE).exists()


def assignments(batch: Batch) -> QuerySet[Assignment]:
    return Assignment.objects.filter(pk__range=batch.keys).order_by("pk")


def treatments(batch: Batch) -> QuerySet[Treatment]:
    """A batch's menu."""
    return Treatment.objects.filter(pk__range=batch.keys).order_by("pk")


def has_long_menu(batch: Batch) -> bool:
    """Too long for a page. The classic rule can give every row a treatment of its own."""
    return Treatment.objects.filter(pk=batch.first_key + LONGEST_SHOWN_MENU).exists()


def packing_list(study: Study, batch: Batch) -> list[dict[str, Any]]:
    """How many rows get each treatment, from the lowest treatment up."""
    rows: Counter[tuple[float, ...]] = Counter()
    for levels, count in zip(*bulk.columns(treatments(batch).filter(rows__gt=0), "levels", "rows"), strict=True):
        rows[tuple(levels)] += count
    names = [factor.name for factor in study.design.factors]
    return [{"treatment": dict(zip(names, levels, strict=True)), "rows": rows[levels]} for levels in sorted(rows)]


def roster_files(study: Study) -> QuerySet[RosterFile]:
    return study.roster_files.filter(published=True).order_by("pk")


def roster_size(study: Study) -> int:
    return int(roster_files(study).aggregate(units=Sum("size", default=0))["units"])


def roster_groups(study: Study) -> Counter[tuple[str, str, int | None]]:
    """How many units have each stratum, cluster and wave."""
    groups: Counter[tuple[str, str, int | None]] = Counter()
    for file in roster_files(study):
        stored = Unit.objects.filter(pk__range=file.keys).values_list("stratum", "cluster", "wave")
        groups.update({row[:3]: row[3] for row in stored.annotate(units=Count("pk"))})
    return groups


def units(study: Study, *fields: str) -> Iterator[tuple[Any, ...]]:
    """These fields of every unit, in the order in which they were added."""
    for file in roster_files(study):
        for chunk in bulk.chunks(Unit.objects.filter(pk__range=file.keys).order_by("pk"), *fields):
            yield from zip(*chunk, strict=True)
