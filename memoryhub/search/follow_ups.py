"""Adds to each search result what later sessions said on its subject. It is for people, not for agents."""

from collections.abc import Sequence
from dataclasses import replace

from memoryhub.archive.access import Actor
from memoryhub.search.inquiries import Subject
from memoryhub.search.later import said_later, worth_showing
from memoryhub.search.models import Occurrence
from memoryhub.search.query import clean_query, parse_query
from memoryhub.search.results import Answer, Hit, Later
from memoryhub.search.sentences import sentences_in
from memoryhub.search.terms import terms_of

_SENTENCES_A_HIT = 3


def with_later(answer: Answer, first: int | None = None) -> Answer:
    """Fill in `later` for each hit, or for the first so many."""
    asked = answer.hits[:first]
    found = said_later([_subject(hit, answer) for hit in asked])
    hits = [replace(hit, later=worth_showing(later)) for hit, later in zip(asked, found, strict=True)]
    return replace(answer, hits=hits + answer.hits[len(hits) :])


def later_of_result(actor: Actor, place_id: int, query: str, *, is_exact: bool) -> Sequence[Later]:
    """Do the same for the one result at this place. There is nothing for a place that is not the actor's."""
    places = Occurrence.objects.filter(pk=place_id, source__project__in=actor.sources())
    if not (place := places.select_related("passage__project", "session", "source__commit").first()):
        return []
    hit, query = Hit(place.passage, place, [], 0, weak=False), clean_query(query)
    terms = parse_query(query, hit.project.today()).terms
    answer = Answer("exact" if is_exact else "keyword", [hit], query=query, terms=terms)
    return with_later(answer).hits[0].later or []


def _subject(hit: Hit, answer: Answer) -> Subject:
    """Take the sentences that hold most of the query, since a passage may list unrelated things."""

    def matches(sentence: str) -> int:
        if answer.mode == "exact":
            return answer.query.strip().casefold() in sentence.casefold()
        held = terms_of(sentence)
        return sum(any(map(term.matches, held)) for term in answer.terms)

    counts = {sentence.text: matches(sentence.text) for sentence in sentences_in(hit.passage.text)}
    # What was found by its meaning alone holds none.
    holders = [text for text, count in counts.items() if count] or list(counts)
    best = sorted(holders, key=lambda text: -counts[text])[:_SENTENCES_A_HIT]
    return Subject("\n\n".join(best), hit.project.pk, hit.place.session_id, hit.date)
