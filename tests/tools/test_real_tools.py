"""What the real tools send to a model, once they are connected."""

import json
import re
import time

import pytest

from memoryhub.tools.loading import Workspace
from memoryhub.tools.registry import TOOLS
from tests.projects import commit_all, git, write
from tests.tools.conftest import ENTRY, PAST, RULE, TASK, commit, query

each_tool = pytest.mark.parametrize("name", TOOLS)


def briefing_in(prompt):
    [text] = re.findall(r"# Briefing for .*?\nReady: about [^\n]* open tasks?\.", prompt, re.DOTALL)
    return text


def await_stored(hub, path):
    """The last ingest may outlive the tool."""
    while not query(hub, f"SELECT 1 FROM archive_document WHERE path = '{path}'"):
        time.sleep(0.1)


@each_tool
@pytest.mark.parametrize("place", ["root", "subfolder", "worktree"])
def test_a_session_from_start_to_compaction(hub, shop, start, tmp_path, name, place):
    tool = start(name)
    hub.run("connect", name, shop)
    commit(shop)
    root = tmp_path / "worktree" if place == "worktree" else shop
    if place == "worktree":
        git(shop, "worktree", "add", "--quiet", root)
    hub.run("remember", "Not exported yet.", "--project", shop)

    checkpoint = tool.call("memory_checkpoint", sections={"decisions": "- Use larch."})
    session = tool.run(
        root / "src" if place == "subfolder" else root,
        tool.call("memory_search", query="zeppelin"),
        *tool.filling_the_context(checkpoint),
    )
    first, searched, *_, compacted = session.prompts
    for prompt in (first, compacted):
        assert TASK in briefing_in(prompt)
        assert [prompt.count(text) for text in (RULE, ENTRY, "Not exported yet.")] == [1, 1, 1]
    assert (PAST in first, PAST in searched) == (False, True)
    assert "Use larch." in briefing_in(compacted)
    [log] = (root / ".agents/memory").iterdir()
    assert f"Context compacted\n\nOpen tasks:\n\n- {TASK}" in log.read_text()
    assert query(hub, "SELECT tool FROM archive_briefingrequest") == [(name,)]
    assert query(hub, "SELECT count(*) FROM archive_project") == [(1,)]

    write(root, {".agents/sessions/009-doors.md": "# Session 9\n"})
    tool.run(root / "src" if place == "subfolder" else root)
    await_stored(hub, ".agents/sessions/009-doors.md")


@each_tool
def test_a_long_briefing_and_a_long_answer_arrive_whole(hub, shop, start, name):
    tool = start(name)
    tasks = [
        f"Vérifier à l'été l'étanchéité de la verrière {n}, déjà réparée près du pré à côté de l'érable"
        for n in range(84)
    ]
    lines = [
        f'Ligne {n} : "écrire" à côté de C:\\serre\\{n}, puis {"arroser les semis, " * 6}fin {n}.'
        for n in range(600)
    ]
    task_list = "".join(f"- [ ] {task}\n" for task in tasks)
    write(
        shop,
        {"WORKING_MEMORY.md": f"# Serre\n\n## À faire\n\n{task_list}", ".agents/NOTES.md": "\n".join(lines)},
    )
    hub.run("connect", name, shop)

    first, answered = tool.run(shop, tool.call("memory_get", path=".agents/NOTES.md", lines=600)).prompts
    briefing = briefing_in(first)
    assert [task for task in tasks if task not in briefing] == []
    assert (len(briefing.encode()) > 10_000, "truncated" in briefing) == (True, False)
    next_line = int(re.search(r"pass from=(\d+)", answered)[1])
    assert re.findall(r"fin (\d+)\.", answered) == [str(n) for n in range(next_line - 1)]
    assert next_line > 150


