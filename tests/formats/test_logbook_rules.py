"""Which sections are entries, which are the newest, and when a logbook rotates."""

from datetime import date

import pytest

from memoryhub.core.errors import HubError
from memoryhub.core.layout import Markup
from memoryhub.core.memory_block import write_block
from memoryhub.formats.logbook.finding import is_usual_path
from memoryhub.formats.logbook.order import age_of
from memoryhub.formats.logbook.scan import scan_logbook
from tests.core.made_up_secrets import made_up_secrets
from tests.logbooks import entry, plan, ralph


def scan(text):
    return scan_logbook("progress.md", text.split("\n")).entries


def sections(*titles):
    return "".join(f"## {title}\n\ntext\n\n" for title in titles)


def oldest_first(*titles):
    return [each.heading for each in sorted(scan(sections(*titles)), key=age_of)]


def rotated(text, **options):
    return plan(text, **options).edits["progress.txt"].decode()


@pytest.mark.parametrize(
    "path",
    [
        "progress.txt",
        "claude-progress.txt",
        "memory-bank/decisionLog.md",
        "a/b/c/DEV_LOG.adoc",
        "Lessons Learned.md",
    ],
)
def test_a_usual_name(path):
    assert is_usual_path(path)


@pytest.mark.parametrize(
    "path",
    ["CHANGELOG.md", "progress.py", "progress-bar.md", "a/b/c/d/progress.txt", "ralph/archive/progress.txt"],
)
def test_no_usual_name(path):
    assert not is_usual_path(path)


@pytest.mark.parametrize(
    "standing",
    [
        "## Current status\n\nLast updated: 2020-01-01\n\n",
        "## Environment\n\n- Verified: 2020-01-01\n\n",
        "## Codebase Patterns Discovered\n\n- 2020-01-01: use SQL\n\n",
        "## Current Status - 2020-01-01\n\ntext\n\n",
        "## Plan\n\n### Day 1\n\ntext\n\n",
        "## Findings (as of 2020-01-01)\n\ntext\n\n",
        "## Roadmap\n\n### Phase 1\n\na\n\n### Phase 2\n\nb\n\n",
        "## Template\n\n### 2020-01-01 - example\n\ntext\n\n",
        "## Notes for session 4\n\ntext\n\n",
        "| Date | Title |\n|---|---|\n| 2020-01-01 | one |\n| 2020-01-02 | two |\n\n",
        "<!--\n## 2020-01-01 hidden\n-->\n\n",
    ],
)
def test_standing_text_is_no_entry(standing):
    titles = ["2026-03-01 a", "2026-03-02 b", "2026-03-03 c"]
    assert [each.heading for each in scan(f"# Log\n\n{standing}{sections(*titles)}")] == titles


def test_entries_lie_under_headings_that_only_group():
    text = "".join(f"## Phase {n}\n\n### 2026-03-0{n} a\n\nx\n\n### 2026-04-0{n} b\n\ny\n\n" for n in (1, 2))
    assert len(scan(text)) == 4


def test_one_date_settles_how_the_others_are_read():
    assert scan(sections("3/4/2025", "2/27/2025"))[0].date == date(2025, 3, 4)
    assert scan(sections("3/4/2025", "27/2/2025"))[0].date == date(2025, 4, 3)
    assert [each.date for each in scan(sections("3/4/2025", "3/5/2025"))] == [None, None]


def test_numbers_that_start_again_are_later():
    titles = [f"Session {n} {run}" for run, last in (("a", 9), ("b", 3)) for n in range(1, last + 1)]
    assert oldest_first(*titles) == titles
    assert oldest_first(*reversed(titles)) == titles


def test_an_entry_without_a_date_or_a_number_goes_by_its_neighbours():
    titles = [
        "Session 1 (2026-03-01)",
        "Session 2",
        "2026-03-02 unnumbered",
        "Session 4 (2026-03-02)",
        "Session 5",
    ]
    assert oldest_first(*titles) == titles
    assert oldest_first(titles[-1], *titles[:-1]) == titles


def test_both_ends_stay_where_the_dates_do_not_tell_which_is_newest():
    after = rotated("".join(entry(n, "deep", hours=0) for n in range(1, 81)))
    assert [f"<{n}>" in after for n in (1, 2, 40, 79, 80)] == [True, True, False, True, True]


@pytest.mark.parametrize("comment", ["<!-- keep -->", "<!-- memoryhub:keep -->", "<!-- KEEP: still true -->"])
def test_an_entry_that_is_marked_to_keep_stays(comment):
    after = rotated(ralph().replace("- line 2 of <7>", comment))
    assert ("- line 0 of <7>" in after, "<8>" in after) == (True, False)


def test_the_hubs_block_stays_though_it_stands_in_an_old_entry():
    block = "\n".join(write_block(["- Rule: 2026-01-01 is a holiday"], "a" * 32, Markup.MARKDOWN))
    after = rotated(ralph().replace("- line 2 of <7>", block))
    assert (block in after, "<7>" in after) == (True, False)


def test_a_run_of_siblings_whose_end_is_in_doubt_stays_whole():
    entries = [entry(n, "siblings") for n in range(1, 41)]
    entries[4] += "## An afterthought\n\nmore <5>\n\n"
    after = rotated("".join(entries))
    assert (entries[4] in after, "<6>" in after) == (True, False)


