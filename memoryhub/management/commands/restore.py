from contextlib import suppress
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from memoryhub.archive.models import Project
from memoryhub.archive.naming import find_dropped
from memoryhub.archive.projects import find_checkout
from memoryhub.archive.recovery.copies import restore_checkout
from memoryhub.core.errors import UsageError
from memoryhub.core.layout import COPY_MARKER
from memoryhub.management.base import HubCommand


class Command(HubCommand):
    help = "Rebuild a project's memory files and waves from the database alone, lost files included."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "project", metavar="PROJECT", help="a slug or a path, also that of a dropped checkout"
        )
        parser.add_argument("destination", metavar="DEST", type=Path, help="a new or empty folder")
        parser.add_argument(
            "--as-of",
            metavar="DATE",
            help="the files as they were at the end of 2026-05-19, or at 2026-05-19T14:30",
        )

    def handle(self, *, project: str, destination: Path, as_of: str | None, **options: Any) -> None:
        checkout = find_dropped(project) or find_checkout(project, register=False)
        moment = None if as_of is None else _read_moment(as_of, checkout.project)
        restoration = restore_checkout(checkout, destination, moment)
        for path in restoration.recovered:
            self.say(f"{path}: missing from the folder, restored as it last was")
        for path in restoration.as_sealed:
            self.say(f"{path}: changed in the folder, restored as it was sealed")
        self.say(f"Wrote {len(restoration.hashes)} files of {checkout.project} to {destination}.")
        if (destination / COPY_MARKER).exists():
            self.say(f"It is a copy, which ingest passes over until you delete {COPY_MARKER} from it.")


def _read_moment(text: str, project: Project) -> datetime:
    zone = project.now().tzinfo
    with suppress(ValueError):
        return datetime.combine(date.fromisoformat(text), time.max, zone)
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or zone)
    raise UsageError(f"{text} is not a date in the form 2026-05-19 or 2026-05-19T14:30.")
