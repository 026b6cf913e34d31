from datetime import date

import pytest

from memoryhub.formats.facts import Facts, describe_session_file
from memoryhub.formats.numbered.ledgers.ledger import scan_ledger
from memoryhub.formats.numbered.ledgers.model import Form, LedgerEntry

MAY_3 = date(2026, 5, 3)
TABLE = "|===\n| # | Date | Type | Sujet | Score\n"


def scan(text, name="SESSIONS_HISTORY.adoc"):
    return scan_ledger(f".agents/{name}", text.split("\n"))


@pytest.mark.parametrize(
    ("text", "form", "start", "end"),
    [
        (TABLE + ".1+^.^| 012 | 3 mai 2026 | fix | **Kiln** timer | 8/10\n|===", Form.ROW, 3, 3),
        (TABLE + "| 012 | 2026-05-03 | fix | Kiln\ntimer | 8/10\n|===", Form.ROW, 3, 4),
        (TABLE + "\n| 012\n| 2026-05-03\n| fix\n| Kiln timer\n| 8/10\n|===", Form.ROW, 4, 8),
        (TABLE + "|===\n\n== Notes\n* a\n| 012 | 2026-05-03 | fix | Kiln timer | 8/10", Form.ROW, 7, 7),
        (
            "| Score | Date | Session | Type | Topic |\n| 8/10 | May 3, 2026 | #012 | fix | Kiln timer |",
            "row",
            2,
            2,
        ),
        (
            "== Session 012 — Kiln timer ✅\n*Date* : 2026-05-03\n_Type_ : fix\n__Score__ : 8/10\n",
            "section",
            1,
            4,
        ),
        (
            "### Kiln timer (Session 012)\n**Date:** 2026-05-03 | **Type:** fix | **Score:** 8/10",
            "section",
            1,
            2,
        ),
        (
            "= 2026-05-03 - Session 012: Kiln timer\n:type: fix\n:score: 8/10\n\n'''\n= Session 13",
            "section",
            1,
            3,
        ),
    ],
)
def test_every_form_gives_the_same_facts(text, form, start, end):
    assert scan(text).entries[0] == LedgerEntry(
        12, "", "012", form, start, end, MAY_3, "fix", "Kiln timer", "8/10"
    )


@pytest.mark.parametrize("opening", ["_Session 13bis_", "**Session 13bis**", "* Session #13bis"])
def test_one_line(opening):
    assert scan(f"{opening} (2026-05-03) : Kiln timer, 10/10 tests — 8/10 ✅").entries == [
        LedgerEntry(13, "bis", "13bis", Form.LINE, 1, 1, MAY_3, "", "Kiln timer, 10/10 tests", "8/10")
    ]


@pytest.mark.parametrize(
    ("label", "number"),
    [
        ("5", 5),
        ("005", 5),
        ("5bis", 5),
        ("005-correction", 5),
        ("5.1", 5),
        ("5-2", 5),
        ("-6", -6),
        ("neg6", -6),
    ],
)
def test_a_sessions_number_is_its_leading_integer(label, number):
    ledger = scan(
        f"{TABLE}| {label} | 2026-05-03\n|===\n\n_Session {label}_ (2026-05-03) : a\n\n== Session {label}"
    )
    assert [entry.number for entry in ledger.entries] == [number] * 3


@pytest.mark.parametrize(
    "rest", ["- 13 mai 2026", "- mai 2026", "-- 20 tests", "- 30 tests", ", 13 mai 2026"]
)
def test_a_number_in_a_title_makes_no_range(rest):
    assert [entry.number for entry in scan(f"== Session 12 {rest}").entries] == [12]


