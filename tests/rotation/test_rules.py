import hashlib

import pytest

from memoryhub.core.errors import HubError
from memoryhub.formats.numbered.rotation.planner import plan_rotation
from memoryhub.formats.plan import Surroundings, diff_plan, measure
from memoryhub.formats.policy import Policy
from tests.generated_folders import TAG, rotate_in_memory, tidy_folder

INDEX = ".agents/INDEX.adoc"
HISTORY = ".agents/SESSIONS_HISTORY.adoc"
JANUARY = ".agents/archives/COMPLETED_TASKS_ARCHIVE_2026-01.adoc"
FEBRUARY = ".agents/archives/COMPLETED_TASKS_ARCHIVE_2026-02.adoc"


def plan_for(files, manual=False, **settings):
    return plan_rotation(files, Surroundings({}), Policy(**settings), manual=manual)


def told_in(content):
    return sorted({int(number) for number in TAG.findall(content.decode())})


def keep_only_session_9(text, path=HISTORY):
    """A ledger's text after a rotation with a window of one."""
    files = {
        path: text.encode(),
        ".agents/sessions/9-x.md": b"",
        ".agents/sessions/1-x.md": b"Date: 2026-01-02",
    }
    return plan_for(files, manual=True, window=1).apply(files)[path].decode()


@pytest.mark.parametrize(("last", "trigger"), [(10, None), (19, None), (20, "cadence"), (21, "cadence")])
def test_cadence_fires_at_a_multiple_or_after_it(last, trigger):
    assert plan_for(tidy_folder(last)).trigger == trigger


def test_window_and_cadence_are_settings():
    assert plan_for(tidy_folder(6), window=4, cadence=3).window == (3, 4, 5, 6)
    assert plan_for(tidy_folder(6), window=4, cadence=3).next_cadence == 9
    off = plan_for(tidy_folder(30), cadence=0)
    assert (off.trigger, off.next_cadence) == (None, None)


def test_nothing_to_move_means_no_wave():
    for files in ({}, tidy_folder(10), {INDEX: b"rule\n" * 600}):
        plan = plan_for(files, manual=True)
        assert (plan.trigger, plan.wave, plan.edits, plan.after) == (None, None, {}, plan.before)


def test_the_wave_holds_every_ledger_the_files_that_left_and_their_checksums():
    files = tidy_folder(12)
    wave = plan_for(files, manual=True).wave
    *copies, _ = wave.files
    assert wave.name == "Y2026-sessions-001-002"
    assert sorted(copies) == sorted(
        path.removeprefix(".agents/")
        for path in (INDEX, HISTORY, JANUARY, FEBRUARY, "sessions/001-work.adoc", "sessions/002-work.adoc")
    )
    assert wave.files["SHA256SUMS"].decode().splitlines() == [
        f"{hashlib.sha256(files[f'.agents/{path}']).hexdigest()}  {path}" for path in sorted(copies)
    ]


def test_the_same_wave_is_used_again_and_a_taken_name_gets_a_suffix():
    files, waves = tidy_folder(20), {"y2026-SESSIONS-001-010": "another"}
    first, after = rotate_in_memory(files, waves)
    again, after_again = rotate_in_memory(files, waves)
    assert (first.wave.name, first.wave.reused) == ("Y2026-sessions-001-010-2", False)
    assert (again.wave.name, again.wave.reused, after_again) == (first.wave.name, True, after)


@pytest.mark.parametrize(
    ("row", "name"),
    [
        ("| 1 | 31 déc. 2025", "Y2025-sessions-001-001"),
        ("| 1 | 01/02/2024", "Y2024-sessions-001-001"),
        ("| 1 | —", "Y2026-sessions-001-001"),
        ("| -6 | 2025-01-01\n| 0 | 2025-01-02", "Y2025-sessions-neg006-000"),
    ],
)
def test_the_waves_name_comes_from_the_sessions_that_leave(row, name):
    files = {INDEX: f"|===\n| # | Date\n{row}\n| 2 | 2026-01-01\n|===\n".encode()}
    assert plan_for(files, manual=True, window=1).wave.name == name


