"""Give the statements of each new passage their places in the inbox."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from django.db import transaction
from django.db.models import F, Q

from memoryhub.archive.models import Project
from memoryhub.archive.reading import batches
from memoryhub.core.memory_block import NOTICE
from memoryhub.core.memory_items import fingerprint, has_label
from memoryhub.distill.models import Candidate, EntryChange, Mention, RankState
from memoryhub.distill.review.cadence import UNREVIEWED_KINDS
from memoryhub.distill.review.postings import count_in, count_out_gone, short_hash
from memoryhub.distill.review.recurrence import MIN_TERMS, subject_words
from memoryhub.distill.review.signals import LIKELY_SCORE, name_noise, offered_statements, read_signal
from memoryhub.distill.review.standing import standing_reviews
from memoryhub.distill.review.statements import without_lead
from memoryhub.distill.review.transcripts import rank_transcripts
from memoryhub.formats.registry import KINDS, kinds_that
from memoryhub.search.models import IndexState, Occurrence, Passage, Source
from memoryhub.search.terms import strip_accents

# Raise it when signals or mentions change: each hub then ranks its passages again by itself.
RANK_VERSION = 3
# A reference document is read when it is needed. What a session found out is lost unless it is distilled.
OUTSIDE_SESSIONS_WEIGHT = 0.7
# What only an earlier version holds was reworded or taken back, and a hand-off is meant for one session.
PASSING_WEIGHT = 0.5
# A statement can be part of a theme from the first score up if it has a cue, and from the second without.
CUED_SCORE, TELLING_SCORE = 1.4, 2.0
_SOURCES_A_COMMIT = 100
_PASSAGES_A_COMMIT = 500
_WORDS = re.compile(r"[^\W\d_]+")


class _Place(NamedTuple):
    kind: str
    state: str
    session_id: int | None
    number: int | None
    date: date | None

    @property
    def is_passing(self) -> bool:
        return self.state == Source.State.EARLIER or KINDS[self.kind].is_handoff


@transaction.atomic
def rank_some(project_id: int) -> bool:
    """Rank one batch of a project's new passages. False if none is left, or another process has them."""
    # The index's own lock is the claim, and keeps its passages from being deleted under us.
    if not (index := IndexState.objects.select_for_update(skip_locked=True).filter(pk=project_id).first()):
        return False
    state, _ = RankState.objects.get_or_create(index=index, defaults={"version": RANK_VERSION})
    if state.version != RANK_VERSION:
        state.delete()
        Candidate.objects.filter(project=project_id).only("pk").delete()
        return True
    is_left = count_out_gone(state) or _rank_next_sources(index, state)
    if not is_left:
        state.passages_stamp = index.passages_stamp
        if index.generation is not None:
            state.build = index.build
    state.save()
    return is_left


def _rank_next_sources(index: IndexState, state: RankState) -> bool:
    """Rank passages of the sources that follow the last ranked one. False if no more can be left."""
    following = Source.objects.filter(project=index.pk, pk__gt=state.ranked_up_to).order_by("pk")
    if not (batch := list(following.only("kind", "path", "blob")[:_SOURCES_A_COMMIT])):
        return False
    sources = [source.pk for source in batch if not KINDS[source.kind].is_conversation]
    # A passage that only git's history holds waits for no review, until a file holds it again.
    held = Occurrence.objects.seen().filter(source__in=sources).values("passage")
    unranked = Passage.objects.filter(pk__in=held, candidates=None).order_by("pk")
    if passages := list(unranked[:_PASSAGES_A_COMMIT]):
        mentions = _rank(index.project, passages, is_news=state.build == index.build)
        count_in(state, [mention for mention in mentions if not mention.is_compared])
    if len(passages) < _PASSAGES_A_COMMIT:
        _weigh_moved_cards(sources)
        if transcripts := [source for source in batch if KINDS[source.kind].is_conversation]:
            rank_transcripts(index.project, transcripts)
        state.ranked_up_to = batch[-1].pk
    return len(passages) == _PASSAGES_A_COMMIT or len(batch) == _SOURCES_A_COMMIT


def _weigh_moved_cards(sources: Sequence[int]) -> None:
    """Sink the cards whose text these sources show to have left its file, and raise those that are back."""
    places = Occurrence.objects.seen().filter(source__in=sources)
    passing = Q(source__state=Source.State.EARLIER) | Q(source__kind__in=kinds_that(lambda k: k.is_handoff))
    for is_passing, found in ((True, places.filter(passing)), (False, places.exclude(passing))):
        cards = Candidate.objects.filter(is_passing=not is_passing)
        weight = PASSING_WEIGHT if is_passing else 1 / PASSING_WEIGHT
        doubted = cards.filter(passage__in=found.values("passage")).values_list("passage", flat=True)
        for batch in batches(set(doubted)):
            moved = [
                pk for pk, own in _places(batch).items() if all(each.is_passing for each in own) == is_passing
            ]
            cards.filter(passage__in=moved).update(is_passing=is_passing, score=F("score") * weight)
            Mention.objects.filter(passage__in=moved).update(own_score=F("own_score") * weight)


