import os
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone

from memoryhub.agents.scaffold import LAYOUTS, needs_no_scaffold, scaffold
from memoryhub.archive.access import Actor
from memoryhub.archive.ingest import ingest_checkout
from memoryhub.archive.project_settings import change_settings
from memoryhub.archive.projects import register_folder
from memoryhub.management.base import HubCommand
from memoryhub.management.database import ensure_database
from memoryhub.management.remote import add_hub_option
from memoryhub.tools.registry import TOOLS


class Command(HubCommand):
    help = (
        "Start a memory folder, with instructions for the agent. No file is overwritten.\n"
        "A git repository that has CLAUDE.md, AGENTS.md or the like needs none, and is only registered."
    )
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", metavar="PATH", help="the project's folder, which is created if need be")
        parser.add_argument(
            "--layout",
            choices=LAYOUTS,
            help="a .agents folder in either markup, or daily logs (default: as found, or else markdown)",
        )
        add_hub_option(parser)

    def handle(self, *args: Any, path: str, layout: str | None, hub: str, **options: Any) -> None:
        root = Path(os.path.realpath(os.path.expanduser(path)))
        lacked_memory = needs_no_scaffold(root)
        if lacked_memory and not layout:
            self.say("Its instruction files make it a project already, so nothing was created.")
            self.say("For a memory folder with session files or daily logs, add --layout.")
        else:
            self._scaffold(root, layout)
        connect = f"connect {' | '.join(TOOLS)}"
        if hub:
            self.say(f"\nNext, in that folder: `sync .` to share it with the hub, then {connect}")
            return
        ensure_database()
        ingest_checkout(checkout := register_folder(root))
        if lacked_memory and layout:
            change_settings(Actor.shell(), checkout.project, {"memory_block": True})
        self.say(f"\nRegistered as {checkout.project.slug}. Next, in that folder: {connect}")

    def _scaffold(self, root: Path, layout: str | None) -> None:
        result = scaffold(root, layout, timezone.localdate())
        for verb, paths in (("created", result.created), ("kept", result.kept)):
            for name in paths:
                self.say(f"{verb:8}{name}")
        if result.advice:
            self.say(f"\n{result.advice}")
