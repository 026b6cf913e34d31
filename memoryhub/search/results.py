"""What a search answers."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

from django.utils.timezone import localdate

from memoryhub.archive.models import Project, Session
from memoryhub.archive.reading import batches
from memoryhub.core.layout import Tier
from memoryhub.core.text import count
from memoryhub.search.candidates import Candidate
from memoryhub.search.facets import date_from_source
from memoryhub.search.models import Occurrence, Passage, Source
from memoryhub.search.phrase import Phrase
from memoryhub.search.query import Term
from memoryhub.search.rows import IDS_A_QUERY
from memoryhub.search.totals import Total, describe_total

MAX_RESULTS = 500
_EXCERPT_CHARACTERS = 400


@dataclass(frozen=True)
class Later:
    """A sentence of a later session, on the subject of some text."""

    text: str
    place: Occurrence  # with its session, its source and that source's project loaded
    line: int
    reverses: bool

    @property
    def session(self) -> Session:
        assert self.place.session
        return self.place.session

    @property
    def project(self) -> Project:
        return self.place.source.project

    @property
    def excerpt(self) -> str:
        return self.text if len(self.text) <= _EXCERPT_CHARACTERS else f"{self.text[:_EXCERPT_CHARACTERS]}…"

    def __str__(self) -> str:
        lead = "later, perhaps reversed" if self.reverses else "later"
        return f"{lead} ({self.place.session_caption}; {self.place.source.path}:{self.line}): {self.excerpt}"

    def as_json(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "reverses": self.reverses,
            "project": str(self.project),
            "session": self.session.key,
            "date": day.isoformat() if (day := self.place.session_date) else None,
            "path": self.place.source.path,
            "line": self.line,
        }


@dataclass(frozen=True)
class Hit:
    passage: Passage
    place: Occurrence  # with its source and session loaded, as in `elsewhere`
    elsewhere: list[Occurrence]
    score: float
    weak: bool
    # What later sessions said on its subject, where that was asked for.
    later: Sequence[Later] | None = None
    # In an exact search, the numbers of the lines that match.
    lines: Sequence[int] = ()

    @property
    def project(self) -> Project:
        return self.passage.project

    @property
    def date(self) -> date | None:
        session, source = self.place.session, self.place.source
        committed = localdate(source.commit.at) if source.commit else None
        return self.place.session_date or date_from_source(
            source.kind, committed, source.date, is_in_session=bool(session)
        )

    @property
    def title(self) -> str:
        session, source = self.place.session, self.place.source
        if source.is_message:
            return f"Commit {source.path[:7]}"
        session_title = session.title if session and not session.day else ""  # a day's is its first entry's
        return self.place.heading or session_title or self.place.source.path.rpartition("/")[2]

    def as_json(self) -> dict[str, Any]:
        return {
            "project": str(self.project),
            **({"private": True} if self.project.is_private else {}),
            **_place_as_json(self.place),
            "date": self.date.isoformat() if self.date else None,
            "session": self.place.session.key if self.place.session else None,
            "title": self.title,
            "text": self.passage.text,
            **({"lines": list(self.lines)} if self.lines else {}),
            "score": round(self.score, 4),
            "weak": self.weak,
            "also_in": [_place_as_json(place) for place in self.elsewhere],
        } | ({} if self.later is None else {"later": [each.as_json() for each in self.later]})


@dataclass(frozen=True)
class Answer:
    mode: str  # "hybrid", "keyword" or "exact"
    hits: list[Hit] = field(default_factory=list)
    # Sentences for the asker: the index is behind, or the model is missing.
    caveats: list[str] = field(default_factory=list)
    # Good matches that a filter kept out: on the tier, for being cold; on the period, for having no date.
    cold_matches: int = 0
    undated_matches: int = 0
    has_more: bool = False
    query: str = ""
    terms: Sequence[Term] = ()
    is_newest_first: bool = False
    # Of an exact search: what it looked for, and what it found on all pages together.
    phrase: Phrase | None = None
    total: Total | None = None

    @property
    def unit(self) -> str:
        """What its counts of matches count."""
        return "line" if self.mode == "exact" else "passage"

    @property
    def in_all(self) -> str:
        return describe_total(self.total) if self.total else ""

    @property
    def on_undated(self) -> str:
        """A sentence on what the period left out for having no date. Empty if there is nothing."""
        left_out = count(self.undated_matches, f"undated {self.unit}")
        verb = "matches" if self.undated_matches == 1 else "match"
        return f"The date filter left out {left_out} that {verb}." if self.undated_matches else ""

    @property
    def verdict(self) -> str:
        """A sentence that says that nothing matches, or not well. Empty if there is a good match."""
        if not self.hits:
            return "There are no further matches." if self.in_all else "Nothing matches."
        return "Nothing matches well. These are weak matches." if all(hit.weak for hit in self.hits) else ""

    @property
    def notices(self) -> list[str]:
        return [*filter(None, [self.verdict, self.on_undated]), *self.caveats]

    def as_json(self) -> dict[str, Any]:
        return {
            "mode": self.mode,
            "results": [hit.as_json() for hit in self.hits],
            **({"total": self.total} if self.total else {}),
            "has_more": self.has_more,
            "undated_matches": self.undated_matches,
            "notices": self.notices,
        }


class Match(NamedTuple):
    candidate: Candidate
    score: float
    weak: bool


def load_hits(matches: Sequence[Match], projects: Sequence[Project]) -> list[Hit]:
    """Load the places of these matches, less any that another process has just removed."""
    by_id = {project.pk: project for project in projects}
    places = places_of([match.candidate.id for match in matches], "source__document", "source__commit")
    hits = []
    for (pk, project, text_hash, context, text, facet, _), score, weak in matches:
        passage = Passage(pk=pk, project=by_id[project], text_hash=text_hash, context=context, text=text)
        if place := next(filter(facet.is_of, places[pk]), None):
            hits.append(Hit(passage, place, _elsewhere(place, places[pk]), score, weak))
    return hits


def places_of(passages: Iterable[int], *related: str) -> dict[int, list[Occurrence]]:
    """Load each passage's places with their sources and sessions, the best first."""
    places = defaultdict(list)
    for batch in batches(passages, IDS_A_QUERY):
        found = Occurrence.objects.filter(passage__in=batch).select_related("source", "session", *related)
        for place in sorted(found, key=_preference):
            places[place.passage_id].append(place)
    return places


def _preference(place: Occurrence) -> tuple[int, int, str, int]:
    source = place.source
    return (
        Source.State.values.index(source.state),
        list(Tier).index(Tier(source.tier)),
        source.path,
        place.start_line,
    )


def _elsewhere(shown: Occurrence, places: Sequence[Occurrence]) -> list[Occurrence]:
    """One place for each other file. What is current gains nothing by its copies in git's history."""
    by_path: dict[str, Occurrence] = {}
    for place in places:
        is_past = place.source.state == Source.State.PAST and shown.source.state != Source.State.PAST
        if place.source.path != shown.source.path and not is_past:
            by_path.setdefault(place.source.path, place)
    return list(by_path.values())


def _place_as_json(place: Occurrence) -> dict[str, Any]:
    source, commit = place.source, place.source.commit
    named = (
        {"commit": {"id": commit.sha, "author": commit.author, "at": commit.at.isoformat()}} if commit else {}
    )
    return {
        "path": source.path,
        "start_line": place.start_line,
        "end_line": place.end_line,
        "tier": source.tier,
        "kind": source.kind,
        "wave": source.wave or None,
        "state": source.state,
        **named,
    }
