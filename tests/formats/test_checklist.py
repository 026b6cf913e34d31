from datetime import date

import pytest

from memoryhub.core.text import read_lines
from memoryhub.folders.listing import list_memory
from memoryhub.formats import registry
from memoryhub.formats.base import Files
from memoryhub.formats.checklist import State
from tests.samples import SAMPLES, needs_samples

TODAY = date(2026, 5, 2)
TABLE = "| Session | Date | Topic |\n|---|---|---|\n| {} | 2026-05-02 | Parser |"
COVERAGE = ".agents/TEST_COVERAGE_ANALYSIS.md"
CLOSED = {
    ".agents/sessions/012-parser.md": "# Parser\n\nRewrote it.",
    "PROMPT_REPRISE.md": "# Session 013\n\nTest the parser.",
    ".agents/SESSIONS_HISTORY.md": TABLE.format("12"),
    ".agents/INDEX.md": TABLE.format("012"),
    COVERAGE: "Updated in session 12.",
    ".agents/archives/COMPLETED_TASKS_ARCHIVE_2026-05.md": "# Tasks\n\n## Session 012 — Parser\n\n- Done",
}


def check_steps(paths, read, today):
    found = registry.classify_all(paths)
    return registry.check_steps(Files(found, lambda wanted: {path: read(path) for path in wanted}, today))


def check(files):
    return check_steps(files, lambda path: files[path].split("\n"), TODAY)


def missing(files):
    return [number for number, step in enumerate(check(files).steps, 1) if step.state is State.MISSING]


def test_a_closed_session_has_every_step_ticked():
    checklist = check(CLOSED)
    assert (checklist.session, [step.state for step in checklist.steps]) == ("012", [State.DONE] * 6)


@pytest.mark.parametrize(("step", "path"), list(enumerate(CLOSED, 1)))
def test_each_step_is_judged_by_its_own_file(step, path):
    assert missing(CLOSED | {path: "# Session 011"}) == [step]
    without = {name: text for name, text in CLOSED.items() if name != path}
    assert missing(without) == ([] if path == COVERAGE else [step])


def test_a_mention_is_no_entry_and_a_wave_is_no_live_file():
    index = {".agents/INDEX.md": "_Session en cours_ : 012", ".agents/backup/old/INDEX.md": TABLE.format(12)}
    assert missing(CLOSED | index) == [4]


def test_index_may_instead_say_that_the_session_is_over():
    assert missing(CLOSED | {".agents/INDEX.md": "_Session terminée_ : 012 — Parser"}) == []
    assert missing(CLOSED | {".agents/INDEX.md": "**Last session:** 011"}) == [4]


def test_a_bis_session_needs_entries_of_its_own():
    assert missing(CLOSED | {".agents/sessions/012bis-fix.md": "Fixed."}) == [3, 4, 5, 6]


@pytest.mark.parametrize(
    ("text", "current"),
    [
        ("# Session 012 terminée\n\n## Prochaine mission (013)", True),
        ("_Session suivante_ : 013", True),
        ("# Handoff\n\n**Next session:** 13", True),
        ("# Session 012\n\nLeave the docs for session 013.", False),
        ("# Session 012 terminée", False),
        ("# Handoff\n\n13 tests fail. Next: 130 more.", False),
    ],
)
def test_the_handoff_must_be_for_the_next_session(text, current):
    assert missing(CLOSED | {"PROMPT_REPRISE.md": text}) == ([] if current else [2])


def test_a_second_handoff_that_is_behind_is_named():
    step = check(CLOSED | {".agents/PROMPT_REPRISE.md": "# Session 007"}).steps[1]
    assert step.detail == "PROMPT_REPRISE.md; .agents/PROMPT_REPRISE.md is behind"


def test_coverage_counts_a_row_only_under_a_session_column():
    assert missing(CLOSED | {COVERAGE: "| Session | Tests |\n|---|---|\n| 12 | 4 |"}) == []
    assert missing(CLOSED | {COVERAGE: "| Tests | Module |\n|---|---|\n| 12 | parser |"}) == [5]


def test_a_daily_workspace_needs_todays_log():
    assert check({"memory/2026-05-01.md": "- a"}).steps[0].detail == "there is no memory/2026-05-02.md"
    assert missing({"memory/2026-05-02-api.md": "- a"}) == []
    assert check({"memory-bank/progress.md": "- a"}).steps == []


def test_the_note_of_a_compaction_is_not_the_agents_log():
    log = "# 2026-05-02\n\n## 10:00 — Context compacted\n\nOpen tasks:\n\n- retry\n"
    assert missing({"memory/2026-05-02.md": log}) == [1]
    assert missing({"memory/2026-05-02.md": f"{log}\n## 11:00 — Retry\n\nDone."}) == []


@needs_samples
@pytest.mark.parametrize(
    ("folder", "session", "steps"),
    [
        ("agents/magic-stick-at-050", "050", []),
        ("agents/magic-stick", "075", [6]),
        ("agents/bakery-gradle/bakery-plugin", "021", [6]),
        ("agents/plantuml-gradle/plantuml-plugin", "145", [5, 6]),
        ("agents/planner-gradle", "008", []),
        ("agents/jhipster-gradle-plugins", "008", [1, 2, 4, 5, 6]),
        ("markdown/plantuml-at-118/plantuml-plugin", "118", [3, 6]),
    ],
)
def test_real_folders(folder, session, steps):
    root = SAMPLES / folder
    files = {path: "\n".join(read_lines((root / path).read_bytes())) for path in list_memory(root).files}
    assert (check(files).session, missing(files)) == (session, steps)
