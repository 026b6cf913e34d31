"""The sentences of later sessions that reverse entries, as `reading` has stored them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from django.db.models import F, Q

from memoryhub.archive.models import Project
from memoryhub.core.text import sha256
from memoryhub.distill.models import Candidate, MemoryEntry
from memoryhub.distill.recheck.doubts import Reversed
from memoryhub.formats.registry import KINDS
from memoryhub.search.indexing import IS_INDEXED
from memoryhub.search.models import Source
from memoryhub.search.results import Later, places_of
from memoryhub.search.sentences import sentences_in

IS_READ = Q(index_state__later_reading__passages_stamp=F("index_state__passages_stamp"))


class Found(NamedTuple):
    """What one project's sessions were found to say of one entry."""

    wording: str  # see `wording_of`
    origin: str  # a hash of when it was said
    size: int  # of the index that was read
    grounds: list[int]  # see `bearings.Reading`
    # Each as its passage, its session, and its position among that passage's sentences.
    reversals: list[tuple[int, int | None, int]]


def wording_of(entry: MemoryEntry) -> str:
    return sha256(f"{entry.stated_at.timestamp()} {entry.text}".encode())[:16]


def without_chatter(said: Iterable[Later]) -> list[Later]:
    """Leave out what conversations say, unless a person steered the agent with it."""
    said = list(said)
    in_talk = [each for each in said if KINDS[each.place.source.kind].is_conversation]
    cards = Candidate.objects.filter(passage__in=[each.place.passage_id for each in in_talk])
    steering = {
        (passage, line)
        for passage, start, end in cards.values_list("passage", "start", "end")
        for line in range(start, end + 1)
    }
    return [
        each
        for each in said
        if each not in in_talk or (each.place.passage_id, each.line - each.place.start_line) in steering
    ]


class StoredReversals:
    def __init__(self, entries: Mapping[Project, Sequence[MemoryEntry]]) -> None:
        projects = Project.objects.filter(pk__in=[project.pk for project in entries])
        rows = projects.annotate(is_current=IS_INDEXED & IS_READ)
        stored = {
            pk: (is_current, found or {})
            for pk, is_current, found in rows.values_list(
                "pk", "is_current", "index_state__later_reading__found"
            )
        }
        self._found: list[tuple[MemoryEntry, Project, Found]] = []
        self.has_unread_sessions = self.has_unread_entries = False
        for project, own in entries.items():
            is_current, by_entry = stored.get(project.pk, (False, {}))
            self.has_unread_sessions |= not is_current
            for entry in own:
                found = Found(*fields) if (fields := by_entry.get(str(entry.pk))) else None
                if found and found.wording == wording_of(entry):
                    self._found.append((entry, project, found))
                else:
                    self.has_unread_entries = True

    def doubts(self) -> list[Reversed]:
        """Give those whose sentence its session still holds."""
        held = list(self._held())
        told = set(map(id, without_chatter(doubt.later for doubt in held)))
        return [doubt for doubt in held if id(doubt.later) in told]

    def _held(self) -> Iterator[Reversed]:
        passages = {passage for *_, found in self._found for passage, _, _ in found.reversals}
        places = places_of(passages, "passage", "source__document", "source__project")
        for entry, project, found in self._found:
            for passage, session, position in found.reversals:
                held = (
                    place
                    for place in places[passage]
                    if place.session_id == session and place.source.state == Source.State.CURRENT
                )
                if place := next(held, None):
                    for text, line in sentences_in(place.passage.text)[position : position + 1]:
                        later = Later(text, place, place.start_line + line, reverses=True)
                        yield Reversed(entry, frozenset([project.parent_id or project.pk]), later)
