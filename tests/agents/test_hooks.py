"""Hooks and `brief`, each in a process of its own. `hub.run` checks that the exit status is 0."""

import json
import os
import re
import signal
import sqlite3
import subprocess
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from memoryhub.agents import hooks
from tests.projects import contents, git, numbered_sessions, write
from tests.tools.conftest import commit

EVENTS = ["session-start", "pre-compact", "session-end"]


@pytest.fixture
def shop(tmp_path):
    rules = "".join(f"## Point {n}\n\n{'Sois précis 😀. ' * 30}\n\n" for n in range(90))
    task = "# Login\n\n## Pending\n\n- [ ] Add the retry\n"
    files = {"AGENT.md": rules, "WORKING_MEMORY.md": task, "src/main.py": ""}
    return write(tmp_path / "shop", numbered_sessions([1, 2]) | files)


def fire(hub, event, folder, **options):
    return hub.run("hook", event, input=json.dumps({"cwd": str(folder), "session_id": "s"}), **options)


def logs(shop):
    return "".join(path.read_text() for path in (shop / ".agents/memory").iterdir())


def test_a_session_from_start_to_end(hub, shop):
    hub.run("remember", "Use RS256.", "--project", shop)
    before = contents(shop)
    done = fire(hub, "session-start", shop / "src", env={"PYTHONIOENCODING": "ascii"})
    assert (done.stderr, contents(shop)) == ("", before)
    assert 9_000 < len(done.stdout.encode()) <= 10_000
    assert (done.stdout.count("Use RS256."), done.stdout.endswith(" 1 open task.\n")) == (1, True)

    assert fire(hub, "pre-compact", shop).stdout == ""
    assert logs(shop).endswith(" — Context compacted\n\nOpen tasks:\n\n- Add the retry\n")
    assert hub.json("ingest")["projects"][0]["added"] == 0
    assert hub.json("status")["projects"][0]["latest_session"] == "2"

    write(shop, {".agents/sessions/003-work.md": "# Session 3"})
    assert fire(hub, "session-end", shop).stdout == ""
    assert hub.json("ingest")["projects"][0]["added"] == 0


def test_what_claude_code_imports_is_not_briefed_again(hub, shop):
    hub.run("remember", "Use RS256.", "--project", shop)
    hub.run("export")
    hub.run("connect", "claude-code", shop)
    assert "Sois précis" in fire(hub, "session-start", shop).stdout

    text = fire(hub, "session-start", shop, env={"CLAUDE_PROJECT_DIR": str(shop)}).stdout
    assert "loads them: .agents/MEMORY.md, AGENT.md, CLAUDE.md." in text
    assert [words in text for words in ("Sois précis", "RS256", "Add the retry")] == [False, False, True]

    write(
        shop,
        {
            ".agents/MEMORY.md": "# Not exported yet\n",
            "CLAUDE.md": "@.agents/MEMORY.md\n```\n@AGENT.md\n```\n",
        },
    )
    text = fire(hub, "session-start", shop, env={"CLAUDE_PROJECT_DIR": str(shop)}).stdout
    assert [words in text for words in ("Sois précis", "RS256")] == [True, True]
    assert 9_000 < len(text.encode("utf-16-le")) / 2 <= 10_000 < len(text.encode())


def test_an_agent_is_told_the_command_that_its_instructions_call_memoryhub(hub, tmp_path):
    hub.run("init", root := tmp_path / "new")
    [command] = re.findall(r"run `memoryhub` as `(.*)`", fire(hub, "session-start", root).stdout)
    closed = subprocess.run(f"{command} close", shell=True, cwd=root, env={}, capture_output=True, text=True)
    assert "Session file" in closed.stdout


