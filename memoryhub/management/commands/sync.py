import re
import sys
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from django.core.management.base import CommandParser
from django.utils.text import slugify

from memoryhub.core.errors import NotFoundError, UsageError
from memoryhub.core.text import count
from memoryhub.folders.conversations import bare_repositories
from memoryhub.management.base import HubCommand
from memoryhub.management.named_files import NamedFiles, sort_names
from memoryhub.management.remote import add_hub_option
from memoryhub.management.reporting import print_aftermath, print_diff, print_gathered
from memoryhub.management.terminal import progress_bar
from memoryhub.rotation.result import Request
from memoryhub.sync.client.connection import Connection, check_address
from memoryhub.sync.client.selection import Selection, locate_included, select_folders
from memoryhub.sync.client.state import FolderState, remembered
from memoryhub.sync.client.upkeep import SyncRequest, SyncResult, sync_folders
from memoryhub.sync.protocol import MAX_SLUG_CHARACTERS, SLUG_PATTERN


class Command(HubCommand):
    help = (
        "Send this machine's memory folders to a team's hub, and write its memory into them.\n"
        "Without a terminal, it prints only new projects, rotations, exports and what went wrong."
    )
    needs_database = False
    stealth_options = ("may_create",)

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add(
            "paths",
            nargs="*",
            metavar="PATH",
            help="where to look, or with --rotate a logbook; default: the folders synced before",
        )
        add_hub_option(parser)
        add("--project", metavar="SLUG", help="the project that one new folder joins, or starts")
        add(
            "--no-copies",
            action="store_true",
            help="start no project for a folder that looks like a copy of one; default at a terminal",
        )
        add("--rotate", action="store_true", help="also rotate what is due, once the hub holds every byte")
        add("--now", action="store_true", help="rotate whatever can move, due or not")
        add("--commit", action="store_true", help="commit what was rotated and exported")
        add("--dry-run", action="store_true", help="show what would be sent and rotated, and do neither")
        add("--history", action="store_true", help="also send the files' past, from git")
        add("--conversations", action="store_true", help="from now on, also send yours; they stay private")
        add("--include", metavar="PATH", action="append", help="from now on, send this though git ignores it")
        add("--forget", action="store_true", help="stop syncing these folders; the hub keeps what it has")
        add("--json", action="store_true", help="print JSON alone")

    def handle(self, *, paths: list[str], hub: str, project: str | None, **options: Any) -> None:
        if not hub:
            raise UsageError("Name the hub, with --hub URL or MEMORYHUB_HUB.")
        if project:
            _check_project_name(project)
        now, dry_run = options["now"], options["dry_run"]
        others = ("rotate", "now", "commit", "dry_run", "include", "history", "conversations", "json")
        if options["forget"] and (not paths or project or any(options[name] for name in others)):
            raise UsageError("--forget needs a PATH, and takes no other option.")
        if options["history"] and dry_run:
            raise UsageError("--history cannot be rehearsed. `git log` shows what it would send.")
        if options["conversations"] and dry_run:
            raise UsageError("--conversations cannot be rehearsed. What it sends stays private to you.")
        included = locate_included(options["include"] or [])
        hub, rotates = check_address(hub), options["rotate"] or now
        named = (
            sort_names(paths, [state.root for state in remembered(hub)])
            if rotates
            else NamedFiles(others=paths)
        )
        bare = bare_repositories(named.others) if options["conversations"] else []
        selection = (
            select_folders(hub, named.others, discover=not options["forget"], also=bare)
            if named.others or not paths
            else Selection()
        )
        selection.unknown += named.refusals
        if strangers := included.keys() - {*selection.roots, *named.logbooks}:
            raise UsageError(f"{min(strangers)} is not among the folders to sync. Give it as a PATH too.")
        if project and len(roots := {*selection.roots, *named.logbooks}) > 1:
            raise UsageError(f"--project is for one folder, and these are {len(roots)}.")
        if not paths and not selection.roots:
            raise UsageError(f"No folder has been synced with {hub} yet. Give a PATH.")
        for warning in selection.warnings:
            self.warn(warning)

        results = []
        if options["forget"]:
            self._forget(hub, selection)
        else:
            may_create = options.get("may_create", bool(paths))
            in_full = now or dry_run or bool(named.logbooks) or self.stdout.isatty()
            job = Request(
                rotate=rotates,
                now=now,
                dry_run=dry_run,
                commit=options["commit"],
                is_scheduled=not in_full,
            )
            jobs = [(root, replace(job, is_named=root in selection.named)) for root in selection.roots]
            jobs += ((root, replace(job, only=files)) for root, files in named.logbooks.items())
            slow = "past versions" if options["history"] else "conversations" * options["conversations"]
            with progress_bar(slow) if slow else nullcontext() as progress:
                requests = [
                    SyncRequest(
                        root,
                        each,
                        may_create,
                        project,
                        included.get(root, ()),
                        options["history"],
                        progress,
                        refuse_copy=options["no_copies"] or self.stdout.isatty(),
                        conversations=options["conversations"],
                    )
                    for root, each in jobs
                ]
                for result in sync_folders(Connection.to(hub), requests):
                    if not options["json"]:
                        self._report(result, in_full, hub, options["conversations"])
                    results.append(result)
        if options["json"]:
            self.print_json({"projects": [result.as_json() for result in results]})
        if selection.unknown:
            raise NotFoundError("\n".join(selection.unknown))
        if any(result.error for result in results):
            sys.exit(1)

    def _forget(self, hub: str, selection: Selection) -> None:
        for root in selection.roots:
            FolderState.load(hub, root).forget()
            self.say(f"{root} is no longer synced.")

    def _report(self, result: SyncResult, in_full: bool, hub: str, has_asked: bool) -> None:
        name = result.slug or str(result.root)
        if result.first_sync:
            how = "started this project" if result.first_sync == "created" else "joined this project"
            self.say(f"{name}: {result.root} {how}")
        print_diff(self, result)
        for path in result.unsent or ():
            self.say(f"{name}: would send {path}")
        if in_full and (result.changed or not result.error):
            sent = f"{count(result.changed, 'file')} changed, {result.uploaded:,} uploaded"
            state = sent if result.changed else "nothing was sent" if result.unsent else "up to date"
            self.say(f"{name}: {state}" + (f"; not rotated: {result.reason}" if result.reason else ""))
        if result.past:
            self.say(f"{name}: {result.past}")
            for gap in result.past.gaps:
                self.warn(f"{name}: {gap}")
        if result.conversations:
            print_gathered(self, name, result.conversations, in_full=in_full or has_asked)
        if result.wave:
            self.say(f"{name}: {result.summary}")
        print_aftermath(self, name, result, in_full=in_full, hub=hub)


def _check_project_name(name: str) -> None:
    if len(name) > MAX_SLUG_CHARACTERS or not re.fullmatch(SLUG_PATTERN, name):
        nearest = slugify(name.rstrip("/").rpartition("/")[2], allow_unicode=True)[:MAX_SLUG_CHARACTERS]
        raise UsageError(
            f"--project takes a project's name: up to {MAX_SLUG_CHARACTERS} letters, digits, - and _."
            + (f" Did you mean {nearest}?" if nearest else "")
        )
