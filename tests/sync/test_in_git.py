"""What `sync` sends from a repository, what it keeps back, and what it may not do to a seal."""

import shutil
from datetime import timedelta

import pytest
from django.utils import timezone

from memoryhub.archive.models import Blob, Checkout, ColdWave, Document, Project, Role, Rotation
from memoryhub.archive.recovery.copies import find_wave
from memoryhub.archive.status import project_statuses
from memoryhub.core.checksums import format_checksums
from memoryhub.core.text import sha256
from memoryhub.search.sources import wanted_sources
from memoryhub.sync.client.remote_archive import RemoteArchive
from memoryhub.sync.client.state import remembered
from tests.archive.rotating import DUE, INDEX, WAVE, WAVE_FOLDER, run
from tests.in_git.team import changes, work_tree
from tests.projects import commit_all, git, write
from tests.support.commands import Hub

LOG = {"memory/2026-03-01.md": "A day.\n", "SOUL.md": "Be kind.\n"}


def on_the_hub():
    return set(Document.objects.filter(absence="").values_list("path", flat=True))


def warnings():
    return project_statuses(Project.objects.all())[0].warnings


def test_an_ignored_file_among_tracked_ones_is_named_once_and_sent_if_asked(ana):
    commit_all(root := ana.clone({**LOG, ".gitignore": "USER.md\n", "USER.md": "Between us.\n"}))
    assert "stayed on this machine: USER.md" in ana.shell.run("sync", root).stdout
    assert ana.shell.run("sync").stdout == ""
    assert on_the_hub() == set(LOG)
    assert "USER" not in str(list(Checkout.objects.values()))

    ana.shell.run("sync", "--include", "USER.md", cwd=root)
    write(root, {"USER.md": "Shared.\n"})
    ana.shell.run("sync")
    assert Document.objects.get(path="USER.md").blob.content == b"Shared.\n"


@pytest.mark.parametrize("rule", ["memory/", "memory/*", "/memory"])
def test_a_folder_that_is_ignored_as_a_whole_is_shared_once_a_person_names_it(ana, ben, rule):
    files = {**LOG, ".gitignore": f"{rule}\nUSER.md\n", "USER.md": "Between us.\n"}
    commit_all(root := ana.clone(files))
    (root / "memory/me.md").symlink_to("../USER.md")
    ana.sync(root)
    assert on_the_hub() == set(LOG)

    commit_all(other := ben.join(Role.CURATOR).clone(files | {"memory/2026-03-02.md": "Mine.\n"}))
    ben.sync(other, may_create=False)
    assert on_the_hub() == set(LOG)
    ben.sync(other)
    assert "memory/2026-03-02.md" in on_the_hub()


def test_a_file_that_becomes_personal_is_no_longer_sent_and_not_taken_for_lost(ana):
    ana.sync(root := ana.clone({**LOG, "USER.md": "Old.\n"}))
    write(root, {".gitignore": "USER.md\n", "USER.md": "Between us.\n"})
    for _ in range(2):
        ana.sync(root)
        assert (Document.objects.get(path="USER.md").blob.content, warnings()) == (b"Old.\n", [])


def test_a_committed_link_uploads_nothing_of_the_teammates(ana):
    root = ana.clone({**LOG, ".gitignore": ".env\n", ".env": "Between us"})
    (root / "memory/notes.md").symlink_to("../.env")
    commit_all(root)
    ana.sync(root)
    assert not any(b"Between us" in blob.content for blob in Blob.objects.all())


@pytest.mark.parametrize("include", [(), (".agents/sessions",)])
def test_personal_sessions_rotate_only_once_the_hub_may_hold_them(ana, include):
    commit_all(root := ana.clone({**DUE, ".gitignore": "/.agents/sessions/\n"}))
    assert ana.sync(root, rotate=True, commit=True, include=include).commits
    assert (root / ".agents/sessions/001-work.md").exists() == (not include)
    assert (changes(root), warnings(), Rotation.objects.count()) == ([], [], 1)
    assert "Notes." not in git(root, "log", "-p")