@pytest.mark.parametrize(
    "text",
    [
        "_Session en cours_ : 076",
        "_Lecon Session 2_ : never again",
        "Session 15 a comble ce manque.",
        "* _Sessions 1-125_ : see the archive",
        "----\n== Session 3\n----\n```\n_Session 4_ (2026-05-03) : a\n```",
        "== Prochaine session 12\n== Next session (13)\n== Rules since session 3\n== Roadmap (Session 4)",
        "== Session 2026-05-03\n== Session 3 mai 2026\n== Session 2026-05",
        "== Roadmap\n* Session 14 : plan\n=== Session 15 — plan",
        "| Plugin | Path | Session | Date\n| kiln | ../kiln | 12 | 2026-05-03",
        "| # | Date | Decision\n| 1 | 2026-05-03 | a",
        "| # | Task | Session | Date\n| 1 | a | 12 | 2026-05-03",
        "| Projet | Session | Date\n| kiln | 12 | 2026-05-03",
        "| # | Project | Session | Date\n| 1 | kiln | 0 (new) | 2026-05-03",
        TABLE + "\n| Step | Goal | Owner\n| 1 | a | b",
    ],
)
def test_not_entries(text):
    ledger = scan(text, "INDEX.adoc")
    assert (ledger.entries, ledger.unplaced) == ([], [])


@pytest.mark.parametrize(
    "header",
    ["| Date | Session | EPIC\n| 2026-05-03 | 12", "== Sessions\n| # | Date | EPIC\n| 12 | 2026-05-03"],
)
def test_a_sessions_table_may_cite_other_things(header):
    (entry,) = scan(f"{header} | Kiln timer", "INDEX.adoc").entries
    assert (entry.number, entry.title) == (12, "Kiln timer")


@pytest.mark.parametrize(
    "below", ["✅ | 13 | 2026-05-04 | fix | b | 8/10", "_Session 13_ (2026-05-04) : b", "\nA note."]
)
def test_a_row_does_not_swallow_what_is_not_its_own(below):
    entries = scan(f"{TABLE}| 12 | 2026-05-03 | fix | a | 8/10\n{below}\n|===").entries
    assert [(entry.number, entry.end) for entry in entries] == [(12, 3)]


def test_a_sections_story_may_mention_other_sessions():
    story = "* _Session 11_ : before\n=== Résultats Session 11\n=== Prochaine session 13\n* Session 13 : next"
    assert [(e.number, e.end) for e in scan(f"== Session 12\n{story}\n== Notes").entries] == [(12, 5)]


@pytest.mark.parametrize(
    ("text", "line", "reason"),
    [
        ("**Session 96-99** : features", 1, "several sessions"),
        ("== ⚠️ Sessions 3, 4, 5 — missing\ntext", 1, "several sessions"),
        (TABLE + "| 12/13 | 2026-05-03", 3, "several sessions"),
        (TABLE + "| EPIC A | 2026-05-03", 3, "no session number"),
        ("| 12 | 2026-05-03 | fix", 1, "no header"),
        (
            TABLE + "| 2 | 2026-05-03 | fix | a | 8/10| 25 | 2026-05-04 | fix | b | 9/10",
            3,
            "several sessions",
        ),
        ("== Roadmap\n| # | Date | Goal\n| 1 | 2026-05-03 | a", 2, "heading does not say"),
        ("== Historique des décisions\n| # | Date | Sujet\n| 1 | 2026-05-03 | a", 2, "heading does not say"),
        ("== Other projects\n| Who | Session | Date\n| kiln | 12 | 2026-05-03", 2, "heading does not say"),
        ("== Sessions\n| ID | Date | Title\n| 1 | 2026-05-03 | a", 2, "no session column"),
        ("- [x] Session 12 (2026-05-03) : a", 1, "a mark before"),
    ],
)
def test_what_cannot_be_placed_is_reported(text, line, reason):
    ledger = scan(text)
    assert ledger.entries == []
    assert [(found, reason in why) for found, why in ledger.unplaced] == [(line, True)]


def numbers(text, name="SESSIONS_HISTORY.md"):
    return [entry.number for entry in scan(text, name).entries]


def test_a_numbered_table_lists_sessions_unless_the_index_has_them_under_another_heading():
    articles = "## Articles\n| # | Date | Title |\n| 204 | 2026-05-03 | a |\n"
    sessions = "## Sessions\n### May\n| # | Date | Title |\n| 12 | 2026-05-03 | a |\n"
    assert numbers(articles + sessions, "INDEX.md") == numbers(sessions + articles, "INDEX.md") == [12]
    assert numbers("## Recent work\n| # | Date | Title |\n| 12 | 2026-05-03 | a |", "INDEX.md") == [12]


