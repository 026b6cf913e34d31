"""What the pages say of the tools: what each loads, and when it last asked for a briefing."""

import re
from html import unescape

from memoryhub.agents.interface import Listener
from memoryhub.agents.operations.local import LocalAgent, LocalMemory
from memoryhub.archive.models import Checkout, Role
from tests.projects import ingested, numbered_sessions
from tests.web.browsing import client_of, person


def cards(checkout, page):
    reader = person("reader", checkout.project, Role.READER)
    html = client_of(reader).get(f"/projects/{checkout.project.slug}/{page}").text
    sections = re.findall(r'<section class="card" aria-label="([^"]+)">(.*?)</section>', html, re.DOTALL)
    return {label: " ".join(unescape(re.sub(r"<[^>]+>", " ", text)).split()) for label, text in sections}


def lines(number):
    return "".join(f"{n:09}\n" for n in range(number))


def test_only_the_cuts_that_happen_are_shown(db, tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / "AGENTS.md").write_text(lines(2_000))
    files = {
        **numbered_sessions([1]),
        "AGENTS.md": lines(1_500),
        "MEMORY.md": lines(3_000),
        "CLAUDE.md": "@MEMORY.md @plans/merger.md",
        "plans/merger.md": "Not memory.",
    }
    shown = cards(ingested(tmp_path / "shop", files), "memory/loaded/")
    assert "MEMORY.md 3,000 lines · about 8,571 tokens Loaded whole" in shown["Claude Code"]
    assert "dropped" not in shown["Claude Code"] + shown["opencode"]
    # The repository's own file takes 20,000 of Codex's 32,768 bytes.
    assert "Lines 1,277 to 1,500 are dropped" in shown["Codex"]
    assert re.findall("Lines .*? dropped", shown["OpenClaw"]) == ["Lines 1,501 to 2,500 are dropped"]
    assert ".agents/INDEX.md" in shown["Through the briefing"]
    assert "merger" not in "".join(shown.values())


def test_auto_memory_is_cut_at_200_lines(db, tmp_path):
    files = {"MEMORY.md": lines(230), "memory/2026-03-01.md": "- Watered."}
    shown = cards(ingested(tmp_path / ".claude/projects/-shop/memory", files), "memory/loaded/")
    assert "Lines 201 to 230 are dropped" in shown["Claude Code"]


def test_of_a_folder_elsewhere_only_what_the_hub_can_know_is_shown(db, tmp_path):
    checkout = ingested(tmp_path / "shop", {**numbered_sessions([1]), "AGENTS.md": lines(4_000)})
    Checkout.objects.update(machine="ana@laptop")
    shown = cards(checkout, "memory/loaded/")
    assert list(shown) == ["Codex", "OpenClaw", "Through the briefing"]
    assert "Lines 3,277 to 4,000 are dropped" in shown["Codex"]


def test_the_overview_says_when_each_tool_last_asked(db, tmp_path):
    checkout = ingested(tmp_path / "shop", numbered_sessions([1]))
    memory = LocalMemory(LocalAgent(None), checkout)
    memory.brief()
    assert not checkout.project.briefing_requests.exists()
    for tool in ("codex", "other", "codex"):
        memory.brief(listener=Listener(tool))
    assert cards(checkout, "")["Briefing"].endswith(
        "Codex asked just now Another tool asked just now Claude Code never asked opencode never asked"
    )
