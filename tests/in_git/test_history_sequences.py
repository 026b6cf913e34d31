"""History that is read again after git has moved on: branches, amends, bad clocks and moved folders."""

import pytest

from tests.distill.desk import caught_up
from tests.in_git.past import DROPPED, NOTES, commit_on, read_history
from tests.in_git.test_history import restored
from tests.projects import git, ingested
from tests.web.browsing import owner_client

pytestmark = pytest.mark.django_db
PLAN = ".agents/PLAN.md"


@pytest.fixture
def root(tmp_path):
    commit_on(tmp_path / "shop", "2026-05-01", "Start", {NOTES: f"# Notes\n\n{DROPPED}\n"})
    return tmp_path / "shop"


@pytest.mark.parametrize("fate", ["abandoned", "amended", "merged later"])
def test_a_commit_that_left_the_mainline_is_not_restored(root, tmp_path, fate):
    git(root, "checkout", "-qb", "feature")
    commit_on(root, "2026-05-03", "Try", {NOTES: "Tried.\n", PLAN: "A plan.\n"})
    read_history(root)
    git(root, *(("reset", "-q", "--hard", "main") if fate == "amended" else ("checkout", "-q", "main")))
    commit_on(root, "2026-05-05", "Go on", {".agents/OTHER.md": "Other.\n"})
    if fate == "merged later":
        git(root, "merge", "-q", "--no-ff", "--no-commit", "feature")
        commit_on(root, "2026-05-10", "Merge")
    checkout, _ = read_history(root)
    files = restored(checkout, tmp_path / "then", "2026-05-06")
    assert (files[NOTES], PLAN in files) == (f"# Notes\n\n{DROPPED}\n", False)
    assert (PLAN in restored(checkout, tmp_path / "later", "2026-05-11")) == (fate == "merged later")


def test_text_that_a_merged_branch_dropped_is_listed(root):
    ingested(root)
    git(root, "checkout", "-qb", "feature")
    commit_on(root, "2026-05-02", "Tidy", {NOTES: "# Notes\n"})
    ingested(root)
    git(root, "checkout", "-q", "main")
    git(root, "merge", "-q", "feature")
    read_history(root)
    client = owner_client()
    caught_up(client, "/projects/shop/dropped/")  # asks for the list
    assert DROPPED in caught_up(client, "/projects/shop/dropped/").text


def test_a_commit_dated_in_the_future_counts_from_its_child(root, tmp_path):
    commit_on(root, "2090-01-01", "A bad clock", {PLAN: "A plan.\n"})
    commit_on(root, "2026-09-01", "Go on", {NOTES: "Later.\n"})
    checkout, _ = read_history(root)
    assert PLAN not in restored(checkout, tmp_path / "before", "2026-08-31")
    assert PLAN in restored(checkout, tmp_path / "after", "2026-09-01")


@pytest.mark.parametrize("is_whole", [True, False])
def test_a_folder_that_moved_whole_brings_its_past_and_one_file_does_not(root, tmp_path, is_whole):
    commit_on(root, "2026-05-02", "Plan", {PLAN: "A plan.\n", ".agents/OTHER.md": "Another project's.\n"})
    commit_on(root, "2026-05-03", "Drop it", removed=[PLAN])
    (root / ("app" if is_whole else "app/.agents")).mkdir(parents=True)
    git(root, "mv", *((".agents", "app") if is_whole else (NOTES, "app/.agents")))
    commit_on(root, "2026-05-04", "Move")
    files = restored(read_history(root / "app")[0], tmp_path / "then", "2026-05-02")
    assert (NOTES in files, PLAN in files) == (True, is_whole)
