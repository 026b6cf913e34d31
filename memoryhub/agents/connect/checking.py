"""Runs what a tool's settings say, as the tool would, and tells what works."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from memoryhub.agents.connect.drafting import cut_files, files_to_load
from memoryhub.core.errors import HubError
from memoryhub.core.hub_choice import CHECKING
from memoryhub.core.memory_items import one_line
from memoryhub.core.text import count
from memoryhub.folders.listing import list_memory
from memoryhub.tools.base import BEFORE_CALL, START, Command, Finding, Setup, Tool
from memoryhub.tools.loading import Workspace
from memoryhub.tools.settings.entries import EVENT_NAMES

_COMPLAINT_CHARACTERS = 400


def is_set_up(root: Path, tool: Tool) -> bool:
    """Tell whether a tool's settings mention memoryhub, or cannot be read and so may."""
    try:
        setup = _setup(root, tool)
    except HubError:
        return True
    return bool(setup.server or any(setup.hooks.values()))


def check_connection(root: Path, tool: Tool, start: Path) -> list[Finding]:
    """Check a tool in the project at `root`, for a person who is in the folder `start`."""
    try:
        setup, obstacles = _setup(root, tool), list(tool.obstacles(root))
    except HubError as error:
        return [Finding("Settings", str(error), "Mend that file.")]
    connect = f"Run `memoryhub connect {tool.name}`."
    return [
        *(_check_hook(root, event, commands, connect) for event, commands in setup.hooks.items()),
        _check_server(root, setup.server, connect),
        *_check_files(root, tool, connect),
        *obstacles,
        *_check_start(root, tool, start),
    ]


def _setup(root: Path, tool: Tool) -> Setup:
    try:
        setup = tool.setup(root, os.environ)
        if any(command.seconds <= 0 for commands in setup.hooks.values() for command in commands):
            raise ValueError("a timeout is not a positive number")
        return setup
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise HubError(f"an entry for memoryhub is not in the form that {tool.label} reads") from error


def _check_hook(root: Path, event: str, commands: Sequence[Command], connect: str) -> Finding:
    subject = f"Hook {event}"
    if not commands:
        return Finding(subject, "it is not in the settings", connect)
    if commands[1:]:
        return Finding(subject, f"the settings run it {len(commands)} times", f"{connect[:-2]} --replace`.")
    [command] = commands
    given = {"session_id": "check", "cwd": str(root), "hook_event_name": EVENT_NAMES[event]}
    try:
        done = subprocess.run(
            command.words,
            input=json.dumps(given).encode(),
            cwd=root,
            env={**command.environment, CHECKING: "1"},
            capture_output=True,
            timeout=command.seconds,
        )
    except subprocess.TimeoutExpired:
        remedy = "Raise its timeout, or see what holds the hub up."
        return Finding(subject, f"it took over the {command.seconds:g} s that it is given", remedy)
    except OSError as error:
        return Finding(subject, f"it cannot be started: {error}", connect)
    printed, said = done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace").strip()
    if said.startswith("memoryhub hook: "):
        return _refused(subject, said.splitlines()[0].removeprefix("memoryhub hook: ").strip("'\""))
    if done.returncode or said:
        status = f"it exits with {done.returncode}" if done.returncode else "it does not run"
        return Finding(subject, f"{status}: {_last_line(said)}", connect)
    if event != START:
        return Finding(subject, "runs" if event == BEFORE_CALL else "runs, and ingests")
    if not printed.strip():
        return Finding(
            subject, "it prints no briefing, as if there were no memory here", "Run `memoryhub init .`"
        )
    if (limit := command.output) and limit.size_of(printed) > limit.size:
        detail = f"the briefing has {limit.size_of(printed):,} {limit.unit}, and is cut at {limit.size:,}"
        return Finding(subject, detail, f"{connect[:-2]} --replace`.")
    return Finding(subject, f"a briefing of {count(len(printed), 'character')}, which arrives whole")


def _check_server(root: Path, server: Command | None, connect: str) -> Finding:
    subject = "MCP server"
    if not server:
        return Finding(subject, "it is not in the settings", connect)
    import anyio
    from mcp import Client, StdioServerParameters
    from mcp.client.stdio import stdio_client

    async def search() -> Finding:
        program, *arguments = server.words
        environment = {**server.environment, CHECKING: "1"}
        started = StdioServerParameters(command=program, args=arguments, env=environment, cwd=root)
        with anyio.fail_after(server.seconds):
            async with Client(stdio_client(started, errlog=errors)) as client:
                tools = (await client.list_tools()).tools
                answer = await client.call_tool("memory_search", {"query": "check"})
        if answer.is_error:
            return _refused(subject, " ".join(getattr(part, "text", "") for part in answer.content))
        return Finding(subject, f"{count(len(tools), 'tool')}, and memory_search answers")

    with tempfile.TemporaryFile("w+", errors="replace") as errors:
        try:
            return anyio.run(search)
        except Exception as error:
            errors.seek(0)
            return Finding(
                subject, f"it does not answer: {_last_line(errors.read() or repr(error))}", connect
            )


def _check_files(root: Path, tool: Tool, connect: str) -> Iterator[Finding]:
    workspace = Workspace(root)
    paths = list(list_memory(root).files)
    wanted = ["AGENTS.md"] if tool.needs_entries_of(workspace, root / "AGENTS.md") else []
    wanted += (path for path in files_to_load(paths) if workspace.load(root / path))
    if missed := [path for path in wanted if not tool.reaches(workspace, root / path)]:
        yield Finding("Files", f"nothing loads {', '.join(missed)}; the briefing has what fits", connect)
    elif wanted:
        yield Finding("Files", f"its instructions lead to {', '.join(wanted)}")
    for path, loss in cut_files(tool, workspace):
        yield Finding("Files", f"{path} {loss}", "Shorten it.")


def _check_start(root: Path, tool: Tool, start: Path) -> Iterator[Finding]:
    top = Workspace(start).main_top
    is_apart = top != Workspace(root).main_top if top else tool.needs_git_in_subfolders
    if start != root and is_apart:
        why = "is in a repository of its own" if top else "is outside git"
        detail = f"{start} {why}, so the project's hooks do not run from there"
        yield Finding("This folder", detail, f"Start {tool.label} in {root}.")


def _refused(subject: str, reason: str) -> Finding:
    """Word a failure that memoryhub itself explained, with the way out."""
    return Finding(subject, "it runs, but cannot use the hub", one_line(reason)[:_COMPLAINT_CHARACTERS])


def _last_line(text: str) -> str:
    return one_line(text.strip().rpartition("\n")[2])[:_COMPLAINT_CHARACTERS] or "it says nothing"
