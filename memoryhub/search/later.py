"""Finds what later sessions of a project said on the subject of a text, and whether they reversed it.

Search results, review cards and the entries to look at again all ask this.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from tantivy import Query

from memoryhub.archive.models import Session
from memoryhub.archive.reading import batches
from memoryhub.formats.registry import KINDS
from memoryhub.search.candidates import Candidate, load_candidates
from memoryhub.search.cues import CUE_TERMS
from memoryhub.search.facets import NO_SESSION, Facet, session_rank
from memoryhub.search.filters import Filters, Fit
from memoryhub.search.keywords import KeywordIndex, all_of, any_of, between, limited, open_keywords, term
from memoryhub.search.mirror import read_stamps
from memoryhub.search.models import Occurrence
from memoryhub.search.places import Turn, load_turns
from memoryhub.search.results import Later, places_of
from memoryhub.search.reversals import Bearing, Statement
from memoryhub.search.sentences import sentences_in
from memoryhub.search.subjects import file_name_terms, subject_words

# How many passages are read for a statement: the nearest of any time, of later, and of later with a cue.
_NEAREST, _NEAREST_LATER, _NEAREST_WITH_A_CUE = 3, 5, 12
# The index tells only roughly which session is later, so more are fetched than are read.
_SPARE = 8
_STATEMENTS_A_SUBJECT = 8
# In a small project every word looks common, so words are weighed as if among this many passages.
_SMALLEST_CORPUS = 300
_MAX_KNOWN = 50_000

_CURRENT = Filters(current_only=True)
_ANY_CUE = any_of(map(term, sorted(CUE_TERMS)))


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
    """A day's ordinal, or 0, and a session's turn and rank, if it is known."""

    day: int
    turn: Turn = ()
    rank: int = NO_SESSION

    def precedes(self, other: "_Moment") -> bool:
        if self.day and other.day and (self.day != other.day or not self.turn):
            return self.day <= other.day
        return () < self.turn < other.turn

    def may_precede(self, other: "_Moment") -> bool:
        return (
            self.day < other.day
            if self.day and other.day and self.day != other.day
            else self.turn < other.turn
        )


class _Passage(NamedTuple):
    candidate: Candidate
    moment: _Moment
    # Of its session's own file, if it stands in that and has no date.
    changed_at: datetime | None


class _Said(NamedTuple):
    text: str
    passage: int
    facet: Facet
    line: int  # counted from the passage's first
    bearing: Bearing
    weight: float

    @property
    def reverses(self) -> bool:
        return self.bearing is Bearing.REVERSES


class _Pool(NamedTuple):
    """Passages' ids, the nearest first, of which so many are read."""

    ids: list[int]
    most: int
    only_later: bool


@dataclass(frozen=True)
class _Inquiry:
    """One statement of a subject, and the passages that may bear on it."""

    subject: Subject
    statement: Statement
    said: _Moment
    pools: list[_Pool]


# A page asks again at every key, so answers are kept while their project's index stays the same.
_known: dict[tuple[Subject, str], list[_Said]] = {}
_sentences = lru_cache(maxsize=10_000)(sentences_in)


