from typing import Any

from django.core.management.base import CommandParser

from memoryhub.agents.calls import record_call
from memoryhub.agents.hooks import EVENTS, run_hook
from memoryhub.agents.statusline import run_statusline
from memoryhub.management.base import HubCommand
from memoryhub.management.opening import opener
from memoryhub.management.remote import add_hub_option
from memoryhub.tools.base import BEFORE_CALL


class Command(HubCommand):
    """For `--help` and `call_command`. From a shell, `cli` runs a hook before Django starts."""

    help = (
        "Run by a coding tool, with its JSON on standard input. Always exits 0.\n\n"
        "session-start  print the briefing, as much as the tool passes on whole\n"
        "pre-compact    note the time and the open tasks in today's log, and ingest\n"
        "session-end    ingest\n"
        "before-call    tell the MCP server in which worktree the agent is\n"
        "statusline     show and record how full the context is"
    )
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "event", metavar="EVENT", choices=[*EVENTS, BEFORE_CALL, "statusline"], help="one of the above"
        )
        add_hub_option(parser)

    def handle(self, *, event: str, **options: Any) -> None:
        if event in EVENTS:
            run_hook(event, opener(options["hub"], for_hook=True))
        elif event == BEFORE_CALL:
            record_call()
        else:
            run_statusline()
