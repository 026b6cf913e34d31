import json
import os
import re
import subprocess
import tomllib
from datetime import date

import pytest

from memoryhub.agents.connect.drafting import diff_of, draft_connection, write_connection
from memoryhub.agents.scaffold import scaffold
from memoryhub.core.errors import HubError
from memoryhub.tools.launcher import Launcher
from memoryhub.tools.registry import TOOLS
from tests.core.made_up_secrets import made_up_secrets
from tests.projects import git


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.delenv("DATABASE_URL", raising=False)
    scaffold(tmp_path / "l'été 1", "asciidoc", date(2026, 5, 2))
    return tmp_path / "l'été 1"


def connect(root, tool, **options):
    draft = draft_connection(root, TOOLS[tool], **options)
    write_connection(draft)
    return draft


def put(root, path, text):
    (root / path).parent.mkdir(exist_ok=True)
    (root / path).write_bytes(text.encode())


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def load(root, path):
    return json.loads((root / path).read_bytes())


@pytest.mark.parametrize("tool", TOOLS)
def test_a_second_run_changes_nothing(root, tool):
    assert ".agents/MEMORY.adoc" in diff_of(connect(root, tool))
    again = connect(root, tool)
    assert (again.changes, [note for note in again.notes if note.startswith("Kept")]) == ([], [])


def test_claude_code_keeps_other_servers_hooks_and_status_line(root):
    key = made_up_secrets()["github"][1]
    put(root, ".mcp.json", json.dumps({"mcpServers": {"github": {"env": {"TOKEN": key}}}}))
    theirs = {"matcher": "startup", "hooks": [{"type": "command", "command": "date"}]}
    line = {"type": "command", "command": "whoami"}
    put(root, ".claude/settings.json", json.dumps({"hooks": {"SessionStart": [theirs]}, "statusLine": line}))
    put(root, "AGENTS.md", "Use tabs.")
    draft = connect(root, "claude-code")

    servers, settings = load(root, ".mcp.json")["mcpServers"], load(root, ".claude/settings.local.json")
    assert (servers["github"]["env"]["TOKEN"], servers["memoryhub"]["args"][-1]) == (key, "mcp")
    assert key not in diff_of(draft)
    assert ([len(groups) for groups in settings["hooks"].values()], list(settings)) == ([1] * 4, ["hooks"])
    assert load(root, ".claude/settings.json") == {"hooks": {"SessionStart": [theirs]}, "statusLine": line}
    assert draft.notes[0].startswith("Kept your status line")
    imports = "@../../AGENTS.md\n@../../AGENT.adoc\n@../../.agents/MEMORY.adoc\n"
    assert (root / ".claude/rules/memoryhub.md").read_text() == imports
    assert not (root / "CLAUDE.md").exists()


@pytest.mark.parametrize(("tool", "path"), [("claude-code", "CLAUDE.md"), ("codex", "AGENTS.md")])
@pytest.mark.parametrize(
    "mention",
    [
        "See `@AGENT.adoc`, and AGENT.adoc.",
        "```\n@AGENT.adoc\nRead `AGENT.adoc` at the start of every session, unless you were given all of it.",
        "<!--\n@AGENT.adoc\n-->",
        "@AGENT.adoc.old, @docs/AGENT.adoc or me@AGENT.adoc",
    ],
)
def test_a_mention_is_not_the_line_that_loads_a_file(root, tool, path, mention):
    start = "\ufeff---\r\nowner: us\r\n---\r\n# Ours\r\n\r\n"
    put(root, path, start + mention)
    connect(root, tool)
    added = (root / path).read_bytes().decode().removeprefix(start).removesuffix(mention).split("\r\n")
    assert ["AGENT.adoc" in line for line in added] == [True, False, False, False]
    assert connect(root, tool).changes == []


@pytest.mark.parametrize("personal", ["../.claude/CLAUDE.md", "CLAUDE.local.md"])
def test_personal_instructions_do_not_make_connect_hide_the_teams(root, monkeypatch, personal):
    monkeypatch.setenv("HOME", str(root.parent))
    put(root, personal, "Be brief.")
    put(root, "AGENTS.md", "Use tabs.")
    assert TOOLS["claude-code"].reaches(connect(root, "claude-code").workspace, root / "AGENTS.md")
    assert not (root / "CLAUDE.md").exists()


