"""When an entry was said: in the last session that it cites, or else on the day of its wording."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.utils.timezone import localdate

from memoryhub.archive.models import Project, SessionPart
from memoryhub.distill.models import Citation, MemoryEntry
from memoryhub.formats.registry import kinds_that
from memoryhub.search.inquiries import Subject
from memoryhub.search.models import Occurrence


class _Session(NamedTuple):
    pk: int
    project: int
    date: date | None
    number: int | None
    position: str


class Origins:
    """Finds the sessions that some entries cite. A private one counts only within its own companion."""

    def __init__(self, entries: Sequence[MemoryEntry], project: Project) -> None:
        self._project = project
        cited = Citation.objects.filter(
            Q(project__person=None) | Q(project=project), entry__in=entries
        ).order_by()
        self._sessions: dict[int, list[_Session]] = defaultdict(list)
        at_cited_lines = cited.filter(
            blob__parts__session__project=F("project"),
            blob__parts__start_line__lte=F("end_line"),
            blob__parts__end_line__gte=F("start_line"),
        )
        fields = [f"session__{name}" for name in _Session._fields]
        placed = set()
        for pk, entry_id, *row in at_cited_lines.values_list(
            "pk", "entry", *(f"blob__parts__{each}" for each in fields)
        ):
            self._sessions[entry_id].append(_Session._make(row))
            placed.add(pk)

        # A file that has been edited since is still its session's.
        others = list(cited.exclude(pk__in=placed).values_list("entry", "project", "path", "blob"))
        in_blobs = SessionPart.objects.filter(blob__in={blob for *_, blob in others})
        held = set(in_blobs.values_list("session__project", "blob").distinct())
        edited = defaultdict(list)
        for entry_id, project_id, path, blob in others:
            if (project_id, blob) not in held:
                edited[project_id, path].append(entry_id)
        parts = SessionPart.objects.filter(
            document__project__in={project_id for project_id, _ in edited},
            document__path__in={path for _, path in edited},
            document__kind__in=kinds_that(lambda kind: kind.is_one_session),
        )
        for path, *row in parts.values_list("document__path", *fields) if edited else ():
            session = _Session._make(row)
            for entry_id in edited[session.project, path]:
                self._sessions[entry_id].append(session)
        if project.parent_id or any(
            one.project != project.pk for own in self._sessions.values() for one in own
        ):
            self._date_by_turns(cited)

    def _date_by_turns(self, cited: QuerySet[Citation]) -> None:
        """Give a conversation the day of its cited turn, which may be long after its start."""
        turns = Occurrence.objects.filter(
            source__project=OuterRef("project"),
            source__path=OuterRef("path"),
            start_line__lte=OuterRef("end_line"),
            date__isnull=False,
        ).order_by("-start_line")
        days = cited.exclude(project__parent=None).annotate(
            day=Subquery(turns.values("date")[:1]), talk=Subquery(turns.values("session")[:1])
        )
        for entry_id, talk, day in days.values_list("entry", "talk", "day"):
            own = self._sessions[entry_id]
            own += [each._replace(date=day) for each in own if each.pk == talk][:1]

    def subject(self, entry: MemoryEntry) -> Subject:
        project = self._project
        last = max(
            self._sessions[entry.pk],
            key=lambda each: (each.date or date.min, each.number or 0, each.position),
            default=None,
        )
        day = (last and last.date) or localdate(entry.stated_at, project.home.now().tzinfo)
        own = last.pk if last and last.project == project.pk else None
        return Subject(entry.text, project.pk, own, day, entry.stated_at)
