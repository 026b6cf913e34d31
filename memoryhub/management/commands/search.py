import sys
from argparse import ArgumentTypeError
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, get_args

from django.core.management.base import CommandParser
from django.utils import timezone

from memoryhub.archive.access import Actor
from memoryhub.core.errors import UsageError
from memoryhub.core.layout import Tier
from memoryhub.core.text import count
from memoryhub.management.base import HubCommand
from memoryhub.management.database import ensure_database
from memoryhub.management.remote import add_hub_option
from memoryhub.search.engine import Mode, Sort, search
from memoryhub.search.filters import KIND_NAMES, Filters
from memoryhub.search.follow_ups import with_later
from memoryhub.search.highlight import best_lines
from memoryhub.search.periods import read_period
from memoryhub.search.results import MAX_RESULTS, Answer

_SHOWN_LINES = 4
_FILTERS = ("tier", "kind", "wave", "past")


def _limit(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text)):
        raise ArgumentTypeError("give a number of 1 or more")
    return int(text)


class Command(HubCommand):
    help = "Search memory and conversations, by keywords and by meaning."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add(
            "words",
            metavar="QUERY",
            nargs="+",
            help="- reads one query a line, and prints one JSON object a line",
        )
        add("--project", action="append", metavar="P", help="a slug or a path; may be repeated")
        add(
            "--limit",
            type=_limit,
            default=10,
            metavar="N",
            help=f"default: 10; at most {MAX_RESULTS}, except with --exact",
        )
        add(
            "--sort",
            choices=get_args(Sort),
            default="relevance",
            help="date: the good matches, newest first; default: %(default)s",
        )
        modes = parser.add_mutually_exclusive_group()
        modes.add_argument("--keyword", action="store_true", help="by keywords alone")
        modes.add_argument(
            "--exact", action="store_true", help="every line with this very text, as grep -F finds it"
        )
        add("--ignore-case", action="store_true", help="with --exact, match any letter case")
        add("--tier", action="append", choices=[tier.value for tier in Tier], help="may be repeated")
        add("--kind", action="append", choices=list(KIND_NAMES), help="may be repeated")
        add(
            "--past",
            action="store_true",
            help="only earlier wordings, files that are gone, and commits' messages",
        )
        add("--wave", default="", help="only in the wave of this name")
        add("--when", metavar="DATES", help='2026-03-13, "March 2026", yesterday, "last Tuesday", or A..B')
        add_hub_option(parser)
        add("--json", action="store_true", help="print JSON alone")

    def handle(
        self, *, words: list[str], project: list[str] | None, when: str | None, **options: Any
    ) -> None:
        mode: Mode = "exact" if options["exact"] else "keyword" if options["keyword"] else "hybrid"
        if mode != "exact" and options["limit"] > MAX_RESULTS:
            raise UsageError(f"--limit: give a number from 1 to {MAX_RESULTS}, or use --exact.")
        if options["hub"]:
            if when or options["sort"] == "date" or any(options[name] for name in _FILTERS):
                raise UsageError(
                    "A token searches as an agent does, without filters or order. Use the hub's Search page."
                )
            return self._search_remotely(words, project or [], mode, options)
        ensure_database()
        projects = None
        if project:
            from memoryhub.archive.projects import select_projects

            projects = select_projects(project)
        period = (
            read_period(when, projects[0].today() if projects else timezone.localdate()) if when else None
        )
        filters = Filters(
            options["tier"] or (), options["kind"] or (), options["wave"], period, past_only=options["past"]
        )

        def ask(query: str) -> Answer:
            sort, limit = options["sort"], options["limit"]
            return with_later(
                search(
                    Actor.shell(),
                    query,
                    projects=projects,
                    filters=filters,
                    mode=mode,
                    sort=sort,
                    limit=limit,
                    ignore_case=options["ignore_case"],
                ),
                MAX_RESULTS,
            )

        if words == ["-"]:
            return self._answer_each_line(lambda query: ask(query).as_json(), mode)
        answer = ask(" ".join(words))
        return self.print_json(answer.as_json()) if options["json"] else self._print(answer)

    def _search_remotely(self, words: list[str], projects: list[str], mode: Mode, options: Any) -> None:
        from memoryhub.sync.client.searching import RemoteSearch, describe

        remote = RemoteSearch.of(options["hub"], projects)
        ask = partial(remote.ask, mode=mode, limit=options["limit"], ignore_case=options["ignore_case"])
        if words == ["-"]:
            return self._answer_each_line(ask, mode)
        found = ask(" ".join(words))
        return self.print_json(found) if options["json"] else self.say(describe(found))

    def _answer_each_line(self, ask: Callable[[str], Mapping[str, object]], mode: Mode) -> None:
        refused = False
        for query in _queries():
            try:
                self.print_json({"query": query, **ask(query)})
            except UsageError as error:
                self.print_json({"mode": mode, "results": [], "notices": [], "error": str(error)})
                refused = True
            self.stdout.flush()
        if refused:
            sys.exit(2)

    def _print(self, answer: Answer) -> None:
        for notice in answer.notices:
            (self.say if notice == answer.verdict else self.warn)(notice)
        for hit in answer.hits:
            place, source = hit.place, hit.place.source
            gone = source.get_state_display() if source.is_gone else ""
            commit = f"commit {source.commit.short} by {source.commit.author}" if source.commit else ""
            tier = "" if source.commit and source.is_gone else source.tier
            labels = filter(None, [tier, str(hit.date or ""), gone, commit, "weak match" if hit.weak else ""])
            lines = f"{source.path}:{place.start_line}-{place.end_line}"
            where = "a commit's message" if source.is_message else lines
            self.say(f"{hit.project}  {where}  ({', '.join(labels)})")
            self.say(f"  {hit.title}")
            for line in best_lines(hit, answer, _SHOWN_LINES):
                self.say(f"  {line.number:>5}  {line.text}")
            for later in hit.later or ():
                self.say(f"  {later}")
            if hit.elsewhere:
                others = len(hit.elsewhere) - 1
                more = f" and {count(others, 'other file')}" if others else ""
                self.say(f"  also in {hit.elsewhere[0].source.path}{more}")
            self.say("")
        if answer.in_all:
            self.say(f"{answer.in_all}.")
        if answer.mode == "exact" and answer.has_more:
            self.warn("There are more matches: raise --limit.")


def _queries() -> Iterator[str]:
    return (line.decode("utf-8-sig", "replace").rstrip("\r\n") for line in sys.stdin.buffer)