def test_claude_code_takes_its_checkpoint_into_the_worktree_that_it_enters(hub, shop, start):
    claude = start("claude-code")
    hub.run("connect", "claude-code", shop)
    commit(shop)
    checkpoint = claude.call("memory_checkpoint", sections={"decisions": "- Use larch."})
    enter = {"call": {"name": "EnterWorktree", "input": {"name": "doors"}}}
    compacted = claude.run(shop, enter, *claude.filling_the_context(checkpoint)).prompts[-1]

    assert "Use larch." in briefing_in(compacted)
    assert [compacted.count(text) for text in (RULE, ENTRY)] == [1, 1]
    assert "larch" not in (shop / "WORKING_MEMORY.md").read_text()
    assert "larch" in (shop / ".claude/worktrees/doors/WORKING_MEMORY.md").read_text()


def test_opencode_is_not_given_again_what_it_has_loaded(hub, shop, start):
    opencode = start("opencode")
    hub.run("connect", "opencode", shop)
    prompt = opencode.run(shop, opencode.call("memory_brief")).prompts[-1]
    assert [prompt.count(text) for text in (TASK, RULE, ENTRY)] == [2, 1, 1]


@each_tool
@pytest.mark.parametrize("layout", ["linked", "claude.md alone", "agents.md alone"])
def test_every_tool_keeps_its_rules_when_all_are_connected(hub, shop, start, name, layout):
    own = "AGENTS.md" if layout != "claude.md alone" else "CLAUDE.md"
    write(shop, {own: "# Ours\n\nIndent with tabs. See `@AGENT.md` and `.agents/MEMORY.md`.\n"})
    if layout == "linked":
        (shop / "CLAUDE.md").symlink_to("AGENTS.md")
    for each in ("codex", "opencode", "claude-code"):
        hub.run("connect", each, shop)
    for route in ("tools", "agents"):
        hub.run("remember", f"Sent to {route}.", "--project", shop)
        query(hub, f"UPDATE distill_memoryentry SET route = '{route}' WHERE text = 'Sent to {route}.'")
    hub.run("export")

    [prompt] = start(name).run(shop).prompts
    assert [prompt.count(text) for text in (RULE, ENTRY, "Sent to tools.", "Sent to agents.")] == [1] * 4
    if (name, own) == ("codex", "CLAUDE.md"):
        assert "Read `CLAUDE.md`" in prompt
    else:
        assert prompt.count("Indent with tabs.") == 1
    assert not re.search(r"(?m)^@", (shop / "AGENTS.md").read_text())


MARKED = {
    "CLAUDE.md": (
        "mark-claude @a.md, **@b.md** (@c.md) `@d.md` x@e.md @f.md#part\n\n<!-- @g.md -->\n\n"
        "```\n@h.md\n```\n\n- @docs/1.md\n"
    ),
    **{f"{letter}.md": f"mark-{letter}" for letter in "abcdefgh"},
    **{f"docs/{hop}.md": f"mark-hop{hop} @{hop + 1}.md" for hop in range(1, 7)},
    ".claude/rules/always.md": "mark-always",
    ".claude/rules/sometimes.md": "---\npaths:\n  - '*.rs'\n---\nmark-sometimes",
    "AGENTS.md": "mark-agents\n" + "Keep the door shut after dark, and the pump dry.\n" * 600,
    "src/AGENTS.md": "".join(f"mark-src{n}: {'water the seedlings ' * 5}\n" for n in range(60)),
    "opencode.json": json.dumps({"instructions": ["docs/[12].md", "a.md"]}),
}


@each_tool
@pytest.mark.parametrize("folder", [".", "src"])
def test_what_a_tool_is_said_to_load_is_what_it_loads(start, tmp_path, name, folder):
    git(root := write(tmp_path / "marked", MARKED), "init", "--quiet")
    [prompt] = start(name).run(root / folder).prompts
    loads = TOOLS[name].loads(Workspace(root / folder))
    said = set(re.findall(r"mark-\w+", "\n".join(line for load in loads for line in load.arriving)))
    # Of the line in which a cut falls, the start arrives.
    cut = {
        re.match(r"mark-\w+", load.lines[n - 1])[0]
        for load in loads
        if load.cut
        for n in load.cut.dropped[:1]
    }
    assert said
    assert said <= set(re.findall(r"mark-\w+", prompt)) <= said | cut


