"""Whole or not at all, and a commit only if asked."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from memoryhub.archive.models import Project
from tests.archive.rotating import FIRST_SESSION, INDEX, WAVE, WAVE_FOLDER, append, due_folder, reports, run
from tests.in_git.team import MEMORY, briefing, changes, clone, commit, committed, remember, work_tree
from tests.projects import commit_all, git, numbered_sessions, write

WAITS = "waits to be committed"


def test_commit_a_takes_the_wave_with_the_cuts(root):
    head = git(root, "rev-parse", "HEAD")
    assert WAITS in run("rotate", root).out
    assert git(root, "rev-parse", "HEAD") == head
    assert WAITS in run("status").out
    assert WAITS in briefing(root)

    git(root, "commit", "-qam", "work")

    assert changes(root) == []
    assert WAITS not in run("status").out + briefing(root)
    git(root, "push", "-q")
    run("ingest", clone(root))
    assert reports("verify")[0]["findings"] == []


def test_stash_and_clean_do_not_part_them(root):
    before = work_tree(root)
    run("rotate", root)
    after = work_tree(root)
    git(root, "clean", "-qfd")
    assert work_tree(root) == after
    git(root, "stash", "-q")
    run("rotate")
    assert work_tree(root) == before
    git(root, "stash", "pop", "-q")
    assert work_tree(root) == after


def test_what_the_person_had_staged_stays_as_it_was(root):
    append(root / INDEX, "Staged.\n")
    write(root, {"code": "staged"})
    git(root, "add", "-A")
    write(root, {"code": "not staged"})
    staged = git(root, "ls-files", "--stage").splitlines()
    run("rotate", root)
    assert [line for line in git(root, "ls-files", "--stage").splitlines() if WAVE not in line] == staged


def test_a_commit_holds_those_paths_alone_runs_nothing_and_is_not_pushed(root, tmp_path):
    program = write(tmp_path, {"program": f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n"}) / "program"
    program.chmod(0o755)
    commit(root, {".gitattributes": "*.bin filter=x\n", "data.bin": "data"}, push=True)
    write(root, {"code": "staged", "draft": "untracked", "data.bin": "diff"})
    git(root, "add", "code")
    run("ingest", root)
    remember("Use RS256")
    settings = (root / ".git/config").read_text()
    for hook in (
        "pre-commit",
        "prepare-commit-msg",
        "post-commit",
        "post-index-change",
        "reference-transaction",
    ):
        shutil.copy(program, root / ".git/hooks" / hook)
    for name in ("core.fsmonitor", "gpg.program", "filter.x.clean"):
        git(root, "config", name, program)
    git(root, "config", "commit.gpgSign", "true")

    [report] = reports("rotate", "--commit")

    assert not (tmp_path / "ran").exists()
    write(root, {".git/config": settings})
    assert report["commits"] == [git(root, "rev-parse", "--short", "HEAD")]
    assert git(root, "rev-parse", "HEAD^") == git(tmp_path / "origin.git", "rev-parse", "main")
    assert changes(root) == ["A  code", " M data.bin", "?? draft"]
    message = git(root, "log", "-1", "--format=%B")
    assert message.startswith(f"Rotate agent memory into {WAVE}\n")
    assert all(words in message for words in ("10 files", INDEX, MEMORY))


def test_the_setting_commits_what_an_earlier_run_left_and_then_is_silent(root):
    run("rotate", root)
    remember("Use RS256")
    run("export")
    Project.objects.update(auto_commit=True)
    assert "committed" in run("rotate").out
    assert changes(root) == []
    assert vars(run("rotate")) == {"out": "", "err": ""}


def test_cron_commits_on_no_other_branch(root):
    run("rotate", root)
    git(root, "switch", "-qc", "fix")
    assert "not committed: the branch fix" in run("rotate", "--commit").err
    assert FIRST_SESSION in committed(root)


def test_a_wave_that_was_unstaged_still_waits_and_is_committed_whole(root):
    run("rotate", root)
    git(root, "reset", "-q")
    assert WAITS in run("status").out
    run("rotate", "--commit")
    assert changes(root) == []


def test_a_plain_commit_takes_the_wave_alone_and_the_cuts_still_wait(root):
    run("rotate", root)
    git(root, "commit", "-qm", "work")
    assert WAITS in run("status").out
    run("rotate", "--commit")
    assert changes(root) == []
    append(root / INDEX, "A later thought.\n")
    assert reports("rotate", "--commit")[0]["commits"] == []


def test_a_new_task_archive_goes_with_the_one_that_it_follows(tmp_path, db):
    files = numbered_sessions(range(1, 21))
    del files[".agents/archives/COMPLETED_TASKS_ARCHIVE_2026-03.md"]
    files[".agents/archives/COMPLETED_TASKS_ARCHIVE_2026-01.md"] = "# Tasks\n\n## Session 1\n\n- [x] one\n"
    commit_all(root := write(tmp_path / "shop", files))
    run("rotate", root)
    assert "A  .agents/archives/COMPLETED_TASKS_ARCHIVE_2026-03.md" in changes(root)
    run("rotate", "--commit")
    assert changes(root) == []


def test_undo_leaves_the_index_as_it_was_and_nothing_to_commit(root):
    run("rotate", root)
    run("undo", "shop")
    assert all(line.startswith(f"?? {WAVE_FOLDER}") for line in changes(root))
    assert WAITS not in run("status").out
    assert reports("rotate", "--commit")[0]["commits"] == []


def test_a_folder_that_was_never_added_is_not_staged(tmp_path, db):
    commit_all(root := write(tmp_path / "shop", {"code": ""}))
    assert WAITS not in run("rotate", due_folder(tmp_path)).out
    assert all(line.startswith("??") for line in changes(root))


def test_a_project_in_a_subfolder_or_with_a_repository_of_its_own(tmp_path, db):
    inner, nested = due_folder(tmp_path / "mono"), due_folder(tmp_path, "nested")
    for repository in (inner.parent, nested / ".agents"):
        commit_all(repository)
    assert [len(report["commits"]) for report in reports("rotate", inner, nested, "--commit")] == [1, 1]
    assert changes(inner.parent) == changes(nested / ".agents") == []


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can write for another user")
def test_a_run_by_root_leaves_the_repository_to_its_owner(db):
    # Not under pytest's folders, which the owner could not enter.
    with tempfile.TemporaryDirectory() as folder:
        commit_all(root := due_folder(Path(folder)))
        for path in (Path(folder), *Path(folder).rglob("*")):
            os.chown(path, 1234, 5678)
        with pytest.MonkeyPatch.context() as patch:
            patch.delenv("GIT_CONFIG_GLOBAL")
            assert reports("rotate", root, "--commit")[0]["commits"]
        assert {path.stat().st_uid for path in root.rglob("*")} == {1234}


@pytest.mark.parametrize("is_folder_tracked", [True, False])
def test_notes_that_were_never_added_are_not_committed_for_the_blocks_sake(tmp_path, db, is_folder_tracked):
    commit_all(root := write(due_folder(tmp_path) if is_folder_tracked else tmp_path / "shop", {"code": ""}))
    run("ingest", write(due_folder(tmp_path), {MEMORY: "Between us.\n"} if is_folder_tracked else {}))
    remember("Use RS256")
    assert reports("rotate", "--commit")[0]["exported"] == [MEMORY]
    assert MEMORY not in committed(root)


@pytest.mark.parametrize(
    "commands",
    [
        ["config core.autocrlf true", "config core.safecrlf true"],
        ["sparse-checkout set --no-cone /* !/.agents/backup/"],
    ],
)
def test_gits_other_settings_do_not_stop_it(root, commands):
    for command in commands:
        git(root, *command.split())
    assert reports("rotate", root, "--commit")[0]["commits"]
    assert f"{WAVE_FOLDER}/SHA256SUMS" in committed(root)
