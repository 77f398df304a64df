"""`blin beat`: Celery's clock, for a team."""

from typing import Any

from django.core.management.base import BaseCommand

from blin_site.celery import app
from experiments_app.management.serving import require_redis


class Command(BaseCommand):
    help = "Runs Celery beat, which regularly wakes the workers and has them delete expired sessions."
    requires_system_checks = []

    def handle(self, **options: Any) -> None:
        require_redis()
        self.stdout.write("Beat is starting. Press Ctrl+C to stop.")
        self.stdout.flush()
        app.start(["--quiet", "beat"])
