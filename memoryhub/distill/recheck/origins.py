"""When an entry was said: in the last session that it cites, or else on the day of its wording."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date

from django.db.models import Q
from django.utils.timezone import localdate

from memoryhub.archive.models import Project, Session, SessionPart
from memoryhub.distill.models import Citation, MemoryEntry
from memoryhub.search.later import Subject


class Origins:
    """Finds the sessions that some entries cite, in one query. They need their `visible_citations`."""

    def __init__(self, entries: Sequence[MemoryEntry]) -> None:
        cited = Citation.objects.filter(entry__in=entries)
        parts = SessionPart.objects.filter(
            Q(blob__in=cited.values("blob")) | Q(document__path__in=cited.values("path")),
            session__project__in=cited.values("project"),
        )
        self._by_blob: dict[tuple[int, str], list[SessionPart]] = defaultdict(list)
        self._by_path: dict[tuple[int, str], set[Session]] = defaultdict(set)
        for part in parts.select_related("session", "document"):
            self._by_blob[part.session.project_id, part.blob_id].append(part)
            if part.document.traits.is_one_session:
                self._by_path[part.session.project_id, part.document.path].add(part.session)

    def subject(self, entry: MemoryEntry, project: Project) -> Subject:
        citations: list[Citation] = vars(entry)["visible_citations"]
        sessions = [session for citation in citations for session in self._sessions_of(citation)]
        last = max(
            sessions, key=lambda each: (each.date or date.min, each.number or 0, each.position), default=None
        )
        day = (last and last.date) or localdate(entry.stated_at, project.now().tzinfo)
        own = last.pk if last and last.project_id == project.pk else None
        return Subject(entry.text, project.pk, own, day, entry.stated_at)

    def _sessions_of(self, citation: Citation) -> Iterator[Session]:
        parts = self._by_blob[citation.project_id, citation.blob_id]
        yield from (
            part.session
            for part in parts
            if part.start_line <= citation.end_line and citation.start_line <= part.end_line
        )
        if not parts:  # the file has been edited since
            yield from self._by_path[citation.project_id, citation.path]
