import sys
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from memoryhub.agents.close import Closing, close_folder, close_session
from memoryhub.archive.projects import find_checkout
from memoryhub.core.text import count
from memoryhub.formats.checklist import State
from memoryhub.management.base import HubCommand
from memoryhub.management.database import ensure_database
from memoryhub.management.remote import add_hub_option
from memoryhub.management.reporting import LOCAL_ADDRESS, review_reminder
from memoryhub.management.synced import refuse_synced_folders
from memoryhub.rotation.result import Request

_MARKS = {State.DONE: "[x]", State.MISSING: "[ ]", State.SKIPPED: "[-]"}


class Command(HubCommand):
    help = "Check the end-of-session steps against the files, and rotate if that is due."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("project", metavar="PROJECT", nargs="?", help="default: the working directory's")
        add_hub_option(parser)
        parser.add_argument("--json", action="store_true", help="print JSON alone")

    def handle(self, *, project: str | None, hub: str, **options: Any) -> None:
        closing = _close_remotely(hub, project) if hub else _close_here(project)
        if options["json"]:
            self.print_json(closing.as_json())
        else:
            self._report(closing, hub.rstrip("/") or settings.PUBLIC_URL or LOCAL_ADDRESS)
        if closing.missing:
            sys.exit(1)

    def _report(self, closing: Closing, hub: str) -> None:
        subject = f"session {closing.session}" if closing.session else "no sessions or daily logs to check"
        self.say(f"{closing.slug}: {subject}")
        width = max(len(step.name) for step in closing.steps)
        for number, step in enumerate(closing.steps, 1):
            self.say(f"{_MARKS[step.state]} {number}. {step.name:{width}}  {step.detail}")
        missing = len(closing.missing)
        self.say(f"{count(missing, 'step')} to do; then close again." if missing else "Closed.")
        if closing.review_due_on:
            self.say(f"For a person, {review_reminder(closing.review_due_on, closing.slug, hub)}")
        for warning in closing.warnings:
            self.warn(f"warning: {warning}")


def _close_here(project: str | None) -> Closing:
    ensure_database()
    refuse_synced_folders([project or "."])
    return close_session(find_checkout(project))


def _close_remotely(hub: str, project: str | None) -> Closing:
    from memoryhub.sync.client.connection import Connection
    from memoryhub.sync.client.memory import open_remote
    from memoryhub.sync.client.upkeep import SyncRequest, sync_folders

    memory = open_remote(hub, project)
    results = sync_folders(Connection.to(hub), [SyncRequest(memory.folder(), Request())])
    return close_folder(memory.folder(), memory.now().date(), lambda: next(results))
