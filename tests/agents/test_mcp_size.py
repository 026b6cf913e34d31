"""No answer is so large that an agent tool would cut it, with a hub here or on another machine."""

import json
import re

from memoryhub.agents.mcp.answers import show_findings
from memoryhub.agents.mcp.size import clipped
from memoryhub.agents.mcp.tools import INSTRUCTIONS
from tests.agents.test_mcp import converse
from tests.projects import numbered_sessions, write

FILES = {
    "quoted": [f'{number} "C:\\a\\b" ' * 12 for number in range(582)],
    "short": [str(number % 10) for number in range(5_000)],
    "long": ["", "a", "語😀" * 20_000 + "end", "b", '"' * 25_000, "x" * 60_000, "", "\x01" * 9_000],
}
LARGE = {
    **numbered_sessions(range(1, 4)),
    **{f".agents/{name}.md": "\n".join(lines) + "\n" for name, lines in FILES.items()},
    **{f".agents/memory/2026-01-{day:02}.md": f"Quokka {day} " + "語り " * 380 for day in range(1, 29)},
    "WORKING_MEMORY.md": "# W\n\n## Pending\n\n"
    + "".join(f'- [ ] Move "C:\\{number}\\a" to "D:\\{number}\\b"\n' for number in range(2_500)),
}


def assert_passed_on_whole(text):
    result = {"content": [{"type": "text", "text": text}], "isError": False}
    assert len(json.dumps(result, ensure_ascii=False).encode()) < 38_000
    assert text.count("\n") < 2_000
    return text


async def read_to_the_end(call, path):
    text, place = "", {}
    while True:
        answer = assert_passed_on_whole(await call("memory_get", {"path": path, "lines": 9_999, **place}))
        head, _, shown = answer.partition("\n\n")
        place = {name: int(number) for name, number in re.findall(r"(from|column)=(\d+)", head)}
        text += shown if "column" in place else f"{shown}\n"
        if not place:
            return text


async def ask_for_too_much(client, call):
    for name in FILES:
        assert await read_to_the_end(call, f".agents/{name}.md") == LARGE[f".agents/{name}.md"]

    found = assert_passed_on_whole(await call("memory_search", {"query": "quokka", "maxResults": 99}))
    assert len(set(re.findall(r"^\d+\. (\S+):\d+-\d+", found, re.MULTILINE))) == 25
    assert f"No room for {25 - found.count(', score ')} more results" in found
    assert "at most 25 results" in found

    for budget in (20_000, 100_000):
        briefing = assert_passed_on_whole(await call("memory_brief", {"max_tokens": budget}))
        assert briefing.startswith(f"The budget was lowered from {budget:,} to ")
        assert briefing.endswith("open tasks.")
        assert len(briefing) > 20_000
    assert (await call("memory_brief")).startswith("# Briefing")

    huge = '"' * 50_000
    for tool, arguments in [
        (huge, {}),
        ("memory_get", {"path": huge}),
        ("memory_search", {"query": huge, huge: huge}),
        ("memory_checkpoint", {huge: huge}),
        ("memory_propose", {"text": "x", "kind": huge}),
    ]:
        assert_passed_on_whole(await call(tool, arguments, fails=True))
    assert "Leave `column` out" in await call("memory_get", {"path": ".agents/long.md", "column": 9}, True)


def test_every_answer_fits_and_leads_to_the_rest(hub, tmp_path):
    converse(hub, write(tmp_path / "shop", LARGE), ask_for_too_much)


def test_entries_that_find_no_room_are_counted():
    entry = {"kind": "fact", "date": "2026-01-01", "text": "😀" * 2_000}
    text = assert_passed_on_whole(show_findings({"memory": [entry] * 5, "results": [], "notices": []}))
    assert text.count(entry["text"]) == 4
    assert "No room for 1 more of the entries." in text


def test_any_other_long_answer_keeps_its_start_and_its_advice():
    text = assert_passed_on_whole(clipped("Cause: " + "\\" * 90_000 + " Try this."))
    assert re.fullmatch(r"Cause: \\+\n\[[\d,]+ characters left out\]\n\\+ Try this\.", text)
    assert clipped("caf\udce9") == "caf?"


def test_codex_does_not_cut_the_instructions():
    assert len(INSTRUCTIONS) < 240
