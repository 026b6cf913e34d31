import os
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from django.utils import timezone

from memoryhub.agents.scaffold import LAYOUTS, scaffold
from memoryhub.archive.ingest import ingest_checkout
from memoryhub.archive.projects import register_folder
from memoryhub.management.base import HubCommand
from memoryhub.management.database import ensure_database
from memoryhub.management.remote import add_hub_option
from memoryhub.tools.registry import TOOLS


class Command(HubCommand):
    help = "Start a memory folder, with instructions for the agent. No file is overwritten."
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
        result = scaffold(root, layout, timezone.localdate())
        for verb, paths in (("created", result.created), ("kept", result.kept)):
            for name in paths:
                self.say(f"{verb:8}{name}")
        if result.advice:
            self.say(f"\n{result.advice}")
        connect = f"connect {' | '.join(TOOLS)}"
        if hub:
            self.say(f"\nNext, in that folder: `sync .` to share it with the hub, then {connect}")
            return
        ensure_database()
        ingest_checkout(checkout := register_folder(root))
        self.say(f"\nRegistered as {checkout.project.slug}. Next, in that folder: {connect}")
