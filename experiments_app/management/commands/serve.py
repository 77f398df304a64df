"""`blin serve`: the web server and the worker in one process."""

import signal
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.urls import reverse
from waitress import create_server

from blin_site.wsgi import application
from experiments_app.management.database import migrate
from experiments_app.services.accounts import setup_token
from experiments_app.tabular import MAX_BYTES
from experiments_app.tasks import start_worker

THREADS = 8
# A file a little over the limit still reaches the reader, whose refusal explains itself.
MAX_REQUEST_BYTES = 2 * MAX_BYTES


class Command(BaseCommand):
    help = "Migrates, then runs the web server and the worker in one process."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="8000 by default; 0 picks a free one")
        parser.add_argument(
            "--host", default="127.0.0.1", help="the address to listen on; this machine only by default"
        )

    def handle(self, *, port: int, host: str, **options: Any) -> None:
        try:
            server = create_server(
                application, host=host, port=port, threads=THREADS, max_request_body_size=MAX_REQUEST_BYTES
            )
        except (OSError, ValueError) as error:
            raise CommandError(f"Cannot listen on {host}:{port} ({error}). Choose another with --port.") from error
        migrate()
        start_worker()
        address = f"http://{'127.0.0.1' if host == '0.0.0.0' else host}:{server.effective_port}"
        lines = [f"BLiN Field is running at {address}/", f"Its data are in {settings.DATA_DIR}"]
        if token := setup_token():
            lines += [
                "",
                "Open this link to create your account. It works once:",
                address + reverse("setup", args=[token]),
            ]
        self.stdout.write("\n".join([*lines, "", "Press Ctrl+C to stop."]))
        self.stdout.flush()
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        server.run()