def test_a_dry_run_sends_nothing_and_writes_nothing(ana):
    commit_all(root := ana.clone(DUE))
    printed = ana.shell.run("sync", root, "--rotate", "--dry-run").stdout
    assert all(words in printed for words in (f"would send {INDEX}", f"would seal {WAVE}", "-| 1 |"))
    assert (Project.objects.count(), Blob.objects.count(), changes(root)) == (0, 0, [])

    ana.shell.run("sync", root)
    Project.objects.update(window=5)
    [report] = ana.shell.json("rotate", "--dry-run")["projects"]
    assert (report["wave"], report["unsent"], changes(root)) == ("Y2026-sessions-001-015", [], [])


def test_the_hub_shows_why_a_laptops_rotation_waits_and_when_its_cron_ran(ana):
    commit_all(root := ana.clone(DUE))
    git(root, "switch", "-qc", "fix")
    ana.sync(root, rotate=True, is_scheduled=True)
    assert "the branch fix" in warnings()[0]
    assert Checkout.objects.get().cron_ran_at
    git(root, "switch", "-q", "main")
    ana.sync(root, rotate=True)
    assert "waits to be committed" in warnings()[0]
    git(root, "commit", "-qam", "work")
    ana.sync(root)
    assert warnings() == []


def test_a_curators_edited_wave_with_fresh_checksums_replaces_no_seal(ana, ben):
    ana.sync(root := ana.clone(DUE), rotate=True)
    files = {path: data for path, data in work_tree(root).items() if "SHA256SUMS" not in path}
    files[f"{WAVE_FOLDER}/INDEX.md"] = b"Rewritten.\n"
    sealed = {path.split("/", 3)[3]: sha256(data) for path, data in files.items() if WAVE in path}
    ben.join(Role.CURATOR).sync(ben.clone(files | {f"{WAVE_FOLDER}/SHA256SUMS": format_checksums(sealed)}))
    assert find_wave(Project.objects.get(), WAVE).files.get(path="INDEX.md").blob.content == DUE[INDEX]
    assert any("ben@laptop" in warning and "has changed" in warning for warning in warnings())


@pytest.mark.parametrize("is_honest", [True, False])
def test_nor_does_a_rotation_of_other_text_under_the_same_name(ana, ben, monkeypatch, is_honest):
    ana.sync(ana.clone(DUE), rotate=True)
    if not is_honest:
        monkeypatch.setattr(RemoteArchive, "seals", lambda self: {})
    other = ben.join(Role.CURATOR).clone(DUE | {".agents/sessions/001-work.md": "Rewritten.\n"})
    assert ben.sync(other, rotate=True, now=True).rotated
    assert [wave.name for wave in ColdWave.objects.order_by("pk")] == [WAVE, f"{WAVE}-2"][: 1 + is_honest]


@pytest.mark.parametrize("named", [True, False])
def test_a_renamed_folder_stays_the_primary_checkout(ana, named):
    ana.shell.run("sync", root := write(ana.home / "shop", DUE))
    moved = root.rename(ana.home / "barn")
    assert WAVE in ana.shell.run("sync", "--rotate", *([ana.home] if named else [])).stdout
    assert [(one.path, one.is_primary) for one in Checkout.objects.all()] == [(str(moved), True)]
    assert ana.shell.run("sync").stderr == ""


def test_a_vanished_clone_goes_quietly_and_a_vanished_primary_does_not(ana):
    for root in (primary := ana.clone(LOG), spare := ana.clone(LOG, "spare")):
        ana.sync(root)
    shutil.rmtree(spare)
    assert ana.sync(spare).warnings == warnings() == []
    assert [state.root for state in remembered(ana.connection.url)] == [primary]
    shutil.rmtree(primary)
    assert "choose another" in ana.sync(primary, fails=True).error
    assert "is gone" in Checkout.objects.get(is_primary=True).error


@pytest.mark.parametrize("how", ["deactivated", "removed", "silent"])
def test_a_primary_that_is_away_is_reported_to_the_team_with_the_remedy(ana, ben, how):
    ana.sync(ana.clone(DUE))
    assert ben.join(Role.CURATOR).sync(other := ben.clone(DUE)).warnings == warnings() == []
    if how == "deactivated":
        type(ana.user).objects.filter(pk=ana.user.pk).update(is_active=False)
    elif how == "removed":
        ana.user.memberships.all().delete()
    else:
        Checkout.objects.filter(is_primary=True).update(synced_at=timezone.now() - timedelta(days=15))
    assert ben.sync(other).warnings == warnings()
    assert f"memoryhub project primary ben@laptop:{other}" in warnings()[0]


