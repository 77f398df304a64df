"""Whether the database's tables are the ones that this release expects."""

from django.db import connection
from django.db.migrations.loader import MigrationLoader

from experiments_app.services.changes import Refusal


def is_current() -> bool:
    """False if migrations are due. Refuses a database that a later release has upgraded."""
    loader = MigrationLoader(connection)
    applied, known = set(loader.applied_migrations), set(loader.graph.nodes)
    if any(app == "experiments_app" for app, _ in applied - known):
        raise Refusal("A later release has upgraded this database. Upgrade BLiN Field here too.", "database")
    return known <= applied


def has_been_used() -> bool:
    return any(app == "experiments_app" for app, _ in MigrationLoader(connection).applied_migrations)
