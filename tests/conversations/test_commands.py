"""As a user of a coding tool runs it: each command in a process of its own."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tests.projects import commit_all, contents, git, write
from tests.support.conversations import ClaudeConversation, CodexConversation, tool_environment


@pytest.fixture
def user(hub, tmp_path):
    (home := tmp_path / "home").mkdir()
    settings = [f"{name}={value}" for name, value in tool_environment(home).items()]
    return replace(hub, program=("env", *settings, "MEMORYHUB_EMBEDDING_MODEL=none", *hub.program)), home


def listed(hub):
    return hub.json("conversations", "list")["conversations"]


def test_from_the_first_ingest_through_cron_and_hooks_to_a_restore(user, tmp_path, make_hub):
    hub, home = user
    root = write(tmp_path / "shop", {"memory/2026-03-13.md": "Opened.\n"})
    talk = (
        ClaudeConversation(home, root).person("Use the marmalade queue.").side_file("tool-results/1.txt", "x")
    )
    assert "deletes them after 30 days" in hub.run("ingest", root).stdout
    assert "ingest --conversations" in hub.run("status").stdout
    assert (hub.run("rotate").stdout, listed(hub)) == ("", [])

    assert "shop: 1 conversation new" in hub.run("ingest", "--conversations").stdout
    talk.agent("By cron.")
    cron = hub.run("rotate")
    assert (cron.stdout, cron.stderr, listed(hub)[0]["turns"]) == ("", "", 2)
    talk.person("Before a compaction.")
    hub.run("hook", "pre-compact", input=json.dumps({"cwd": str(root)}))
    assert listed(hub)[0]["turns"] == 3
    talk.agent("At the end.")
    hub.run("hook", "session-end", input=json.dumps({"cwd": str(root)}))
    while listed(hub)[0]["turns"] < 4:  # it may outlive the tool
        time.sleep(0.1)
    hit = hub.json("search", "compaction", "--project", "shop", "--kind", "conversation")["results"][0]
    assert (hit["project"], hit["private"], hit["session"]) == ("shop", True, listed(hub)[0]["id"])
    assert "1 conversation, all private" in hub.run("status").stdout

    before = contents(home / ".claude")
    talk.delete()
    hub.run("backup", tmp_path / "hub.gz")
    (other := make_hub("sqlite", empty=True)).run("backup", "--load", tmp_path / "hub.gz")
    other.run("conversations", "restore", talk.key, "--to", tmp_path / "back")
    assert contents(tmp_path / "back/claude-code") == before
    assert (tmp_path / "back/claude-code").stat().st_mode & 0o077 == 0
    assert "not empty" in hub.run("conversations", "restore", "--all", "shop", "--to", home, status=1).stderr


def test_the_invitation_can_be_declined_and_repositories_that_are_passed_over_are_named(user, tmp_path):
    hub, home = user
    git(bare := write(tmp_path / "code/bare", {"main.py": ""}), "init", "-q")
    ClaudeConversation(home, bare).person("Use the kumquat queue.")
    assert f"no memory files: {bare}." in hub.run("ingest", bare.parent, status=2).stderr
    git(write(tmp_path / "code/shop", {"CLAUDE.md": "Use tabs.\n"}), "init", "-q")
    assert "conversations decline" in hub.run("ingest", bare.parent).stdout

    hub.run("conversations", "decline")
    status = hub.run("status").stdout
    assert "stored   1 document\n" in status
    assert not [word for word in ("conversations", "rotation", "cron") if f" {word}" in status]
    assert f"no memory files: {bare}." in hub.run("ingest", bare.parent, "--conversations").stderr
    with hub.serving(bare):
        assert hub.run("ingest", bare.parent, "--conversations").stderr == ""
    assert [row["project"] for row in listed(hub)] == ["bare"]


def test_a_repository_with_nothing_but_conversations_and_their_removal(user, tmp_path):
    hub, home = user
    git(root := write(tmp_path / "shop", {"main.py": ""}), "init", "-q")
    CodexConversation(home, root).person("Use the kumquat queue.")
    before = contents(root)
    [row] = hub.json("ingest", root, "--conversations")["projects"]
    assert row["conversations"]["changed"] == 1
    assert hub.run("rotate").stderr == "" and contents(root) == before
    key = listed(hub)[0]["id"]
    hub.run("conversations", "share", key)
    assert listed(hub)[0]["readers"] == "members"
    assert "no conversation" in hub.run("conversations", "remove", "codex-99", "--yes", status=2).stderr
    hub.run("conversations", "remove", key, input="n\n", status=1)
    assert hub.json("search", "kumquat")["results"]
    hub.run("conversations", "remove", key, input="y\n")
    assert not [file for file in hub.home.rglob("*") if file.is_file() and b"kumquat" in file.read_bytes()]
    hub.run("ingest", "--conversations")
    assert listed(hub) == [] == hub.json("search", "kumquat")["results"]


def test_several_imports_at_once_take_turns(user, tmp_path):
    hub, home = user
    root = write(tmp_path / "shop", {"memory/2026-03-13.md": "Opened.\n"})
    hub.run("ingest", root, "--conversations")
    for number in range(450):
        ClaudeConversation(home, root).person(f"Question {number}.")
    with ThreadPoolExecutor() as pool:
        done = list(pool.map(hub.run, ["rotate", "ingest", "rotate"]))
    assert [each.stderr for each in done] == [""] * 3
    assert [row["turns"] for row in listed(hub)] == [1] * 450


def test_no_migration_back_makes_a_project_of_what_is_private(user, tmp_path):
    hub, home = user
    ClaudeConversation(home, root := write(tmp_path / "shop", {"memory/2026-03-13.md": "Opened.\n"})).person(
        "Hi"
    )
    hub.run("ingest", root, "--conversations")
    assert "holds conversations" in hub.run("migrate", "archive", "0015", status=1).stderr
    assert len(listed(hub)) == 1
    hub.run("forget", "shop", "--yes")
    hub.run("migrate", "archive", "0015")


def test_cron_tells_a_problem_once_though_a_hook_met_it_first(user, tmp_path):
    hub, home = user
    root = write(tmp_path / "shop", {"memory/2026-03-13.md": "Opened.\n"})
    hub.run("ingest", root, "--conversations")
    write(home, {".local/share/opencode/opencode.db": "No database." * 99})
    hub.run("hook", "pre-compact", input=json.dumps({"cwd": str(root)}))
    assert "opencode.db cannot be read" in hub.run("rotate").stderr
    assert hub.run("rotate").stderr == ""


def test_a_repository_with_no_memory_is_followed_through_a_rename(user, tmp_path):
    hub, home = user
    commit_all(root := write(tmp_path / "shop", {"main.py": ""}))
    talk = ClaudeConversation(home, root).person("Marmalade.")
    hub.run("ingest", root, "--conversations")
    talk.agent("Quince.")
    ClaudeConversation(home, root.rename(tmp_path / "store")).person("Medlars.")
    assert hub.run("rotate").stderr == ""
    assert sorted((row["project"], row["turns"]) for row in listed(hub)) == [("shop", 1), ("shop", 2)]
