import os
import shutil

import pytest

from memoryhub.archive.assess import plan_for
from memoryhub.archive.models import Blob, ColdWave, Event, Project, Revision, Rotation
from memoryhub.core import limits
from memoryhub.core.errors import HubError
from memoryhub.core.text import sha256
from memoryhub.rotation import rotating
from tests.archive.rotating import (
    DUE,
    FIRST_SESSION,
    HISTORY,
    INDEX,
    WAVE,
    WAVE_FOLDER,
    append,
    due_folder,
    reports,
    run,
)
from tests.faults import AGENT_LINE, SlowAppend, watch
from tests.projects import commit_all, contents, git, ingested, numbered_sessions, rotate_checkout, write

pytestmark = pytest.mark.django_db


@pytest.fixture
def root(tmp_path):
    return due_folder(tmp_path)


def waves_in(root):
    return sorted(path.name for path in root.glob(".agents/backup/*"))


def test_a_rotation_is_reported_and_recorded(root):
    [report] = reports("rotate", root)

    after = contents(root)
    hot_lines = sum(
        data.count(b"\n")
        for path, data in after.items()
        if "backup" not in path and ("INDEX" in path or "TASKS" in path)
    )
    [sealed] = report.pop("waves")
    assert (sealed["wave"], sealed["logbook"], sealed["hot_lines_after"]) == (WAVE, None, hot_lines)
    assert report == {
        "slug": "shop",
        "path": str(root),
        "rotated": True,
        "trigger": "cadence",
        "wave": WAVE,
        "hot_lines_before": 106,
        "hot_lines_after": hot_lines,
        "warnings": [],
        "error": None,
        "reason": None,
        "exported": [],
        "notices": [],
        "commits": [],
    }
    rotation = Rotation.objects.get()
    assert (rotation.wave.name, rotation.wave.origin, rotation.who) == (WAVE, "rotation", "command line")
    assert {
        file.path: (file.before.content, file.after and file.after.content) for file in rotation.files.all()
    } == {path: (data, after.get(path)) for path, data in DUE.items() if after.get(path) != data}
    assert Revision.objects.filter(document__path=INDEX).first().cause == "rotation"
    assert Event.objects.filter(verb="rotated", subject=WAVE).count() == 1


def test_every_byte_is_in_the_database_before_the_folder_is_touched(root, monkeypatch):
    def apply_edits(*arguments, **options):
        assert contents(root) == DUE
        assert {sha256(data) for data in DUE.values()} <= set(Blob.objects.values_list("pk", flat=True))
        return real(*arguments, **options)

    real = rotating.apply_edits
    monkeypatch.setattr(rotating, "apply_edits", apply_edits)
    assert reports("rotate", root)[0]["rotated"]


def test_cron_hears_of_a_rotation_once_and_never_of_standing_warnings(root):
    append(root / INDEX, "\nSee Y2025-sessions-001-002.\n")
    first = run("rotate", root)
    assert (first.out.startswith(f"shop: sealed {WAVE} (cadence), 108 -> "), first.err) == (True, "")

    files = contents(root)
    assert vars(run("rotate")) == {"out": "", "err": ""}
    assert "Y2025-sessions-001-002" in reports("rotate")[0]["warnings"][0]
    assert contents(root) == files


def test_an_idle_run_opens_no_file_and_makes_few_queries(root, monkeypatch, django_assert_max_num_queries):
    monkeypatch.setattr("memoryhub.folders.snapshot._FINE_TICK", 0)
    run("rotate", root)
    run("rotate")
    monkeypatch.setattr("memoryhub.folders.snapshot.read_file", lambda *_: pytest.fail("a file was read"))
    with watch() as operations, django_assert_max_num_queries(12) as queries:
        run("rotate")
    assert operations == []
    assert not any("archive_blob" in query["sql"] for query in queries.captured_queries)


def test_growing_from_one_session_to_forty_gives_three_waves(tmp_path):
    root = write(tmp_path / "shop", numbered_sessions([]))
    for number in range(1, 41):
        empty, grown = numbered_sessions([]), numbered_sessions([number])
        for path, text in grown.items():
            old = (root / path).read_text() if path in empty else ""
            addition = text.removeprefix(empty.get(path, ""))
            head, pointer, tail = old.partition("\n_Active location_")
            write(root, {path: head + addition + pointer + tail})
        run("rotate", root)
    assert waves_in(root) == [f"Y2026-sessions-{start:03}-{start + 9:03}" for start in (1, 11, 21)]


def test_a_dry_run_shows_the_diff_and_changes_nothing(root):
    append(root / HISTORY, "## Session 3\n\nPassword: hunter2-Xk91mQ\n")
    files = contents(root)
    done = run("rotate", root, "--dry-run")
    assert "\n-| 1 | 2026-03-02 | feat | work 1 |\n" in done.out
    assert f"rename to {WAVE_FOLDER}/sessions/001-work.md" in done.out
    assert f"shop: would seal {WAVE} (cadence)" in done.out
    assert "hunter2" not in done.out

    [report] = reports("rotate", "--dry-run")
    assert (report["rotated"], report["wave"], report["diff"] in done.out) == (False, WAVE, True)
    assert (contents(root), ColdWave.objects.count()) == (files, 0)