def test_over_a_limit_task_entries_leave_oldest_first_down_to_the_target():
    files = tidy_folder(10, task_lines=50)
    plan = plan_for(files)
    assert (plan.trigger, plan.wave.name) == ("threshold", "Y2026-sessions-001-006")
    assert told_in(plan.edits[JANUARY]) == [7, 8, 9, 10]
    assert plan.edits.keys() == {INDEX, JANUARY}
    assert 300 - 55 < plan.after.lines <= 300
    assert told_in(plan_for(files, target_percent=90).edits[JANUARY]) == [4, 5, 6, 7, 8, 9, 10]
    assert plan_for(files, max_hot_lines=700).trigger is None


def test_the_last_sessions_keep_their_task_entries_whatever_they_weigh():
    files = tidy_folder(10, task_lines=300)
    assert told_in(plan_for(files).edits[JANUARY]) == [9, 10]
    assert told_in(plan_for(files, task_sessions_kept=3).edits[JANUARY]) == [8, 9, 10]


def test_tokens_are_a_limit_too():
    files = tidy_folder(10)
    files[JANUARY] = files[JANUARY].replace(b"Task", b"long " * 400)
    plan = plan_for(files)
    assert (plan.trigger, plan.before.lines < 500, plan.after.tokens <= 7_200) == ("threshold", True, True)
    assert plan_for(files, max_hot_tokens=20_000).trigger is None


def test_a_rotation_that_cannot_help_does_not_run_and_the_weight_is_named():
    def heavy(last):
        files = tidy_folder(last)
        return files | {INDEX: files[INDEX] + b"== House rules\n" + b"Be careful.\n" * 999}

    plan = plan_for(heavy(12))
    assert plan.trigger is None
    assert INDEX in plan.notices[0].message
    assert '1,000 lines of them under "House rules"' in plan.notices[0].message
    assert plan_for(heavy(12), min_cut_percent=5).trigger == "threshold"
    assert plan_for(heavy(20)).trigger == "cadence"


def test_a_setting_keeps_fewer_files_than_the_window():
    files = tidy_folder(20)
    after = plan_for(files, session_files_kept=2).apply(files)
    assert [path[-13:-10] for path in after if "/sessions/" in path] == ["019", "020"]
    assert told_in(after[INDEX]) == list(range(11, 21))


def test_an_archive_goes_whole_and_an_empty_one_is_started_if_none_is_left():
    files = tidy_folder(21)
    assert plan_for(files).edits[JANUARY] is None
    del files[FEBRUARY]
    assert plan_for(files).edits[FEBRUARY] == b"= Archive des taches terminees (2026-02)\n"
    files[FEBRUARY] = files.pop(JANUARY)
    assert plan_for(files).edits[FEBRUARY] == b"= Tasks\n\n"


def test_an_archive_stays_while_its_unplaced_text_tells_of_the_window():
    files = tidy_folder(21)
    files[JANUARY] += b"== Sessions 11-12\n\nBoth at once.\n"
    assert plan_for(files).edits[JANUARY] == b"= Tasks\n\n== Sessions 11-12\n\nBoth at once.\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("= H\n\n== Session 1\nold\n\n=== Session 9\nnew\n", "= H\n\n=== Session 9\nnew\n"),
        ("== Session 9\n=== Session 1\nrecap\n", "== Session 9\n=== Session 1\nrecap\n"),
        ("== Session 1\nold\n_Session 9_ (2026-01-09) : new\n", "_Session 9_ (2026-01-09) : new\n"),
        ("== Session 9\n=== Session 10 : to plan\n", "== Session 9\n=== Session 10 : to plan\n"),
        ("= H\n\n'''\n== Session 1\n\n'''\n== Session 9\n", "= H\n\n'''\n== Session 9\n"),
        ("= H\n\n== Session 1\nold\n\n'''\n\nKept by the agent.\n", "= H\n\n'''\n\nKept by the agent.\n"),
        ("= H\n\n_Session 1_ : a\n\n_Session 2_ : b\n\n_Session 9_ : c\n", "= H\n\n_Session 9_ : c\n"),
        ("_Session 1_ : a\nwrapped\n* detail\n\n_Session en cours_ : 10\n", "\n_Session en cours_ : 10\n"),
        ("== Session 1\n```sh\nls\n\n== Session 2\n== Session 9\nnew\n", "== Session 9\nnew\n"),
    ],
)
def test_what_stays_of_a_ledger(before, after):
    assert keep_only_session_9(before) == after


