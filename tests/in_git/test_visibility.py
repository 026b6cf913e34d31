"""Text stays as visible as it was: to git, and to the other users of the machine."""

import os
import shutil
import stat
import subprocess
from datetime import UTC, datetime

import pytest

from memoryhub.agents.notes import write_note
from memoryhub.archive.models import Project
from memoryhub.folders.disk import update_file
from tests.archive.rotating import HISTORY, INDEX, WAVE, WAVE_FOLDER, due_folder, reports, run
from tests.faults import Append, Kill, run_with, watch
from tests.in_git.team import changes, clone, commit, committed, in_history, share
from tests.projects import commit_all, git, numbered_sessions, write

DIARY = ".agents/sessions/003-my [own] diary*.md"
KEY = [
    "-----BEGIN RSA PRIVATE KEY-----",
    *(f"MIIEow{n}AAKCAQEAx9Fq7kPzL2vTb8RwYc3NdJh6GsUe" for n in range(9)),
]


def private_project(tmp_path, rule):
    return share(write(due_folder(tmp_path), {".gitignore": f"{rule}\n", DIARY: "Between us.\n"}))


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("rule", [".agents/sessions/", "sessions/", "*diary*", "/.agents/sessions/003-my*"])
def test_the_copy_of_an_ignored_file_is_ignored_on_every_branch(tmp_path, db, rule):
    root = private_project(tmp_path, rule)
    git(root, "branch", "old")
    run("rotate", root)
    subprocess.run(
        ["sha256sum", "--quiet", "-c", "SHA256SUMS"], cwd=root / WAVE_FOLDER, check=True, timeout=60
    )
    commit(root, push=True)
    assert f"{WAVE_FOLDER}/INDEX.md" in committed(root)
    assert reports("verify")[0]["findings"] == []

    git(root, "switch", "-q", "old")
    git(root, "clean", "-qfd")
    commit(root, {"code": ""})
    assert "[own]" not in in_history(root)
    assert "Between us" not in in_history(root)
    assert (root / WAVE_FOLDER / DIARY.removeprefix(".agents/")).read_text() == "Between us.\n"
    assert [finding["problem"] for finding in reports("verify")[0]["findings"]] == ["absent"]


@pytest.mark.parametrize("rules", [".gitignore", ".git/info/exclude"])
def test_a_clone_takes_the_ignored_copies_for_absent_and_still_sees_damage(root, rules):
    git(root, "rm", "-qr", "--cached", ".agents/sessions")
    commit(root, {rules: "/.agents/sessions/\n"})
    run("rotate", root, "--commit")
    git(root, "push", "-q")
    run("ingest", other := clone(root))
    assert [finding["problem"] for finding in reports("verify")[0]["findings"]] == ["absent"]
    assert reports("status")[0]["warnings"] == []
    for folder, path in ((other, "INDEX.md"), (root, "sessions/001-work.md")):
        (folder / WAVE_FOLDER / path).unlink()
        assert path in [one["path"] for one in reports("verify", status=1)[0]["findings"] if one["damage"]]


def test_so_does_another_hub_where_the_checksums_were_committed(tmp_path, db):
    root = private_project(tmp_path, "sessions/")
    run("rotate", root)
    git(root, "add", "-f", f"{WAVE_FOLDER}/SHA256SUMS")
    commit(root, push=True)
    run("forget", "shop", "--yes")
    run("ingest", clone(root))
    assert [finding["problem"] for finding in reports("verify")[0]["findings"]] == ["absent"]


def test_a_rule_that_would_let_a_private_copy_in_stops_the_rotation(tmp_path, db):
    root = private_project(tmp_path, "!*.md\n/.agents/sessions/")
    assert "`!*.md` (.gitignore, line 1) would let it in" in run("rotate", root, status=1).err
    assert changes(root) == []


def test_a_rule_of_the_users_own_counts_too(tmp_path, db):
    write(tmp_path, {"gitconfig": f"[core]\nexcludesFile = {tmp_path}/mine\n", "mine": f"/{HISTORY}\n"})
    commit_all(root := due_folder(tmp_path))
    run("rotate", root)
    commit(root)
    assert "History of" not in in_history(root)


@pytest.mark.parametrize("rule", ["backup/", "SHA256SUMS", "**/backup/**/sessions"])
def test_tracked_text_does_not_move_to_an_ignored_place(root, rule):
    commit(root, {".gitignore": f"# Mine\n{rule}\n"}, push=True)
    for options in ([], ["--now"], ["--dry-run"]):
        assert f"`{rule}` (.gitignore, line 2)" in run("rotate", root, *options, status=1).err
    assert changes(root) == []
    assert not (root / WAVE_FOLDER).exists()
    assert rule in run("status").out


@pytest.mark.parametrize("rule", ["backup/", "nothing"])
def test_a_setting_keeps_waves_out_of_git(root, rule):
    commit(root, {".gitignore": f"{rule}\n"}, push=True)
    run("ingest", root)
    Project.objects.update(waves_in_git=False)
    assert "waits to be committed" in run("rotate").out
    assert reports("rotate", "--commit")[0]["commits"]
    assert changes(root) == []
    assert not any("backup" in path for path in committed(root))
    assert reports("verify")[0]["findings"] == []


def test_a_file_that_git_encrypts_is_never_staged_in_the_clear(root):
    git(root, "config", "filter.crypt.clean", "tr a-z n-za-m")
    git(root, "config", "filter.crypt.smudge", "tr a-z n-za-m")
    write(root, {".gitattributes": ".agents/sessions/* filter=crypt\n"})
    assert "through the filter crypt" in run("rotate", root, status=1).err

    commit(root, {".gitattributes": "**/sessions/* filter=crypt\n"})
    assert "memoryhub never runs" in run("rotate", "--commit", status=1).err
    git(root, "commit", "-qam", "rotate")
    assert git(root, "show", f"HEAD:{WAVE_FOLDER}/sessions/001-work.md").endswith("Nbgrf.")


