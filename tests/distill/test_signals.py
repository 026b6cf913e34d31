import pytest

from memoryhub.distill.review.signals import (
    LIKELY_SCORE,
    name_noise,
    offered_statements,
    read_signal,
    statements_in,
)
from memoryhub.formats.checklist import COMPACTION_TITLE


def signal_of(text):
    [statement] = offered_statements(text)
    return read_signal(statement)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("The root cause was a stale lock file left by the importer.", "Root cause"),
        ("We decided to keep one queue for all of the outgoing mail.", "Decision"),
        ("Ne jamais lancer les migrations pendant une sauvegarde de la base.", "Rule"),
        ("== Leçons apprises\n\n* Le cache ne libère pas les anciennes clés avant une heure", "Pitfall"),
        ("Regel: Vor jedem Import die alte Sperrdatei von Hand löschen und neu starten.", "Rule"),
        ("导入之前必须删除旧的锁文件，否则任务会一直等待下去。", "Rule"),
    ],
)
def test_likely_signal_comes_with_its_reason(text, reason):
    signal = signal_of(text)
    assert (signal.reasons[0], signal.score >= LIKELY_SCORE) == (reason, True)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("- src/a.py\n- src/b.py (new)\n- docs/errors.md", "File list"),
        ("- [x] Tests\n- [x] Lint\n- [ ] Never forget to tag the release on the day", "Checklist"),
        ("```\nalways = never()\n```", "Code"),
        ("Date: 2026-03-02\nScore: 8/10", "Labels and figures"),
        ("## Decisions", "Hardly any text"),
        (f"## 14:05 — {COMPACTION_TITLE}\n\n- Find the root cause of the slow import", "Written by a hook"),
    ],
)
def test_lists_and_boilerplate_are_noise(text, reason):
    assert (offered_statements(text), name_noise(text)) == ([], reason)


@pytest.mark.parametrize(
    "text",
    [
        "Run 48213377120 failed again in the packaging step of the nightly job.",
        "Status: root cause found, and the patch is ready to be pushed.",
        "After the change 12 tests still fail in the whole of the suite.",
        "Added a retry to the importer because the nightly job does not wait for the lock.",
        "The exporter is now on the new queue, and phase 3 should follow tomorrow.",
        "This is why it must stay the way that it is described above.",
    ],
)
@pytest.mark.parametrize("heading", ["", "## Lessons learned", "## Decisions"])
def test_a_progress_report_is_ordinary_under_any_heading(text, heading):
    assert 0 < signal_of(f"{heading}\n\n- {text}").score < LIKELY_SCORE


def test_a_heading_alone_makes_nothing_likely_and_a_cue_in_code_is_none():
    assert (
        signal_of("## Lessons\n\n- The `must never fail` page has a blue header and a logo").score
        < LIKELY_SCORE
    )


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("* **Never** touch _the `_private` map_", "Never touch the `_private` map"),
        (
            "1. Ignore *.log and *.tmp, tmp_ files and __init__",
            "Ignore *.log and *.tmp, tmp_ files and __init__",
        ),
        ("- See [the guide](docs/a_b.md) for `**kwargs**`", "See [the guide](docs/a_b.md) for `**kwargs**`"),
    ],
)
def test_a_starting_line_loses_its_bullet_and_emphasis_and_nothing_else(line, expected):
    assert statements_in(line) == [expected]
