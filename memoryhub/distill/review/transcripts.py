"""Makes cards of what people said in transcripts. The rest of a transcript gets no row at all."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from django.utils import timezone

from memoryhub.archive.models import Project
from memoryhub.archive.reading import batches, load_blobs, shown_lines
from memoryhub.distill.models import Candidate, Mention, Review, Verdict
from memoryhub.distill.review.demands import demand_of
from memoryhub.distill.review.postings import short_hash
from memoryhub.distill.review.recurrence import subject_words
from memoryhub.distill.review.standing import standing_reviews
from memoryhub.distill.review.steering import Steer, steers_in
from memoryhub.formats.conversation.transcript import Section, part_number, read_sections
from memoryhub.search.models import Occurrence, Source
from memoryhub.tools.conversations.base import Voice
from memoryhub.tools.conversations.folding import INTERRUPTED, REFUSED, REWOUND


class _Said(NamedTuple):
    steer: Steer
    # Its lines in the transcript.
    start: int
    end: int
    at: datetime | None


class _Place(NamedTuple):
    start_line: int
    end_line: int
    passage: int
    passage_hash: str


def rank_transcripts(companion: Project, sources: Sequence[Source]) -> None:
    """Give a card to each statement in these parts that steers the agent, unless it has one."""
    blobs = {blob.pk: blob for blob in load_blobs(source.blob_id for source in sources)}
    said = {each.pk: list(_steers_of(each.path, shown_lines(blobs[each.blob_id]))) for each in sources}
    places = defaultdict(list)
    rows = Occurrence.objects.filter(source__in=[pk for pk, own in said.items() if own])
    columns = ("source", "start_line", "end_line", "passage", "passage__text_hash")
    for source_id, *row in rows.order_by("start_line", "-pk").values_list(*columns):
        places[source_id].append(_Place._make(row))

    found: dict[tuple[int, str], tuple[_Said, _Place]] = {}
    for source_id, own in places.items():
        for each in said[source_id]:
            place = own[bisect_right(own, each.start, key=lambda place: place.start_line) - 1]
            if place.start_line <= each.start <= place.end_line:
                found[place.passage, each.steer.statement.text_hash] = each, place
    for batch in batches({passage for passage, _ in found}):
        for ranked in Candidate.objects.filter(passage__in=batch).values_list("passage", "text_hash"):
            found.pop(ranked, None)
    hashes = [(text_hash, place.passage_hash) for (_, text_hash), (_, place) in found.items()]
    reviews = standing_reviews(companion, hashes)
    cards = [_card(companion, *pair, review) for pair, review in zip(found.values(), reviews, strict=True)]
    Candidate.objects.bulk_create(cards, batch_size=500)
    Mention.objects.bulk_create(map(_mention, cards), batch_size=500)


def _steers_of(path: str, lines: Sequence[str]) -> Iterator[_Said]:
    sections = read_sections(lines)
    for before, section, after in zip([None, *sections], sections, [*sections[1:], None], strict=False):
        if section.speaker is not Voice.PERSON:
            continue
        is_reply = bool(before) or part_number(path) > 1
        replies = after.stretches if after and after.speaker is Voice.AGENT else []
        answer = next((each.lines[0] for each in replies if each.voice is Voice.AGENT), "")
        for _, start, said in section.stretches:
            for steer in steers_in(said, is_reply=is_reply, has_stopped=_was_stopped(before), answer=answer):
                yield _Said(steer, start + steer.statement.start, start + steer.statement.end, section.at)


def _was_stopped(section: Section | None) -> bool:
    last = section.stretches[-1] if section and section.stretches else None
    return bool(last and last.voice is Voice.EVENT and {INTERRUPTED, REFUSED, REWOUND} & set(last.lines))


def _card(companion: Project, said: _Said, place: _Place, review: Review | None) -> Candidate:
    statement = said.steer.statement
    if review and _is_overtaken(review, said, companion):
        review.until = timezone.now()
        review.save(update_fields=["until"])
    is_put_off = bool(review and review.verdict == Verdict.LATER)
    return Candidate(
        passage_id=place.passage,
        project=companion,
        text=statement.wording,
        text_hash=statement.text_hash,
        start=said.start - place.start_line,
        end=min(said.end, place.end_line) - place.start_line,
        score=said.steer.score,
        reasons=said.steer.reasons,
        date=said.at and said.at.date(),
        shape=short_hash(statement.text.casefold()),
        is_memory=False,
        is_open=review is None or review.until is not None,
        was_put_off=is_put_off,
        held_until=review.until if review and is_put_off else None,
    )


def _is_overtaken(review: Review, said: _Said, companion: Project) -> bool:
    """Tell whether words that were skipped have had to be said again since, which ends the skip."""
    if review.verdict != Verdict.SKIP or review.until or not said.at:
        return False
    return said.at.replace(tzinfo=companion.home.now().tzinfo) > review.at


def _mention(card: Candidate) -> Mention:
    return Mention(
        candidate=card,
        passage_id=card.passage_id,
        project=card.project,
        text=card.text,
        terms=" ".join(sorted(subject_words(card.text))),
        demand=demand_of(card.text),
        weight=card.score,
        own_score=card.score,
        is_compared=True,
    )
