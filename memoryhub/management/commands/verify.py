import shlex
import sys
from typing import Any

from django.core.management.base import CommandParser

from memoryhub.archive.access import Actor
from memoryhub.archive.projects import find_checkout, select_projects
from memoryhub.archive.recovery.repair import accept_wave, repair_wave
from memoryhub.archive.recovery.verify import Verification, verify_project
from memoryhub.conversations.verifying import verify_records
from memoryhub.core.errors import UsageError
from memoryhub.management.base import HubCommand


class Command(HubCommand):
    help = (
        "Check waves, on disk and in the database, against their checksums. Exits with 1 on damage.\n"
        "It writes nothing unless told to repair or accept a wave."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("projects", nargs="*", metavar="PROJECT", help="a slug or a path (default: all)")
        parser.add_argument("--json", action="store_true", help="print the findings as JSON")
        remedy = parser.add_mutually_exclusive_group()
        remedy.add_argument(
            "--repair", metavar="WAVE", help="first put this wave's sealed files back on disk"
        )
        remedy.add_argument("--accept", metavar="WAVE", help="first seal this wave again, as it is on disk")

    def handle(self, *, projects: list[str], repair: str | None, accept: str | None, **options: Any) -> None:
        if wave := repair or accept:
            if len(projects) != 1:
                raise UsageError("Name the one project that the wave belongs to.")
            remedy = repair_wave if repair else accept_wave
            remedy(Actor.shell(), checkout := find_checkout(projects[0], register=False), wave)
            projects = [checkout.project.slug]
        results = [verify_project(project) for project in select_projects(projects, register=False)]
        for result in results:
            result.findings[:0] = verify_records(result.project)
        if options["json"]:
            self.print_json({"projects": [result.as_json() for result in results]})
        else:
            for result in results:
                self._report(result)
        if any(result.is_damaged for result in results):
            sys.exit(1)

    def _report(self, result: Verification) -> None:
        verdict = "DAMAGED" if result.is_damaged else "ok"
        self.say(f"{result.project}: {verdict} (waves: {result.waves}, files: {result.files})")
        folder = None
        for finding in result.findings:
            if finding.folder != folder:
                self.say(f"  in {(folder := finding.folder)}")
            self.say(f"    {finding}")
        damaged = {one.folder for one in result.findings if one.is_damage and one.wave and one.folder}
        for checkout in result.project.checkouts.all() if damaged else ():
            if checkout.location in damaged:
                is_meant = checkout == result.project.nearest_checkout()
                name = shlex.quote(result.project.slug if is_meant else checkout.location)
                repair = f"`verify {name} --repair WAVE`" if checkout.is_local else "Git, on that machine,"
                accept = f"`verify {name} --accept WAVE`"
                self.say(f"  {repair} puts the sealed files back; {accept} seals what is on disk too.")
