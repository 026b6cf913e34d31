"""Chooses the passages that may bear on a statement, by the words that they share with it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple

from tantivy import Occur, Query

from memoryhub.archive.models import Session
from memoryhub.search.cues import CUE_TERMS
from memoryhub.search.facets import NO_SESSION, session_rank
from memoryhub.search.filters import Filters, Fit
from memoryhub.search.keywords import KeywordIndex, all_of, any_of, between, limited, term
from memoryhub.search.places import Turn, load_turns
from memoryhub.search.reversals import Statement
from memoryhub.search.subjects import file_name_terms, subject_words

# How many passages are read for a statement: the nearest of any time, of later, and of later with a cue.
_NEAREST, _NEAREST_LATER, _NEAREST_WITH_A_CUE = 3, 5, 12
# The index tells only roughly which session is later, so more are fetched than are read.
_SPARE = 8
# In a small project every word looks common, so words are weighed as if among this many passages.
_SMALLEST_CORPUS = 300
# tantivy adds in single precision.
_ROUNDING = 1e-5

CURRENT = Filters(current_only=True)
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


class Moment(NamedTuple):
    """A day's ordinal, or 0, and a session's turn and rank, if it is known."""

    day: int
    turn: Turn = ()
    rank: int = NO_SESSION

    def precedes(self, other: "Moment") -> bool:
        if self.day and other.day and (self.day != other.day or not self.turn):
            return self.day <= other.day
        return () < self.turn < other.turn

    def may_precede(self, other: "Moment") -> bool:
        return (
            self.day < other.day
            if self.day and other.day and self.day != other.day
            else self.turn < other.turn
        )


class _Pool(NamedTuple):
    """Passages' ids, the nearest first, of which so many are read."""

    ids: list[int]
    most: int
    only_later: bool


@dataclass(frozen=True)
class Inquiry:
    """One statement of a subject, and the passages that may bear on it."""

    subject: Subject
    statement: Statement
    said: Moment
    pools: list[_Pool]


def moments_of(subjects: Sequence[Subject]) -> dict[Subject, Moment]:
    turns = load_turns(subject.session_id for subject in subjects)
    sessions = Session.objects.only("date", "is_stray", "day", "number").in_bulk(list(turns))

    def moment(subject: Subject) -> Moment:
        session = sessions.get(subject.session_id)
        day = when.toordinal() if (when := subject.day or (session and session.date)) else 0
        rank = session_rank(session.is_stray, session.day, session.number) if session else NO_SESSION
        return Moment(day, turns[subject.session_id], rank)

    return {subject: moment(subject) for subject in subjects}


def weigh_statement(text: str, index: KeywordIndex) -> Statement:
    """Weigh a sentence's words by how few of a project's passages hold them."""
    size = max(index.size_of(CURRENT.corpus), _SMALLEST_CORPUS)
    files, weights = file_name_terms(text), {}
    for word in subject_words(text):
        if word in files:
            holders = index.count(limited(all_of(map(term, files[word])), index.within(CURRENT.corpus)))
        else:
            holders = index.holders((word,), CURRENT.corpus)
        weights[word] = math.log(size / max(holders, 2)) / math.log(size / 2)
    return Statement(text, weights)


def inquire(subject: Subject, statement: Statement, said: Moment, index: KeywordIndex) -> Inquiry:
    """Choose the passages to read, by the weight of the words that they share with a statement."""
    current = index.within(CURRENT.sieves(subject.project_id)[Fit.PASSES])
    any_session, later = between("rank", NO_SESSION + 1), _not_before(said)

    def pool(most: int, least: float, sessions: Query, cue: Query | None = None) -> _Pool:
        only_later = sessions is later
        hits = index.best(_sharing(statement, least, current, sessions, cue), most + _SPARE * only_later)
        return _Pool([pk for score, pk in hits if score + _ROUNDING >= least], most, only_later)

    # Without a cue, only a passage that is close can bear on it.
    pools = [pool(_NEAREST, statement.close_weight, any_session)]
    if pools[0].ids:
        pools.append(pool(_NEAREST_LATER, statement.close_weight, later))
    pools.append(pool(_NEAREST_WITH_A_CUE, statement.least_weight, later, _ANY_CUE))
    if not said.turn:  # it may turn out to be older than its day
        pools.append(pool(_NEAREST_WITH_A_CUE, statement.least_weight, any_session, _ANY_CUE))
    return Inquiry(subject, statement, said, pools)


def _sharing(statement: Statement, least: float, *limits: Query | None) -> Query:
    """Score passages by the weight of the words that they share with a statement.

    The commonest words, which together weigh less than `least`, only add to what the others find.
    """
    files, needed, adding, total = file_name_terms(statement.text), list[Query](), list[Query](), 0.0
    for word, weight in sorted(statement.weights.items(), key=lambda each: each[::-1]):
        total += weight
        clause = Query.const_score_query(
            all_of(map(term, files[word])) if word in files else term(word), weight
        )
        (adding if total + _ROUNDING < least else needed).append(clause)
    found = limited(any_of(needed), *limits)
    return Query.boolean_query([(Occur.Must, found), *((Occur.Should, clause) for clause in adding)])


def _not_before(said: Moment) -> Query:
    """Match the sessions that may follow a moment, and a few that are level with it."""
    no_earlier = between("rank", max(said.rank, NO_SESSION + 1))
    if not said.day:
        return no_earlier
    level = any_of([between("day", 0, 0), between("day", said.day, said.day)])
    after = all_of([between("day", said.day + 1), between("rank", NO_SESSION + 1)])
    return any_of([after, all_of([level, no_earlier])])
