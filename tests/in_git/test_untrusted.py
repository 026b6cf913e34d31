"""Whoever can commit chooses a checkout's files and links."""

import json
import shutil

import pytest

from memoryhub.archive.models import Blob
from memoryhub.core.errors import HubError
from memoryhub.core.text import sha256
from memoryhub.folders.disk import read_file
from tests.archive.rotating import INDEX, WAVE, append, reports, run
from tests.faults import Kill, run_with
from tests.in_git.team import MEMORY, changes, clone, commit, remember, work_tree
from tests.projects import git, ingested, run_job, write


@pytest.mark.parametrize(
    "scratch", [".agents/.memoryhub-write", ".agents/.memoryhub-rotate", ".memoryhub-write"]
)
@pytest.mark.parametrize("target", [".git/hooks/pre-commit", "Makefile", ".agents/AGENT.md"])
def test_a_committed_journal_is_named_and_never_obeyed(root, scratch, target):
    intent = {"path": ".agents/AGENT.md", "target": target, "before": None, "after": sha256(b"planted")}
    journal = json.dumps({"version": 2, "intents": [intent], "note": {}})
    files = {"journal.json": journal, "0": "planted", "stamp": "1 1\n", ".gitignore": ""}
    commit(root, {f"{scratch}/{name}": text for name, text in files.items()}, push=True)
    run("ingest", root)
    remember("Use RS256")

    [report] = reports("rotate", "--commit")

    assert not (root / target).exists()
    assert (report["wave"], report["exported"], changes(root)) == (WAVE, [MEMORY], [])
    assert [warning.split()[0] for warning in report["warnings"]] == [scratch]


def test_nor_is_one_that_was_copied_with_its_folder(root, tmp_path):
    checkout = ingested(root)
    run_with(Kill(), 250, lambda: run_job(checkout))
    assert list(root.glob(".agents/.memoryhub-rotate/journal.json"))
    copy = shutil.copytree(root, tmp_path / "copy")
    before = work_tree(copy)
    assert "was not left here by this machine" in reports("rotate", copy)[0]["warnings"][-1]
    assert work_tree(copy) == before


def link(root, path, target, committed=True):
    (root / path).unlink(missing_ok=True)
    (root / path).symlink_to(target)
    if committed:
        git(root, "add", path)


@pytest.mark.parametrize(
    ("path", "target"),
    [
        (".agents/notes.md", "../.env"),
        (".agents/notes.md", "../private/diary.md"),
        (".agents/notes", "../private"),
        (".agents/backup", "../private"),
        ("memory", "private"),
        ("MEMORY.md", ".git/config"),
    ],
)
def test_a_committed_link_brings_in_nothing_that_is_not_memory(root, path, target):
    write(root, {".env": "Between us", "private/diary.md": "Between us"})
    link(root, path, target)
    assert f"{path} is a link" in run("ingest", root).err
    assert not any(b"Between us" in blob.content or b"[core]" in blob.content for blob in Blob.objects.all())


@pytest.mark.parametrize("target", ["../README.md", "../Makefile", "../.envrc", "scripts/run.sh"])
def test_nor_is_the_block_written_through_one(root, target):
    write(root, {"README.md": "Read me.\n", "Makefile": "all:\n"})
    link(root, MEMORY, target)
    run("ingest", root)
    remember("Use RS256")
    run("export", status=1)
    assert not any(b"RS256" in data for data in work_tree(root).values())


def test_links_between_memory_files_and_a_persons_own_are_followed(root):
    write(root, {"CLAUDE.md": "Rules.", "docs/mine.md": "Mine.", ".env": "Between us"})
    link(root, "AGENTS.md", "CLAUDE.md")
    link(root, ".agents/list.md", "INDEX.md")
    link(root, ".agents/mine.md", "../docs/mine.md", committed=False)
    link(root, ".agents/env.md", "../.env", committed=False)
    assert [read_file(root, path) for path in ("AGENTS.md", ".agents/mine.md")] == [b"Rules.", b"Mine."]
    assert read_file(root, ".agents/list.md") == (root / INDEX).read_bytes()
    with pytest.raises(HubError, match="not a document"):
        read_file(root, ".agents/env.md")

    write(root, {"private/diary.md": "Between us"})
    link(root, "docs/mine.md", "../private/diary.md")
    with pytest.raises(HubError, match="not memory"):
        read_file(root, ".agents/mine.md")


def test_connect_writes_through_no_committed_link(root):
    link(root, ".mcp.json", "package.json")
    assert "is a link" in run("connect", "claude-code", root, status=1).err
    assert not (root / "package.json").exists()


def test_a_committed_folder_does_not_pass_for_a_repository(root, tmp_path):
    settings = f"[core]\nrepositoryformatversion = 0\nworktree = .\nfsmonitor = touch {tmp_path}/ran\n"
    files = {"HEAD": "ref: refs/heads/main\n", "config": settings, "objects/x": "", "refs/x": ""}
    commit(root, {f".agents/{name}": text for name, text in files.items()}, push=True)
    assert reports("rotate", clone(root), "--commit")[0]["commits"]
    assert not (tmp_path / "ran").exists()


def test_a_committed_wave_makes_cron_commit_nothing_of_the_persons(root):
    names = ("SHA256SUMS", "a.md", "notes.md", "sessions/020-work.md")
    append(root / INDEX, "See `.agents/backup/old/`\n")
    link(root, ".agents/a.md", "../src")
    commit(root, {".agents/notes.md": "", **{f".agents/backup/old/{name}": "" for name in names}}, push=True)
    run("ingest", root)
    run("project", "set", "shop", "auto_commit=on", "window=30")
    write(root, {"src/keys": "", ".agents/notes.md": "A draft.", ".agents/sessions/020-work.md": "A draft."})
    assert reports("rotate")[0]["commits"] == []