def test_the_last_ingest_outlives_a_tool_that_stops_waiting(make_hub, shop):
    hub = make_hub("sqlite")
    hub.run("ingest", shop)
    write(shop, {".agents/sessions/003-work.md": "# Session 3"})
    # Until the pipe is closed, the hook waits for the end of its input.
    pipes = {"stdin": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen(
        hub.command("hook", "session-end"), cwd=shop, env=hub.environment(), **pipes
    ) as hook:
        children = Path(f"/proc/{hook.pid}/task/{hook.pid}/children")
        while not (found := children.read_text().split()) or os.getsid(int(found[0])) == hook.pid:
            time.sleep(0.01)
        os.killpg(hook.pid, signal.SIGKILL)
    with closing(sqlite3.connect(hub.home / "hub.sqlite3", timeout=60)) as database:
        while not database.execute("SELECT 1 FROM archive_document WHERE path LIKE '%003%'").fetchall():
            time.sleep(0.1)
    assert hub.json("status")["projects"][0]["latest_session"] == "003"


@pytest.mark.parametrize("ignored", [".agents\n*.md\n", ".agents/\n"])
def test_a_worktree_without_the_ignored_memory_uses_the_main_folders(hub, shop, tmp_path, ignored):
    git(write(shop, {".gitignore": ignored}), "init", "--quiet")
    commit(shop)
    git(shop, "worktree", "add", "--quiet", tmp_path / "other")
    assert "002-work.md" in fire(hub, "session-start", tmp_path / "other/src").stdout
    fire(hub, "pre-compact", tmp_path / "other")
    assert ("Add the retry" in logs(shop), git(tmp_path / "other", "status", "--porcelain")) == (True, "")


@pytest.mark.parametrize("name", ["DATABASE_URL", "MEMORYHUB_HUB", "MEMORYHUB_HOME"])
def test_a_variable_that_came_as_its_own_name_is_said_to_be_missing(hub, shop, tmp_path, name):
    unset = {name: f"${{{name}}}", "HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path / "data")}
    assert f"{name} is not set" in fire(hub, "session-start", shop, env=unset).stdout
    assert f"{name} is not set" in hub.run("status", env=unset, status=1).stderr
    assert not list(tmp_path.glob("data/**/*.sqlite3"))


def test_no_hook_loads_anything_heavy(hub, shop):
    hub.run("ingest", shop)
    for event in EVENTS:
        report = fire(hub, event, shop, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
        imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
        assert "memoryhub.agents.operations.reading" in imported
        assert imported.isdisjoint({"numpy", "onnxruntime", "pydantic", "mcp", "tqdm", "tomlkit"})


@pytest.mark.parametrize(
    "given", ["", "{", "[]", '{"cwd": 3}', '{"cwd": "\\u0000"}', "[" * 50_000], ids=range(6)
)
def test_bad_input_means_the_working_directory(hub, shop, given):
    assert "Add the retry" in hub.run("hook", "session-start", input=given, cwd=shop).stdout


def test_input_that_never_ends_is_not_waited_for(hub, shop):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        hub.command("hook", "session-start"), cwd=shop, env=hub.environment(), **pipes
    ) as hook:
        assert b"Add the retry" in hook.stdout.read()
        assert hook.wait() == 0


@pytest.mark.parametrize("arguments", [[], ["nonsense"], ["--json"]])
def test_wrong_usage_exits_0_and_says_so(hub, arguments):
    done = hub.run("hook", *arguments)
    assert (done.stdout, "name an event" in done.stderr) == ("", True)


@pytest.mark.parametrize("event", EVENTS)
def test_where_there_is_no_memory_nothing_happens(hub, tmp_path, event):
    done = fire(hub, event, tmp_path)
    assert (done.stdout, done.stderr, contents(tmp_path)) == ("", "", {})


@pytest.mark.parametrize("trouble", ["locked", "broken", "no data folder"])
def test_without_the_hub_the_folder_serves(make_hub, shop, trouble):
    hub, env = make_hub("sqlite"), {}
    hub.run("remember", "Use RS256.", "--project", shop)
    hub.run("export")
    if trouble == "broken":
        write(hub.home, {"hub.sqlite3": "not a database" * 99})
    if trouble == "no data folder":
        env = {"MEMORYHUB_HOME": str(shop / "src/main.py/home")}
    with closing(sqlite3.connect(hub.home / "hub.sqlite3")) as other:
        if trouble == "locked":
            other.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE")
        briefing, _, end = (fire(hub, event, shop, env=env) for event in EVENTS)
    assert "from the folder alone" in briefing.stdout
    assert "Use RS256." in briefing.stdout
    assert logs(shop).count("Add the retry") == 1
    assert "did not answer within" not in end.stderr
    assert end.stderr.startswith("memoryhub hook: ")


def test_a_hub_that_hangs_is_abandoned(shop, monkeypatch, capfd):
    @contextmanager
    def hanging(name):
        threading.Event().wait()
        yield

    monkeypatch.setattr(hooks, "ANSWER_SECONDS", 0.05)
    monkeypatch.chdir(shop)
    hooks.run_hook("session-start", hanging)
    printed = capfd.readouterr()
    assert "Add the retry" in printed.out
    assert "did not answer within" in printed.err


def test_brief_takes_a_path_a_slug_or_the_working_directory(hub, shop):
    briefing = hub.json("brief", shop, "--max-tokens", 500)
    assert (briefing["project"], briefing["open_tasks"]) == ("shop", ["Add the retry"])
    assert briefing["tokens"] <= 500
    assert hub.run("brief", "shop").stdout == hub.run("brief", cwd=shop / "src").stdout
    assert "neither a project nor a folder" in hub.run("brief", "nowhere", status=2).stderr
    assert "from 200 to" in hub.run("brief", "shop", "--max-tokens", 0, status=2).stderr
