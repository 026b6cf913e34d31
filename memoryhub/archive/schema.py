"""Migrates the database so that a kill at any moment leaves each migration done or not begun."""

from typing import Any

from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.state import ProjectState


class Executor(MigrationExecutor):
    """Django commits a migration that makes an index before it records it. This commits both at once."""

    def __init__(self) -> None:
        super().__init__(connection)

    def apply_migration(self, *args: Any, **kwargs: Any) -> ProjectState:
        with connection.constraint_checks_disabled(), transaction.atomic():
            return super().apply_migration(*args, **kwargs)

    def unapply_migration(self, *args: Any, **kwargs: Any) -> ProjectState:
        with connection.constraint_checks_disabled(), transaction.atomic():
            return super().unapply_migration(*args, **kwargs)


def migrate() -> None:
    executor = Executor()
    executor.migrate(executor.loader.graph.leaf_nodes())
