"""A project's own sessions and the conversations that a person may read, as one timeline."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby, islice
from typing import Any, NamedTuple

from django.db.models import QuerySet

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Conversation, Project, Session
from memoryhub.archive.status import ProjectStatus
from memoryhub.archive.totals import totals_of
from memoryhub.web.summaries.previews import with_openings


class Row(NamedTuple):
    session: Session
    opening: str
    conversation: Conversation | None


@dataclass
class Timeline:
    """Sessions, newest first, to be sliced or paged. Each format keeps its own order, whatever its dates."""

    project: Project
    sessions: QuerySet[Session]

    def __len__(self) -> int:
        return self.sessions.count()

    def __getitem__(self, wanted: slice) -> list[Session]:
        own = self.sessions.filter(project=self.project)
        talks = self.sessions.exclude(project=self.project).order_by("-position", "-pk")
        rows = own.values_list("date", "pk", "is_stray", "day", "number")
        formats = [list(_dated(run)) for _, run in groupby(rows, _format_of)]
        spoken = _dated(talks.values_list("date", "pk")[: wanted.stop])
        merged = heapq.merge(spoken, *formats, key=lambda row: row[0], reverse=True)
        ids = [pk for _, pk in islice(merged, wanted.start, wanted.stop)]
        found = Session.objects.in_bulk(ids)
        return [found[pk] for pk in ids if pk in found]


def timeline_rows(actor: Actor, project: Project, sessions: Iterable[Session]) -> list[Row]:
    sessions = list(sessions)
    spoken = {each: int(each.key.rpartition("-")[2]) for each in sessions if each.project_id != project.pk}
    found = actor.conversations().select_related("keeper__person").defer("reading").in_bulk(spoken.values())
    return [
        Row(session, opening, found.get(spoken.get(session)))
        for session, opening in with_openings(sessions)
        # It may have been made private a moment ago.
        if session not in spoken or spoken[session] in found
    ]


def add_conversations(actor: Actor, statuses: Sequence[ProjectStatus]) -> dict[int, int]:
    """Add the conversations that the actor may read to these projects' sessions. Gives how many, by id."""
    by_id = {status.project.pk: status for status in statuses}
    sources = actor.sources(of=[status.project for status in statuses])
    homes = {each: by_id[each.parent_id] for each in sources if each.parent_id}
    numbers: dict[int, int] = defaultdict(int)
    if not homes:
        return numbers
    totals = totals_of(homes)
    for companion, status in homes.items():
        if more := totals.get(companion.pk):
            numbers[status.project.pk] += more.sessions
            status.totals.sessions += more.sessions
            status.totals.sessions_by_day = Counter(status.totals.sessions_by_day) + Counter(
                more.sessions_by_day
            )
    last_ones = Session.objects.filter(pk__in=[each.latest_session_id for each in totals.values()])
    for session in last_ones.filter(project__in=homes).select_related("project").order_by("position"):
        rival = (status := homes[session.project]).latest_session
        if not (rival and rival.date and session.date and rival.date > session.date):
            status.latest_session = session
    return numbers


def _format_of(row: tuple[Any, ...]) -> tuple[bool, bool, bool]:
    _, _, is_stray, day, number = row
    return is_stray, day is None, number is None


def _dated(rows: Iterable[tuple[Any, ...]]) -> Iterator[tuple[date, int]]:
    """Give each session its date or else its neighbour's, and its id. A stray one goes last."""
    rows = list(rows)
    last = next((row[0] for row in rows if row[0]), date.min)
    for day, pk, *facts in rows:
        last = date.min if facts and facts[0] else day or last
        yield last, pk
