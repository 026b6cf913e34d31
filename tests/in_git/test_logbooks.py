"""A chosen logbook under the rules for git."""

import pytest

from tests.archive.rotating import append, run
from tests.in_git.team import briefing, changes, clone, commit, committed, in_history, share, succeeds
from tests.logbooks import entry, ralph
from tests.projects import git, write

PATH = "progress.txt"


@pytest.fixture
def root(tmp_path, db):
    return share(write(tmp_path.resolve() / "shop", {PATH: ralph(), "README.md": "A shop.\n"}))


def grow(root, first=81):
    append(root / PATH, "".join(map(entry, range(first, first + 80))))


def is_small(root):
    return (root / PATH).read_text().count("\n") <= 500


def test_cron_keeps_it_small_where_it_was_chosen_and_on_the_default_branch_only(root):
    git(root, "switch", "-qc", "ralph/login")
    run("rotate", root / PATH, "--commit")
    assert changes(root) == []
    for branch, rotates in (("ralph/login", True), ("other", False), ("main", True)):
        git(root, "switch", "-qC", branch)
        grow(root, 81 + 80 * len(git(root, "log", "--oneline").split("\n")))
        commit(root)
        run("rotate", "--commit")
        assert (is_small(root), changes(root)) == (rotates, [])


@pytest.mark.parametrize(("branch", "rotates"), [("ralph/login", True), ("main", False)])
def test_another_clone_rotates_by_itself_only_on_a_branch_of_its_own(root, branch, rotates):
    run("ingest", root)
    git(other := clone(root), "switch", "-qC", branch)
    git(root, "switch", "-qc", "aside")
    run("rotate", other / PATH)
    grow(other)
    run("rotate")
    assert is_small(other) == rotates


def test_the_cut_and_its_wave_are_not_parted_and_wait_to_be_committed(root):
    assert "waits to be committed" in run("rotate", root / PATH).out
    assert "waits to be committed" in briefing(root)
    git(root, "clean", "-fdq")
    git(root, "commit", "-qam", "work")
    assert sum(path.startswith(".agents/backup/") for path in committed(root)) == 2
    assert "committed" not in run("status").out


def test_the_copy_of_an_ignored_logbook_is_ignored(root):
    commit(root, {".gitignore": "/DEVLOG.md\n", "DEVLOG.md": ralph().replace("line", "private")})
    run("rotate", root / "DEVLOG.md", "--commit")
    assert changes(root) == []
    assert "private" not in in_history(root)


def test_nothing_is_cut_during_a_merge(root):
    git(root, "switch", "-qc", "side")
    commit(root, {"README.md": "One.\n"})
    git(root, "switch", "-q", "main")
    commit(root, {"README.md": "Two.\n"})
    assert not succeeds(root, "merge", "side")
    assert "merge is in progress" in run("rotate", root / PATH).err
    assert not is_small(root)


def test_a_second_pointer_line_is_mended(root):
    run("rotate", root / PATH)
    text = (root / PATH).read_text()
    [pointer] = [line for line in text.split("\n") if "backup/" in line]
    commit(root, {PATH: text.replace(pointer, f"{pointer.replace('to-01-13', 'to-01-02')}\n{pointer}")})
    run("rotate")
    assert (root / PATH).read_text() == text


def test_another_clones_own_logbook_holds_up_no_other(root):
    run("rotate", root / PATH, "--commit")
    run("rotate", write(clone(root), {"journal.md": ralph()}) / "journal.md")
    grow(root)
    run("rotate")
    assert is_small(root)


def test_after_an_undo_the_earlier_wave_is_not_said_to_wait(root):
    run("rotate", root / PATH, "--commit")
    grow(root)
    run("rotate", "--commit")
    run("undo", root / PATH)
    assert "waits to be committed" not in run("status").out
