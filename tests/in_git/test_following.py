"""A project follows its folder, and says so when its job has stopped."""

import shutil
from datetime import timedelta

import pytest
from django.utils import timezone

from memoryhub.archive.models import Checkout, Project
from tests.archive.rotating import WAVE, due_folder, reports, run
from tests.in_git.team import briefing, clone, remember
from tests.projects import commit_all, git, write


@pytest.fixture(autouse=True)
def _files_are_known_at_once(monkeypatch):
    monkeypatch.setattr("memoryhub.folders.snapshot._FINE_TICK", 0)


def folders():
    return [(one.project.slug, one.path, one.is_primary) for one in Checkout.objects.filter(machine="")]


@pytest.mark.parametrize("noticed_by", ["brief", "cron"])
def test_a_renamed_folder_keeps_its_project_and_its_block(tmp_path, db, noticed_by):
    run("ingest", shed := write(tmp_path / "shed", {"memory/2026-03-01.md": "Oiled.\n"}))
    remember("Lock the gate", "shed")
    run("export")
    barn = shed.rename(tmp_path / "barn")
    if noticed_by == "brief":
        assert "Lock the gate" in briefing(barn)
    assert vars(run("rotate")) == {"out": "", "err": ""}
    assert folders() == [("shed", str(barn), True)]
    assert "Lock the gate" in (barn / "MEMORY.md").read_text()


@pytest.mark.parametrize("has_remote", [True, False])
def test_a_folder_that_moved_to_another_disk_still_rotates(root, tmp_path, has_remote):
    if not has_remote:
        git(root, "remote", "remove", "origin")
    run("ingest", root)
    moved = shutil.copytree(root, tmp_path / "disk/barn")
    shutil.rmtree(root)
    assert "If it moved, run `memoryhub ingest`" in run("rotate", status=1).err
    run("ingest", moved)
    assert WAVE in run("rotate").out
    assert folders() == [("shop", str(moved), True)]


def test_a_new_project_from_the_same_template_is_not_taken_for_one_that_was_deleted(tmp_path, db):
    for name in ("one", "two"):
        run("init", tmp_path / name, "--layout", "daily")
        run("ingest", tmp_path / name)
        shutil.rmtree(tmp_path / name)
    assert Project.objects.count() == 2


@pytest.mark.parametrize("ingested_since", [True, False])
def test_clones_of_the_old_and_the_new_remote_are_one_project(root, ingested_since):
    run("ingest", root)
    old, new = clone(root, "old"), clone(root, "new")
    for each in (root, new):
        git(each, "remote", "set-url", "origin", "git@example.org:team/renamed.git")
    if ingested_since:
        run("ingest")
    run("ingest", new, old)
    assert Project.objects.count() == 1


def test_another_repository_at_the_same_path_gets_nothing_of_the_project(root):
    run("ingest", root)
    remember("Use RS256")
    shutil.rmtree(root)
    commit_all(write(root, {".agents/INDEX.md": "# Other work\n"}))
    git(root, "remote", "add", "origin", "git@example.org:other/work.git")
    assert "now holds another repository" in run("rotate", status=1).err
    assert not (root / ".agents/MEMORY.md").exists()
    run("project", "primary", root)
    assert "exported" in run("rotate").out


@pytest.mark.parametrize("command", ["status", "rotate", "ingest", "export"])
def test_a_vanished_worktree_goes_quietly(root, tmp_path, command):
    git(root, "worktree", "add", "-q", tree := tmp_path / "tree")
    run("rotate", root, tree, "--commit")
    git(root, "worktree", "remove", tree)
    printed = run(command)
    assert printed.err == ""
    assert str(tree) not in printed.out
    assert folders() == [("shop", str(root), True)]
    assert reports("status")[0]["warnings"] == []


def test_a_primary_that_is_gone_is_reported_with_the_clone_that_could_take_over(root):
    run("ingest", root, other := clone(root))
    shutil.rmtree(root)
    assert f"memoryhub project primary {other}" in run("status", status=1).out


def test_status_tells_when_cron_last_ran_and_when_it_has_stopped(tmp_path, db):
    def ran(days_ago, gap_in_days):
        moment = timezone.now() - timedelta(days=days_ago)
        Checkout.objects.update(cron_ran_at=moment, cron_gap_seconds=gap_in_days * 86400)
        return "Cron seems to have stopped" in run("status").out

    run("rotate", due_folder(tmp_path), "--now")
    assert "has not run yet" in run("status").out
    run("rotate")
    assert "last ran" in run("status").out
    assert [ran(0.9, 0), ran(6, 7), ran(15, 7), ran(2, 0)] == [False, False, True, True]
    run("rotate")
    assert reports("status")[0]["warnings"] == []


def test_nor_is_another_clients_memory_bank(tmp_path, db):
    template = {
        f"memory-bank/{name}.md": f"# {name}\n" for name in ("projectbrief", "techContext", "systemPatterns")
    }
    for name in ("one", "two"):
        run("ingest", write(tmp_path / name, template | {"memory-bank/progress.md": name}))
        shutil.rmtree(tmp_path / name)
    assert Project.objects.count() == 2


def test_a_fresh_clone_does_not_take_the_place_of_a_primary_whose_disk_is_away(root, tmp_path):
    run("ingest", root)
    (tmp_path / "away").mkdir()
    root.rename(tmp_path / "away/shop")
    run("ingest", other := clone(root))
    assert folders() == [("shop", str(root), True), ("shop", str(other), False)]


def test_a_project_in_a_subfolder_follows_the_renamed_clone(tmp_path, db):
    run("ingest", write(tmp_path / "shed/apps/gate", {"memory/2026-03-01.md": "Oiled.\n"}))
    (tmp_path / "shed").rename(tmp_path / "barn")
    assert vars(run("rotate")) == {"out": "", "err": ""}
    assert folders() == [("gate", str(tmp_path / "barn/apps/gate"), True)]