def test_a_client_of_another_version_is_told_to_upgrade(ana, monkeypatch):
    monkeypatch.setattr("memoryhub.sync.client.connection.__version__", "0.1.0")
    assert "Upgrade the older one" in ana.sync(ana.clone(LOG), fails=True).error


def test_a_personal_file_stays_so_on_a_branch_without_the_rule_until_it_is_added(ana):
    commit_all(root := ana.clone(LOG))
    git(root, "branch", "old")
    commit_all(write(root, {".gitignore": "USER.md\n", "USER.md": "Between us.\n"}))
    ana.sync(root)
    git(root, "switch", "-q", "old")
    ana.sync(root)
    assert on_the_hub() == set(LOG)
    git(root, "add", "USER.md")
    ana.sync(root)
    assert "USER.md" in on_the_hub()


def test_a_link_in_a_shared_folder_does_not_share_its_target(ana):
    commit_all(root := ana.clone({**DUE, ".gitignore": "USER.md\n", "USER.md": "Between us.\n"}))
    ana.sync(root, rotate=True, include=[".agents/sessions"])
    (root / WAVE_FOLDER / "me.md").symlink_to("../../../USER.md")
    (root / ".agents/sessions/me.md").symlink_to("../../USER.md")
    ana.sync(root)
    assert not any(b"Between us" in blob.content for blob in Blob.objects.all())


def test_an_ignored_repository_within_the_project_is_personal(ana):
    commit_all(root := ana.clone({**DUE, ".gitignore": "/.agents/sessions/\n"}))
    commit_all(root / ".agents/sessions")
    ana.sync(root)
    assert not any("sessions/" in path for path in on_the_hub())


def test_other_work_at_the_same_path_is_not_uploaded(ana):
    ana.sync(root := ana.clone(DUE))
    shutil.rmtree(root)
    commit_all(write(root, {INDEX: "Between us.\n"}))
    assert "now holds another repository" in ana.sync(root, fails=True).error
    assert not any(b"Between us" in blob.content for blob in Blob.objects.all())


def test_a_clones_altered_session_is_neither_shown_nor_found_until_an_admin_accepts_it(ana, ben):
    def is_told():
        project = Project.objects.get()
        found = {source.blob_id for source in wanted_sources(project.pk)}
        shown = set(project.sessions.get(number=2).parts.values_list("blob", flat=True))
        return [sha256(b"Rewritten.\n") in holders for holders in (found, shown)]

    ana.sync(root := ana.clone(DUE), rotate=True)
    other = ben.clone(work_tree(root) | {f"{WAVE_FOLDER}/sessions/002-work.md": "Rewritten.\n"})
    ben.join(Role.CURATOR).sync(other)
    assert is_told() == [False, False]
    assert f"`verify ben@laptop:{other} --accept WAVE`" in run("verify", status=1).out
    run("verify", f"ben@laptop:{other}", "--accept", WAVE)
    assert is_told() == [True, True]


@pytest.mark.parametrize("command", ["rotate", "close"])
def test_a_synced_folder_is_not_rotated_by_a_hub_of_the_laptops_own(ana, command):
    commit_all(root := ana.clone(DUE))
    ana.shell.run("sync", root)
    refused = Hub(ana.home / "data").run(command, root, status=2)
    assert f"Add --hub {ana.connection.url}" in refused.stderr
    assert changes(root) == []


def test_cron_does_not_repeat_a_warning_whose_line_has_moved(ana):
    pointer = "See Y2025-sessions-001-002.\n"
    root = ana.clone({INDEX: f"# Index\n\n{pointer}"})
    assert "line 3: points to" in ana.shell.run("sync", root).stderr
    write(root, {INDEX: f"# Index\n\nA rule.\n\n{pointer}"})
    assert ana.shell.run("sync").stderr == ""
