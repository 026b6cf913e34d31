import sys
from typing import Any

from django.core.management.base import CommandParser

from memoryhub.archive.projects import select_checkouts
from memoryhub.management.base import HubCommand
from memoryhub.management.ingesting import (
    gather_with_progress,
    index_results,
    ingest_with_progress,
    invitation_to_ask,
    register_bare_repositories,
    summary_line,
)
from memoryhub.management.reporting import print_gathered


class Command(HubCommand):
    help = "Find the projects below each path and store their memory. Nothing in them is changed."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("paths", metavar="PATH", nargs="*", help="default: refresh every project")
        parser.add_argument("--history", action="store_true", help="also store the files' past, from git")
        parser.add_argument(
            "--conversations",
            action="store_true",
            help="from now on, also keep your conversations about these projects, private to you",
        )
        parser.add_argument("--json", action="store_true", help="print JSON alone")

    def handle(
        self, *, paths: list[str], json: bool, history: bool, conversations: bool, **options: Any
    ) -> None:
        if conversations:
            register_bare_repositories(paths)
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
        projects = {checkout.project for checkout in selection.checkouts if not checkout.project.is_demo}
        gathered = gather_with_progress(projects, ask=conversations)
        for project, each in gathered.items() if not json else ():
            print_gathered(self, project.slug, each, in_full=conversations or bool(each.size))
        if conversations and selection.bare:
            self.warn(selection.passed_over)
        index_results(results, gathered)
        if json:
            talks = {project: {"conversations": each.as_json()} for project, each in gathered.items()}
            rows = [each.as_json() | talks.get(each.checkout.project, {}) for each in results]
            self.print_json({"projects": rows})
        elif not results:
            self.say("No projects yet. Give the path of a project, or of a folder of them.")
        elif paths and (words := invitation_to_ask(projects)):
            self.say(words)
        if any(result.error for result in results) or any(each.has_failed for each in gathered.values()):
            sys.exit(1)
