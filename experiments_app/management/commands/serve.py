"""`blin serve`: the web server and the worker in one process."""

import signal
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser
from filelock import FileLock, Timeout
from waitress import create_server

from blin_site.wsgi import site
from experiments_app.management.database import migrate
from experiments_app.management.serving import add_address_arguments, greeting, share_one_heap, take_turns_quickly
from experiments_app.tasks import start_worker
from experiments_app.transport.bodies import MAX_REQUEST_BYTES
from experiments_app.transport.full_disk import Channel

THREADS = 8


class Command(BaseCommand):
    help = "Migrates, then runs the web server and the worker in one process."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        add_address_arguments(parser)

    def handle(self, *, port: int, host: str, **options: Any) -> None:
        try:
            # The operating system holds the lock, and lets go of it however the process ends.
            held = FileLock(settings.DATA_DIR / "serve.lock").acquire(blocking=False)
        except Timeout:
            raise CommandError(
                f"Another `blin serve` is already running on {settings.DATA_DIR}. "
                "Use that one, stop it first, or set BLIN_DATA_DIR to another folder."
            ) from None
        with held:
            self._serve(host, port)

    def _serve(self, host: str, port: int) -> None:
        share_one_heap()  # before any thread starts
        try:
            server = create_server(
                site,
                host=host,
                port=port,
                ipv6=":" in host,  # so that a name such as localhost gives one socket
                threads=THREADS,
                max_request_body_size=MAX_REQUEST_BYTES,
                outbuf_overflow=2**25,  # a download waits for its client at 16 MB, so none needs the disk
                clear_untrusted_proxy_headers=False,  # the settings say which of them to believe
            )
        except (OSError, ValueError) as error:
            raise CommandError(f"Cannot listen on {host}:{port} ({error}). Choose another with --port.") from error
        server.channel_class = Channel
        migrate()
        take_turns_quickly()
        start_worker()
        self.stdout.write(greeting(host, server.effective_port))
        self.stdout.flush()
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        server.run()
