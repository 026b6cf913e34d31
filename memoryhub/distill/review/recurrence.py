"""Gather mentions that say much the same thing on different occasions into themes.

Two mentions are alike when they share rare words, and copies when they share nearly all. No model is
needed, the shared words name the theme, and each mention is compared once, with a bounded number of others.
"""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, combinations

from django.db import transaction
from django.db.models import F

from memoryhub.archive.reading import batches
from memoryhub.distill.models import Candidate, Mention
from memoryhub.distill.review.cues import is_cue
from memoryhub.search.models import IndexState
from memoryhub.search.stop_words import ENGLISH, FRENCH
from memoryhub.search.terms import stem, tokens_of, words_of

MIN_OCCASIONS = 3
MIN_TERMS = 3
# So many words are common to a whole theme.
CORE_TERMS = 2
# The weight of the shared words, as a share of that of both mentions. Two projects share more by chance.
MIN_CLOSENESS, MIN_CLOSENESS_ACROSS_PROJECTS = 0.18, 0.24
# The shared words must be about as rare together as this many words that occur once.
MIN_EVIDENCE = 1.4
COPY_SHARE = 0.8
# The best telling of a theme rises in the inbox, and the others sink, so that a batch has it once.
BEST_TELLING_WEIGHT, OTHER_TELLING_WEIGHT = 1.3, 0.7
# A session's history entry often retells its own file in other words. The better telling comes first.
RETOLD_SHARE = 0.6
RETOLD_WEIGHT = 0.4

# Every log has these, in one language or another, so they make no subject.
_DIARY_WORDS = frozenset(
    """
    session sessions hier cause context contexte rationale impact code every fix fixed
    use uses using utiliser make makes
    still only rather may more most less several real same one two new even without once now way
    against until through via per onto
    der die das den dem des ein eine einen einem einer und oder ist sind wird werden mit von fur fuer auf aus
    bei nach vor als auch nur wenn dann dass sich nie zum zur
    los las del una por para con como pero esta este
    """.split()  # noqa: SIM905
)

_LEADING_TERMS = 6
_POSTINGS_A_TERM = 100
_NEAREST = 20
_MENTIONS_A_ROUND = 5_000
# With few mentions every word looks common, so they are weighed as if among this many.
_SMALLEST_CORPUS = 500
# A page that is in a hurry leaves loading more mentions than this to the background.
_MENTIONS_IN_A_HURRY = 5_000


@dataclass(eq=False, slots=True)
class _Mention:
    pk: int
    project: int
    occasion: str
    terms: frozenset[str]
    theme: int | None
    score: float
    closeness: float = 0
    weight: float = 0


def subject_words(text: str) -> dict[str, str]:
    """Map a text's terms to the words as written.

    `build.gradle.kts` is one term: it shows no more than a word.
    """
    words: dict[str, str] = {}
    for token in tokens_of(text):
        for term in _terms_of_token(token):
            words.setdefault(term, token.rpartition("'")[2] or token)
    return words


@lru_cache(maxsize=100_000)
def _terms_of_token(token: str) -> tuple[str, ...]:
    words = words_of(token)
    whole = words if token.isalpha() and token.lower() == token.upper() else words[-1:]  # unspaced: its pairs
    return tuple(
        stem(word)
        for word in whole
        if word[0].isalpha()
        and len(word.encode()) > 2
        and not (word in ENGLISH or word in FRENCH or word in _DIARY_WORDS or is_cue(word))
    )


def compare_new_mentions(deadline: float = math.inf) -> bool:
    """Compare the new mentions with the others, to gather themes. False if some are left at the deadline."""
    new = list(Mention.objects.filter(is_compared=False).values_list("pk", flat=True))
    if not new:
        return True
    if deadline < math.inf and Mention.objects.all()[_MENTIONS_IN_A_HURRY:].exists():
        return False
    corpus = _Corpus()
    for batch in batches(new, _MENTIONS_A_ROUND):
        if time.monotonic() > deadline:
            return False
        joined = corpus.gather(batch)
        _save(batch, joined, corpus.weights(batch, joined))
    return True


