import shlex
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from memoryhub.agents.connect.checking import check_connection, is_set_up
from memoryhub.agents.connect.drafting import diff_of, draft_connection, write_connection
from memoryhub.archive.projects import find_checkout
from memoryhub.core.errors import HubError, NotFoundError, UsageError
from memoryhub.core.text import count
from memoryhub.folders.discovery import enclosing_project, find_projects
from memoryhub.management.base import HubCommand
from memoryhub.management.database import ensure_database
from memoryhub.management.remote import add_hub_option
from memoryhub.sync.client.connection import check_address
from memoryhub.sync.client.memory import open_remote
from memoryhub.sync.client.state import FolderState
from memoryhub.tools.base import Tool
from memoryhub.tools.launcher import Launcher
from memoryhub.tools.registry import TOOLS


class Command(HubCommand):
    help = "Add the hub's MCP server, hooks and memory file to a coding tool's settings in a project."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add(
            "tool",
            metavar="TOOL",
            nargs="?",
            help=f"{', '.join(TOOLS)}; --check needs none",
        )
        add("project", metavar="PROJECT", nargs="?", help="default: the working directory's")
        mode = parser.add_mutually_exclusive_group().add_argument
        mode(
            "--check", action="store_true", help="run the hooks and the server as the tool would, and report"
        )
        mode("--dry-run", action="store_true", help="show the diff and write nothing")
        add("--replace", action="store_true", help="rewrite memoryhub's own entries, as to use another hub")
        add_hub_option(parser)

    def handle(self, *args: Any, tool: str | None, project: str | None, check: bool, **options: Any) -> None:
        if check and tool not in TOOLS and not project:
            tool, project = None, tool
        elif tool not in TOOLS:
            raise UsageError(f"Name the tool to connect: {', '.join(TOOLS)}.")
        hub = options["hub"] and check_address(options["hub"])
        if tool and not check:
            self._connect(_folder_of(project, hub), TOOLS[tool], hub, options["dry_run"], options["replace"])
            return
        # The settings say which hub it is, so none is opened just to find the folder.
        folder = Path(project or ".").resolve()
        root = enclosing_project(folder) if folder.is_dir() else None
        named = TOOLS[tool] if tool else None
        self._check(root or _folder_of(project, hub), named, folder if root else None)

    def _connect(self, root: Path, tool: Tool, hub: str, dry_run: bool, replace: bool) -> None:
        draft = draft_connection(root, tool, replace=replace, hub=hub)
        if hub and not FolderState.load(hub, root).project:
            command = f"{Launcher.current(hub).as_typed()} sync {shlex.quote(str(root))}"
            draft.notes.append(f"This folder is not on the hub yet: {command}")
        if not dry_run:
            write_connection(draft)
        if not draft.changes:
            self.say(f"Nothing to change for {tool.name} in {root}.")
        elif dry_run:
            self.say(f"{diff_of(draft)}\n\nDry run: nothing was written.")
        else:
            self.say(f"{diff_of(draft)}\n\nConnected. {tool.next_step.format(root=root)}")
            self.say("`connect --check` tries it. What git shows as changed is safe to commit.")
        for note in draft.notes:
            self.say(f"\n{note}")

    def _check(self, root: Path, named: Tool | None, start: Path | None) -> None:
        tools = [named] if named else [tool for tool in TOOLS.values() if is_set_up(root, tool)]
        if not tools:
            raise HubError(f"No tool is connected in {root}. Run `connect {' | '.join(TOOLS)}`.")
        failures = 0
        for tool in tools:
            self.say(f"{tool.label} in {root}")
            for subject, detail, remedy in check_connection(root, tool, start or root):
                self.say(f"  {'FAILS' if remedy else 'works'}  {subject:<18}  {detail}")
                if remedy:
                    self.say(f"{'':29}{remedy}")
                    failures += 1
        if failures:
            raise HubError(f"{count(failures, 'check')} failed.")


def _folder_of(project: str | None, hub: str) -> Path:
    try:
        if hub:
            return open_remote(hub, project).folder()
        ensure_database()
        checkout = find_checkout(project)
    except NotFoundError:
        folder = Path(project or ".").resolve()
        if not folder.is_dir():
            raise
        if roots := find_projects(folder).roots:
            raise NotFoundError(f"Name the project to connect: {', '.join(map(str, roots))}") from None
        return folder
    if not checkout.is_local:
        raise HubError(f"{checkout.project} has no folder on this machine.")
    return checkout.root
