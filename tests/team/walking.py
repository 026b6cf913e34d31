"""What the walks over every route share."""

import re
import shutil
from contextlib import contextmanager

from django.db import connection, transaction
from django.urls import URLResolver, get_resolver

from tests.projects import contents, write

# What changes by merely looking, or is derived from the archive.
INCIDENTAL = re.compile(
    r'"(django_session|search_\w+|distill_(rankstate|candidate|mention))"'
    r'|SET "last_used_at"'
)


def routes(patterns=None, outer=()):
    """Each with the names of its address's parts."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        parts = (*outer, *pattern.pattern.converters)
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, parts)
        else:
            yield pattern, parts


PARTS = {route.name: parts for route, parts in routes()}


def filled(value, objects):
    if isinstance(value, dict):
        return {key: filled(each, objects) for key, each in value.items()}
    return value.format(**objects) if isinstance(value, str) else value


@contextmanager
def undone(world):
    """Gives a list of what was changed, in the database or on disk, and puts it all back."""
    changes, savepoints = [], {}

    def note_write(execute, sql, *rest):
        if sql.startswith("SAVEPOINT"):
            savepoints[sql] = len(changes)
        elif sql.startswith("ROLLBACK TO "):
            del changes[savepoints[sql.removeprefix("ROLLBACK TO ")] :]
        elif sql.startswith(("INSERT", "UPDATE", "DELETE")) and not INCIDENTAL.search(sql):
            changes.append(sql[:60])
        return execute(sql, *rest)

    with transaction.atomic():
        with connection.execute_wrapper(note_write):
            yield changes
        transaction.set_rollback(True)
    if contents(world.vault.root) != world.files:
        changes.append("files")
        shutil.rmtree(world.vault.root)
        write(world.vault.root, world.files)
