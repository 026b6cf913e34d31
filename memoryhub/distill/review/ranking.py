"""Give each new passage its place in the inbox. When the index has not changed, that is two queries."""

import hashlib
import math
import re
import time
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, F, OuterRef

from memoryhub.archive.models import Project
from memoryhub.core.memory_block import NOTICE
from memoryhub.core.memory_items import fingerprint, has_label
from memoryhub.distill.models import Candidate, EntryChange, Mention, RankState, Review, Verdict
from memoryhub.distill.review.cadence import UNREVIEWED_KINDS
from memoryhub.distill.review.recurrence import MIN_TERMS, compare_new_mentions, subject_words
from memoryhub.distill.review.signals import Signal, read_signal
from memoryhub.search.indexing import refresh_index
from memoryhub.search.models import HEADING_SEPARATOR, IndexState, Occurrence, Passage
from memoryhub.search.terms import strip_accents

# Raise it when signals or mentions change: each hub then ranks its passages again by itself.
RANK_VERSION = 1
# A reference document is read when it is needed. What a session found out is lost unless it is distilled.
OUTSIDE_SESSIONS_WEIGHT = 0.7
# A page ranks new passages for this long. The server's background work does the rest.
CATCH_UP_SECONDS = 1.0
_PASSAGES_A_COMMIT = 500
_WORDS = re.compile(r"[^\W\d_]+")


class _Place(NamedTuple):
    kind: str
    session_id: int | None
    number: int | None
    date: date | None


def refresh_desk(*, seconds: float = math.inf) -> bool:
    """Bring the index, the inbox and the themes up to date. False if some is left after so many seconds."""
    deadline = time.monotonic() + seconds
    is_indexed = not refresh_index(seconds=seconds)
    stale = IndexState.objects.exclude(
        rank_state__passages_stamp=F("passages_stamp"), rank_state__version=RANK_VERSION
    )
    for project_id in list(stale.values_list("pk", flat=True)):
        after: int | None = 0
        while after is not None:
            if time.monotonic() > deadline:
                return False
            after = _rank_some(project_id, after)
    return compare_new_mentions(deadline) and is_indexed


@transaction.atomic
def _rank_some(project_id: int, after: int) -> int | None:
    """Rank one batch of passages. Returns the id of the last, or None when there are no more."""
    # The index's own lock keeps its passages from being deleted under us.
    if not (index := IndexState.objects.select_for_update().filter(pk=project_id).first()):
        return None
    state, _ = RankState.objects.get_or_create(index=index, defaults={"version": RANK_VERSION})
    if state.version != RANK_VERSION:
        Mention.objects.filter(project=project_id).delete()
        Candidate.objects.filter(project=project_id).delete()
        state = RankState(index=index, version=RANK_VERSION)
    unranked = Passage.objects.filter(project=project_id, pk__gt=after, candidate=None).order_by("pk")
    # A passage that only git's history holds waits for no review, until a file holds it again.
    unranked = unranked.filter(Exists(Occurrence.objects.seen().filter(passage=OuterRef("pk"))))
    passages = list(unranked[:_PASSAGES_A_COMMIT])
    if passages:
        _rank(index.project, passages, is_news=state.build == index.build)
    is_last = len(passages) < _PASSAGES_A_COMMIT
    if is_last:
        state.passages_stamp = index.passages_stamp
        if index.generation is not None:
            state.build = index.build
    state.save()
    return None if is_last else passages[-1].pk


def _rank(project: Project, passages: Sequence[Passage], is_news: bool) -> None:
    places = _places(passages)
    shapes = {passage: _shape(passage.text) for passage in passages}
    seen = set(project.candidates.filter(shape__in=shapes.values()).values_list("shape", flat=True))
    reviewed = project.reviews.filter(text_hash__in=[passage.text_hash for passage in passages])
    reviews = {review.text_hash: review for review in reviewed}
    exported = _exported_lines(passages)
    candidates, mentions = [], []
    for passage, shape in shapes.items():
        text = "\n".join(line for line in passage.text.split("\n") if line not in exported)
        is_memory = any(place.kind in UNREVIEWED_KINDS for place in places[passage.pk]) or (
            text != passage.text and read_signal(text).is_noise
        )
        signal = Signal(0, ("Near copy",))
        if not (is_memory or shape in seen):
            signal = read_signal(text, passage.context.rpartition(HEADING_SEPARATOR)[2])
        seen.add(shape)

        in_sessions = [place for place in places[passage.pk] if place.session_id]
        first = min(in_sessions, key=lambda place: place.date or date.max, default=None)
        review: Review | None = reviews.get(passage.text_hash)
        candidates.append(
            Candidate(
                passage=passage,
                project=project,
                score=signal.score * (1 if first else OUTSIDE_SESSIONS_WEIGHT),
                reasons=signal.reasons,
                date=(first and first.date) or (project.today() if is_news else None),
                shape=shape,
                is_memory=is_memory,
                is_open=not is_memory and (review is None or review.verdict == Verdict.LATER),
                held_until=review.until if review else None,
            )
        )
        for statement in signal.statements:
            if len(terms := sorted(subject_words(statement.text))) >= MIN_TERMS:
                occasion = _occasion(first)
                mentions.append(
                    Mention(
                        passage=passage,
                        project=project,
                        occasion=occasion,
                        text=statement.text,
                        weight=statement.cue.weight,
                        terms=" ".join(terms),
                    )
                )
    Candidate.objects.bulk_create(candidates)
    Mention.objects.bulk_create(mentions)


def _places(passages: Sequence[Passage]) -> dict[int, list[_Place]]:
    places = defaultdict(list)
    rows = Occurrence.objects.seen().filter(passage__in=passages)
    for pk, *place in rows.values_list(
        "passage", "source__kind", "session", "session__number", "session__date"
    ):
        places[pk].append(_Place._make(place))
    return places


def _exported_lines(passages: Sequence[Passage]) -> set[str]:
    """Lines that an agent copied out of its memory block or its briefing."""
    lines = [line for passage in passages for line in passage.text.split("\n")]
    labelled = {line: fingerprint(line) for line in lines if has_label(line)}
    known = set(EntryChange.objects.values_list("fingerprint", flat=True)) if labelled else set()
    return {NOTICE, *(line for line, mark in labelled.items() if mark in known)}


def _shape(text: str) -> int:
    words = " ".join(_WORDS.findall(strip_accents(text).casefold()))
    return int.from_bytes(hashlib.sha256(words.encode()).digest()[:8], signed=True)


def _occasion(place: _Place | None) -> str:
    if place is None:
        return ""
    # A project that was copied from another has the same sessions, and those are no recurrence.
    if place.number is not None and place.date:
        return f"{place.number} on {place.date}"
    return f"session {place.session_id}"
