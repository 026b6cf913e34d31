"""What would pass for the latest session, and is not."""

from datetime import timedelta

import pytest
from django.utils import timezone

from memoryhub.agents.notes import write_checkpoint
from memoryhub.archive.models import Session
from memoryhub.formats.numbered.ledgers.ledger import scan_ledger
from tests.archive.rotating import DUE, WAVE, reports, run
from tests.in_git.team import briefing
from tests.projects import numbered_sessions, write

pytestmark = pytest.mark.django_db


def day(offset):
    return timezone.localdate() + timedelta(days=offset)


@pytest.mark.parametrize(
    "stray",
    [
        {".agents/sessions/084-old.md": "# Session 84\n\nDate: 2026-01-05\n\nAstray.\n"},
        {".agents/sessions/500-errors-postmortem.md": "# 500 errors\n\nDate: 2026-06-01\n\nAstray.\n"},
    ],
)
def test_a_stray_number_stays_takes_no_place_and_is_named(tmp_path, stray):
    root = write(tmp_path / "shop", DUE | stray)
    assert reports("rotate", root)[0]["wave"] == WAVE
    [status] = reports("status")
    [path] = stray
    assert (status["latest_session"], (root / path).exists()) == ("20", True)
    assert [warning.partition(" ")[0] for warning in status["warnings"]] == [path]
    assert "Astray" not in briefing(root)
    assert "session 020" in run("close", root, status=1).out


def test_a_jump_in_the_numbers_is_no_stray(tmp_path):
    later = {".agents/sessions/100-new.md": "# Session 100\n\nDate: 2026-06-01\n\nText.\n"}
    [status] = reports("status", write(tmp_path, DUE | later))
    assert (status["latest_session"], status["warnings"]) == ("100", [])


def test_one_numbered_file_among_daily_logs_does_not_come_first(tmp_path):
    logs = {f".agents/sessions/2026-06-0{n}.md": f"- Day {n}.\n" for n in (3, 4, 5)}
    write(tmp_path, logs | {".agents/sessions/007-audit.md": "# Plan 7 audit\n\nShelves.\n"})
    assert reports("status", tmp_path)[0]["latest_session"] == "2026-06-05"
    assert briefing(tmp_path).count("<file") == 1


def test_a_log_from_the_future_is_not_the_latest(tmp_path):
    write(tmp_path, {f"memory/{day(0)}.md": "- Tides.\n", f"memory/{day(365)}.md": "- Misdated.\n"})
    [status] = reports("status", tmp_path)
    assert status["latest_session"] == str(day(0))
    assert f"memory/{day(365)}.md is dated in the future" in status["warnings"][0]


def test_dated_reports_below_the_logs_are_not_the_log(tmp_path):
    reports_of_nights = {f"memory/dreaming/rem/{day(-n)}.md": "- Nothing new.\n" for n in range(3)}
    write(tmp_path, {f"memory/{day(-4)}.md": "- Fixed the ferry.\n", **reports_of_nights})
    told = briefing(tmp_path)
    assert ("ferry" in told, "Nothing new" in told) == (True, False)
    assert f"there is no memory/{day(0)}.md" in run("close", tmp_path, status=1).out
    assert reports("status")[0]["latest_session"] == str(day(-4))
    assert "dreaming" in run("search", "Nothing new", "--keyword").out


def test_a_session_with_a_hyphen_is_an_entry_and_an_abbreviated_one_gets_a_warning():
    ledger = scan_ledger(
        "SESSIONS_HISTORY.md", ["# History", "## Session-8", "a", "## S10", "b", "## S3 buckets"]
    )
    assert [entry.number for entry in ledger.entries] == [8]
    assert [(line, "Session 10" in reason) for line, reason in ledger.unplaced] == [(4, True)]


def test_sessions_in_a_history_that_was_put_aside_have_pages_and_do_not_rotate(tmp_path):
    aside = ".agents/archives/SESSIONS_HISTORY_1-2.md"
    write(tmp_path, numbered_sessions(range(11, 31)) | {aside: "## Session 2 — Early\n\nText.\n"})
    assert reports("rotate", tmp_path)[0]["wave"] == "Y2026-sessions-011-020"
    assert (Session.objects.get(number=2).title, (tmp_path / aside).exists()) == ("Early", True)


def test_a_memory_bank_under_docs_is_read_as_one(tmp_path):
    names = ("projectbrief", "productContext", "activeContext", "progress")
    write(tmp_path, {f"docs/memory-bank/{name}.md": f"# {name}\n\nText.\n" for name in names})
    assert (
        write_checkpoint(tmp_path, {"pending": "- x"}, False)["path"] == "docs/memory-bank/activeContext.md"
    )
    assert briefing(tmp_path).partition("# Current task")[2].count("<file") == 2


def test_a_folder_that_init_started_gets_an_english_pointer(tmp_path):
    run("init", tmp_path, "--layout", "asciidoc")
    write(tmp_path, {f".agents/sessions/{n:03}-a.adoc": f"= Session {n}\n" for n in range(1, 21)})
    run("rotate", tmp_path)
    index = (tmp_path / ".agents/INDEX.adoc").read_text()
    assert (index.count("_Active location_"), "Latest wave" in index, "Localisation" in index) == (
        1,
        True,
        False,
    )
