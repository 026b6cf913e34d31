import sqlite3
from contextlib import closing

import pytest

from tests.projects import git, numbered_sessions, write
from tests.tools.real import REAL_TOOLS

RULE, ENTRY = "Oil the hinges on Fridays.", "Invoices are numbered without gaps."
TASK, PAST = "Mend the greenhouse door", "The zeppelin leaked at the seam."
SHOP = {
    **numbered_sessions(range(1, 9)),
    ".agents/sessions/001-work.md": f"# Session 1 — work 1\n\n{PAST}\n",
    "AGENT.md": f"# Instructions\n\n- {RULE}\n",
    "WORKING_MEMORY.md": f"# Doors\n\n## Pending\n\n- [ ] {TASK}\n",
    "src/main.py": "",
}


def commit(folder):
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message", "Connect")


def query(hub, sql):
    with closing(sqlite3.connect(hub.home / "hub.sqlite3", timeout=60)) as database, database:
        return database.execute(sql).fetchall()


@pytest.fixture
def hub(make_hub):
    """On SQLite alone: a tool has no network by which to reach another database."""
    return make_hub("sqlite")


@pytest.fixture
def shop(hub, tmp_path):
    root = write(tmp_path / "l'été 1", SHOP)
    git(root, "init", "--quiet", "--initial-branch=main")
    hub.run("remember", ENTRY, "--project", root)
    hub.run("export")
    return root


@pytest.fixture
def start(tmp_path):
    return lambda name: REAL_TOOLS[name](tmp_path / f"home-of-{name}")
