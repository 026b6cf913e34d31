import shlex
import sys
from textwrap import shorten
from typing import Any

from django.core.management.base import CommandParser
from django.utils.timezone import localtime

from memoryhub.archive.access import Actor
from memoryhub.archive.ingest import try_ingest
from memoryhub.archive.models import Checkout
from memoryhub.archive.models.projects import UnitSize
from memoryhub.archive.projects import select_projects
from memoryhub.archive.status import ProjectStatus, project_statuses
from memoryhub.conversations.local import keep_current
from memoryhub.conversations.overview import Kept, kept_by
from memoryhub.core.notices import Severity
from memoryhub.core.text import count
from memoryhub.distill.export.stoppages import note_stoppages
from memoryhub.distill.recheck.listing import Recheck, Rechecks
from memoryhub.distill.recheck.reach import ActiveMemory
from memoryhub.distill.recheck.reading import read_for_reversals
from memoryhub.distill.review.cadence import ReviewCadence, review_cadences
from memoryhub.jobs.previews import look_at_git
from memoryhub.management.base import HubCommand
from memoryhub.management.ingesting import invitation_to_ask
from memoryhub.search.indexing import refresh_index

_INDEXING_SECONDS = 10
_RECHECKS_NAMED, _DOUBTS_NAMED = 5, 2


class Command(HubCommand):
    help = "Show what each project holds, what is due, and its warnings."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("projects", metavar="PROJECT", nargs="*", help="a slug or a path; default: all")
        parser.add_argument("--json", action="store_true", help="print JSON alone")

    def handle(self, *, projects: list[str], json: bool, **options: Any) -> None:
        chosen = select_projects(projects)
        results = [try_ingest(each) for each in Checkout.objects.local().filter(project__in=chosen)]
        keep_current(chosen)
        statuses, kept = project_statuses(chosen), kept_by(Actor.shell(), chosen)
        reviews = review_cadences(chosen, Actor.shell().person_id)
        for status in statuses:
            look_at_git(status)
        note_stoppages(statuses)
        memory = ActiveMemory(Actor.shell(), chosen)
        refresh_index(memory.by_source, seconds=_INDEXING_SECONDS)
        read_for_reversals(memory.by_source)
        rechecks = Rechecks(memory)
        if json:
            rows = [
                each.as_json()
                | {
                    "review_due": reviews[each.project.pk].is_due,
                    "look_again": [recheck.as_json() for recheck in rechecks.of_project(each.project)],
                    "conversations": own.as_json() if (own := kept.get(each.project.pk)) else None,
                }
                for each in statuses
            ]
            self.print_json({"projects": rows})
        else:
            texts = [
                _describe(
                    each,
                    reviews[each.project.pk],
                    rechecks.of_project(each.project),
                    kept.get(each.project.pk),
                )
                for each in statuses
            ]
            texts += filter(None, [invitation_to_ask(chosen)])
            self.say("\n\n".join(texts) or "No projects yet. Add some with `ingest PATH`.")
        if rechecks.is_behind:
            self.warn("Some sessions have not been read yet, so there may be more entries to look at again.")
        for result in results:
            # A full disk, say, leaves no room to keep the error with the checkout.
            if result.error and result.error != result.checkout.error:
                self.warn(f"{result.checkout.project.slug}: {result.error}")
        if any(result.error for result in results):
            sys.exit(1)


def _describe(
    status: ProjectStatus, review: ReviewCadence, rechecks: list[Recheck], kept: Kept | None
) -> str:
    project, checkout, latest = status.project, status.checkout, status.latest_session
    primary = status.primary
    rows = [("error", primary.error)] if primary.error else []
    if checkout != primary:
        rows.append(("behind", f"the figures are those of {checkout.location}"))
    if checkout.hot_lines and checkout.has_ledgers:
        lines = f"{checkout.hot_lines:,} of {project.max_hot_lines:,} lines"
        rows.append(("hot", f"{lines}, about {checkout.hot_tokens:,} of {project.max_hot_tokens:,} tokens"))
    rows += (("logbook", _describe_logbook(checkout, logbook)) for logbook in checkout.logbooks)
    stored = {"session": status.sessions, "document": status.documents, "wave": status.waves}
    counts = [count(number, noun) for noun, number in stored.items() if number]
    rows.append(("stored", ", ".join(counts) or "no memory files"))
    if kept:
        rows += [("yours", str(kept)), *(("warning", problem) for problem in kept.problems)]
    if latest:
        rows.append(("latest", f"{latest.label}  {shorten(latest.title, 80, placeholder='…')}".strip()))
    if checkout.hot_lines:
        rows.append(("rotation", status.next_rotation))
    if not primary.is_local:
        rows.append(("synced", f"{localtime(primary.synced_at):%F %R}" if primary.synced_at else "not yet"))
    if ran := primary.cron_ran_at:
        rows.append(("cron", f"last ran {localtime(ran):%F %R}"))
    elif checkout.hot_lines:
        rows.append(("cron", "has not run yet"))
    waiting = "not due" if review.last_reviewed_at else f"none yet; the first is due on {review.due_on}"
    rows.append(("review", f"due since {review.due_on}" if review.is_due else waiting))
    if rechecks:
        rows.append(("memory", _describe_rechecks(rechecks)))
    rows += [
        ("note" if notice.severity is Severity.NOTE else "warning", str(notice).replace("\n", "\n" + " " * 9))
        for notice in status.notices
    ]
    return "\n".join([f"{project.slug}  {primary.location}", *(f"  {name:<9}{text}" for name, text in rows)])


def _describe_rechecks(rechecks: list[Recheck]) -> str:
    lines = [f"Look again at {count(len(rechecks), 'entry', 'entries')}, on the Memory tab"]
    for recheck in rechecks[:_RECHECKS_NAMED]:
        lines += [
            f"#{recheck.entry.pk} {recheck.entry.text}",
            *(f"  {doubt}" for doubt in recheck.shown[:_DOUBTS_NAMED]),
        ]
    if (more := len(rechecks) - _RECHECKS_NAMED) > 0:
        lines.append(f"and {more:,} more, which --json lists")
    return f"\n{' ' * 11}".join(lines)


def _describe_logbook(checkout: Checkout, logbook: UnitSize) -> str:
    project = checkout.project
    text = (
        f"{logbook.logbook}: {logbook.lines:,} of {project.max_hot_lines:,} lines, "
        f"about {logbook.tokens:,} of {project.max_hot_tokens:,} tokens, "
        f"{count(logbook.entries, 'entry', 'entries')}"
    )
    saving = (
        f"Rotating would save about {logbook.tokens_saved:,} tokens at every start." if logbook.due else ""
    )
    command = "rotate" if checkout.is_local else "sync --rotate"
    file = shlex.quote(f"{checkout.path}/{logbook.logbook}")
    advice = (
        "It is chosen for rotation." if logbook.rotates else f"To keep it small: memoryhub {command} {file}"
    )
    return f"\n{' ' * 11}".join(filter(None, [text, saving, advice]))