class _Corpus:
    def __init__(self) -> None:
        rows = Mention.objects.order_by("pk").values_list(
            "pk", "project", "occasion", "terms", "theme", "weight"
        )
        self.mentions = {
            pk: _Mention(pk, project, occasion, frozenset(terms.split()), theme, weight)
            for pk, project, occasion, terms, theme, weight in rows
        }
        self.holders: dict[str, list[_Mention]] = defaultdict(list)
        self.themes: dict[int, list[_Mention]] = defaultdict(list)
        for mention in self.mentions.values():
            for term in mention.terms:
                self.holders[term].append(mention)
            if mention.theme:
                self.themes[mention.theme].append(mention)
        # Copies make a word no more common.
        wordings = {mention.terms for mention in self.mentions.values()}
        self.spread = Counter(chain.from_iterable(wordings))
        size = max(len(wordings), _SMALLEST_CORPUS)
        self.rarity = {term: math.log(size / count, size) for term, count in self.spread.items()}

    def gather(self, new: Iterable[int]) -> list[_Mention]:
        """Gather new mentions into themes, and return those that joined one.

        The one with most that are like it leads.
        """
        seeds = {mention: self._alike(mention) for mention in filter(None, map(self.mentions.get, new))}
        joined = []
        for seed, alike in sorted(seeds.items(), key=lambda pair: -sum(pair[1].values())):
            if seed.theme or not alike:
                continue
            nearest = next((other for other in alike if self._belongs_with(seed, other)), None)
            theme = nearest.theme if nearest and nearest.theme else seed.pk
            free = {other: value for other, value in alike.items() if not other.theme}
            closeness = (
                {seed: alike[nearest]} if nearest else {seed: max(alike.values()), **_agreeing(seed, free)}
            )
            newcomers = _distinct(closeness, self.themes[theme])
            if nearest or len(newcomers) >= MIN_OCCASIONS:
                for mention in newcomers:
                    mention.theme, mention.closeness = theme, closeness[mention]
                self.themes[theme] += newcomers
                joined += newcomers
        return joined

    def weights(self, new: Iterable[int], joined: Iterable[_Mention]) -> dict[float, list[int]]:
        """Group the mentions whose cards move in the inbox, by what their scores are multiplied by."""
        moved: dict[float, list[int]] = defaultdict(list)
        for mention in joined:
            is_best = mention is max(self.themes[mention.theme or 0], key=_merit)
            moved[BEST_TELLING_WEIGHT if is_best else OTHER_TELLING_WEIGHT].append(mention.pk)
        mentions = filter(None, map(self.mentions.get, new))
        moved[RETOLD_WEIGHT] += (mention.pk for mention in mentions if self._is_retold(mention))
        return moved

    def _is_retold(self, mention: _Mention) -> bool:
        repeated = (term for term in mention.terms if len(self.holders[term]) > 1)
        return any(
            other.project == mention.project
            and _merit(other) > _merit(mention)
            and len(mention.terms & other.terms)
            >= max(MIN_TERMS, RETOLD_SHARE * min(len(mention.terms), len(other.terms)))
            for other in self._nearest(repeated, MIN_TERMS)
        )

    def _nearest(self, terms: Iterable[str], limit: int) -> list[_Mention]:
        """Find the mentions that hold most of the rarest of these words."""
        leading = sorted(sorted(terms), key=self.spread.__getitem__)[:limit]
        hits = Counter(chain.from_iterable(self.holders[term][-_POSTINGS_A_TERM:] for term in leading))
        return [other for other, _ in hits.most_common(_NEAREST)]

    def _belongs_with(self, mention: _Mention, member: _Mention) -> bool:
        """Tell whether a mention shares enough terms with most of a member's theme.

        Being like one member is not enough, or a theme would drift from subject to subject.
        """
        members = self.themes[member.theme] if member.theme else []
        shared = [
            term for term in mention.terms if 2 * sum(term in each.terms for each in members) > len(members)
        ]
        return len(shared) >= CORE_TERMS

    def _alike(self, mention: _Mention) -> dict[_Mention, float]:
        """Find the mentions that are like this one, each with its closeness, the closest first."""
        alike = {}
        widespread = (term for term in mention.terms if self.spread[term] >= MIN_OCCASIONS)
        for other in self._nearest(widespread, _LEADING_TERMS):
            shared = mention.terms & other.terms
            if len(shared) >= MIN_TERMS and not _same_occasion(mention, other):
                evidence = sum(map(self.rarity.__getitem__, shared))
                closeness = evidence and evidence / math.sqrt(self._weight(mention) * self._weight(other))
                least = MIN_CLOSENESS if other.project == mention.project else MIN_CLOSENESS_ACROSS_PROJECTS
                if evidence >= MIN_EVIDENCE and closeness >= least and not _are_copies(mention, other):
                    alike[other] = closeness
        return dict(sorted(alike.items(), key=lambda pair: -pair[1]))

    def _weight(self, mention: _Mention) -> float:
        mention.weight = mention.weight or sum(map(self.rarity.__getitem__, mention.terms))
        return mention.weight


def _merit(mention: _Mention) -> tuple[float, int, int]:
    """Order tellings: the likelier, then the fuller, then the first that was seen."""
    return mention.score, len(mention.terms), -mention.pk


def _agreeing(seed: _Mention, alike: dict[_Mention, float]) -> dict[_Mention, float]:
    """Keep the mentions that are like the seed for the same reason: all hold the same few of its words."""
    groups: dict[tuple[str, ...], dict[_Mention, float]] = defaultdict(dict)
    for other, closeness in alike.items():
        for core in combinations(sorted(seed.terms & other.terms), CORE_TERMS):
            groups[core][other] = closeness
    return max(groups.values(), key=lambda group: sum(group.values()), default={})


def _distinct(mentions: Iterable[_Mention], members: list[_Mention]) -> list[_Mention]:
    """Keep the mentions that bring a new occasion and their own wording."""
    kept = list(members)
    for mention in mentions:
        if not any(_same_occasion(mention, other) or _are_copies(mention, other) for other in kept):
            kept.append(mention)
    return kept[len(members) :]


def _same_occasion(one: _Mention, other: _Mention) -> bool:
    """Tell whether two mentions count as one occasion.

    A project's other documents retell its sessions, so they count only against other projects.
    """
    if one.occasion and other.occasion:
        return one.occasion == other.occasion
    return one.project == other.project


def _are_copies(one: _Mention, other: _Mention) -> bool:
    return len(one.terms & other.terms) >= COPY_SHARE * min(len(one.terms), len(other.terms))


@transaction.atomic
def _save(compared: list[int], joined: list[_Mention], weights: dict[float, list[int]]) -> None:
    # Takes turns with indexing and ranking, which delete and write these rows in another order.
    list(IndexState.objects.select_for_update().order_by("pk"))
    if not Mention.objects.filter(pk__in=compared, is_compared=False).update(is_compared=True):
        return  # another process was quicker
    for batch in batches(joined, 200):
        rows = [Mention(pk=each.pk, theme=each.theme, closeness=each.closeness) for each in batch]
        Mention.objects.bulk_update(rows, ["theme", "closeness"])
    for weight, ids in weights.items():
        for some in batches(ids):
            Candidate.objects.filter(pk__in=some).update(score=F("score") * weight)
