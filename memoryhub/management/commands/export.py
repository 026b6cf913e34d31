import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from memoryhub.archive.access import Actor
from memoryhub.archive.ingest import try_ingest
from memoryhub.archive.project_settings import change_settings
from memoryhub.archive.projects import select_checkouts
from memoryhub.jobs.upkeep import EXPORT, run_in_each
from memoryhub.management.base import HubCommand
from memoryhub.management.reporting import name_of, named_paths
from memoryhub.rotation.result import Result


class Command(HubCommand):
    help = (
        "Write the active entries into the marked block of each project's memory file.\n"
        "A project that has only instruction files or logbooks gets its first block once you name it."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("projects", metavar="PROJECT", nargs="*", help="a slug or a path; default: all")

    def handle(self, *, projects: list[str], **options: Any) -> None:
        selection = select_checkouts(projects)
        for warning in selection.warnings:
            self.warn(warning)
        roots, here = named_paths(projects), Path.cwd()
        # To name a project is to ask for its block.
        for checkout in selection.checkouts:
            if checkout.root in roots or checkout.project.slug in projects:
                if not checkout.synced_at:
                    try_ingest(checkout)  # the first one may turn the block off
                change_settings(Actor.shell(), checkout.project, {"memory_block": True})
        results = run_in_each(selection.checkouts, EXPORT, {*roots, here, *here.parents})
        for result in results:
            self._report(result)
        if not results:
            self.say("No project has a folder on this machine.")
        if any(result.error for result in results):
            sys.exit(1)

    def _report(self, result: Result) -> None:
        name, problems = name_of(result), [*result.job_notices, *filter(None, [result.error])]
        if result.exported:
            self.say(f"{name}: wrote {', '.join(result.exported)}")
        elif result.left_to_pull:
            self.say(f"{name}: left for git to bring; `export {result.root}` writes it all the same")
        elif not (problems or result.reason):
            self.say(f"{name}: up to date")
        for commit in result.commits:
            self.say(f"{name}: committed {commit}")
        for problem in problems:
            self.warn(f"{name}: {problem}")