@pytest.mark.parametrize(
    ("table", "found"),
    [
        ("| PR | Merged in v2 |\n|---|---|\n| 412 | 2026-05-03 |\n| 413 | 2026-05-03 |", [12]),
        ("| EPIC | Goal |\n|---|---|\n| A | Kiln |\n| 13 | 2026-05-04 |", [12, 13]),
    ],
)
def test_a_row_strays_only_into_a_table_that_it_differs_from(table, found):
    assert numbers(f"| # | Date |\n|---|---|\n| 12 | 2026-05-03 |\n\n## Notes\n{table}") == found


def test_a_row_appended_to_a_history_of_sections_is_not_the_last_sections():
    assert numbers("## Session 3\nKiln.\n| 29 | 2026-05-03 | fix | Glaze | 8/10 |") == [3, 29]


@pytest.mark.parametrize("status", ["_Session en cours_ : 31", "*Last updated: 2026-05-03*"])
def test_a_status_line_at_the_end_is_not_the_last_sections(status):
    assert [entry.end for entry in scan(f"== Session 3\nKiln.\n\n{status}").entries] == [2]


@pytest.mark.parametrize(
    "text",
    [
        "-\u00a0Session 12 (2026-05-03) : Kiln",
        "##\u00a0Session\u00a012 : dimanche 3 mai 2026 — Kiln",
        "_Session 12_ (Sunday, May 3, 2026) : Kiln +",
        "| 📅 Date | 🔢 Session | 🎯 Focus |\n| 2026-05-03 | 12 | Kiln |",
    ],
)
def test_ornaments_change_nothing(text):
    assert [(e.number, e.date, e.title) for e in scan(text).entries] == [(12, MAY_3, "Kiln")]


def test_pointers_name_this_projects_waves():
    text = "_Y2026-sessions-1-9_\nkiln/.agents/backup/Y2026-sessions-2-3/\n----\nY2026-sessions-4-5\n----"
    assert scan(text).pointers == [(1, "Y2026-sessions-1-9")]


@pytest.mark.parametrize(
    ("name", "text", "facts"),
    [
        (
            "12-x.adoc",
            "= Archive Session 12 — Kiln\n:date: 2026-05-03\n:type: fix",
            Facts(MAY_3, "fix", "Kiln"),
        ),
        ("12-x.md", "---\ndate: 2026-05-03\ntitle: 'Kiln'\n---\n# Session 12", Facts(MAY_3, "", "Kiln")),
        ("12-x.md", "# 📋 Session 12 : Kiln\n| Score | 7.5/10 |", Facts(None, "", "Kiln", "7.5/10")),
        ("session-12-kiln-timer.log", "BUILD OK", Facts(title="kiln timer")),
        ("2026-05-03.md", "# 2026-05-03 — Kiln", Facts(MAY_3, "", "Kiln")),
        ("2026-05-03.md", "# Sessions: 2026-05-03\n**Summary:** Kiln", Facts(MAY_3, "", "Kiln")),
        ("2026-05-03.md", "# 2026-05-03\n## Kiln", Facts(MAY_3, "", "Kiln")),
        ("2026-05-03-kiln.md", "# Session: 2026-05-03 10:22:01 UTC", Facts(MAY_3, "", "kiln")),
        ("2026-05-03.md", "# 2026-05-03 (Sun)\n## Kiln", Facts(MAY_3, "", "Kiln")),
        ("2026-05-03.md", "# Mémoire du dimanche 3 mai 2026\n## Kiln", Facts(MAY_3, "", "Kiln")),
        ("2026-05-03T10-15.md", "", Facts(MAY_3)),
    ],
)
def test_session_files(name, text, facts):
    assert describe_session_file(f".agents/sessions/{name}", text.split("\n")) == facts
