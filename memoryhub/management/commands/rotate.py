import sys
from dataclasses import replace
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import CommandParser

from memoryhub.archive.backup_copies import remove_abandoned_copies
from memoryhub.archive.models import Checkout, Project
from memoryhub.archive.projects import local_checkouts, select_checkouts
from memoryhub.conversations.local import keep_current
from memoryhub.core.errors import NotFoundError, UsageError
from memoryhub.jobs.upkeep import rotate_logbooks, run_in_each
from memoryhub.management.base import HubCommand
from memoryhub.management.database import ensure_database
from memoryhub.management.named_files import sort_names
from memoryhub.management.remote import add_hub_option
from memoryhub.management.reporting import (
    LOCAL_ADDRESS,
    name_of,
    named_paths,
    print_aftermath,
    print_diff,
    print_gathered,
)
from memoryhub.management.synced import refuse_synced_folders
from memoryhub.management.terminal import table
from memoryhub.rotation.result import Request, Result


class Command(HubCommand):
    help = (
        "Ingest, shorten the files that are due, and export memory: the job for cron.\n"
        "Without a terminal or an option, it prints only what it did and what went wrong."
    )
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "projects",
            nargs="*",
            metavar="PROJECT",
            help="a slug, a folder, or a logbook to rotate from now on; default: all",
        )
        parser.add_argument("--now", action="store_true", help="rotate whatever can move, due or not")
        parser.add_argument("--dry-run", action="store_true", help="show the diff and change no file")
        parser.add_argument("--commit", action="store_true", help="commit what was rotated and exported")
        parser.add_argument("--resume", action="store_true", help="first end the pause that `undo` began")
        add_hub_option(parser)
        parser.add_argument("--json", action="store_true", help="print JSON alone")

    def handle(self, *, projects: list[str], now: bool, dry_run: bool, resume: bool, **options: Any) -> None:
        if resume and (dry_run or not projects):
            raise UsageError("--resume needs a PROJECT, and cannot be a dry run.")
        if hub := options["hub"]:
            # Agents are told to run this command, on whichever machine they work.
            if resume:
                raise UsageError(f"Resume rotation in the project's settings at {hub}.")
            passed = {"now": now, "dry_run": dry_run, "commit": options["commit"], "json": options["json"]}
            call_command("sync", "--rotate", "--", *projects, hub=hub, may_create=False, **passed)
            return
        ensure_database()
        refuse_synced_folders(projects)
        named = sort_names(projects, [checkout.root for checkout in local_checkouts()] if projects else [])
        checkouts, unknown = self._select(named.others) if projects else (local_checkouts(), [])
        unknown += named.refusals
        if resume:
            roots = [*(checkout.root for checkout in checkouts), *named.logbooks]
            Project.objects.filter(checkouts__in=Checkout.objects.local().filter(path__in=roots)).update(
                auto_rotate=True
            )
        in_full = now or dry_run or resume or bool(named.logbooks) or self.stdout.isatty()
        request = Request(now=now, dry_run=dry_run, commit=options["commit"], is_scheduled=not in_full)
        if request.is_scheduled:
            remove_abandoned_copies()
        results = run_in_each(checkouts, request, named_paths(projects))
        results += (
            rotate_logbooks(root, replace(request, only=paths)) for root, paths in named.logbooks.items()
        )
        gathered = {} if dry_run else keep_current({each.project for each in checkouts}, tells=True)
        if options["json"]:
            self.print_json({"projects": [result.as_json() for result in results]})
        elif results or not unknown:
            self._report(results, in_full)
        for project, each in gathered.items():
            print_gathered(self, project.slug, each, in_full=in_full and not options["json"])
        if unknown:
            raise NotFoundError("\n".join(unknown))
        if any(result.error for result in results) or any(each.has_failed for each in gathered.values()):
            sys.exit(1)

    def _select(self, names: list[str]) -> tuple[list[Checkout], list[str]]:
        """Select the named checkouts, and give an error message for each unknown name.

        One stale name in a crontab must not stop the projects beside it.
        """
        checkouts, unknown = [], []
        for name in names:
            try:
                checkouts += select_checkouts([name]).checkouts
            except NotFoundError as error:
                unknown.append(str(error))
        return list(dict.fromkeys(checkouts)), unknown

    def _report(self, results: list[Result], in_full: bool) -> None:
        for result in results:
            print_diff(self, result)
        if in_full and not results:
            self.say(
                "No folder on this machine to rotate. Use `ingest PATH` here, or `sync --rotate` where it is."
            )
        elif self.stdout.isatty():
            self._print_table(results)
        else:
            for result in results:
                if result.rotated or (in_full and not result.error):
                    self.say(f"{name_of(result)}: {result.summary}")
        for result in results:
            print_aftermath(
                self, name_of(result), result, in_full=in_full, hub=settings.PUBLIC_URL or LOCAL_ADDRESS
            )

    def _print_table(self, results: list[Result]) -> None:
        is_plan = any(result.plans and result.wave for result in results)
        rows = [("Project", "Hot lines", "After", "Trigger", "Would seal" if is_plan else "Wave")]
        for result in results:
            for sealing in result.sealings:
                figures, name = sealing.figures, f"{name_of(result)} {sealing.logbook}".strip()
                before, after = f"{figures.hot_lines_before:,}", f"{figures.hot_lines_after:,}"
                rows.append((name, before, after, figures.trigger, sealing.wave))
            if not result.sealings:
                lines = f"{result.hot_lines:,}" if result.hot_lines else ""
                rows.append((name_of(result), lines, "", "", result.summary))
        self.say(table(rows, right_aligned=(1, 2)))