def test_the_conflict_copy_of_an_ignored_file_is_ignored(tmp_path):
    commit_all(root := write(tmp_path / "shop", {".gitignore": "/USER.md\n", "USER.md": "Mine.\n"}))

    def export():
        return update_file(root, "USER.md", lambda old: None if b"block" in old else old + b"block\n")

    with watch() as operations:
        export()
    write(root, {"USER.md": "Mine.\n"})
    with (root / "USER.md").open("ab", buffering=0) as slow_writer:
        run_with(Kill(), [operation.name for operation in operations].index("grace"), export)
        slow_writer.write(b"late\n")
    Append(root / "USER.md").start()
    assert export().conflict_copies
    assert changes(root) == []


def test_the_note_before_a_compaction_copies_no_task_from_an_ignored_file(tmp_path, hub):
    files = {".gitignore": "WORKING_MEMORY.md\n", "WORKING_MEMORY.md": "## Progress\n\n- [ ] Between us\n"}
    commit_all(root := write(tmp_path / "shop", files | {"memory/2026-03-01.md": "# Day\n"}))
    assert "Between us" in hub.run("hook", "session-start", cwd=root).stdout
    hub.run("hook", "pre-compact", cwd=root)
    commit(root)
    assert "Between us" not in in_history(root)


def test_nobody_can_read_a_copy_who_could_not_read_the_original(tmp_path, db):
    root = due_folder(tmp_path)
    (root / ".agents/sessions").chmod(0o700)
    (root / HISTORY).chmod(0o640)
    run("rotate", root)
    names = ["INDEX.md", "SESSIONS_HISTORY.md", "sessions", "sessions/001-work.md", "SHA256SUMS"]
    assert [mode_of(root / WAVE_FOLDER / name) for name in names] == [0o444, 0o440, 0o700, 0o400, 0o400]

    (copy := tmp_path / "copy").mkdir(0o755)
    run("thaw", "shop", WAVE, copy)
    assert [mode_of(copy / name) for name in ["", *names[:2], names[3]]] == [0o700, 0o644, 0o640, 0o600]
    run("restore", "shop", tmp_path / "restored")
    assert mode_of(tmp_path / "restored") == 0o700


def test_a_copy_thawed_inside_the_repository_is_not_committed(tmp_path, db):
    root = private_project(tmp_path, "*diary*")
    run("rotate", root, "--commit")
    run("thaw", "shop", WAVE, root / "thawed")
    run("restore", "shop", root / "restored")
    assert not any("diary" in line or "restored" in line for line in changes(root))


def test_the_database_is_private_in_a_folder_that_is_not(make_hub):
    hub = make_hub("sqlite")
    hub.home.mkdir(exist_ok=True)
    hub.home.chmod(0o755)
    for _ in ("new or copied", "left open by an earlier version"):
        hub.run("status")
        assert {mode_of(file) for file in hub.home.glob("hub.sqlite3*")} == {0o600}
        (hub.home / "hub.sqlite3").chmod(0o644)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can write for another user")
def test_a_log_that_root_starts_belongs_to_the_folders_owner(tmp_path):
    root = write(tmp_path / "shop", {"SOUL.md": ""})
    os.chown(root, 1234, 5678)
    log = root / write_note(root, datetime.now(UTC), "A note.")["path"]
    assert {(path.stat().st_uid, path.stat().st_gid) for path in (log, log.parent)} == {(1234, 5678)}


@pytest.mark.parametrize("place", ["leaves", "stays beside what leaves"])
def test_a_dry_run_prints_no_part_of_a_private_key(tmp_path, db, place):
    files = numbered_sessions(range(1, 21))
    key = "\n".join([*KEY, "-----END RSA PRIVATE KEY-----"])
    marker = "History of 3." if place == "leaves" else "# History\n"
    files[HISTORY] = files[HISTORY].replace(marker, f"{marker}\n{key}")
    printed = run("rotate", write(tmp_path / "shop", files), "--dry-run").out
    assert "[redacted]" in printed
    assert "AAKCAQEA" not in printed


def test_sessions_in_a_repository_of_their_own_stay_out_of_the_outer_one(tmp_path, db):
    root = private_project(tmp_path, "/.agents/sessions/")
    commit_all(root / ".agents/sessions")
    assert reports("rotate", root, "--commit")[0]["rotated"]
    commit(root, {"code": ""})
    assert "Between us" not in in_history(root)


@pytest.mark.parametrize("flag", ["--skip-worktree", "--assume-unchanged"])
def test_changes_that_git_passes_over_do_not_reach_it_by_a_wave(root, flag):
    git(root, "update-index", flag, INDEX)
    assert f"pass over the changes to {INDEX}" in run("rotate", root, status=1).err


def test_a_repair_keeps_private_copies_private(tmp_path, db):
    root = private_project(tmp_path, "/.agents/sessions/")
    (root / ".agents/sessions").chmod(0o700)
    run("rotate", root, "--commit")
    git(root, "push", "-q")
    run("ingest", other := clone(root))
    for folder, lost in ((root, f"{WAVE_FOLDER}/sessions"), (other, WAVE_FOLDER)):
        shutil.rmtree(folder / lost)
        run("verify", folder, "--repair", WAVE)
        assert changes(folder) == []
    assert mode_of(root / WAVE_FOLDER / "sessions/001-work.md") == 0o400
