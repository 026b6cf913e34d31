"""What is committed works for everyone, and what the release wrote is mended."""

import json
import os
import shlex
import subprocess
import sys
from dataclasses import replace

import pytest

from memoryhub.tools.registry import TOOLS
from tests.projects import contents, git, write
from tests.support.commands import MANAGE
from tests.tools.conftest import SHOP, TASK, commit, query

PERSONAL = (sys.executable, str(MANAGE.parent), "home-", "release")


def personal_in_git(root):
    commit(root)
    committed = git(root, "grep", "--no-color", "-e", "", "HEAD")
    return [text for text in PERSONAL if text in committed]


def codex_hook(root, event, **env):
    command = json.loads((root / ".codex/hooks.json").read_text())["hooks"][event][0]["hooks"][0]["command"]
    env = {"PATH": os.defpath} | env
    return subprocess.run(command, shell=True, cwd=root, env=env, input="{}", capture_output=True, text=True)


def failures(hub, root, *tool, **options):
    """What `connect --check` says does not work, apart from what only a person can approve."""
    done = hub.run("connect", "--check", *tool, cwd=root, status=None, **options)
    assert done.returncode == ("FAILS" in done.stdout), done.stderr
    items = " ".join(done.stdout.split()).replace("works", "\n").replace("FAILS", "\nFAILS").split("\n")
    return [
        item for item in items if item.startswith("FAILS") and item.split()[1] not in ("Trust", "Approval")
    ]


@pytest.mark.parametrize("git_comes", ["first", "later"])
def test_a_teammate_gets_nothing_personal_and_connects_without_a_change_to_commit(
    make_hub, hub, tmp_path, git_comes
):
    hub.run("init", root := tmp_path / "shop")
    if git_comes == "first":
        git(root, "init", "--quiet")
    for name in TOOLS:
        hub.run("connect", name, root)
    git(root, "init", "--quiet")
    assert personal_in_git(root) == []
    assert "# Briefing" in codex_hook(root, "SessionStart").stdout

    git(tmp_path, "clone", "--quiet", root, clone := tmp_path / "clone")
    unconnected = codex_hook(clone, "PreCompact")
    assert (unconnected.returncode, "run: memoryhub connect codex" in unconnected.stderr) == (0, True)
    theirs = make_hub("sqlite")
    for name in TOOLS:
        assert "Connected" in theirs.run("connect", name, clone).stdout
    assert failures(theirs, clone) == []
    assert git_comes == "later" or git(clone, "status", "--porcelain") == ""
    assert [project["path"] for project in hub.json("status")["projects"]] == [str(root)]


def test_a_teammate_who_has_not_connected_is_served_by_the_memoryhub_on_their_path(hub, shop, tmp_path):
    hub.run("connect", "codex", shop)
    (shop / ".git/memoryhub/codex").unlink()
    program = write(tmp_path / "bin", {"memoryhub": f'#!/bin/sh\nexec {shlex.join(hub.command())} "$@"\n'})
    (program / "memoryhub").chmod(0o755)
    env = {"PATH": f"{program}:{os.defpath}", "MEMORYHUB_HOME": str(hub.home), "HOME": str(tmp_path)}
    plain = codex_hook(shop, "SessionStart", **env)
    assert (TASK in plain.stdout, plain.stderr) == (True, "")

    apps = codex_hook(shop, "SessionStart", **env, DATABASE_URL=f"sqlite:///{tmp_path}/app.sqlite3")
    assert "DATABASE_URL may be another program's" in apps.stdout
    assert not (tmp_path / "app.sqlite3").exists()


def test_personal_settings_that_git_tracks_get_the_shared_command(hub, shop):
    commit(write(shop, {".claude/settings.local.json": '{"model": "big"}'}))
    hub.run("connect", "claude-code", shop)
    assert (personal_in_git(shop), failures(hub, shop)) == ([], [])


def test_a_command_that_the_team_shortened_by_hand_stays_and_runs_once(hub, shop):
    hook = {"type": "command", "command": "memoryhub hook session-start"}
    shared = {
        ".claude/settings.json": json.dumps({"hooks": {"SessionStart": [{"hooks": [hook]}]}}),
        ".mcp.json": json.dumps({"mcpServers": {"memoryhub": {"command": "memoryhub", "args": ["mcp"]}}}),
    }
    assert "Kept the MCP server" in hub.run("connect", "claude-code", write(shop, shared)).stdout
    assert {path: (shop / path).read_text() for path in shared} == shared
    [command] = TOOLS["claude-code"].setup(shop, {}).hooks["session-start"]
    assert command.words[-1] == hook["command"]


