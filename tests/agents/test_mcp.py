"""The server in a process of its own, with the SDK's client."""

import asyncio
import json

import pytest
from mcp import Client, StdioServerParameters

from tests.projects import numbered_sessions, write


def converse(hub, folder, talk, mode="auto"):
    """`talk` gets the client, and a function that calls a tool and gives its text."""
    command, *arguments = hub.command("mcp")
    environment = hub.environment(MEMORYHUB_EMBEDDING_MODEL="none")
    server = StdioServerParameters(command=command, args=arguments, env=environment, cwd=folder)

    async def run():
        async with Client(server, mode=mode, read_timeout_seconds=120) as client:

            async def call(tool, arguments=None, fails=False):
                result = await client.call_tool(tool, arguments)
                assert result.is_error == fails, result.content
                return result.content[0].text

            await talk(client, call)

    asyncio.run(run())


@pytest.fixture
def shop(tmp_path):
    cold = {".agents/backup/w/sessions/000-a.md": "The zeppelin leaked."}
    return write(tmp_path / "shop", {**numbered_sessions(range(1, 9)), **cold, "src/main.py": ""})


def test_an_agent_uses_every_tool_from_a_subfolder(hub, shop):
    async def talk(client, call):
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert len(tools) == 7
        assert all(len(tool.description) > 100 for tool in tools.values())
        assert list(tools["memory_search"].input_schema["properties"]) == ["query", "maxResults", "minScore"]
        assert list(tools["memory_get"].input_schema["properties"]) == ["path", "from", "lines", "column"]

        assert "008-work.md" in await call("memory_brief")
        assert (await call("memory_search", {"query": "work"})).count(", score ") == 5
        assert (await call("memory_search", {"query": "work", "maxResults": 2})).count(", score ") == 2
        assert (await call("memory_search", {"query": "work", "minScore": 9})).startswith("Nothing found.")
        assert "Cold waves hold 1 matching passage." in await call("memory_search", {"query": "zeppelin"})
        assert "closed to agents" in await call(
            "memory_get", {"path": ".agents/backup/w/sessions/000-a.md"}, fails=True
        )
        assert await call("memory_get", {"path": ".agents/sessions/001-work.md", "from": 3, "lines": 1}) == (
            ".agents/sessions/001-work.md, lines 3-3 of 3.\n\nNotes."
        )
        for place, lines in {":2-3": "2-3", ":1-1": "1-1", ":2": "2-3"}.items():
            excerpt = await call("memory_get", {"path": f".agents/sessions/001-work.md{place}"})
            assert excerpt.startswith(f".agents/sessions/001-work.md, lines {lines} of 3.")

        await asyncio.gather(*(call("memory_note", {"text": f"Quokka q{n}x."}) for n in range(20)))
        [log] = (shop / ".agents/memory").iterdir()
        assert log.read_text().count("Quokka") == 20
        assert f"1. .agents/memory/{log.name}:" in await call("memory_search", {"query": "q13x"})

        await call("memory_checkpoint", {"sections": {"task": "Login", "pending": "- retry\n- rename"}})
        assert "waits for a person" in await call("memory_propose", {"text": "Feed the wombat."})
        briefing = await call("memory_brief", {"max_tokens": 1000})
        assert briefing.endswith("2 open tasks.")
        assert "wombat" not in briefing

        assert "urgent" in await call("session_status", {"used_percentage": 91})
        hub.run(
            "hook",
            "statusline",
            input=json.dumps({"cwd": str(shop), "context_window": {"used_percentage": 80}}),
        )
        assert "80% full: warning" in await call("session_status")

        assert "query: Field required" in await call("memory_search", {"about": "x"}, fails=True)
        assert "The tools are" in await call("memory_forget", fails=True)

    converse(hub, shop / "src", talk)


def test_it_starts_where_there_is_no_memory_and_finds_what_comes_later(empty_hub, tmp_path):
    async def talk(client, call):
        assert "No project" in await call("memory_brief", fails=True)
        write(tmp_path / "empty", {"memory/2026-01-01.md": "- first day"})
        assert "first day" in await call("memory_brief")

    (tmp_path / "empty").mkdir()
    converse(empty_hub, tmp_path / "empty", talk, mode="legacy")


def test_with_a_broken_database_it_still_briefs(make_hub, shop):
    async def talk(client, call):
        assert "from the folder alone" in await call("memory_brief")
        assert "database cannot be used" in await call("memory_search", {"query": "work"}, fails=True)

    hub = make_hub("sqlite")
    write(hub.home, {"hub.sqlite3": "not a database" * 99})
    converse(hub, shop, talk)
