from datetime import date

import pytest

from memoryhub.formats.names import can_mean_two_days, day_in_name, label_in_name
from memoryhub.formats.registry import classify


@pytest.mark.parametrize(
    ("path", "kind", "tier"),
    [
        (".agents/INDEX.adoc", "index", "hot"),
        (".Agents/index.MD", "index", "hot"),
        (".agents/SESSIONS_HISTORY.adoc", "history", "warm"),
        (".agents/archives/COMPLETED_TASKS_ARCHIVE_2026-04.adoc", "tasks", "hot"),
        ("PROMPT_REPRISE.adoc", "handoff", "hot"),
        (".agents/PROJECT_ESSENTIALS.adoc", "instructions", "hot"),
        (".agents/sessions/session-105-output.log", "session", "warm"),
        (".agents/sessions/075-fix/notes.md", "session", "warm"),
        (".agents/Sessions/2026-03-13.md", "log", "warm"),
        (".agents/encyclopedies/gradle.adoc", "reference", "cold"),
        (".agents/backup/w/sessions/075-fix/notes.md", "session", "cold"),
        (".agents/backup/w/chart.png", "attachment", "cold"),
        ("memory/archive/2025-01-01.md", "log", "warm"),
        ("memory/README.md", "reference", "warm"),
        ("docs/working-memory-auth.md", "working", "hot"),
        ("memory-bank/activeContext.md", "working", "hot"),
        (".agents/archives/SESSIONS_HISTORY_83-95.adoc", "old-history", "warm"),
        (".agents/backup/Y2026-progress.txt-03-01-to-03-09/ralph/progress.txt", "logbook", "cold"),
    ],
)
def test_a_path_has_a_kind_and_a_tier(path, kind, tier):
    role = classify(path)
    assert (role.kind.name, role.tier) == (kind, tier)


@pytest.mark.parametrize(
    "path",
    [
        "README.md",
        "docs/guide.md",
        "memory/pool.c",
        ".agents/skills/a/SKILL.md",
        ".agents/state.json",
        "src/MEMORY.md",
    ],
)
def test_other_files_are_not_memory(path):
    assert classify(path) is None


@pytest.mark.parametrize(
    ("name", "number", "suffix"),
    [("005-correction.adoc", 5, ""), ("13bis-x.adoc", 13, "bis"), ("neg6-a.md", -6, ""), ("-6-a.md", -6, "")],
)
def test_a_session_file_is_numbered_by_its_leading_integer(name, number, suffix):
    label = label_in_name(name)
    assert (label.number, label.suffix) == (number, suffix)


@pytest.mark.parametrize("name", ["2026-03-13-api.md", "2026_3_13.md", "20260313.md", "13-03-2026.md"])
def test_a_file_named_by_date_is_a_log_and_no_session(name):
    assert day_in_name(name) == date(2026, 3, 13)
    assert label_in_name(name) is None


@pytest.mark.parametrize("path", ["memory/2026/03/13.md", "memory/2026-03/13.md"])
def test_a_logs_date_may_be_spread_over_folders(path):
    assert classify(path).day == date(2026, 3, 13)


def test_a_name_that_can_mean_two_days_is_not_guessed():
    assert day_in_name("03-04-2026.md") is None
    assert can_mean_two_days("03-04-2026.md")