@pytest.mark.parametrize("linked", [False, True])
def test_what_the_release_wrote_is_mended(make_hub, released_program, tmp_path, linked):
    hub = make_hub("sqlite", empty=True)
    release = replace(hub, program=released_program)
    release.run("init", root := tmp_path / "l'été 1")
    git(root, "init", "--quiet")
    theirs = {"permissions": {"allow": ["Bash(ls)"]}}
    write(root, {".claude/settings.json": json.dumps(theirs, indent=2) + "\n", "AGENTS.md": "Use tabs.\n"})
    if linked:
        (root / "CLAUDE.md").symlink_to("AGENTS.md")
    for name in TOOLS:
        release.run("connect", name, root, env={"MEMORYHUB_MACHINE": "laptop"})
    assert personal_in_git(root)

    for name in TOOLS:
        assert "Kept" not in hub.run("connect", name, root).stdout
    assert (personal_in_git(root), failures(hub, root)) == ([], [])
    assert (root / ".claude/settings.json").read_text() == json.dumps(theirs, indent=2) + "\n"
    assert "Run `memoryhub close`" in (root / "AGENT.md").read_text()
    assert "${" not in (root / ".mcp.json").read_text()
    assert "@" not in (root / "AGENTS.md").read_text()
    assert all("Nothing to change" in hub.run("connect", name, root).stdout for name in TOOLS)


@pytest.mark.parametrize("name", TOOLS)
def test_mending_never_turns_a_tool_from_its_teams_hub(make_hub, released_program, tmp_path, name):
    hub, root, address = make_hub("sqlite", empty=True), write(tmp_path / "shop", SHOP), "https://hub.example"
    replace(hub, program=released_program).run("connect", name, root, "--hub", address)
    before = contents(root)
    assert f"the hub at {address}." in hub.run("connect", name, root, status=2).stderr
    assert contents(root) == before
    assert "Connected" in hub.run("connect", name, root, "--hub", address).stdout


@pytest.mark.parametrize("name", TOOLS)
def test_the_check_leaves_no_trace_and_names_each_fault_until_it_is_mended(hub, shop, name):
    assert "No tool is connected" in hub.run("connect", "--check", shop, status=1).stderr
    hub.run("connect", name, shop)
    commit(shop)
    assert failures(hub, shop / "src") == []
    assert git(shop, "status", "--porcelain") == ""
    assert query(hub, "SELECT * FROM archive_briefingrequest") == []

    for file in (shop / ".git/memoryhub" / name, *shop.glob(".claude/settings.local.json")):
        file.write_text(file.read_text().replace(str(MANAGE), "/moved/manage.py"))
    faults = failures(hub, shop, name)
    assert len(faults) == len(TOOLS[name].events) + 1
    assert all("moved" in fault and f"Run `memoryhub connect {name}`" in fault for fault in faults)
    hub.run("connect", name, shop)
    assert failures(hub, shop, name) == []

    (hub.home / "hub.sqlite3").rename(hub.home / "elsewhere")
    assert ["The hub that was connected is gone" in fault for fault in failures(hub, shop)] == [True] * 4
    assert not (hub.home / "hub.sqlite3").exists()


def test_the_check_finds_a_briefing_that_would_be_cut_and_settings_that_are_broken(hub, shop):
    hub.run("connect", "codex", write(shop, {"AGENT.md": "".join(f"- Rule {n}.\n" for n in range(2_000))}))
    hooks = shop / ".codex/hooks.json"
    hooks.write_text(hooks.read_text().replace("additionalContextLimit", "other"))
    [fault] = failures(hub, shop)
    assert "is cut at 10,000" in fault
    hooks.write_text("{")
    [fault] = failures(hub, shop)
    assert "hooks.json: line 1 is not valid JSON" in fault


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ('"hooks": {', '// ours\n"hooks": {', "is not valid JSON"),
        ('"timeout": 30', '"timeout": "30"', "not in the form"),
        ('"hooks": [', '"matcher": "compact", "hooks": [', "leaves out startup"),
        ('"hooks": {', '"permissions": {"deny": ["mcp__memoryhub"]}, "hooks": {', "deny mcp__memoryhub"),
        ('"hooks": {', '"claudeMdExcludes": ["**/CLAUDE.md"], "hooks": {', "nothing loads AGENT.md"),
    ],
)
def test_the_check_finds_settings_that_keep_claude_code_from_the_hub(hub, shop, old, new, fault):
    hub.run("connect", "claude-code", shop)
    settings = shop / ".claude/settings.local.json"
    settings.write_text(settings.read_text().replace(old, new, 1))
    assert fault in failures(hub, shop)[0]


def test_codex_can_be_connected_from_a_worktree_but_not_started_in_a_submodule(hub, shop, tmp_path):
    commit(shop)
    git(shop, "worktree", "add", "--quiet", other := tmp_path / "other")
    hub.run("connect", "codex", cwd=other)
    assert failures(hub, other) == []
    git(other / "src", "init", "--quiet")
    [fault] = failures(hub, other / "src")
    assert "a repository of its own" in fault