@pytest.mark.parametrize(
    "text",
    [
        "== Session 9\n```sh\nls\n\n== Session 1\nmay be code\n",
        "== Session 1\n----\nls\n\n== Session 9\n----\nls\n----\n",
    ],
)
def test_text_that_an_open_fence_makes_doubtful_stays(text):
    assert keep_only_session_9(text) == text
    assert "code block" in plan_for({HISTORY: text.encode()}).notices[0].message


FRENCH = "_Localisation active_ : sessions 9-9. Derniere vague : `.agents/backup/Y2026-sessions-001-001/`"
ENGLISH = "_Active location_: sessions 9-9. Latest wave: `.agents/backup/Y2026-sessions-001-001/`"


@pytest.mark.parametrize(
    ("extension", "before", "after"),
    [
        ("adoc", "|===\n| # | Date\n|===\nEnd\n", f"|===\n| # | Date\n|===\n{FRENCH}\nEnd\n"),
        ("md", "| # | Date |\n|--|--|\n| 9 | x |", f"| # | Date |\n|--|--|\n| 9 | x |\n\n{ENGLISH}"),
        ("md", "# I\n\n## Rules\n", f"# I\n\n{ENGLISH}\n\n## Rules\n"),
        ("md", "a\n**Localisation active** : x\nb\n_Active location_: y\n", f"a\n{FRENCH}\nb\n"),
        ("adoc", "= I\n== Session 1\nold\n_Active location_: x\n", f"= I\n{ENGLISH}\n"),
        ("md", "# I\n\n```\n_Active location_\n```\n", f"# I\n\n{ENGLISH}\n\n```\n_Active location_\n```\n"),
        ("md", "", f"{ENGLISH}\n"),
    ],
)
def test_an_index_gets_exactly_one_pointer(extension, before, after):
    assert keep_only_session_9(before, f".agents/INDEX.{extension}") == after


def test_daily_logs_and_other_files_are_left_alone():
    others = {".agents/sessions/2026-01-05.md": b"", ".agents/sessions/README.md": b"", "AGENT.adoc": b""}
    plan = plan_for(tidy_folder(20) | others)
    assert plan.window[-1] == 20
    assert not plan.edits.keys() & others.keys()


def test_dangling_pointers_are_reported():
    text = (
        b"`backup/Y2026-sessions-001-009/`, `backup/Y2026-sessions-010-019/`, Y2026-sessions-{first}-{last}"
    )
    plan = plan_rotation({INDEX: text}, Surroundings({"Y2026-sessions-001-009": ""}), Policy())
    assert tuple(map(str, plan.notices)) == (
        f"{INDEX}, line 1: points to the wave Y2026-sessions-010-019, which does not exist",
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> topic\n", "line 2: resolve this merge conflict"),
        ("= Index\n".encode("utf-16") + b"\x00\xd8a", "damaged UTF-16"),
        ("= Index\n".encode("utf-16-le"), "save it again as UTF-8"),
    ],
)
def test_a_ledger_that_cannot_be_edited_safely_stops_the_project(content, message):
    with pytest.raises(HubError, match=f"{INDEX}.*{message}"):
        plan_for(tidy_folder(20) | {INDEX: content})


def test_a_files_size_does_not_depend_on_how_it_was_saved():
    text = "déjà\nvu\n"
    sizes = {measure([data]) for data in (text.encode(), text.replace("\n", "\r\n").encode("utf-16"))}
    assert [(size.lines, size.bytes, size.tokens) for size in sizes] == [(2, 10, 3)]


def test_the_diff_shows_edits_and_renames():
    files = tidy_folder(11)
    diff = list(diff_plan(plan_for(files, manual=True)))
    history = diff[diff.index(f"--- a/{HISTORY}") :]
    assert [line for line in history if line[0] in "+-"][:3] == [
        f"--- a/{HISTORY}",
        f"+++ b/{HISTORY}",
        "-| 001 | 2026-01-21 | fix | Corrigé <of 1> | 8/10",
    ]
    assert diff[-2:] == [
        "rename from .agents/sessions/001-work.adoc",
        "rename to .agents/backup/Y2026-sessions-001-001/sessions/001-work.adoc",
    ]