def _rank(project: Project, passages: Sequence[Passage], is_news: bool) -> list[Mention]:
    places, exported = _places([each.pk for each in passages]), _exported_lines(passages)
    cards = [card for each in passages for card in _cards(project, each, places[each.pk], exported)]
    _sink_near_copies(project, cards)
    reviews = standing_reviews(project, [(card.text_hash, card.passage.text_hash) for card in cards])
    mentions = []
    for card, review in zip(cards, reviews, strict=True):
        in_sessions = [place for place in places[card.passage_id] if place.session_id]
        first = min(in_sessions, key=lambda place: place.date or date.max, default=None)
        is_telling = card.score >= (CUED_SCORE if card.reasons else TELLING_SCORE)
        if is_telling and len(terms := sorted(subject_words(without_lead(card.text)))) >= MIN_TERMS:
            mentions.append(
                Mention(
                    candidate=card,
                    passage=card.passage,
                    project=project,
                    occasion=_occasion(first),
                    text=card.text,
                    weight=card.score,
                    terms=" ".join(terms),
                    is_compared=project.parent_id is not None,
                )
            )
        card.score *= 1 if first else OUTSIDE_SESSIONS_WEIGHT
        card.is_passing = all(place.is_passing for place in places[card.passage_id])
        card.score *= PASSING_WEIGHT if card.is_passing else 1
        card.date = (first and first.date) or (project.home.today() if is_news else None)
        card.held_until = review.until if review else None
        card.was_put_off = bool(card.held_until)
        card.is_open = not card.is_memory and (review is None or card.was_put_off)
    Candidate.objects.bulk_create(cards)
    for mention in mentions:
        mention.own_score = mention.candidate.score
    return Mention.objects.bulk_create(mentions)


def _cards(project: Project, passage: Passage, places: list[_Place], exported: set[str]) -> list[Candidate]:
    """Make a card of each statement, or else one of the whole passage."""
    lines = passage.text.split("\n")
    is_loaded = any(place.kind in UNREVIEWED_KINDS for place in places)
    cards = []
    for statement in [] if is_loaded else offered_statements(passage.text, passage.context):
        if lines[statement.start] not in exported:
            score, reasons = read_signal(statement)
            cards.append(
                Candidate(
                    passage=passage,
                    project=project,
                    text=statement.wording,
                    text_hash=statement.text_hash,
                    start=statement.start,
                    end=statement.end,
                    score=score,
                    reasons=reasons,
                    shape=_shape(statement.text),
                    is_memory=False,
                )
            )
    return cards or [
        Candidate(
            passage=passage,
            project=project,
            text_hash=passage.text_hash,
            start=0,
            end=len(lines) - 1,
            score=0,
            reasons=[name_noise(passage.text, passage.context)],
            shape=_shape(passage.text),
            is_memory=is_loaded or not exported.isdisjoint(lines),
        )
    ]


def _sink_near_copies(project: Project, cards: Sequence[Candidate]) -> None:
    """Make noise of what differs only in figures from an earlier card.

    A likely one stays, since it may correct that figure. Exact copies stay too: they share one verdict.
    """
    ordinary = [card for card in cards if 0 < card.score < LIKELY_SCORE]
    firsts: dict[int, str] = {}
    for shapes in batches({card.shape for card in ordinary}):
        earlier = project.candidates.filter(shape__in=shapes, score__gt=0)
        firsts.update(earlier.values_list("shape", "text_hash").distinct())
    for card in ordinary:
        if firsts.setdefault(card.shape, card.text_hash) != card.text_hash:
            card.score, card.reasons = 0, ["Near copy"]


def _places(passage_ids: Sequence[int]) -> dict[int, list[_Place]]:
    places = defaultdict(list)
    rows = Occurrence.objects.seen().filter(passage__in=passage_ids)
    for pk, *place in rows.values_list(
        "passage", "source__kind", "source__state", "session", "session__number", "session__date"
    ):
        places[pk].append(_Place._make(place))
    return places


def _exported_lines(passages: Sequence[Passage]) -> set[str]:
    """Lines that an agent copied out of its memory block or its briefing."""
    lines = [line for passage in passages for line in passage.text.split("\n")]
    labelled = {line: fingerprint(line) for line in lines if has_label(line)}
    changes = EntryChange.objects.values_list("fingerprint", flat=True)
    known = {mark for marks in batches(labelled.values()) for mark in changes.filter(fingerprint__in=marks)}
    return {NOTICE, *(line for line, mark in labelled.items() if mark in known)}


def _shape(text: str) -> int:
    return short_hash(" ".join(_WORDS.findall(strip_accents(text).casefold())))


def _occasion(place: _Place | None) -> str:
    if place is None:
        return ""
    # A project that was copied from another has the same sessions, and those are no recurrence.
    if place.number is not None and place.date:
        return f"{place.number} on {place.date}"
    return f"session {place.session_id}"
