"""`blin worker`: a Celery worker alone, for a team."""

import os
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from blin_site.celery import app
from experiments_app.management.serving import require_redis


class Command(BaseCommand):
    help = "Runs a Celery worker, which makes decisions, reports and rehearsals, and keeps deadlines."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--concurrency", type=int, default=2, help="jobs at once, a process each; 2 by default")

    def handle(self, *, concurrency: int, **options: Any) -> None:
        require_redis()
        if concurrency < 1:
            raise CommandError("Give --concurrency as 1 or more.")
        pool = "prefork" if hasattr(os, "fork") else "solo"
        alone = ["--without-heartbeat", "--without-mingle", "--without-gossip"]  # workers meet only in the database
        self.stdout.write("The worker is starting. Press Ctrl+C to stop.")
        self.stdout.flush()
        app.start(["--quiet", "worker", f"--pool={pool}", f"--concurrency={concurrency}", *alone])
