"""Finds text that was once in a memory file and is now in no file or wave, in these words or in others."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef, QuerySet

from memoryhub.archive.claims import claim
from memoryhub.archive.models import Project
from memoryhub.core.memory_block import NOTICE
from memoryhub.core.memory_items import fingerprint, has_label
from memoryhub.distill.models import DroppedList, EntryChange, RankState
from memoryhub.distill.review.recurrence import subject_words
from memoryhub.distill.review.signals import offered_statements
from memoryhub.search.models import Occurrence, Passage, Source

# A line is a rewording if one place holds this share of its words, each weighed by its rarity.
_REWORDED_SHARE = 0.55
_LEAST_WORDS_A_LINE = 3
_LEAST_WORDS_A_PASSAGE = 5
# A rewording is looked for among the last places that hold one of a line's rarest words.
_RAREST_WORDS, _PLACES_A_WORD = 4, 50
_STILL_THERE = [Source.State.CURRENT, Source.State.BRANCH]


class Dropped(NamedTuple):
    """A passage's place in its last version, and which of its lines, counted from 0, are gone."""

    occurrence_id: int
    text_hash: str
    lines: list[int]
    # How many different words those lines hold.
    substance: int
    # The hashes of the statements on those lines.
    statements: list[str]

    def is_among(self, judged: set[str]) -> bool:
        """Tell whether these hashes cover it: that of its passage, or those of all its statements."""
        return self.text_hash in judged or (bool(self.statements) and judged.issuperset(self.statements))


def dropped_text(project: Project) -> tuple[list[Dropped], bool]:
    """List what was last found to be dropped, the most substantial first, and tell whether that still holds.

    If it does not, the background work is asked for a new list.
    """
    states = RankState.objects.filter(pk=project.pk).select_related("index", "dropped").defer("known_keys")
    if not (state := states.first()):
        return [], False
    stored = getattr(state, "dropped", None) or DroppedList(state=state, is_wanted=False)
    is_current = stored.passages_stamp == state.index.passages_stamp
    if not (is_current or stored.is_wanted):
        DroppedList.objects.bulk_create(
            [DroppedList(state_id=state.pk, is_wanted=True)],
            update_conflicts=True,
            unique_fields=["state"],
            update_fields=["is_wanted"],
        )
    return list(map(Dropped._make, stored.items)), is_current and state.index.generation == project.generation


def wanted_drops() -> QuerySet[DroppedList]:
    return DroppedList.objects.filter(is_wanted=True)


def list_wanted_drops() -> None:
    """Make the lists that pages have asked for, unless another process is at it."""
    for pk in list(wanted_drops().values_list("pk", flat=True)):
        with claim("dropped") as is_ours:
            wanted = wanted_drops().filter(pk=pk)
            if is_ours and (stamp := wanted.values_list("state__index__passages_stamp", flat=True).first()):
                # A list that went with its index meanwhile is not stored: it may tell of redacted text.
                wanted.update(items=_find_dropped(pk), passages_stamp=stamp, is_wanted=False)


def _find_dropped(project_id: int) -> list[Dropped]:
    places = Occurrence.objects.filter(source__project=project_id)
    kept = Exists(Occurrence.objects.filter(passage=OuterRef("pk"), source__state__in=_STILL_THERE))
    passages = Passage.objects.filter(project=project_id)
    gone = places.filter(passage__in=passages.exclude(kept), source__document__isnull=False)
    # The latest wording first, so that it is the one shown.
    latest_first = gone.order_by(F("source__commit__at").desc(nulls_first=True), "pk")
    if not (
        rows := list(
            latest_first.values_list("pk", "passage__text_hash", "passage__text", "passage__context")
        )
    ):
        return []
    said = _Said(passages.filter(kept).values_list("text", flat=True).iterator())
    published = set(EntryChange.objects.values_list("fingerprint", flat=True))
    found = []
    for pk, text_hash, text, context in rows:
        lines = {
            index: words
            for index, line in enumerate(text.split("\n"))
            if not _is_from_the_hub(line, published) and (words := said.unsaid_words(line))
        }
        said.add(text)
        if (substance := len(set().union(*lines.values()))) >= _LEAST_WORDS_A_PASSAGE:
            statements = sorted(
                each.text_hash
                for each in offered_statements(text, context)
                if any(each.start <= index <= each.end for index in lines)
            )
            found.append(Dropped(pk, text_hash, list(lines), substance, statements))
    return sorted(found, key=lambda dropped: -dropped.substance)


def _is_from_the_hub(line: str, published: set[str]) -> bool:
    return line == NOTICE or "memoryhub:begin" in line or (has_label(line) and fingerprint(line) in published)


class _Said:
    """The words of some texts, two lines at a time, since a paragraph may have been wrapped anew."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.lines: set[str] = set()
        self.places: list[frozenset[str]] = []
        self.places_of: dict[str, list[int]] = defaultdict(list)
        for text in texts:
            self.add(text)

    def add(self, text: str) -> None:
        lines = [line for line in map(str.strip, text.split("\n")) if line]
        for line, following in pairwise([*lines, ""]):
            if line not in self.lines:
                self.lines.add(line)
                self.places.append(words := _words(line) | _words(following))
                for word in words:
                    self.places_of[word].append(len(self.places) - 1)

    def unsaid_words(self, line: str) -> frozenset[str]:
        """Give a line's words, unless it says little, or no more than some place does."""
        if line.strip() in self.lines or len(words := _words(line.strip())) < _LEAST_WORDS_A_LINE:
            return frozenset()
        weights = {word: math.log(2 + len(self.places) / (len(self.places_of[word]) + 2)) for word in words}
        enough = _REWORDED_SHARE * sum(weights.values())
        shares = (sum(map(weights.__getitem__, words & place)) for place in self._likely_places(words))
        return frozenset() if any(share >= enough for share in shares) else words

    def _likely_places(self, words: frozenset[str]) -> Iterator[frozenset[str]]:
        known = sorted((len(self.places_of[word]), word) for word in words if self.places_of[word])
        for _, word in known[:_RAREST_WORDS]:
            yield from (self.places[index] for index in self.places_of[word][-_PLACES_A_WORD:])


@lru_cache(maxsize=16)
def _words(line: str) -> frozenset[str]:
    return frozenset(subject_words(line))
