"""Whether the database can be used yet."""

from django.db import Error, connection
from django.db.migrations.executor import MigrationExecutor

_seen_migrated = False


def migrated() -> bool:
    """Once true, it stays true for the life of the process, and costs nothing."""
    global _seen_migrated
    if not _seen_migrated:
        try:
            executor = MigrationExecutor(connection)
            _seen_migrated = not executor.migration_plan(executor.loader.graph.leaf_nodes())
        except Error:
            connection.close()
    return _seen_migrated