def test_entries_that_an_open_fence_hides_do_not_leave_with_an_old_one():
    text = ralph(1, 3) + "```\n" + entry(200) + "```\ncode\n```\n" + "".join(map(entry, range(4, 80)))
    assert "<200>" in rotated(text)


def test_now_keeps_ten_of_a_file_that_is_under_its_limits():
    assert not plan(ralph(1, 30)).wave
    assert rotated(ralph(1, 30), manual=True).count("US-") == 10
    assert not plan(ralph(1, 10), manual=True).wave


def test_two_entries_stay_however_large():
    assert rotated("".join(entry(n, lines=400) for n in range(1, 5))).count("US-") == 2


def test_a_cut_that_gains_too_little_is_not_made_and_the_weight_is_named():
    planned = plan(ralph(1, 6).replace("- Standing rule", "- rule\n" * 600))
    assert not planned.wave
    assert 'the standing section "Codebase Patterns", at line 5, holds 607 lines' in str(planned.notices[0])


def test_the_wave_is_named_for_the_year_the_file_and_the_range_and_open_boxes_are_counted():
    planned = plan(
        ralph().replace("- line 1 of <3>", "- [ ] open\n- [x] done").replace("- line 1 of <80>", "- [ ] new")
    )
    assert (planned.wave.name, planned.open_tasks) == ("Y2026-progress.txt-2025-11-21-to-01-13", 1)


def test_a_secret_in_a_heading_is_masked_in_the_outline():
    secret = made_up_secrets()["github"][1]
    assert secret not in str(plan(ralph().replace("US-003", secret)).outline)


def test_conflict_markers_stop_it():
    with pytest.raises(HubError, match="merge conflict"):
        plan(ralph() + "<<<<<<< HEAD\n")


def test_the_direction_is_remembered_when_only_one_days_entries_are_left():
    def of_day(day, numbers):
        return "".join(f"## 2026-03-0{day}\n\n- <{n}>\n" + "- text\n" * 6 for n in reversed(numbers))

    pointer, _, entries = rotated(of_day(2, range(30, 70)) + of_day(1, range(30))).partition("\n\n")
    after = rotated(f"{pointer}\n\n{of_day(2, range(70, 100))}{entries}")
    assert [f"<{n}>" in after for n in (99, 80, 50)] == [True, True, False]


@pytest.mark.parametrize(
    "newest",
    [
        "## Session 81: move to API 2023-06-01\n\nDate: 2026-03-01\n\n<81>\n",
        "## 2025-02-26 - a slip in the year\n\n<81>\n",
        "# Progress\n\nStarted: 2025-01-01\n\n" + entry(81),
    ],
)
def test_an_old_date_on_the_newest_entry_does_not_make_it_leave(newest):
    assert "<81>" in rotated(ralph() + newest)


@pytest.mark.parametrize(
    "form",
    [
        "## Session {n}\n\n{body}\n## Current Status\n\nof <{n}>\n\n",
        "## Session {n}\n\n{body}\n===== 42 passed in 3.1s =====\nRun:\n# start the server\nof <{n}>\n\n",
        "## Use queue <{n}>\n\n### Date\n\n2026-03-01 {n:02}:00\n\n### Why\n\n{body}\n",
        '<a id="<{n}>"></a>\n\n## Session {n}\n\n{body}\n',
        f"{'-' * 20}\nSession {{n}}\n{'-' * 20}\n\n## Topic <{{n}}>\n\n{{body}}\n",
    ],
)
def test_an_entry_moves_whole(form):
    entries = [form.format(n=n, body=f"- of <{n}>\n" * 30) for n in range(1, 21)]
    after = rotated("".join(entries))
    assert {after.count(f"<{n}>") for n in range(1, 21)} == {0, entries[0].count("<1>")}


def test_a_slip_in_one_headings_level_does_not_swallow_the_later_entries():
    assert (
        len(scan(sections(*(f"Session {n}" for n in range(1, 9))).replace("## Session 3", "# Session 3")))
        == 8
    )


def test_the_patterns_stay_though_they_stand_under_an_entrys_heading():
    assert "Codebase" in rotated(
        "".join(entry(n, "framed") for n in range(1, 81)).replace("- line 5 of <1>", "## Codebase Patterns")
    )


def test_a_date_without_a_year_is_no_ordinal():
    assert scan(sections("Mar 4", "Mar 5", "Mar 6")) == []


@pytest.mark.parametrize(
    "form",
    [
        "Session {n}\n\n## Fix {word}\n\ntext\n\n",
        "---\nFix {word}\n\nDate: 2026-03-0{n}\n\ntext\n\n",
        "Session {n}\n~~~~~~~~~\ntext\n\n",
        "Session {n} broke the {word}.\n\n",
    ],
)
def test_plain_lines_that_may_not_bound_their_entries_are_no_titles(form):
    words = ["login", "search", "export", "cache"]
    assert scan("".join(form.format(n=n, word=word) for n, word in enumerate(words, 1))) == []


def test_a_range_of_days_counts_as_its_first():
    found = scan(sections("March 1-2, 2026", "March 9th & 10th, 2026"))
    assert [each.date for each in found] == [date(2026, 3, 1), date(2026, 3, 9)]
