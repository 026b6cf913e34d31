import pytest

from memoryhub.distill.review.signals import LIKELY_SCORE, read_signal, statements_in
from memoryhub.formats.checklist import COMPACTION_TITLE


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("The root cause was a stale lock file left by the importer.", "Root cause"),
        ("We decided to keep one queue for all of the outgoing mail.", "Decision"),
        ("Ne jamais lancer les migrations pendant une sauvegarde de la base.", "Rule"),
        ("== Leçons apprises\n\n* Le cache garde les anciennes clés pendant une heure entière", "Lesson"),
    ],
)
def test_likely_signal_comes_with_its_reason(text, reason):
    signal = read_signal(text)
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
    signal = read_signal(text)
    assert (signal.is_noise, signal.reasons) == (True, (reason,))


@pytest.mark.parametrize(
    "text",
    [
        "Run 48213377120 failed again in the packaging step of the nightly job.",
        "Status: root cause found, and the patch is ready to be pushed.",
        "After the change 12 tests still fail in the whole of the suite.",
    ],
)
def test_a_progress_report_is_ordinary(text):
    signal = read_signal(text)
    assert 0 < signal.score < LIKELY_SCORE
    assert signal.statements == ()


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