def said_later(subjects: Sequence[Subject]) -> list[list[Later]]:
    """List what was said later on each subject: reversals first, then the closest.

    Only sessions that a file or a wave holds now are read. The caller checks that the projects may be.
    """
    if not subjects:
        return []
    indexes, _ = open_keywords(read_stamps({subject.project_id for subject in subjects}))
    keys = {
        subject: (subject, indexes[subject.project_id].version)
        for subject in subjects
        if subject.project_id in indexes
    }
    found = {subject: _known.get(key) for subject, key in keys.items()}
    if new := [subject for subject, said in found.items() if said is None]:
        if len(_known) > _MAX_KNOWN:
            _known.clear()
        for subject, said in _find(new, indexes).items():
            found[subject] = _known[keys[subject]] = said
    # Loaded anew, since a project's name or a file's tier may have changed with no new stamp.
    passages = {each.passage for said in found.values() for each in said or ()}
    places = places_of(passages, "source__document", "source__project")
    return [
        [
            Later(each.text, place, place.start_line + each.line, each.reverses)
            for each in found.get(subject) or ()
            if (place := next(filter(each.facet.is_of, places[each.passage]), None))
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


def _find(subjects: Sequence[Subject], indexes: Mapping[int, KeywordIndex]) -> dict[Subject, list[_Said]]:
    moments = _moments(subjects)
    inquiries = [
        _inquire(subject, sentence.text, moments[subject], indexes[subject.project_id])
        for subject in subjects
        for sentence in _sentences(subject.text)[:_STATEMENTS_A_SUBJECT]
    ]
    ids = {pk for inquiry in inquiries for pool in inquiry.pools for pk in pool.ids}
    passages = _passages(load_candidates(ids, {project: _CURRENT.sieves(project) for project in indexes}))
    found: dict[Subject, list[_Said]] = {subject: [] for subject in subjects}
    for inquiry in inquiries:
        found[inquiry.subject] += _keep_later(inquiry, list(_read(inquiry, passages)))
    return {subject: _best_first(said) for subject, said in found.items()}


def _moments(subjects: Sequence[Subject]) -> dict[Subject, _Moment]:
    turns = load_turns(subject.session_id for subject in subjects)
    sessions = Session.objects.only("date", "is_stray", "day", "number").in_bulk(list(turns))

    def moment(subject: Subject) -> _Moment:
        session = sessions.get(subject.session_id)
        day = when.toordinal() if (when := (session and session.date) or subject.day) else 0
        rank = session_rank(session.is_stray, session.day, session.number) if session else NO_SESSION
        return _Moment(day, turns[subject.session_id], rank)

    return {subject: moment(subject) for subject in subjects}


def _inquire(subject: Subject, text: str, said: _Moment, index: KeywordIndex) -> _Inquiry:
    """Choose the passages to read, by the weight of the words that they share with a statement."""
    size = max(index.size_of(_CURRENT.corpus), _SMALLEST_CORPUS)
    files, weights, clauses = file_name_terms(text), {}, []
    for word in subject_words(text):
        clause = all_of(map(term, files[word])) if word in files else term(word)
        if word in files:
            holders = index.count(limited(clause, index.within(_CURRENT.corpus)))
        else:
            holders = index.holders((word,), _CURRENT.corpus)
        weights[word] = math.log(size / max(holders, 2)) / math.log(size / 2)
        clauses.append(Query.const_score_query(clause, weights[word]))
    statement = Statement(text, weights)
    current = index.within(_CURRENT.sieves(subject.project_id)[Fit.PASSES])

    def pool(most: int, sessions: Query, cue: Query | None = None) -> _Pool:
        only_later = sessions is not any_session
        hits = index.best(limited(any_of(clauses), current, sessions, cue), most + _SPARE * only_later)
        # Rounded, since tantivy adds in single precision.
        return _Pool([pk for score, pk in hits if score + 1e-5 >= statement.least_weight], most, only_later)

    any_session, later = between("rank", NO_SESSION + 1), _not_before(said)
    pools = [pool(_NEAREST, any_session)]
    if pools[0].ids:
        pools += pool(_NEAREST_LATER, later), pool(_NEAREST_WITH_A_CUE, later, _ANY_CUE)
        if not said.turn:  # it may turn out to be older than its day
            pools.append(pool(_NEAREST_WITH_A_CUE, any_session, _ANY_CUE))
    return _Inquiry(subject, statement, said, pools)


def _not_before(said: _Moment) -> Query:
    """Match the sessions that may follow a moment, and a few that are level with it."""
    no_earlier = between("rank", max(said.rank, NO_SESSION + 1))
    if not said.day:
        return no_earlier
    level = any_of([between("day", 0, 0), between("day", said.day, said.day)])
    after = all_of([between("day", said.day + 1), between("rank", NO_SESSION + 1)])
    return any_of([after, all_of([level, no_earlier])])


def _passages(candidates: Sequence[Candidate]) -> dict[int, _Passage]:
    """Keep those that stand in a session, by their ids."""
    told = [each for each in candidates if each.facet.session]
    turns = load_turns(each.facet.session for each in told)
    in_own_files = (
        each.id
        for each in told
        if KINDS[each.facet.kind].is_one_session and not (each.facet.wave or each.facet.day)
    )
    changes: dict[tuple[int, int | None], datetime] = {
        (passage, session): at
        for batch in batches(in_own_files)
        for passage, session, at in Occurrence.objects.filter(passage__in=batch).values_list(
            "passage", "session", "source__document__changed_at"
        )
    }
    return {
        each.id: _Passage(
            each,
            _Moment(each.facet.day, turns[each.facet.session]),
            changes.get((each.id, each.facet.session)),
        )
        for each in told
    }


def _chosen(inquiry: _Inquiry, passages: dict[int, _Passage]) -> Iterator[_Passage]:
    for ids, most, only_later in inquiry.pools:
        found = filter(None, map(passages.get, ids))
        yield from islice(
            (each for each in found if not only_later or inquiry.said.may_precede(each.moment)), most
        )


def _read(inquiry: _Inquiry, passages: dict[int, _Passage]) -> Iterator[tuple[_Said, _Passage]]:
    for passage in dict.fromkeys(_chosen(inquiry, passages)):
        for text, line in _sentences(passage.candidate.text):
            if (compared := inquiry.statement.compare(text)) and not inquiry.statement.only_moves(
                text, passage.candidate.text
            ):
                yield _Said(text, passage.candidate.id, passage.candidate.facet, line, *compared), passage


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
