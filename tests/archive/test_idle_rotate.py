"""Cron's `rotate` goes by the folder's stamp, and misses nothing that an ingest would find."""

import os
import subprocess

import pytest

from memoryhub.archive.ingest import ingest_checkout
from memoryhub.archive.models import Checkout
from memoryhub.core import limits
from memoryhub.folders import stamp
from tests.archive.rotating import append, run
from tests.projects import ingested, write

LOG, OLDEST = "memory/2026-03-13.md", ".agents/backup/wave-00/notes.md"
CHANGES = {
    "edit": lambda root: append(root / LOG, "two\n"),
    "old wave edited": lambda root: append(root / OLDEST, "more\n"),
    "old wave emptied": lambda root: (root / OLDEST).unlink(),
    "old wave added to": lambda root: write(root, {".agents/backup/wave-00/deep/plot.png": "x"}),
    "logbook": lambda root: write(
        root, {"src/progress.txt": "".join(f"## 2026-03-0{day}\nWorked.\n" for day in "123")}
    ),
    "branch": lambda root: (root / ".git/HEAD").write_text("ref: refs/heads/other\n"),
    "remote": lambda root: append(root / ".git/config", '[remote "origin"]\nurl = git@example.org:a/b\n'),
    "pipe": lambda root: os.mkfifo(root / "memory/2026-03-14.md"),
    "link to nothing": lambda root: (root / "memory/2026-03-14.md").symlink_to("/nowhere"),
    "too deep": lambda root: (root / "memory").joinpath(*"a" * limits.MAX_DEPTH).mkdir(parents=True),
    "foreign journal": lambda root: write(root, {".agents/.memoryhub-rotate/journal.json": "{}"}),
}


@pytest.fixture
def idle(db, tmp_path, monkeypatch):
    monkeypatch.setattr(stamp, "TICK_SECONDS", 0)
    subprocess.run(["git", "init", "-qb", "main", tmp_path / "shop"], check=True)
    waves = {f".agents/backup/wave-{number:02}/notes.md": f"{number}\n" for number in range(25)}
    checkout = ingested(tmp_path / "shop", {LOG: "one\n"} | waves)
    run("rotate")
    return checkout


def stored():
    checkout = Checkout.objects.get()
    files = dict(checkout.documents.present().values_list("path", "blob"))
    return files, checkout.branch, checkout.identity, checkout.skipped, checkout.read_notices


def test_an_unchanged_folder_is_walked_once(idle, monkeypatch):
    monkeypatch.setattr("memoryhub.archive.ingest.take_snapshot", lambda *_: pytest.fail("listed again"))
    assert run("rotate").out == ""


@pytest.mark.parametrize("change", CHANGES)
def test_it_stores_what_an_ingest_would(idle, change):
    before = stored()
    CHANGES[change](idle.root)
    run("rotate")
    after = stored()
    ingest_checkout(Checkout.objects.get())
    assert before != after == stored()
