"""`mcp`, `brief`, `search`, the hooks, `close` and `connect`, with a hub on another machine."""

import socket
from dataclasses import replace

import pytest
from django.utils import timezone

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Document, Project, Role
from memoryhub.distill.entries.drafts import Draft
from memoryhub.distill.entries.lifecycle import create_entry
from memoryhub.distill.entries.scope import TEAM
from memoryhub.distill.models import MemoryEntry
from memoryhub.sync.client.connection import Connection
from memoryhub.sync.client.memory import open_remote
from tests.agents.test_mcp import converse
from tests.agents.test_mcp_size import LARGE, ask_for_too_much
from tests.projects import contents, numbered_sessions, write
from tests.support.commands import Hub

SHOP = numbered_sessions(range(1, 4))


@pytest.fixture
def shop(ana):
    ana.sync(root := ana.clone(SHOP))
    create_entry(Actor.shell(), Draft("Pin every dependency.", TEAM, "rule"))
    return root


def logs(root):
    return "".join(path.read_text() for path in root.glob(".agents/memory/*"))


def test_a_teammates_agent_uses_every_tool_in_a_clone_that_never_synced(shop, ben):
    root = ben.join(Role.CURATOR).clone({**SHOP, ".agents/sessions/003-work.md": "Ben's own words.\n"})

    async def talk(client, call):
        assert "Pin every dependency." in await call("memory_brief")
        assert (await call("memory_note", {"text": "The zeppelin leaked."})).endswith(".")
        assert "The zeppelin leaked." in await call("memory_search", {"query": "zeppelin"})
        assert "Ben's own words." in await call(
            "memory_get", {"path": f"{root}/.agents/sessions/003-work.md"}
        )
        await call("memory_get", {"path": "../ana/shop/.git/config"}, fails=True)
        await call("memory_checkpoint", {"sections": {"pending": "- [ ] Patch it"}})
        await call("memory_propose", {"text": "Check for leaks.", "path": ".agents/sessions/003-work.md"})

    converse(ben.shell, root, talk)
    assert "The zeppelin leaked." in logs(root)
    working = Document.objects.get(kind="working", checkout__user=ben.user)
    assert working.blob.content == (root / working.path).read_bytes()
    assert MemoryEntry.objects.get(status="proposed").citations.get().blob.content == b"Ben's own words.\n"
    assert not list(ben.shell.home.glob("*.sqlite3"))


def test_a_reader_searches_and_is_briefed_without_uploading(shop, ben):
    root = ben.join(Role.READER).clone(SHOP)
    found = ben.shell.json("search", "history", "--keyword", "--project", root)
    assert found["results"][0]["path"] == ".agents/SESSIONS_HISTORY.md"
    assert "shop  .agents/SESSIONS_HISTORY.md:" in ben.shell.run("search", "history").stdout
    assert "Search page" in ben.shell.run("search", "history", "--tier", "cold", status=2).stderr
    assert "Pin every dependency." in ben.shell.run("brief", "shop").stdout
    assert Project.objects.get().checkouts.count() == 1


def test_exact_search_gives_every_line_over_as_many_pages_as_it_takes(shop, ana):
    root = write(shop, {"memory/2026-03-13.md": "A walrus came by.\n" * 2})
    write(root, {".agents/NOTES.md": "".join(f"## Step {n}\nA walrus.\n" for n in range(450))})
    asked = ("search", "--exact", "--ignore-case", "WALRUS", "--project", root)
    printed = ana.shell.run(*asked, "--limit", "600").stdout
    numbers = [int(line.split()[0]) for line in printed.splitlines() if "A walrus" in line]
    assert numbers == [1, 2, *range(2, 901, 2)]
    assert printed.endswith("452 lines in 2 files.\n")
    assert "There are more matches" in ana.shell.run(*asked).stdout


def test_hooks_brief_with_the_hubs_memory_and_sync_at_the_end(shop, ana):
    assert "Pin every dependency." in ana.shell.run("hook", "session-start", cwd=shop).stdout
    assert ana.shell.run("hook", "pre-compact", cwd=shop).stderr == ""
    assert Document.objects.get(kind="log").blob.content.decode() == logs(shop)


