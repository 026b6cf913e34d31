"""Reads the passages that were chosen for a statement, for sentences that later bore on it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from memoryhub.archive.reading import batches
from memoryhub.formats.registry import KINDS
from memoryhub.search.candidates import Candidate, load_candidates
from memoryhub.search.facets import Facet
from memoryhub.search.inquiries import CURRENT, Inquiry, Moment, Subject, inquire, weigh_statement
from memoryhub.search.keywords import KeywordIndex
from memoryhub.search.models import Occurrence
from memoryhub.search.parallel import in_parallel
from memoryhub.search.places import load_turns
from memoryhub.search.reversals import Bearing, may_reverse_or_repeat
from memoryhub.search.sentences import sentences_in
from memoryhub.search.subjects import subject_words

_STATEMENTS_A_SUBJECT = 8


class _Passage(NamedTuple):
    candidate: Candidate
    moment: Moment
    # Of its session's own file, if it stands in that and has no date.
    changed_at: datetime | None


class Said(NamedTuple):
    text: str
    passage: int
    facet: Facet
    line: int  # counted from the passage's first
    position: int  # among the passage's sentences
    bearing: Bearing
    weight: float

    @property
    def reverses(self) -> bool:
        return self.bearing is Bearing.REVERSES


class Reading(NamedTuple):
    # What was said later on a subject, reversals first and then the closest.
    said: list[Said]
    # The passages that reverse or repeat it, at any time. Only those decide which reversals stand.
    grounds: set[int]


def read_later(
    moments: Mapping[Subject, Moment], indexes: Mapping[int, KeywordIndex]
) -> dict[Subject, Reading]:
    def inquire_into(subject: Subject) -> list[Inquiry]:
        index = indexes[subject.project_id]
        statements = (weigh_statement(text, index) for text in _statements(subject))
        return [inquire(subject, each, moments[subject], index) for each in statements]

    size = sum(index.size for index in indexes.values())
    inquiries = dict(zip(moments, in_parallel(inquire_into, list(moments), size), strict=True))
    ids = {pk for own in inquiries.values() for inquiry in own for pool in inquiry.pools for pk in pool.ids}
    passages = _passages(load_candidates(ids, {project: CURRENT.sieves(project) for project in indexes}))

    def reading(own: Sequence[Inquiry]) -> Reading:
        read = [(inquiry, list(_read(inquiry, passages))) for inquiry in own]
        return Reading(
            _best_first(said for inquiry, found in read for said in _keep_later(inquiry, found)),
            {said.passage for _, found in read for said, _ in found if said.bearing is not Bearing.RETURNS},
        )

    return {subject: reading(own) for subject, own in inquiries.items()}


def has_grounds_in(texts: Sequence[str], subject: Subject, index: KeywordIndex) -> bool:
    """Tell whether a sentence of these passages reverses or repeats a subject."""
    sentences = [sentence.text for text in texts for sentence in sentences_in(text)]
    for own in _statements(subject):
        if likely := [each for each in sentences if may_reverse_or_repeat(each, own)]:
            compared = filter(None, map(weigh_statement(own, index).compare, likely))
            if any(bearing is not Bearing.RETURNS for bearing, _ in compared):
                return True
    return False


def _statements(subject: Subject) -> list[str]:
    return [each.text for each in sentences_in(subject.text)[:_STATEMENTS_A_SUBJECT]]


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
            Moment(each.facet.day, turns[each.facet.session]),
            changes.get((each.id, each.facet.session)),
        )
        for each in told
    }


def _chosen(inquiry: Inquiry, passages: dict[int, _Passage]) -> Iterator[_Passage]:
    for ids, most, only_later in inquiry.pools:
        found = filter(None, map(passages.get, ids))
        yield from islice(
            (each for each in found if not only_later or inquiry.said.may_precede(each.moment)), most
        )


def _read(inquiry: Inquiry, passages: dict[int, _Passage]) -> Iterator[tuple[Said, _Passage]]:
    for passage in dict.fromkeys(_chosen(inquiry, passages)):
        for position, (text, line) in enumerate(sentences_in(passage.candidate.text)):
            if (compared := inquiry.statement.compare(text)) and not inquiry.statement.only_moves(
                text, passage.candidate.text
            ):
                candidate = passage.candidate
                yield Said(text, candidate.id, candidate.facet, line, position, *compared), passage


def _keep_later(inquiry: Inquiry, found: Sequence[tuple[Said, _Passage]]) -> Iterator[Said]:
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


def _best_first(found: Iterable[Said]) -> list[Said]:
    """Order what was found, and keep one of each wording. An agent's echo does not stand for a person."""
    distinct: dict[tuple[frozenset[str], int], Said] = {}
    for said in sorted(found, key=lambda each: (not each.reverses, -each.weight, len(each.text))):
        turn = said.passage if KINDS[said.facet.kind].is_conversation else 0
        distinct.setdefault((subject_words(said.text), turn), said)
    return list(distinct.values())
