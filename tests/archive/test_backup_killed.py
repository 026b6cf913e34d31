"""What a killed backup leaves is removed, and what a running one holds is not."""

import gzip
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from memoryhub.archive.backup import remove_abandoned_copies, write_backup
from memoryhub.archive.backup.contents import read_header
from tests.projects import write
from tests.support.commands import MANAGE

# Stops with the snapshot made and the draft open, until its input ends.
PAUSED = """
import sys
from memoryhub import cli
from django.db.migrations.recorder import MigrationRecorder as Recorder

applied = Recorder.applied_migrations
def pause(self):
    print("paused", flush=True)
    sys.stdin.read()
    return applied(self)
Recorder.applied_migrations = pause
cli.main()
"""


@contextmanager
def running_backup(hub, path):
    with subprocess.Popen(
        [sys.executable, "-c", PAUSED, "backup", path.name],
        cwd=path.parent,
        env=hub.environment(PYTHONPATH=str(MANAGE.parent)),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        assert process.stdout.readline() == "paused\n"
        yield process


def kill_backup(hub, path):
    with running_backup(hub, path) as process:
        process.kill()
    assert process.returncode == -signal.SIGKILL


def leftovers(*folders):
    return [path for folder in folders for path in folder.glob(".memoryhub*")]


@pytest.mark.parametrize("command", ["rotate", "backup elsewhere.gz"])
def test_cron_or_the_next_backup_removes_what_a_killed_one_left(hub, tmp_path, command):
    kill_backup(hub, tmp_path / "hub.gz")
    assert leftovers(tmp_path)
    assert hub.run(*command.split()).stderr == ""
    assert (leftovers(hub.home), os.listdir(tmp_path)) == ([], [])


def test_a_running_backup_is_not_harmed(hub, tmp_path):
    with running_backup(hub, tmp_path / "slow.gz") as process:
        held = leftovers(hub.home, tmp_path)
        hub.run("backup", tmp_path / "quick.gz")
        assert leftovers(hub.home, tmp_path) == held
        process.communicate()
    assert process.returncode == 0
    assert read_header(tmp_path / "slow.gz")
    assert not leftovers(hub.home, tmp_path)


def test_without_a_data_folder_the_next_backup_beside_it_removes_the_draft(make_hub, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMORYHUB_SECRET_KEY", "k" * 50)
    hub = make_hub("postgresql")
    kill_backup(hub, tmp_path / "monday.gz")
    hub.run("backup", tmp_path / "tuesday.gz")
    assert (os.listdir(tmp_path), hub.home.exists()) == (["tuesday.gz"], False)


def test_a_draft_on_a_disk_that_was_away_is_removed_when_it_is_back(make_hub, tmp_path, settings):
    hub, disk = make_hub("sqlite"), tmp_path / "disk"
    settings.DATA_FOLDER = hub.home
    disk.mkdir()
    kill_backup(hub, disk / "hub.gz")
    disk.rename(tmp_path / "away")
    remove_abandoned_copies()
    assert not list(hub.home.glob("*/snapshot.sqlite3"))
    (tmp_path / "away").rename(disk)
    remove_abandoned_copies()
    assert not leftovers(hub.home, disk)


def test_a_copy_that_cannot_be_removed_is_named(settings, monkeypatch, caplog):
    def refuse(path):
        raise PermissionError(13, "Permission denied")

    write(settings.DATA_FOLDER, {".memoryhub-backup-abcd1234/snapshot.sqlite3": "copy"})
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "rmtree", refuse)
        remove_abandoned_copies()
    assert "abcd1234 may hold a copy of the hub" in caplog.text


@pytest.mark.django_db(transaction=True)
def test_what_earlier_releases_left_goes_too_and_nothing_else(tmp_path, settings):
    write_backup(tmp_path / "hub.gz")
    whole = (tmp_path / "hub.gz").read_bytes()
    kept = {".memoryhub_backups": whole, ".memoryhubnotes123": gzip.compress(b"mine")[:-4]}
    write(tmp_path, kept | {".memoryhubab_d1234": whole[:-10]})
    home = write(
        settings.DATA_FOLDER,
        {
            "tmpab_d1234/snapshot.sqlite3": "copy",
            "tmpab_d1234/snapshot.sqlite3-journal": "",
            "tmpnotes123/notes.md": "mine",
            "mine/snapshot.sqlite3": "mine",
        },
    )
    (home / ".memoryhub-backup-abcd1234").symlink_to(home / "mine")
    write_backup(tmp_path / "hub.gz")
    assert set(os.listdir(tmp_path)) == {"hub.gz", *kept}
    assert not (home / "tmpab_d1234").exists()
    assert (home / "tmpnotes123/notes.md").exists()
    assert (home / "mine/snapshot.sqlite3").exists()
