"""A teammate's conversations reach the hub only when they ask, and are theirs alone."""

import json
import shutil

import pytest

from memoryhub.accounts.people import hub_owner
from memoryhub.archive.access import Actor
from memoryhub.archive.models import Conversation, Keeper, Project, Role
from memoryhub.conversations.sharing import stop_keeping
from memoryhub.core.errors import UsageError
from memoryhub.folders.conversations import Addition, Name, Parcel
from memoryhub.sync.client.conversations import RemoteKeeping
from memoryhub.sync.client.state import FolderState
from memoryhub.sync.client.upkeep import SyncRequest, sync_folders
from tests.conversations.machine import LOG, found, kept, records_of, transcript
from tests.projects import git, write
from tests.support.conversations import ClaudeConversation, OpencodeConversation, tool_environment


@pytest.fixture
def root(ana, monkeypatch):
    for name, value in tool_environment(ana.home).items():
        monkeypatch.setenv(name, value)
    return ana.clone(LOG)


def ask(laptop, root):
    [result] = sync_folders(laptop.connection, [SyncRequest(root, may_create=True, conversations=True)])
    assert not result.error
    return result.conversations


def test_they_are_sent_once_asked_for_and_then_only_what_is_added(ana, ben, root):
    talk = (
        ClaudeConversation(ana.home, root).person("Marmalade. " * 500).auto_memory("MEMORY.md", "Damsons.\n")
    )
    OpencodeConversation(ana.home, root / "src").person("Quince.")
    ClaudeConversation(ana.home, ana.home).person("Sloes.")
    write(root, {"CLAUDE.local.md": "Medlars.\n"})
    assert ana.sync(root).conversations is None and not Keeper.objects.exists()
    assert ask(ana, root).conversations == 2
    assert ana.sync(root).conversations is None
    talk.agent("Greengages.")
    assert ana.sync(root).conversations.size < 500
    assert list(records_of(talk, Actor(ana.user)).values()) == [talk.path.read_bytes()]

    ben.join(Role.ADMIN)
    for word in ("marmalade", "damsons", "quince", "medlars", "greengages"):
        assert found(Actor(ana.user), word)
        assert not any(found(actor, word) for actor in (Actor(ben.user), Actor(hub_owner()), Actor.shell()))
    assert not found(Actor(ana.user), "sloes")


def test_a_worktree_that_joined_by_itself_is_taken_with_its_project(ana, root):
    ask(ana, root)
    git(root, "add", ".")
    git(root, "commit", "-qm", "Start")
    git(root, "worktree", "add", "-q", tree := ana.home / "tree")
    talk = ClaudeConversation(ana.home, tree).person("Marmalade.")
    ana.sync(tree, may_create=False)
    assert "Marmalade" in transcript(talk)


def test_a_stop_in_the_hub_holds_until_the_person_asks_again(ana, root):
    ask(ana, root)
    stop_keeping(Actor(ana.user), Project.objects.get(slug="shop"))
    ClaudeConversation(ana.home, root).person("Marmalade.")
    assert ana.sync(root).conversations is None and not Conversation.objects.exists()
    assert ask(ana, root).conversations == 1


def test_the_command_and_the_hook_send_them(ana, root):
    talk = ClaudeConversation(ana.home, root).person("Marmalade.")
    env = tool_environment(ana.home)
    assert "shop: 1 conversation new" in ana.shell.run("sync", root, "--conversations", env=env).stdout
    talk.agent("Quince.")
    assert ana.shell.run("hook", "pre-compact", input=json.dumps({"cwd": str(root)})).stderr == ""
    assert kept(talk).turns == 2
    assert ana.shell.json("search", "quince")["results"][0]["path"] == kept(talk).path


@pytest.mark.parametrize("path", ["../out.jsonl", "/etc/out", "a/\0", "a\\..\\b"])
def test_a_log_that_would_be_restored_outside_its_folder_is_refused(ana, root, path):
    ask(ana, root)
    hub = RemoteKeeping(ana.connection, [FolderState.load(ana.connection.url, root)])
    with pytest.raises(UsageError):
        hub.keep([Parcel(Name("codex", "1"), 0, [Addition("main", path, "", "1", False, b"{}\n")])])
    assert not Conversation.objects.exists()


def test_a_personal_file_cannot_take_a_transcripts_place(ana, root):
    talk = ClaudeConversation(ana.home, root).person("Marmalade.")
    ask(ana, root)
    hub = RemoteKeeping(ana.connection, [FolderState.load(ana.connection.url, root)])
    with pytest.raises(UsageError):
        hub.keep_personal(root, {kept(talk).path: b"Quince."})
    assert "Marmalade" in transcript(talk)


@pytest.mark.parametrize("has_memory", [True, False])
def test_what_was_said_before_a_folder_moved_or_went_is_still_sent(ana, root, has_memory):
    if not has_memory:
        shutil.rmtree(root / "memory")
    git(root, "add", ".")
    git(root, "commit", "--allow-empty", "-qm", "Start")
    git(root, "worktree", "add", "-q", tree := ana.home / "tree")
    ana.shell.run("sync", root, "--conversations", env=tool_environment(ana.home))
    talks = [ClaudeConversation(ana.home, each).person("Marmalade.") for each in (root, tree)]
    git(root, "worktree", "remove", tree)
    root.rename(root.with_name("store"))
    assert ana.shell.run("sync").stderr == ""
    assert all("Marmalade" in transcript(talk) for talk in talks)


def test_a_problem_that_a_hook_met_first_is_news_for_cron_once(ana, root):
    ask(ana, root)
    write(ana.home, {".local/share/opencode/opencode.db": "No database." * 99})
    ana.shell.run("hook", "pre-compact", input=json.dumps({"cwd": str(root)}))
    assert [len(ana.sync(root).conversations.news) for _ in range(2)] == [1, 0]


def test_the_wish_outlives_the_clone_in_which_it_was_made(ana, root):
    ana.sync(root)
    ask(ana, spare := ana.clone(LOG, "spare"))
    shutil.rmtree(spare)
    ana.sync(spare)
    talk = ClaudeConversation(ana.home, root).person("Marmalade.")
    ana.sync(root)
    assert "Marmalade" in transcript(talk)
