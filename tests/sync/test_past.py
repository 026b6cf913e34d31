"""A teammate's machine sends what changed and its history, and does not bring back a redacted text."""

import random
from base64 import b64encode

import pytest

from memoryhub.archive.models import Blob, Checkout, Commit, Project, Revision, Role
from memoryhub.archive.recovery.verify import verify_project
from memoryhub.core.packing import pack
from memoryhub.core.text import sha256
from memoryhub.sync.client.connection import Connection
from memoryhub.sync.patching import outline_of, shared_with, take_ranges
from memoryhub.sync.protocol import Stored
from tests.archive.test_redact import SECRET, holders_in_database, holders_on_disk, leaky_files, redacted
from tests.in_git.past import NOTES, commit_on, with_a_past
from tests.projects import numbered_sessions, write


def lines(seed, count):
    chance = random.Random(seed)
    return "".join(f"- {chance.randbytes(40).hex()}\n" for _ in range(count))


@pytest.mark.parametrize("place", [0, 1_500, 3_000])
def test_sync_sends_about_what_changed(ana, monkeypatch, place):
    old = lines(1, 3_000).splitlines(keepends=True)
    root = ana.clone(numbered_sessions(range(1, 200)) | {NOTES: "".join(old)})
    ana.sync(root)
    write(root, {NOTES: (new := "".join([*old[:place], "- New.\n", *old[place:]]))})
    (root / ".agents/sessions/001-work.md").unlink()
    sent, ask = [], Connection._ask
    monkeypatch.setattr(Connection, "_ask", lambda *given: sent.append(given[2] or b"") or ask(*given))
    assert ana.sync(root).changed == 2
    assert sum(map(len, sent)) < len(new) / 25
    assert Checkout.objects.get().documents.get(path=NOTES).blob.content == new.encode()


def test_both_sides_agree_on_what_is_shared():
    chance = random.Random(1)
    for _ in range(50):
        pieces = [lines(n, 8).encode() for n in range(20)] + [b"\r", b"same\n" * 200]
        old, new = (b"".join(chance.choices(pieces, k=30)) for _ in range(2))
        ranges, shared = shared_with(outline_of("", old), new)
        assert take_ranges(old, ranges) == shared


def test_another_projects_content_is_no_base(ana, ben):
    theirs = lines(1, 100).encode()
    ana.sync(ana.clone({NOTES: theirs}))
    ben.sync(write(ben.home / "own", {NOTES: "Mine.\n"}))
    patch = {
        "packed": b64encode(pack(theirs, theirs)).decode(),
        "base": sha256(theirs),
        "shared": [[0, len(theirs)]],
    }
    assert ben.connection.post("projects/own/sync/contents", {"contents": [patch]}, Stored)["hashes"] == [
        None
    ]


def test_history_is_sent_once_without_personal_files(ana):
    root = ana.clone({})
    commit_on(root, "2025-12-01", "Oops", {".agents/mine.md": "Between us.\n"})
    with_a_past(root)
    commit_on(root, "2026-05-01", "Keep it back", {".gitignore": "mine.md\n"}, removed=[".agents/mine.md"])
    write(root, {".agents/mine.md": "Between us.\n"})
    assert "past versions from 4 commits" in ana.shell.run("sync", root, "--history").stdout
    assert "nothing new" in ana.shell.run("sync", "--history").stdout
    assert Revision.with_past.filter(document__path="docs/jottings.md").count() == 3
    assert Commit.objects.filter(hot_lines__gt=0).count() == 4
    assert not any(b"Between us" in blob.content for blob in Blob.objects.all())


def test_a_clone_is_told_and_does_not_bring_the_text_back(ana, ben):
    root = ana.clone({})
    commit_on(root, "2026-01-05", f"Use {SECRET}", leaky_files())
    ana.shell.run("sync", root, "--now")
    project = Project.objects.get()
    assert redacted(project).clones == [f"ana@laptop:{root}"]

    write(root, {NOTES: f"A kestrel, and {SECRET}.\n"})
    told = ana.shell.run("sync", "--history")
    assert "Text that was redacted is still in this folder" in told.stderr
    ben.join(Role.CURATOR).sync(ben.clone(leaky_files()))
    assert (holders_in_database(), "a content" in holders_in_database("A kestrel")) == (set(), True)

    ana.shell.run("redact", root, "--yes", input=SECRET)
    assert holders_on_disk(root) == []
    assert ana.shell.run("sync").stderr.count("redacted") == 0
    assert verify_project(project).findings == []


@pytest.mark.parametrize("is_on_disk", [True, False])
def test_a_personal_file_s_past_is_kept_back_under_any_name_and_from_any_clone(ana, is_on_disk):
    root, text = ana.clone({}), "Between us, and long enough to be followed.\n"
    commit_on(root, "2026-05-01", "Oops", {NOTES: "Shared.\n", ".agents/ME.md": text})
    commit_on(root, "2026-05-02", "Rename", {".agents/PRIVATE.md": text}, removed=[".agents/ME.md"])
    commit_on(root, "2026-05-03", "Keep it back", {".gitignore": "PRIVATE.md\n"}, [".agents/PRIVATE.md"])
    write(root, {".agents/PRIVATE.md": text} if is_on_disk else {})
    assert "1 past version from 1 commit" in ana.shell.run("sync", root, "--history").stdout
    assert not any(b"Between us" in blob.content for blob in Blob.objects.all())
