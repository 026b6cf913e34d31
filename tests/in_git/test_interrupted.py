"""A rotation that is killed, and then meets git."""

import pytest

from memoryhub.archive.models import Rotation
from tests.archive.rotating import INDEX, WAVE, WAVE_FOLDER, reports
from tests.faults import Kill, leftovers, lines_in, run_with, watch, without_scratch
from tests.in_git.team import changes, clone, commit, committed, work_tree
from tests.projects import git, ingested, run_job, write

UNTRACKED = {".agents/sessions/002-never-added.md": b"Only here.\n"}


@pytest.fixture(
    params=["before the wave", "before the first cut", "between cuts", "after the cuts", "clearing"]
)
def killed(request, root):
    """The folder as it was, once a rotation in it has been killed at that point."""
    git(root, "switch", "-qc", "old")
    commit(root, {INDEX: "# Index\n"})
    git(root, "switch", "-q", "main")
    twin = write(clone(root), UNTRACKED)
    git(twin, "remote", "remove", "origin")
    with watch() as operations:
        run_job(ingested(twin))
    Rotation.objects.all().delete()

    def first(name, ending):
        return next(
            n for n, (its, paths) in enumerate(operations) if its == name and str(paths[-1]).endswith(ending)
        )

    at = {
        "before the wave": first("rename", WAVE),
        "before the first cut": first("renameat2", "INDEX.md"),
        "between cuts": first("rename", "/8"),
        "after the cuts": [name for name, _ in operations].index("grace"),
        "clearing": first("unlink", "/1"),
    }[request.param]
    checkout = ingested(root, UNTRACKED)
    before = work_tree(root)
    run_with(Kill(), at, lambda: run_job(checkout))
    assert leftovers(root)
    return before


@pytest.mark.parametrize("command", ["checkout -qf old", "checkout -qf --detach old"])
def test_it_is_not_finished_on_another_branch(root, killed, command):
    recorded = Rotation.objects.count()
    git(root, *command.split())
    [report] = reports("rotate", root)
    assert (report["rotated"], Rotation.objects.count(), leftovers(root)) == (False, recorded, [])
    assert changes(root) == [f"?? {path}" for path in UNTRACKED]

    git(root, "switch", "-q", "main")
    assert work_tree(root) == killed


@pytest.mark.parametrize("command", ["reset -q --hard", "checkout -q -- ."])
def test_what_git_put_back_is_rotated_afresh_with_true_figures(root, killed, command):
    git(root, *command.split())
    [report] = reports("rotate", root)
    assert report["hot_lines_after"] == reports("status", root)[0]["hot_lines"] < report["hot_lines_before"]
    assert lines_in(killed) <= lines_in(after := work_tree(root))
    assert not [path for path in after if "conflict-copy" in path or ".memoryhub" in path]


def test_a_commit_at_that_moment_holds_no_cut_without_the_wave(root, killed):
    git(root, "commit", "-qam", "work", "--allow-empty")
    in_commit = {path: f"{git(root, 'show', f'HEAD:{path}')}\n".encode() for path in committed(root)}
    assert lines_in(killed) - lines_in(UNTRACKED) - {b"\n"} <= lines_in(in_commit)
    reports("rotate", root, "--commit")
    assert changes(root) == []
    assert f"{WAVE_FOLDER}/SHA256SUMS" in committed(root)
    assert lines_in(killed) <= lines_in(without_scratch(work_tree(root)))


def test_half_of_it_in_a_stash_is_finished_once_that_is_popped(root, killed):
    write(root, {"code": "draft"})
    git(root, "add", "code")
    git(root, "stash", "-q")
    reports("rotate", root)
    git(root, "stash", "pop", "-q")
    reports("rotate", root)
    assert [rotation.wave.name for rotation in Rotation.objects.all()] == [WAVE]
    assert lines_in(killed) <= lines_in(work_tree(root))
    assert leftovers(root) == []
