"""The first command creates the database, and the first after an upgrade migrates it."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.db import DatabaseError, OperationalError, connection, transaction

from memoryhub.archive.models import Hub
from memoryhub.core.errors import HubError
from memoryhub.core.home import keep_private
from memoryhub.core.hub_choice import require_chosen_hub
from memoryhub.core.secrets import RULES_VERSION

_MIGRATION_LOCK = 0x6D656D6F


def ensure_database() -> None:
    file = Path(connection.settings_dict["NAME"]) if connection.vendor == "sqlite" else None
    require_chosen_hub(file)
    if file and file.is_absolute():
        keep_private(file)
    # Comparing names takes a millisecond; loading Django's migration graph would slow every hook.
    shipped, applied = _shipped_migrations(), _applied_migrations()
    if any(app == "archive" for app, _ in applied - shipped):
        raise HubError("This database was written by a newer memoryhub. Upgrade this one.")
    if not shipped <= applied:
        from memoryhub.archive.schema import migrate

        with _one_migrator():
            _refuse_another_programs_database()
            if not applied and connection.vendor == "sqlite" and _wal_is_safe(sqlite3.sqlite_version_info):
                connection.cursor().execute("PRAGMA journal_mode=WAL")
            migrate()
    if (hub := Hub.current()).secret_rules != RULES_VERSION or hub.needs_purge:
        with _one_migrator():
            _finish_upkeep()


def _finish_upkeep() -> None:
    """Scan by new rules for secrets, and purge what a killed `redact` or `forget` left."""
    from memoryhub.archive.erasing import purge_database
    from memoryhub.projects.rescanning import scan_again

    if Hub.current().secret_rules != RULES_VERSION:
        scan_again()
    if Hub.current().needs_purge:
        # It needs room for a copy of the database. Without, the hub still works and the next command tries.
        with suppress(HubError, OperationalError):
            transaction.on_commit(purge_database)


def _refuse_another_programs_database() -> None:
    """Raise HubError if the database holds another program's tables.

    An agent's shell often holds the DATABASE_URL of the application that it works on.
    """
    ours = tuple(f"{app.label}_" for app in apps.get_app_configs())
    tables = connection.introspection.table_names()
    if "archive_hub" not in tables and any(not table.startswith(("django_", *ours)) for table in tables):
        raise HubError(
            "The database in DATABASE_URL holds another program's tables. Unset it, or name an empty one."
        )


def _shipped_migrations() -> set[tuple[str, str]]:
    return {
        (app.label, file.stem)
        for app in apps.get_app_configs()
        for file in Path(app.path, "migrations").glob("[0-9]*.py")
    }


def _applied_migrations() -> set[tuple[str, str]]:
    with connection.cursor() as cursor:
        try:
            cursor.execute("SELECT app, name FROM django_migrations")
        except DatabaseError:
            if "django_migrations" in connection.introspection.table_names(cursor):
                raise
            return set()
        return set(cursor.fetchall())


def _wal_is_safe(version: tuple[int, int, int]) -> bool:
    """Tell whether this version of SQLite is safe in WAL mode.

    Other versions have a race that can corrupt a database in WAL mode.
    """
    return version >= (3, 51, 3) or (3, 50, 7) <= version < (3, 51) or (3, 44, 6) <= version < (3, 45)


@contextmanager
def _one_migrator() -> Iterator[None]:
    if connection.vendor == "sqlite":
        from filelock import FileLock

        with FileLock(settings.DATA_FOLDER / "migrate.lock"):
            yield
        return
    connection.cursor().execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
    try:
        yield
    finally:
        connection.cursor().execute("SELECT pg_advisory_unlock(%s)", [_MIGRATION_LOCK])
