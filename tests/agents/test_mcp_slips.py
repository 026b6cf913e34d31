"""A slip with one meaning is repaired. Any other gets an error that says what to send."""

import json
import subprocess
from dataclasses import replace
from threading import Timer

import pytest

from memoryhub.agents.mcp.tools import TOOLS
from memoryhub.core.errors import UsageError
from tests.projects import write

BOTH = {"task": "Login", "pending": "- a\n- b"}


def understood(tool, given):
    echo = replace(TOOLS[tool], run=lambda target, read: read.model_dump(exclude_unset=True))
    return echo.call(None, given)


@pytest.mark.parametrize(
    ("tool", "given", "meant"),
    [
        ("memory_search", {"q": 404, "max_results": "3"}, {"query": "404", "limit": 3}),
        ("memory_search", {"Query": ["a", "b"], "limit": 3.0}, {"query": "a\nb", "limit": 3}),
        ("memory_search", {"query": "a", "maxResults": None, "min_score": ""}, {"query": "a"}),
        ("memory_search", {"query": "a", "limit": 2, "maxResults": 2}, {"query": "a", "limit": 2}),
        ("memory_search", {"arguments": '{"query": "null"}'}, {"query": "null"}),
        ("memory_get", {"filePath": ["a"], "start": "3", "limit": 2}, {"path": "a", "start": 3, "lines": 2}),
        ("memory_get", {"path": "a", "start_line": 3, "endLine": "5"}, {"path": "a", "start": 3, "lines": 3}),
        ("memory_get", {"path": "a", "lines": "3-5"}, {"path": "a", "start": 3, "lines": 3}),
        ("memory_get", {"path": "a", "from": 0, "to": None}, {"path": "a", "start": 1}),
        ("memory_brief", {"maxTokens": "900"}, {"max_tokens": 900}),
        ("memory_note", {"content": ["a", "b"], "title": None}, {"text": "a\nb"}),
        ("memory_note", {"text": '["kept", "as is"]'}, {"text": '["kept", "as is"]'}),
        (
            "memory_propose",
            {"text": "a", "type": " Rule", "team": "True", "endLine": "null"},
            {"text": "a", "kind": "rule", "team": True},
        ),
        ("session_status", {"usedPercentage": "80%"}, {"used_percentage": 80}),
        (
            "memory_checkpoint",
            {"sections": {**BOTH, "append": "true"}},
            {"sections": BOTH, "append": True},
        ),
    ],
)
def test_names_and_types_are_repaired(tool, given, meant):
    assert understood(tool, given) == meant


@pytest.mark.parametrize(
    "given",
    [
        {"sections": json.dumps(BOTH)},
        {"sections": json.dumps(json.dumps(BOTH))},
        {"sections": '{"task": "Login", "pending": "- a\n- b"}', "append": None},
        {"sections": {"task": "Login", "pending": ["a", "- b"]}},
        {"sections": {"task": {"text": "Login"}, "pending": '["a", "b"]'}},
        {"sections": [{"title": "task", "text": "Login"}, {"name": "pending", "content": ["a", "b"]}]},
        {"sections": json.dumps([{"task": "Login"}, {"pending": "- a"}, {"pending": "- b"}])},
        {"sections": "## task\nLogin\n## pending\n- a\n- b"},
        BOTH,
        {"sections": {"task": "Login"}, "pending": ["a", "b"]},
        {"sections": {"task": "Login"}, "section": "pending", "text": "- a\n- b"},
    ],
)
def test_sections_are_read_from_any_shape(given):
    assert understood("memory_checkpoint", given) == {"sections": BOTH}


def test_a_repeated_key_loses_nothing():
    sections = understood("memory_checkpoint", {"sections": '{"task": "a", "task": "b"}'})["sections"]
    assert list(sections.values()) == ["a", "b"]
    with pytest.raises(UsageError, match="Send it once"):
        understood("memory_note", {"arguments": '{"text": "a", "text": "b"}'})


