"""Migrates the database so that a kill at any moment leaves each migration done or not begun."""

from importlib import import_module
from typing import Any

from django.apps import apps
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
    if executor.loader.applied_migrations:
        executor.migrate(executor.loader.graph.leaf_nodes())
    else:
        _create(executor)


def _create(executor: Executor) -> None:
    """Make a new database from the models, in a tenth of the time that its migrations would take.

    So a migration that adds a trigger or a first row must add it here too. A test compares the schemas.
    """
    triggers = import_module("memoryhub.archive.migrations.0002_immutable_waves")
    executor.recorder.ensure_schema()
    with connection.schema_editor() as editor:
        for model in apps.get_models():
            if model._meta.can_migrate(connection):
                editor.create_model(model)
        triggers.create_triggers(apps, editor)
        for app, name in executor.loader.graph.nodes:
            executor.recorder.record_applied(app, name)