def test_codex_reads_the_lines_that_are_added_to_a_long_file(hub, shop, start):
    write(
        shop,
        {
            "AGENTS.md": "# Garden\n\n"
            + "".join(f"- Keep door {n} shut after dark, winter and summer.\n" for n in range(700))
        },
    )
    assert "never reads lines" in hub.run("connect", "codex", shop).stdout
    [prompt] = start("codex").run(shop).prompts
    assert "Read `.agents/MEMORY.md`" in prompt
    assert [prompt.count(text) for text in (RULE, ENTRY, "Keep door 0 ")] == [1, 1, 1]


@each_tool
def test_an_agent_is_told_of_a_setting_that_its_tool_was_started_without(hub, shop, start, tmp_path, name):
    tool, database = start(name), {"DATABASE_URL": f"sqlite:///{hub.home}/hub.sqlite3"}
    hub.run("connect", name, shop, env=database | {"MEMORYHUB_HOME": str(tmp_path / "data")})
    search = tool.call("memory_search", query="zeppelin")
    assert PAST in tool.run(shop, search, env=database).prompts[-1]

    first, answered = tool.run(shop, search).prompts
    assert "DATABASE_URL is not set" in briefing_in(first)
    assert answered.count("DATABASE_URL is not set") == 2
    assert not (tmp_path / "data/hub.sqlite3").exists()


def test_the_check_agrees_with_codex_on_which_hooks_are_approved(hub, shop, start):
    codex = start("codex")
    own_home = {"CODEX_HOME": str(codex.home / ".codex")}
    hub.run("connect", "codex", shop)
    assert "not trusted" in hub.run("connect", "--check", shop, env=own_home, status=1).stdout

    plain = ("exec", "--trust", "Go on.")
    assert "# Briefing" not in codex.run(shop, arguments=plain).prompts[0]
    report = hub.run("connect", "--check", shop, env=own_home, status=1).stdout
    assert (report.count("is not approved"), report.count("FAILS")) == (3, 3)

    with (codex.home / ".codex/config.toml").open("a") as config:
        for hook in codex.listed_hooks(shop):
            config.write(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')
    assert TASK in briefing_in(codex.run(shop, arguments=plain).prompts[0])
    hub.run("connect", "--check", shop, env=own_home)

    hooks = shop / ".codex/hooks.json"
    hooks.write_text(hooks.read_text().replace('"timeout": 30', '"timeout": 31', 1))
    assert "session-start has changed" in hub.run("connect", "--check", shop, env=own_home, status=1).stdout


@each_tool
@pytest.mark.parametrize("file", ["CLAUDE.md", "AGENTS.md"])
def test_a_repository_with_one_instruction_file_needs_no_init(hub, start, tmp_path, name, file):
    tool = start(name)
    commit_all(root := write(tmp_path / "plain", {file: f"# Plain\n\n{RULE} Mind the zeppelin.\n"}))
    hub.run("connect", name, root)
    hub.run("remember", ENTRY, "--project", root)
    commit(root)
    first, *_ = tool.run(
        root, *tool.filling_the_context(tool.call("memory_search", query="zeppelin"))
    ).prompts
    assert ENTRY in briefing_in(first) and RULE not in briefing_in(first)
    assert git(root, "status", "--porcelain") == ""

    hub.run("export", root)
    [prompt] = tool.run(root).prompts
    assert ENTRY in prompt and ENTRY not in briefing_in(prompt)
    assert "FAILS  Files" not in hub.run("connect", "--check", root, status=None).stdout
