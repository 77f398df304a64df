"""`blin web`: the web server alone, for a team."""

from importlib.util import find_spec
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import connection

from experiments_app.management.database import migrate
from experiments_app.management.serving import (
    add_address_arguments,
    greeting,
    require_redis,
    share_one_heap,
    take_turns_quickly,
)

THREADS = 4  # in each process. Each holds a database connection, and PostgreSQL allows 100 by default.


class Command(BaseCommand):
    help = "Migrates, then runs the web server under gunicorn. It needs `blin worker` beside it."

    def add_arguments(self, parser: CommandParser) -> None:
        add_address_arguments(parser)
        parser.add_argument("--workers", type=int, default=2, help=f"processes, of {THREADS} threads; 2 by default")

    def handle(self, *, host: str, port: int, workers: int, **options: Any) -> None:
        share_one_heap()
        require_redis()
        if workers < 1:
            raise CommandError("Give --workers as 1 or more.")
        if not find_spec("gunicorn"):
            raise CommandError("gunicorn does not run on Windows. Use `blin serve`, which takes the same settings.")
        migrate()
        take_turns_quickly()
        str(settings.SECRET_KEY)  # fetched now, so that an error page does not need the database

        def greet(arbiter: Any) -> None:
            self.stdout.write(greeting(host, arbiter.LISTENERS[0].getsockname()[1], shared_log=True))
            self.stdout.flush()
            connection.close()  # the processes that are forked next must not share it

        _run_gunicorn(
            bind=f"[{host}]:{port}" if ":" in host else f"{host}:{port}",
            workers=workers,
            threads=THREADS,
            when_ready=greet,
            preload_app=True,
            loglevel="warning",
            control_socket_disable=True,
        )


def _run_gunicorn(**options: Any) -> None:
    from gunicorn.app.base import BaseApplication

    from blin_site.wsgi import application

    class Gunicorn(BaseApplication):
        def load_config(self) -> None:
            for name, value in options.items():
                self.cfg.set(name, value)

        def load(self) -> Any:
            return application

    Gunicorn().run()
