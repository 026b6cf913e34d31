"""One place, and a quiet moment."""

import pytest

from memoryhub.archive.models import Project
from tests.archive.rotating import INDEX, WAVE, append, due_folder, reports, run
from tests.in_git.team import MEMORY, changes, clone, commit, remember, succeeds, work_tree
from tests.projects import commit_all, git, write


def fall_behind(root):
    commit(clone(root), {"code": "new"}, push=True)
    git(root, "fetch", "-q")


def stash(root, *options):
    append(root / INDEX, "A thought.\n")
    git(root, "stash", "-q", *options)


def stash_only_staged(root):
    old = (root / INDEX).read_bytes()
    append(root / INDEX, "A thought.\n")
    git(root, "add", INDEX)
    write(root, {INDEX: old})
    git(root, "stash", "-q")


def conflict(root, *command):
    git(root, "switch", "-qc", "side")
    commit(root, {"code": "theirs"})
    git(root, "switch", "-q", "main")
    commit(root, {"code": "ours"})
    assert not succeeds(root, *command, "side")


MOMENTS = {
    "the branch fix is checked out": (lambda root: git(root, "switch", "-qc", "fix"), "switch main"),
    "HEAD is detached": (lambda root: git(root, "switch", "-q", "--detach"), "switch main"),
    "main is behind origin/main": (fall_behind, "pull"),
    f"stash@{{0}} holds changes to {INDEX}": (stash, "stash pop"),
    "stash@{0} holds": (stash_only_staged, "stash drop"),
    "a git merge is in progress": (lambda root: conflict(root, "merge"), "merge --abort"),
    "a git rebase is in progress": (lambda root: conflict(root, "rebase"), "rebase --abort"),
    "a git bisect is in progress": (lambda root: git(root, "bisect", "start"), "bisect reset"),
    "git has unresolved conflicts": (lambda root: conflict(root, "merge", "--squash"), "reset --hard"),
}


@pytest.mark.parametrize("reason", MOMENTS)
def test_cron_waits_says_why_once_and_goes_ahead_afterwards(root, reason):
    begin, end = MOMENTS[reason]
    run("ingest", root)
    begin(root)
    before = work_tree(root), changes(root)

    assert reason in run("status").out
    assert reason in run("rotate").err
    assert vars(run("rotate")) == {"out": "", "err": ""}
    assert (work_tree(root), changes(root)) == before

    git(root, *end.split())
    assert reason not in run("status").out
    assert WAVE in run("rotate").out


def test_the_overview_says_why_as_soon_as_it_is_so(root, client, django_user_model):
    client.force_login(django_user_model.objects.create(username="olive", is_owner=True))
    run("ingest", root)
    git(root, "switch", "-qc", "<b>fix")
    assert "the branch &lt;b&gt;fix is checked out" in client.get("/projects/shop/").text
    git(root, "switch", "-q", "main")
    assert "is checked out" not in client.get("/projects/shop/").text


def test_a_stash_of_other_files_is_no_reason_to_wait(root):
    write(root, {"code": "draft"})
    git(root, "stash", "-qu")
    assert WAVE in run("rotate", root).out


def test_a_person_rotates_on_any_branch_but_not_in_a_merge(root):
    conflict(root, "merge")
    assert reports("rotate", root, "--now")[0]["reason"] == "a git merge is in progress"
    git(root, "merge", "--abort")
    git(root, "switch", "-q", "--detach")
    assert reports("rotate", root, "--now")[0]["rotated"]


@pytest.mark.parametrize(
    ("setting", "branch", "rotates"),
    [("*", "fix", True), ("dev, release/*", "release/2", True), ("dev release/*", "main", False)],
)
def test_a_setting_names_other_branches(root, setting, branch, rotates):
    run("ingest", root)
    Project.objects.update(rotation_branches=setting)
    git(root, "switch", "-qC", branch)
    assert reports("rotate")[0]["rotated"] == rotates


@pytest.mark.parametrize(
    ("branches", "reason"),
    [
        (["trunk"], None),
        (["fix", "master"], None),
        (["master", "main"], None),
        (["main", "master"], "the branch master is checked out"),
        (["one", "two"], "the repository has no default branch"),
    ],
)
def test_without_a_remote_the_default_branch_goes_by_its_name(tmp_path, db, branches, reason):
    commit_all(root := due_folder(tmp_path))
    git(root, "branch", "-M", branches[0])
    for branch in branches[1:]:
        git(root, "switch", "-qc", branch)
    assert reports("rotate", root)[0]["reason"] == reason


def test_the_remotes_default_branch_comes_before_main(root):
    git(root, "push", "-q", "origin", "main:develop")
    git(root, "remote", "set-head", "origin", "develop")
    assert "once develop is checked out" in run("rotate", root).err
    git(root, "switch", "-q", "develop")
    git(root, "gc", "-q")
    assert WAVE in run("rotate").out


def test_a_shallow_clone_and_its_worktree_follow_the_same_rules(root, tmp_path):
    git(tmp_path, "clone", "-q", "--depth=1", f"file://{tmp_path}/origin.git", "shallow")
    git(tmp_path / "shallow", "switch", "-qc", "fix")
    git(tmp_path / "shallow", "worktree", "add", "-q", "../tree", "main")
    assert WAVE in run("rotate", tmp_path / "tree", "--commit").out
    assert changes(tmp_path / "tree") == changes(tmp_path / "shallow") == []


def test_a_folder_that_git_ignores_as_a_whole_is_no_business_of_gits(tmp_path, db):
    commit_all(root := write(due_folder(tmp_path), {".gitignore": ".agents/\n"}))
    git(root, "switch", "-qc", "fix")
    run("ingest", root)
    remember("Use RS256")
    [report] = reports("rotate", "--commit")
    assert (report["wave"], report["exported"], report["warnings"], report["commits"]) == (
        WAVE,
        [MEMORY],
        [],
        [],
    )
    assert changes(root) == []
    assert not list(root.glob(".agents/**/.gitignore"))


def test_git_is_found_without_a_path_and_its_own_variables_are_not_obeyed(root, monkeypatch, tmp_path):
    with monkeypatch.context() as patch:
        patch.setenv("PATH", ".")
        patch.setenv("GIT_INDEX_FILE", str(tmp_path / "other-index"))
        patch.setenv("GIT_DIR", str(tmp_path / "origin.git"))
        patch.chdir(write(root, {"git": "#!/bin/sh\ntouch ran\n"}))
        (root / "git").chmod(0o755)
        run("rotate", root)
    assert any(line.startswith("A ") for line in changes(root))
    assert not (root / "ran").exists()


def test_without_git_nothing_is_written_in_a_repository(root, monkeypatch):
    before = work_tree(root)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("memoryhub.core.git.program._USUAL_FOLDERS", [])
    assert "git was not found" in run("rotate", root, status=1).err
    assert work_tree(root) == before


def test_while_another_git_holds_the_index_the_rotation_waits(root, monkeypatch):
    monkeypatch.setattr("memoryhub.core.git.program.LOCK_SECONDS", 0)
    before = work_tree(root)
    (root / ".git/index.lock").touch()
    assert "git is busy" in run("rotate", root).err
    assert work_tree(root) == before
    (root / ".git/index.lock").unlink()
    assert WAVE in run("rotate").out
