"""Instruction files on a teammate's machine."""

from memoryhub.archive.models import Blob, Document
from memoryhub.sync.client.upkeep import SyncRequest, sync_folders
from tests.archive.rotating import run
from tests.in_git.team import work_tree
from tests.projects import commit_all, git, numbered_sessions, write

SHARED = {"CLAUDE.md": "Use tabs.\n", ".cursor/rules/db.mdc": "Plural.\n", ".cursorrules": "Be brief.\n"}
PRIVATE = "my own quokka"


def stored():
    return set(Document.with_past.values_list("path", flat=True))


def test_nothing_is_written_until_the_block_is_asked_for(ana):
    commit_all(root := ana.clone(SHARED))
    run("remember", "Deploy on Tuesdays", "--team")
    before = work_tree(root)
    result = ana.sync(root, rotate=True)
    assert (stored(), work_tree(root)) == (set(SHARED), before)
    assert "project set shop memory_block=on" in str(result.notices)
    run("project", "set", "shop", "memory_block=on")
    assert ana.sync(root).exported == ["CLAUDE.md", ".cursor/rules/memoryhub.mdc"]


def test_personal_files_stay_until_they_are_included(ana):
    memory = numbered_sessions([1])
    commit_all(root := ana.clone(memory | SHARED | {".gitignore": ".claude/\n", "CLAUDE.local.md": PRIVATE}))
    write(root, {".claude/rules/me.md": PRIVATE, "AGENTS.override.md": PRIVATE})
    git(root, "mv", "CLAUDE.local.md", "GEMINI.md")
    git(root, "commit", "-qm", "share it", "GEMINI.md", "CLAUDE.local.md")
    git(root, "mv", "GEMINI.md", "GEMINI.local.md")
    git(root, "commit", "-qam", "take it back")
    request = SyncRequest(root, may_create=True, history=True, include=["GEMINI.local.md"])
    [result] = sync_folders(ana.connection, [request])
    assert not result.error and stored() == {*memory, *SHARED}
    assert not any(PRIVATE.encode() in blob.content for blob in Blob.objects.all())
    assert "2 files that git ignores stayed" in str(result.notices)
    ana.sync(root, include=[".claude/rules"])
    assert stored() == {*memory, *SHARED, ".claude/rules/me.md"}