def test_the_rules_above_a_project_are_not_hidden_from_opencode(root):
    git(root.parent, "init", "--quiet")
    put(root, "../CLAUDE.md", "Use tabs.")
    connect(root, "opencode")
    assert TOOLS["opencode"].reaches(connect(root, "codex").workspace, root.parent / "CLAUDE.md")


def test_an_import_that_is_there_by_another_way_is_not_added(root):
    put(root, "CLAUDE.md", "Follow @docs/rules.md, always.")
    put(root, "docs/rules.md", "- @../AGENT.adoc\n- @../.agents/MEMORY.adoc")
    assert "CLAUDE.md" not in [change.path for change in connect(root, "claude-code").changes]


@pytest.mark.parametrize("tool", TOOLS)
def test_files_that_entries_were_sent_to_are_loaded(root, tool):
    put(root, "CLAUDE.md", "Use tabs.")
    put(root, "TOOLS.md", "The saw is blunt.")
    put(root, "AGENTS.md", "<!-- memoryhub:begin -->\n- Rule: Use oak.\n<!-- memoryhub:end -->\n")
    workspace = connect(root, tool).workspace
    assert all(TOOLS[tool].reaches(workspace, root / path) for path in ("TOOLS.md", "AGENTS.md"))


def test_opencode_keeps_comments_line_ends_and_the_mark(root):
    start = '\ufeff{\r\n  // ours\r\n  "instructions": ["./AGENT.adoc"'
    put(root, "opencode.jsonc", start + "],\r\n}\r\n")
    put(root, "CLAUDE.md", "Use tabs.")
    connect(root, "opencode")
    text = (root / "opencode.jsonc").read_bytes().decode()
    assert text.startswith(start + ', "CLAUDE.md", ".agents/MEMORY.adoc"],\r\n  "mcp": {\r\n')
    assert text.count("\n") == text.count("\r\n")
    assert not (root / "AGENTS.md").exists()
    assert not (root / "opencode.json").exists()


@pytest.mark.parametrize(
    "before",
    [
        '# ours\nmodel = "big"  # why\n\n[mcp_servers.docs]\ncommand = "docs"\n',
        '[mcp_servers.docs]\r\ncommand = "docs"\r\n\r\n[tui]\r\ntheme = "dark"\r\n[mcp_servers.b]\r\n',
        'mcp_servers = { docs = { command = "docs" } }\n',
    ],
)
def test_codex_keeps_what_is_there(root, before):
    put(root, ".codex/config.toml", before)
    connect(root, "codex")
    after = (root / ".codex/config.toml").read_bytes().decode()
    config = tomllib.loads(after)
    assert config["mcp_servers"].pop("memoryhub")["args"][-1] == "mcp"
    assert config == tomllib.loads(before)
    assert after.count("#") == before.count("#")
    assert load(root, ".codex/hooks.json")["hooks"]["SessionEnd"][0]["hooks"][0]["timeout"] == 3


@pytest.mark.parametrize(
    ("tool", "path", "text", "cause"),
    [
        ("claude-code", ".claude/settings.json", '{\n"a" 1}', "settings.json: line 2"),
        ("claude-code", ".claude/settings.json", '{"hooks": {"PreCompact": {}}}', "should be a list"),
        ("claude-code", ".mcp.json", '{"mcpServers": {},\n}', "mcp.json: line"),
        ("opencode", "opencode.json", '{"mcp": []}', "mcp should be an object"),
        ("codex", ".codex/config.toml", "model = ", "not valid TOML"),
        ("codex", ".codex/config.toml", 'mcp_servers.a.command = "a"\nmodel = "big"', "dotted keys"),
        ("codex", ".codex/config.toml", "mcp_servers = 1", "should be a table"),
    ],
)
def test_a_file_that_cannot_be_merged_stops_everything(root, tool, path, text, cause):
    put(root, path, text)
    before = contents(root)
    with pytest.raises(HubError, match=cause):
        connect(root, tool)
    assert contents(root) == before