def test_now_rotates_what_is_not_due_and_makes_no_empty_wave(tmp_path):
    root = write(tmp_path / "shop", numbered_sessions(range(1, 13)))
    assert reports("rotate", root)[0]["reason"] == "not due"
    assert reports("rotate", "--now")[0]["trigger"] == "manual"
    assert run("rotate", "--now").out == "shop: nothing to move\n"
    assert waves_in(root) == ["Y2026-sessions-001-002"]


def test_a_paused_project_waits_but_still_gets_its_memory(root):
    ingested(root)
    Project.objects.update(auto_rotate=False)
    run("remember", "Deploy on Tuesdays", "--project", "shop")
    (root / ".agents/MEMORY.md").unlink(missing_ok=True)
    [report] = reports("rotate")
    assert (report["reason"], report["exported"]) == ("rotation is paused", [".agents/MEMORY.md"])
    assert reports("rotate", "shop", "--resume")[0]["rotated"]


def test_only_the_primary_checkout_rotates_unless_another_is_named(root, tmp_path):
    commit_all(root)
    git(root, "remote", "add", "origin", "git@example.org:team/shop.git")
    clone = shutil.copytree(root, root.with_name("spare"))
    assert [report["rotated"] for report in reports("rotate", tmp_path, "--now")] == [True, False]
    assert not reports("rotate", clone)[0]["rotated"]
    assert reports("rotate", clone, "--now")[0]["rotated"]
    assert (contents(clone / ".agents"), ColdWave.objects.count()) == (contents(root / ".agents"), 1)

    shutil.rmtree(clone)
    assert vars(run("rotate")) == {"out": "", "err": ""}


@pytest.mark.parametrize(
    ("marker", "job"), [("MERGE_HEAD", "merge"), ("rebase-merge/onto", "rebase"), ("BISECT_LOG", "bisect")]
)
def test_it_waits_while_git_is_busy(root, marker, job):
    commit_all(root)
    write(root / ".git", {marker: ""})
    assert f"a git {job} is in progress" in run("rotate", root, "--now").err
    assert git(root, "status", "--porcelain") == ""


def test_ledgers_reverted_with_git_use_the_same_wave_again(root):
    commit_all(root)
    run("rotate", root)
    rotated = contents(root / ".agents")
    git(root, "checkout", "--", ".")
    assert reports("rotate")[0]["wave"] == WAVE
    assert (contents(root / ".agents"), ColdWave.objects.count()) == (rotated, 1)


def test_one_failing_project_stops_no_other(tmp_path, monkeypatch):
    conflicted, gone, buggy, sound = (due_folder(tmp_path, name) for name in ("a", "b", "c", "d"))
    append(conflicted / INDEX, "<<<<<<< HEAD\n")
    run("ingest", tmp_path)
    shutil.rmtree(gone)
    apply = rotating.apply_edits
    monkeypatch.setattr(
        rotating, "apply_edits", lambda root, *a, **o: 1 / 0 if root == buggy else apply(root, *a, **o)
    )

    errors = [report["error"] for report in reports("rotate", status=1)]

    assert ["merge conflict" in errors[0], "is gone" in errors[1], "ZeroDivision" in errors[2]] == [True] * 3
    assert (errors[3], waves_in(sound), waves_in(conflicted)) == (None, [WAVE], [])


def test_an_unknown_name_is_wrong_usage_but_the_others_are_rotated(root):
    assert "nowhere is neither a project nor a folder" in run("rotate", "nowhere", root, status=2).err
    assert waves_in(root) == [WAVE]


def test_a_write_during_the_rotation_is_rotated_with_the_rest(root):
    with watch(SlowAppend(root / INDEX)):
        [report] = reports("rotate", root)
    assert (report["rotated"], report["warnings"], waves_in(root)) == (True, [], [WAVE])
    assert AGENT_LINE in (root / INDEX).read_bytes()
    assert (root / WAVE_FOLDER / "INDEX.md").read_bytes() == DUE[INDEX] + AGENT_LINE


def test_a_previewed_plan_is_refused_once_the_folder_has_changed(root):
    checkout = ingested(root)
    previewed = plan_for(checkout, manual=True).fingerprint
    append(root / INDEX, "A new rule.\n")
    with pytest.raises(HubError, match="changed after the preview"):
        rotate_checkout(checkout, now=True, expected=previewed)
    current = plan_for(checkout, manual=True).fingerprint
    assert rotate_checkout(checkout, now=True, expected=current).rotated


@pytest.mark.parametrize("was_stored", [False, True])
def test_a_session_file_over_the_limit_stays_while_the_rest_rotate(root, was_stored):
    if was_stored:
        ingested(root)
    os.truncate(root / FIRST_SESSION, limits.MAX_FILE_BYTES + 1)
    [report] = reports("rotate", root)
    assert report["rotated"]
    assert any(f"{FIRST_SESSION} was not stored" in warning for warning in report["warnings"])
    assert (root / FIRST_SESSION).stat().st_size == limits.MAX_FILE_BYTES + 1
    assert not (root / WAVE_FOLDER / "sessions/001-work.md").exists()


def test_a_ledger_over_the_limit_stops_its_project(root):
    os.truncate(root / HISTORY, limits.MAX_FILE_BYTES + 1)
    assert f"{HISTORY} was not stored: it is over 10 MiB" in run("rotate", root, status=1).err
    assert waves_in(root) == []