def test_an_agent_never_shares_a_folder_that_no_one_added(ana):
    root = write(ana.home / "diary", SHOP)
    assert "memoryhub sync PATH" in ana.shell.run("hook", "session-end", cwd=root).stderr
    assert "memoryhub sync PATH" in ana.shell.run("rotate", "--now", ".", cwd=root, status=1).stderr
    assert not Project.objects.exists()


def test_with_a_hub_that_never_answers_the_hook_briefs_from_the_folder(ana):
    root = ana.clone(SHOP)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        done = ana.shell.run("hook", "session-start", "--hub", url, cwd=root)
    assert "from the folder alone" in done.stdout
    assert "timed out" in done.stderr


def test_a_note_is_kept_when_the_hub_is_down(ana, impostor, monkeypatch):
    root, (url, _) = ana.clone(SHOP), impostor(502)
    monkeypatch.setenv("MEMORYHUB_TOKEN", "secret")
    assert "safe there" in open_remote(url, str(root)).note("The zeppelin leaked.")["notices"][0]
    replace(ana, connection=Connection(url, "secret")).shell.run("hook", "pre-compact", cwd=root)
    assert (logs(root).count("zeppelin"), logs(root).count("Context compacted")) == (1, 1)


def test_close_rotates_through_the_hub(shop, ana):
    write(shop, numbered_sessions(range(1, 21)))
    closing = ana.shell.json("close", cwd=shop, status=None)
    assert closing["steps"][-1]["detail"].startswith("sealed Y2026-sessions-001-010")
    assert Project.objects.get().waves.get().origin == "rotation"


def test_so_does_the_command_that_agents_know_as_rotation_backup(shop, ana):
    write(shop, numbered_sessions(range(1, 13)))
    assert "sealed Y2026-sessions-001-002 (manual)" in ana.shell.run("rotate", "--now", ".", cwd=shop).stdout
    assert Project.objects.get().waves.get().origin == "rotation"
    assert not list(ana.shell.home.glob("*.sqlite3"))


def test_a_command_that_cannot_reach_the_hub_says_whose_database_it_uses(shop, ana):
    assert "this machine's own database" in ana.shell.run("status", "--json").stderr
    assert not ana.shell.run("brief", cwd=shop).stderr


@pytest.mark.parametrize("tool", ["claude-code", "codex"])
def test_connect_writes_the_address_and_never_the_token(ana, tool):
    root = ana.clone(SHOP)
    assert "MEMORYHUB_TOKEN wherever you start" in ana.shell.run("connect", tool, cwd=root).stdout
    written = b"".join(contents(root).values()).decode()
    assert f"MEMORYHUB_HUB={ana.connection.url} " in written
    assert ana.connection.token not in written
    ana.sync(root)
    assert "memory_search answers" in ana.shell.run("connect", "--check", cwd=root, status=None).stdout
    without_token = Hub(ana.shell.home).run("connect", "--check", cwd=root, status=1).stdout
    assert without_token.count("Put a token in MEMORYHUB_TOKEN") == 4
    assert not list(ana.shell.home.glob("*.sqlite3"))


def test_an_expired_token_is_named_by_sync_search_and_the_tools(shop, ana):
    ana.user.tokens.update(expires_at=timezone.now())
    told = "MEMORYHUB_TOKEN. The token “laptop” expired on"
    assert told in ana.shell.run("sync", shop, status=1).stderr
    assert told in ana.shell.run("search", "history", status=1).stderr

    async def talk(client, call):
        assert told in await call("memory_search", {"query": "history"}, fails=True)

    converse(ana.shell, shop, talk)


def test_every_answer_fits_and_leads_to_the_rest(ana):
    ana.sync(root := ana.clone(LARGE))
    converse(ana.shell, root, ask_for_too_much)


def test_the_hub_learns_which_tool_asked_for_a_briefing(shop, ana):
    ana.shell.run("brief", shop)
    ana.shell.run("hook", "session-start", cwd=shop, env={"MEMORYHUB_TOOL": "opencode"})
    assert list(Project.objects.values_list("briefing_requests__tool", flat=True)) == ["opencode"]
    unset = {"MEMORYHUB_HUB": ana.connection.url, "MEMORYHUB_TOKEN": "${MEMORYHUB_TOKEN}"}
    briefing = Hub(ana.shell.home).run("hook", "session-start", cwd=shop, env=unset).stdout
    assert "Put a token in MEMORYHUB_TOKEN" in briefing
