from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from memoryhub.archive.access import Actor
from memoryhub.archive.projects import find_checkout
from memoryhub.archive.recovery.rewrite import undo_rotation
from memoryhub.core.text import count
from memoryhub.management.base import HubCommand
from memoryhub.management.reporting import named_paths


class Command(HubCommand):
    help = (
        "Put the live files back as they were before the last rotation, and pause the project's rotation.\n"
        "The wave stays. Refuses if a file that it would put back was edited since."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("project", metavar="PROJECT", help="a slug, a folder, or one of its logbooks")

    def handle(self, *, project: str, **options: Any) -> None:
        checkout = find_checkout(project, register=False)
        named = named_paths([project])
        logbooks = (each.logbook for each in checkout.logbooks if Path(checkout.path, each.logbook) in named)
        rotation = undo_rotation(Actor.shell(), checkout, logbook=next(logbooks, ""))
        self.say(f"Put back {count(rotation.files.count(), 'file')}. The wave {rotation.wave.name} stays.")
        self.say(f"Rotation of {checkout.project} is paused. To resume: rotate --resume {checkout.project}")
