"""Finds what later sessions of a project said on the subject of a text, and whether they reversed it.

Search results, review cards and the entries to look at again all ask this. It imports numpy.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache
from typing import NamedTuple
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memoryhub.archive.reading import batches
from memoryhub.formats.registry import KINDS
from memoryhub.search.catalog import Catalog, load_catalog
from memoryhub.search.filters import Filters
from memoryhub.search.holders import Holders
from memoryhub.search.models import IndexState, Occurrence
from memoryhub.search.results import Later
from memoryhub.search.reversals import Bearing, Statement
from memoryhub.search.sentences import sentences_in
from memoryhub.search.subjects import subject_words

# How many passages are read for a statement: the nearest of any time, of later, and of later with a cue.
_NEAREST, _NEAREST_LATER, _NEAREST_WITH_A_CUE = 3, 5, 12
_STATEMENTS_A_SUBJECT = 8
# In a small project every word looks common, so words are weighed as if among this many passages.
_SMALLEST_CORPUS = 300
_PLACES_A_QUERY = 20_000
_MAX_KNOWN = 50_000

_Rows = NDArray[np.integer]


@dataclass(frozen=True)
class Subject:
    """A text, with what is known of when it was said. It is older if an earlier session says it too."""

    text: str
    project_id: int
    session_id: int | None = None
    day: date | None = None
    # Dates it against sessions that have no date.
    written_at: datetime | None = None


class _Moment(NamedTuple):
    """A day's ordinal and a session's turn, either of which is 0 if it is not known."""

    day: int
    turn: int

    def precedes(self, other: "_Moment") -> bool:
        if self.day and other.day and (self.day != other.day or not self.turn):
            return self.day <= other.day
        return 0 < self.turn < other.turn


class _Passage(NamedTuple):
    place_id: int
    text: str
    line: int
    moment: _Moment
    # Of its session's own file, if it stands in that.
    changed_at: datetime | None


class _Said(NamedTuple):
    text: str
    place_id: int
    line: int
    bearing: Bearing
    weight: float

    @property
    def reverses(self) -> bool:
        return self.bearing is Bearing.REVERSES


@dataclass(frozen=True)
class _Inquiry:
    """One statement of a subject, and the rows of the passages that may bear on it."""

    subject: Subject
    statement: Statement
    said: _Moment
    rows: list[int]


# A page asks again at every key, so answers are kept while their project's index stays the same.
_known: dict[tuple[Subject, UUID], list[_Said]] = {}
_sentences = lru_cache(maxsize=10_000)(sentences_in)


def said_later(subjects: Sequence[Subject]) -> list[list[Later]]:
    """List what was said later on each subject: reversals first, then the closest.

    Only sessions that a file or a wave holds now are read. The caller checks that the projects may be.
    """
    if not subjects:
        return []
    states = list(IndexState.objects.order_by("pk"))
    stamps = {state.pk: state.passages_stamp for state in states}
    keys = {
        subject: (subject, stamps[subject.project_id]) for subject in subjects if subject.project_id in stamps
    }
    found = {subject: _known.get(key) for subject, key in keys.items()}
    if new := [subject for subject, said in found.items() if said is None]:
        if len(_known) > _MAX_KNOWN:
            _known.clear()
        projects = {subject.project_id for subject in new}
        catalog = load_catalog(
            [state for state in states if state.pk in projects], Filters(current_only=True)
        )
        for subject, said in _find(new, catalog, frozenset(stamps.values())).items():
            found[subject] = _known[keys[subject]] = said
    # Loaded anew, since a project's name or a file's tier may have changed with no new stamp.
    places = _places({each.place_id for said in found.values() for each in said or ()})
    return [
        [
            Later(each.text, places[each.place_id], each.line, each.reverses)
            for each in found.get(subject) or ()
            if each.place_id in places
        ]
        for subject in subjects
    ]


def worth_showing(found: Sequence[Later]) -> list[Later]:
    """Choose the reversals of two sessions at most, or else the sentence that is closest to the subject."""
    reversals: dict[int, Later] = {}
    for later in found:
        if later.reverses:
            reversals.setdefault(later.session.pk, later)
    return list(reversals.values())[:2] or list(found[:1])


class _Finder:
    """Chooses the passages to read, by the weight of the words that they share with a statement."""

    def __init__(self, catalog: Catalog, holders: Holders) -> None:
        self.catalog, self.holders = catalog, holders
        self.sizes = dict(enumerate(np.bincount(catalog.projects)))
        self.has_cue = np.zeros(len(catalog), np.bool_)
        self.has_cue[holders.rows_with_a_cue()] = True

    def inquire(self, subject: Subject, text: str) -> _Inquiry:
        catalog = self.catalog
        size = max(self.sizes.get(subject.project_id, 0), _SMALLEST_CORPUS)
        scores, weights = np.zeros(len(catalog)), {}
        for word in subject_words(text):
            held = self.holders.rows_of(word)
            held = held[catalog.projects[held] == subject.project_id]
            weights[word] = math.log(size / max(len(held), 2)) / math.log(size / 2)
            scores[held] += weights[word]
        statement, said = Statement(text, weights), self._moment_of(subject)
        rows = np.flatnonzero(scores >= statement.least_weight)
        rows = rows[catalog.passes[rows] & (catalog.turns[rows] > 0)]
        later = rows[self._may_follow(rows, said)]
        pools = [(rows, _NEAREST), (later, _NEAREST_LATER), (later[self.has_cue[later]], _NEAREST_WITH_A_CUE)]
        if not said.turn:  # it may turn out to be older than its day
            pools.append((rows[self.has_cue[rows]], _NEAREST_WITH_A_CUE))
        chosen = (row for pool, most in pools for row in _best(pool, scores, most))
        return _Inquiry(subject, statement, said, list(dict.fromkeys(map(int, chosen))))

    def _moment_of(self, subject: Subject) -> _Moment:
        if subject.session_id and len(own := np.flatnonzero(self.catalog.sessions == subject.session_id)):
            return _moment_at(self.catalog, own[0])
        return _Moment(subject.day.toordinal() if subject.day else 0, 0)

    def _may_follow(self, rows: _Rows, said: _Moment) -> NDArray[np.bool_]:
        days, turns = self.catalog.days[rows], self.catalog.turns[rows]
        by_day = (days > 0) & (days != said.day) & (said.day > 0)
        return np.where(by_day, days > said.day, turns > said.turn)


def _best(rows: _Rows, scores: NDArray[np.float64], most: int) -> _Rows:
    if len(rows) > most:
        rows = rows[scores[rows] >= np.partition(scores[rows], -most)[-most]]
    return rows[np.argsort(-scores[rows], kind="stable")[:most]]


def _moment_at(catalog: Catalog, row: int) -> _Moment:
    return _Moment(int(catalog.days[row]), int(catalog.turns[row]))


def _find(
    subjects: Sequence[Subject], catalog: Catalog, stamps: frozenset[UUID]
) -> dict[Subject, list[_Said]]:
    texts = {subject: _sentences(subject.text)[:_STATEMENTS_A_SUBJECT] for subject in subjects}
    finder = _Finder(catalog, Holders(catalog, [each.text for own in texts.values() for each in own], stamps))
    inquiries = [finder.inquire(subject, each.text) for subject, own in texts.items() for each in own]
    passages = _passages(catalog, {row for inquiry in inquiries for row in inquiry.rows})
    found: dict[Subject, list[_Said]] = {subject: [] for subject in subjects}
    for inquiry in inquiries:
        found[inquiry.subject] += _keep_later(inquiry, list(_read(inquiry, passages)))
    return {subject: _best_first(said) for subject, said in found.items()}


def _places(ids: Iterable[int]) -> dict[int, Occurrence]:
    """Load places by their ids, less any that another process has just removed."""
    places = Occurrence.objects.select_related("session", "source__document", "source__project")
    return {
        place.pk: place
        for batch in batches(ids, _PLACES_A_QUERY)
        for place in places.filter(pk__in=batch, session__isnull=False)
    }


def _passages(catalog: Catalog, rows: Iterable[int]) -> dict[int, _Passage]:
    row_of = {int(catalog.occurrence_ids[row]): row for row in rows}
    fields = (
        "pk",
        "passage__text",
        "start_line",
        "source__kind",
        "source__wave",
        "source__document__changed_at",
    )
    return {
        row_of[pk]: _Passage(
            pk,
            text,
            line,
            _moment_at(catalog, row_of[pk]),
            at if KINDS[kind].is_one_session and not wave else None,
        )
        for batch in batches(row_of, _PLACES_A_QUERY)
        for pk, text, line, kind, wave, at in Occurrence.objects.filter(pk__in=batch).values_list(*fields)
    }


def _read(inquiry: _Inquiry, passages: dict[int, _Passage]) -> Iterator[tuple[_Said, _Passage]]:
    for passage in filter(None, map(passages.get, inquiry.rows)):
        for text, line in _sentences(passage.text):
            if (compared := inquiry.statement.compare(text)) and not inquiry.statement.only_moves(
                text, passage.text
            ):
                yield _Said(text, passage.place_id, passage.line + line, *compared), passage


def _keep_later(inquiry: _Inquiry, found: Sequence[tuple[_Said, _Passage]]) -> Iterator[_Said]:
    repeats = [passage.moment for said, passage in found if said.bearing is Bearing.REPEATS]
    origins = [inquiry.said] if inquiry.said.turn else [inquiry.said, *repeats]
    written_at = inquiry.subject.written_at
    for said, passage in found:
        moment, changed_at = passage.moment, passage.changed_at
        is_later = any(origin.precedes(moment) for origin in origins) or (
            not moment.day and written_at and changed_at and written_at < changed_at
        )
        # A session that says the statement again has overruled what came between.
        if is_later and said.bearing is not Bearing.REPEATS and not any(map(moment.precedes, repeats)):
            yield said


def _best_first(found: Iterable[_Said]) -> list[_Said]:
    """Order what was found, and keep one of each wording."""
    distinct: dict[frozenset[str], _Said] = {}
    for said in sorted(found, key=lambda each: (not each.reverses, -each.weight, len(each.text))):
        distinct.setdefault(subject_words(said.text), said)
    return list(distinct.values())
