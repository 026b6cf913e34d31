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
