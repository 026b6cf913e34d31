from typing import Any

from django.core.management.base import CommandParser

from memoryhub.agents.listener import given_by_tool
from memoryhub.agents.target import Target
from memoryhub.management.base import HubCommand
from memoryhub.management.opening import opener
from memoryhub.management.remote import add_hub_option


class Command(HubCommand):
    help = "Serve a project's memory to an agent, over MCP on standard input and output."
    # A server that stops at once leaves the agent with no tools and no reason. Each call reports instead.
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "project", metavar="PROJECT", nargs="?", help="a slug or a path; default: the working directory's"
        )
        add_hub_option(parser)

    def handle(self, *, project: str | None, **options: Any) -> None:
        from memoryhub.agents.mcp.server import serve

        serve(Target(project, opener(options["hub"]), given_by_tool()))
