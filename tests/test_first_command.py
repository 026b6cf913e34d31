"""Whichever command comes first makes the database. Other tests start from a copy of a migrated one."""

import sys
from dataclasses import replace

import pytest

from tests.projects import numbered_sessions, write
from tests.support.commands import MANAGE

# A hook gives up on the hub after seconds, and a busy machine can take longer to make a database.
WITH_PATIENT_HOOKS = f"""
import sys

sys.path.insert(0, {str(MANAGE.parent)!r})
from memoryhub import cli
from memoryhub.agents import hooks

hooks.ANSWER_SECONDS = 120
cli.main()
"""


# One for each place that readies the database; `mcp`, `serve` and `backup --load` have theirs elsewhere.
@pytest.mark.parametrize(
    ("command", "status", "shown"),
    [
        ("ingest .", 0, "shop: 4 documents"),
        ("init .", 0, "Registered as shop"),
        ("rotate . --json", 0, '"slug": "shop"'),
        ("search work --keyword --json", 0, '"results": []'),
        ("close", 1, "shop: session 001"),
        ("connect codex", 0, "Connected."),
        ("hook session-start", 0, "001-work.md"),
    ],
)
def test_it_creates_and_migrates_the_database(empty_hub, tmp_path, command, status, shown):
    root = write(tmp_path / "shop", numbered_sessions([1]))
    assert not empty_hub.home.exists()
    if command.startswith("hook"):
        empty_hub = replace(empty_hub, program=(sys.executable, "-c", WITH_PATIENT_HOOKS))
    done = empty_hub.run(*command.split(), cwd=root, status=status)
    assert shown in done.stdout
    assert "database" not in done.stderr
    empty_hub.run("migrate", "--check", "--skip-checks")


DESCRIBE = """
from django.db import connection

look, cursor = connection.introspection, connection.cursor()
# Django widens the id of this table, which we never use, only when it migrates.
for table in sorted({*look.table_names()} - {"auth_group_permissions"}):
    for column in sorted(look.get_table_description(cursor, table)):
        print(table, column.name, column.type_code, column.null_ok, column.default)
    rules = look.get_constraints(cursor, table).values()
    facts = "columns", "unique", "foreign_key", "check", "index"
    print(sorted(str([rule[fact] for fact in facts]) for rule in rules))
on_sqlite = "SELECT name FROM sqlite_master WHERE type = 'trigger'"
on_postgresql = "SELECT tgname FROM pg_trigger WHERE NOT tgisinternal"
cursor.execute(on_sqlite if connection.vendor == "sqlite" else on_postgresql)
print(sorted(cursor.fetchall()))
cursor.execute("SELECT app, name FROM django_migrations")
print(sorted(cursor.fetchall()))
"""


def test_a_new_database_is_as_its_migrations_would_make_it(hub, empty_hub):
    empty_hub.run("migrate", "--skip-checks")
    made, migrated = (
        each.run("shell", "--no-imports", "--command", DESCRIBE).stdout for each in (hub, empty_hub)
    )
    assert "archive_blob_no_" in made
    assert made.splitlines() == migrated.splitlines()


def test_the_notes_of_changes_can_be_migrated_away_and_back(hub, tmp_path):
    def describe():
        return hub.run("shell", "--no-imports", "--command", DESCRIBE).stdout

    log = "memory/2026-03-13.md"
    hub.run("ingest", write(tmp_path / "shop", {log: "Met a walrus.\n"}))
    whole = describe()
    hub.run("migrate", "archive", "0014", "--skip-checks")
    hub.run("ingest", write(tmp_path / "shop", {log: "Met a quokka.\n"}))
    assert describe() == whole
    assert len(hub.json("search", "quokka")["results"]) == 1