@pytest.mark.parametrize("tool", TOOLS)
def test_our_own_entries_are_rewritten_only_on_request(root, tool, monkeypatch):
    connect(root, tool)
    old_home = os.environ["MEMORYHUB_HOME"]
    monkeypatch.setenv("MEMORYHUB_HOME", str(root.parent / "moved"))
    kept = connect(root, tool)
    assert kept.changes == []
    assert "--replace" in kept.notes[0]
    replaced = connect(root, tool, replace=True).changes
    assert replaced
    assert all(old_home.encode() not in edit.after and b"moved" in edit.after for edit in replaced)


@pytest.mark.parametrize("tool", TOOLS)
def test_passwords_and_tokens_are_named_but_never_written(root, tool, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgres://hub:" + "hush-hush@localhost/hub")
    monkeypatch.setenv("MEMORYHUB_TOKEN", "hush-hush")
    (root / "AGENT.adoc").unlink()
    scaffold(root, None, date(2026, 5, 2))
    assert {"DATABASE_URL", "MEMORYHUB_TOKEN"} <= set(re.findall(r"\w+", connect(root, tool).notes[-1]))
    assert not any(b"hush" in content for content in contents(root).values())


def test_orders_to_rotate_by_hand_are_reported_and_left(root):
    put(root, "AGENT.adoc", "Move old sessions to .agents/backup/.")
    assert "AGENT.adoc still tells the agent to rotate by hand" in connect(root, "codex").notes[-1]
    assert (root / "AGENT.adoc").read_text() == "Move old sessions to .agents/backup/."


def test_an_installed_package_is_started_as_a_module(monkeypatch, tmp_path):
    monkeypatch.setattr("memoryhub.__file__", str(tmp_path / "site-packages/memoryhub/__init__.py"))
    assert Launcher.current().command[1:] == ["-P", "-m", "memoryhub"]


def test_what_is_written_runs_in_a_bare_environment(make_hub, root):
    hub = make_hub("sqlite")
    assert "Dry run" in hub.run("connect", "claude-code", "--dry-run", cwd=root).stdout
    assert not (root / ".mcp.json").exists()
    assert "+++ b/.mcp.json" in hub.run("connect", "claude-code", cwd=root / ".agents").stdout
    bare = {"PATH": os.defpath, "DATABASE_URL": f"sqlite:///{root}/their-app.sqlite3"}

    server = load(root, ".mcp.json")["mcpServers"]["memoryhub"]
    status = [server["command"], *server["args"][:-1], "status", "--json"]
    answer = json.loads(subprocess.check_output(status, env=bare, cwd=root / ".agents"))
    assert [project["path"] for project in answer["projects"]] == [str(root)]
    assert not (root / "their-app.sqlite3").exists()

    line = load(root, ".claude/settings.local.json")["statusLine"]["command"]
    event = b'{"context_window": {"used_percentage": 80}}'
    assert b"80%" in subprocess.check_output(line, shell=True, env=bare, cwd=root, input=event)
    assert list((hub.home / "context").iterdir())


def test_a_folder_without_memory_is_connected_but_one_above_a_project_is_not(hub, root):
    assert str(root) in hub.run("connect", "codex", cwd=root.parent, status=2).stderr
    hub.run("connect", "codex", "no-such-project", status=2)
    (root.parent / "bare").mkdir()
    assert "no memory here yet" in hub.run("connect", "codex", root.parent / "bare").stdout
    assert os.listdir(root.parent / "bare") == [".codex"]


def test_the_hooks_that_are_written_brief_and_succeed(make_hub, root):
    make_hub("sqlite").run("connect", "codex", root)
    event = json.dumps({"cwd": str(root)})
    printed = [
        subprocess.check_output(
            groups[0]["hooks"][0]["command"],
            shell=True,
            cwd=root,
            env={"PATH": os.defpath},
            input=event,
            text=True,
        )
        for groups in load(root, ".codex/hooks.json")["hooks"].values()
    ]
    assert "This is the first session" in printed[0]
    assert printed[1:] == ["", ""]
