import sys
from typing import Any

from django.core.management.base import CommandParser

from memoryhub.archive.projects import select_checkouts
from memoryhub.management.base import HubCommand
from memoryhub.management.ingesting import index_results, ingest_with_progress, summary_line


class Command(HubCommand):
    help = "Find the memory folders below each path and store them. Nothing in them is changed."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("paths", metavar="PATH", nargs="*", help="default: refresh every project")
        parser.add_argument("--history", action="store_true", help="also store the files' past, from git")
        parser.add_argument("--json", action="store_true", help="print JSON alone")

    def handle(self, *, paths: list[str], json: bool, history: bool, **options: Any) -> None:
        selection = select_checkouts(paths)
        for warning in selection.warnings:
            self.warn(warning)
        results = []
        for result in ingest_with_progress(selection.checkouts, history=history):
            results.append(result)
            if result.error:
                self.warn(summary_line(result))
            elif not json:
                self.say(summary_line(result))
                for warning in (*result.checkout.file_warnings, *(result.past.gaps if result.past else ())):
                    self.warn(f"  {warning}")
        index_results(results)
        if json:
            self.print_json({"projects": [result.as_json() for result in results]})
        elif not results:
            self.say("No projects yet. Give the path of a folder that holds agents' memory.")
        if any(result.error for result in results):
            sys.exit(1)
