from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from memoryhub.agents.connect import NEXT_STEPS, TOOLS, draft_connection
from memoryhub.archive.projects import find_checkout
from memoryhub.core.errors import HubError, NotFoundError
from memoryhub.folders.discovery import find_projects
from memoryhub.management.base import HubCommand
from memoryhub.management.database import ensure_database
from memoryhub.management.remote import add_hub_option
from memoryhub.sync.client.connection import check_address
from memoryhub.sync.client.memory import open_remote
from memoryhub.sync.client.state import FolderState


class Command(HubCommand):
    help = "Add the hub's MCP server, hooks and memory file to a coding tool's settings in a project."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("tool", metavar="TOOL", choices=TOOLS, help=", ".join(TOOLS))
        parser.add_argument("project", metavar="PROJECT", nargs="?", help="default: the working directory's")
        parser.add_argument("--dry-run", action="store_true", help="show the diff and write nothing")
        parser.add_argument(
            "--replace", action="store_true", help="rewrite memoryhub's own entries, as after moving it"
        )
        add_hub_option(parser)

    def handle(
        self, *args: Any, tool: str, project: str | None, dry_run: bool, replace: bool, **options: Any
    ) -> None:
        hub = options["hub"] and check_address(options["hub"])
        root = _folder_of(project, hub)
        draft = draft_connection(root, tool, replace=replace, hub=hub)
        if hub and not FolderState.load(hub, root).project:
            draft.notes.append(
                f"This folder is not on the hub yet: {draft.launcher.shell('sync', str(root))}"
            )
        if not draft.edits:
            self.say(f"Nothing to change for {tool} in {root}.")
        elif dry_run:
            self.say(f"{draft.diff()}\n\nDry run: nothing was written.")
        else:
            draft.write()
            self.say(f"{draft.diff()}\n\nConnected. {NEXT_STEPS[tool].format(root=root)}")
        for note in draft.notes:
            self.say(f"\n{note}")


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
