"""The triggers that make sealed rows immutable, for the tests that must get past them."""

from importlib import import_module
from types import SimpleNamespace

_MIGRATION = import_module("memoryhub.archive.migrations.0002_immutable_waves")
SEALED_TABLES = _MIGRATION.SEALED_TABLES


def create_triggers(connection):
    _MIGRATION.create_triggers(None, SimpleNamespace(connection=connection))


def drop_triggers(connection):
    _MIGRATION.drop_triggers(None, SimpleNamespace(connection=connection))
