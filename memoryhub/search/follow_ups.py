"""Adds to each search result what later sessions said on its subject. It is for people, not for agents."""

from dataclasses import replace

from memoryhub.search.later import Subject, said_later, worth_showing
from memoryhub.search.results import Answer, Hit
from memoryhub.search.sentences import sentences_in
from memoryhub.search.terms import terms_of

_SENTENCES_A_HIT = 3


def with_later(answer: Answer) -> Answer:
    found = said_later([_subject(hit, answer) for hit in answer.hits])
    hits = [replace(hit, later=worth_showing(later)) for hit, later in zip(answer.hits, found, strict=True)]
    return replace(answer, hits=hits)


def _subject(hit: Hit, answer: Answer) -> Subject:
    """Take the sentences that hold most of the query, since a passage may list unrelated things."""

    def matches(sentence: str) -> int:
        if answer.mode == "exact":
            return answer.query.strip() in sentence
        held = terms_of(sentence)
        return sum(any(map(term.matches, held)) for term in answer.terms)

    counts = {sentence.text: matches(sentence.text) for sentence in sentences_in(hit.passage.text)}
    # What was found by its meaning alone holds none.
    holders = [text for text, count in counts.items() if count] or list(counts)
    best = sorted(holders, key=lambda text: -counts[text])[:_SENTENCES_A_HIT]
    return Subject("\n\n".join(best), hit.project.pk, hit.place.session_id, hit.date)
