"""Gather mentions that say much the same thing on different occasions into themes.

Two mentions are alike when they share rare words, and copies when they share nearly all. No model is
needed, the shared words name the theme, and each mention is compared once, with a bounded number of others.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, combinations

from django.db.models import QuerySet, Sum

from memoryhub.archive.reading import batches
from memoryhub.distill.models import Mention, RankState
from memoryhub.distill.review.cues import is_cue
from memoryhub.distill.review.postings import holders_of, spread_of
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
# A session's history entry often retells its own file in other words.
RETOLD_SHARE = 0.6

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
_NEAREST = 20
# With few mentions every word looks common, so they are weighed as if among this many.
_SMALLEST_CORPUS = 500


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


class Neighbourhood:
    """Some new mentions, and of all the others only those that may be like them."""

    def __init__(self, new: Sequence[int]) -> None:
        self.mentions: dict[int, _Mention] = {}
        self.themes: dict[int, list[_Mention]] = defaultdict(list)
        self.spread: dict[str, int] = {}
        self.rarity: dict[str, float] = {}
        wordings = RankState.objects.aggregate(all=Sum("wordings", default=0))["all"]
        self._size = max(wordings, _SMALLEST_CORPUS)

        self._load_ids(new)
        self.new = [self.mentions[pk] for pk in new if pk in self.mentions]
        self._weigh_terms()
        holders = holders_of(self.spread)
        self._near, self._near_copies = {}, {}
        for mention in self.new:
            widespread = (term for term in mention.terms if self.spread[term] >= MIN_OCCASIONS)
            repeated = (term for term in mention.terms if len(holders[term]) > 1)
            self._near[mention] = self._nearest(widespread, _LEADING_TERMS, holders)
            self._near_copies[mention] = self._nearest(repeated, MIN_TERMS, holders)
        self._load_ids(set(chain(*self._near.values(), *self._near_copies.values())) - self.mentions.keys())
        self._weigh_terms()

    def gather(self) -> list[_Mention]:
        """Gather new mentions into themes, and return those that joined one.

        The one with most that are like it leads.
        """
        seeds = {mention: self._alike(mention) for mention in self.new}
        for themes in batches({other.theme for alike in seeds.values() for other in alike if other.theme}):
            for member in self._load(Mention.objects.filter(theme__in=themes)):
                self.themes[member.theme or 0].append(member)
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

    def retold(self) -> set[int]:
        """Find the mentions, new or not, that another in their project tells better."""
        return {
            min(mention, other, key=_merit).pk
            for mention in self.new
            for other in filter(None, map(self.mentions.get, self._near_copies[mention]))
            if other is not mention
            and other.project == mention.project
            and len(mention.terms & other.terms)
            >= max(MIN_TERMS, RETOLD_SHARE * min(len(mention.terms), len(other.terms)))
        }

    def _load_ids(self, ids: Collection[int]) -> None:
        for batch in batches(ids):
            self._load(Mention.objects.filter(pk__in=batch))

    def _load(self, mentions: QuerySet[Mention]) -> list[_Mention]:
        rows = mentions.values_list("pk", "project", "occasion", "terms", "theme", "weight")
        return [
            self.mentions.get(pk)
            or self.mentions.setdefault(
                pk, _Mention(pk, project, occasion, frozenset(terms.split()), theme, weight)
            )
            for pk, project, occasion, terms, theme, weight in rows
        ]

    def _weigh_terms(self) -> None:
        terms = set(chain.from_iterable(each.terms for each in self.mentions.values())) - self.spread.keys()
        spread = spread_of(terms)
        for term in terms:
            # A project's index may have been dropped since its mentions were read.
            self.spread[term] = count = min(spread[term] or 1, self._size)
            self.rarity[term] = math.log(self._size / count, self._size)

    def _nearest(self, terms: Iterable[str], limit: int, holders: dict[str, list[int]]) -> list[int]:
        """Find the mentions that hold most of the rarest of these words."""
        leading = sorted(sorted(terms), key=self.spread.__getitem__)[:limit]
        hits = Counter(chain.from_iterable(map(holders.__getitem__, leading)))
        return [pk for pk, _ in hits.most_common(_NEAREST)]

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
        for other in filter(None, map(self.mentions.get, self._near[mention])):
            shared = mention.terms & other.terms
            if len(shared) >= MIN_TERMS and not _same_occasion(mention, other):
                evidence = math.fsum(map(self.rarity.__getitem__, shared))
                closeness = evidence and evidence / math.sqrt(self._weight(mention) * self._weight(other))
                least = MIN_CLOSENESS if other.project == mention.project else MIN_CLOSENESS_ACROSS_PROJECTS
                if evidence >= MIN_EVIDENCE and closeness >= least and not _are_copies(mention, other):
                    alike[other] = closeness
        return dict(sorted(alike.items(), key=lambda pair: -pair[1]))

    def _weight(self, mention: _Mention) -> float:
        mention.weight = mention.weight or math.fsum(map(self.rarity.__getitem__, mention.terms))
        return mention.weight


def merit(score: float, term_count: int, pk: int) -> tuple[float, int, int]:
    """Order tellings: the likelier, then the fuller, then the first that was seen."""
    return score, term_count, -pk


def _merit(mention: _Mention) -> tuple[float, int, int]:
    return merit(mention.score, len(mention.terms), mention.pk)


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