def test_lines_with_their_own_markup_get_no_bullets():
    lines = ["Run:", "", "```", "make", "```"]
    assert understood("memory_checkpoint", {"task": lines})["sections"] == {"task": "\n".join(lines)}


@pytest.mark.parametrize(
    ("tool", "given", "advice"),
    [
        ("memory_search", {"query": "a", "limit": 2, "maxResults": 3}, "Send it once"),
        ("memory_search", {"query": "a", "project": "b"}, "The arguments are: query,"),
        ("memory_search", {"arguments": "what is it"}, "one JSON object"),
        ("memory_note", {"text": "a", "content": "b"}, "Send it once"),
        ("memory_note", {"text": {"a": "b"}}, "valid string"),
        ("memory_get", {"path": ["a", "b"]}, "valid string"),
        ("memory_get", {"path": "a", "from": 3, "lines": 9, "to": 5}, "The arguments are: path,"),
        ("memory_get", {"path": "a", "from": 9, "lines": "3-5"}, "valid integer"),
        ("memory_checkpoint", {"sections": "Did some work."}, '{"sections": {'),
        ("memory_checkpoint", {"sections": '{"task": "Log'}, '{"sections": {'),
        ("memory_checkpoint", {"sections": ["a", "b"]}, '{"sections": {'),
        ("memory_checkpoint", {"sections": {"task": None}}, '{"sections": {'),
        ("memory_checkpoint", {"sections": {"files": [{"path": "a"}]}}, "list of texts"),
        ("memory_checkpoint", {"sections": [{"title": "a", "text": "b", "append": True}]}, "no more"),
        ("memory_checkpoint", {**BOTH, "mode": "append"}, "'mode' is not an argument"),
    ],
)
def test_a_slip_with_two_meanings_is_refused(tool, given, advice):
    with pytest.raises(UsageError) as refusal:
        understood(tool, given)
    assert advice in str(refusal.value)


def test_requests_that_the_sdk_would_refuse_are_carried_out(hub, tmp_path):
    root = write(tmp_path / "shop", {"WORKING_MEMORY.md": "# W\n\n## Decisions\n\n- Use oak.\n"})
    with subprocess.Popen(
        hub.command("mcp", root),
        env=hub.environment(MEMORYHUB_EMBEDDING_MODEL="none"),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    ) as server:
        (watchdog := Timer(120, server.kill)).start()

        def ask(method, params, request_id=1):
            request = {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"]

        def call(name, arguments, fails=False):
            result = ask("tools/call", {"name": name, "arguments": arguments, "_meta": {"a": "\udc00"}})
            assert result["isError"] == fails, result
            return result["content"][0]["text"]

        try:
            client = {"name": "half \ud83d", "version": "1"}
            ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
            print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=server.stdin)
            assert ask("ping", {}, "\ud83d") == {}
            call("memory_note", {"text": "Ended with \ud83d, not 😀.", "title": "\ude00"})
            call("memory_note", json.dumps({"text": "In a string \ud83d."}))
            assert "Ended with \ufffd, not 😀." in call("memory_search", {"query": "ended \ud83d"})
            assert "no memory file" in call("memory_get", {"path": "\ud83d.md"}, fails=True)
            assert "The tools are" in call("\ud83d", {}, fails=True)
            assert "one JSON object" in call("memory_note", ["a"], fails=True)
            sections = {"decisions": "## Decisions\n\n- Use ash \ud83d.", "files": None}
            assert "being null: files" in call("memory_checkpoint", {"sections": json.dumps(sections)})
        finally:
            watchdog.cancel()
    assert server.returncode == 0
    assert (root / "WORKING_MEMORY.md").read_text() == "# W\n\n## Decisions\n\n- Use ash \ufffd.\n"
    assert "In a string \ufffd." in next(root.glob("memory/*")).read_text()
