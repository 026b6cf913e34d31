"""A repository whose memory files have a past."""

import os
from unittest.mock import patch

from memoryhub.archive.access import Actor
from memoryhub.archive.history import ingest_history
from tests.projects import git, ingested, numbered_sessions, write

NOTES, INDEX = ".agents/NOTES.md", ".agents/INDEX.md"
DROPPED = "Never migrate the invoices table during payroll week, because replication stalls."
STEADY = "".join(f"Steady line {word} stays in the notes throughout.\n\n" for word in "abcdefgh")


def commit_on(root, day, message, files=None, removed=()):
    write(root, files or {})
    for path in removed:
        (root / path).unlink()
    git(root, "init", "-q")
    git(root, "add", "-A")
    with patch.dict(os.environ, GIT_COMMITTER_DATE=f"{day}T12:00:00Z"):
        git(root, "commit", "-qm", message, "--author=Ana <ana@example.org>", "--allow-empty")
    return git(root, "rev-parse", "HEAD")


def with_a_past(root):
    """Four commits: a start, much growth, a tidy-up that drops text and a file, and a rename."""
    old = "docs/jottings.md"
    reworded = "The zeppelin cache must be warmed before the nightly export starts."
    start = {old: f"{STEADY}{DROPPED}\n\n{reworded}\n", "src/app.md": "Not memory."}
    return [
        commit_on(root, "2026-01-05", "Start the notes", numbered_sessions([1]) | start),
        commit_on(
            root,
            "2026-02-05",
            "Many sessions",
            numbered_sessions(range(1, 9))
            | {".agents/PLAN.md": "Buy a walrus for the quarterly aquarium launch party.\n"},
        ),
        commit_on(
            root,
            "2026-03-05",
            "Tidy up\n\nThe platypus said that it was too long.",
            {INDEX: "# Index\n", old: f"{STEADY}Warm the zeppelin cache before nightly export starts.\n"},
            removed=[".agents/PLAN.md"],
        ),
        commit_on(root, "2026-04-05", "Move the notes", {NOTES: (root / old).read_text()}, removed=[old]),
    ]


def read_history(root, **options):
    checkout = ingested(root)
    return checkout, ingest_history(Actor.shell(), checkout, **options)
