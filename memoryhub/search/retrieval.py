"""A ranked search: fetches a few hundred candidates by words and by meaning, and orders them."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from memoryhub.search.candidates import load_candidates
from memoryhub.search.corpus import Corpus
from memoryhub.search.filters import Fit
from memoryhub.search.places import load_turns
from memoryhub.search.query import Query
from memoryhub.search.ranking import DAYS_TO_FADE, Scored, Weights, full_score, rank
from memoryhub.search.results import MAX_RESULTS, Match
from memoryhub.search.wording import score_wording

if TYPE_CHECKING:
    from memoryhub.search.meaning import Meaning

# How many passages each way of fetching gives.
POOL = 100
# And of those that a filter only just keeps out, which are only counted.
_LEFT_OUT_POOL = 20
# Where a filter keeps out more passages than this, the index counts those that match by their words.
_LEFT_OUT_RANKED = 2_000
_WORDED = 60
# For each further passage of one session, and each copy in another project, so that a page is varied.
_REPEAT_FACTOR = 0.8
_WEAK_MATCHES_BY_DATE = 10


@dataclass(frozen=True)
class Retrieved:
    matches: list[Match]
    # How many good matches there are that only just fail the filters.
    left_out: Counter[Fit]


@dataclass(frozen=True)
class _Pool:
    passing: list[Scored]
    left_out: Counter[Fit]
    is_whole: bool  # nothing that matches was left unfetched


class Retrieval:
    def __init__(self, query: Query, corpus: Corpus, meaning: "Meaning | None") -> None:
        self._query, self._corpus, self._meaning = query, corpus, meaning
        self._weights: Weights = corpus.weigh(query.terms)
        self._full_score = full_score(meaning is not None)

    def best(self, wanted: int) -> Retrieved:
        """Give the best matches, more than are wanted if there are. A longer list starts with a shorter."""
        pool = self._pool(POOL)
        matches = self._varied(pool.passing)
        if len(matches) <= wanted and not pool.is_whole:
            shown, lowest = {match.candidate.id for match in matches}, matches[-1].score if matches else 1
            further = self._varied(self._pool(MAX_RESULTS + 1).passing)
            matches += (
                match._replace(score=min(match.score, lowest))
                for match in further
                if match.candidate.id not in shown
            )
        return Retrieved(matches, pool.left_out)

    def newest(self, wanted: int) -> Retrieved:
        """Give the good matches or, if there are none, the best few: by date, the worst could come first."""
        pool = self._pool(POOL, self._corpus.newest(self._weights, POOL + wanted))
        chosen = [each for each in pool.passing if each.is_good] or pool.passing[:_WEAK_MATCHES_BY_DATE]
        turns = load_turns(each.candidate.facet.session for each in chosen)
        chosen.sort(
            key=lambda each: (each.candidate.facet.day, turns[each.candidate.facet.session]), reverse=True
        )
        return Retrieved([self._match(each) for each in chosen], pool.left_out)

    def _pool(self, size: int, also: Sequence[int] = ()) -> _Pool:
        corpus, ids, is_cut = self._corpus, set(also), set()
        for fit in corpus.fits:
            most = size if fit is Fit.PASSES else _LEFT_OUT_POOL
            is_only_counted = fit is not Fit.PASSES and corpus.size_of(fit) > _LEFT_OUT_RANKED
            fetches = [] if is_only_counted else [corpus.best(self._weights, fit, most)]
            if self._meaning:
                fetches.append(self._meaning.nearest(corpus.sieves, fit, most))
            if fit is Fit.PASSES:
                fetches += self._in_period(size)
            ids.update(*fetches)
            if is_only_counted or most in map(len, fetches):
                is_cut.add(fit)
        # Begun first, to run while the candidates are ranked.
        counts = {fit: corpus.count_good(self._weights, fit) for fit in is_cut - {Fit.PASSES}}
        candidates = load_candidates(ids, corpus.sieves)
        ranked = rank(
            self._query, self._weights, candidates, self._meaning.cosines(ids) if self._meaning else None
        )
        left_out = Counter(each.candidate.fit for each in ranked if each.is_good)
        for fit, of_projects in counts.items():
            left_out[fit] = max(left_out[fit], sum(of_projects))
        return _Pool(
            [each for each in ranked if each.candidate.fit is Fit.PASSES], left_out, Fit.PASSES not in is_cut
        )

    def _in_period(self, most: int) -> list[list[int]]:
        """Fetch what a date in the question would lift from far down."""
        if not (period := self._query.period):
            return []
        days = period.days
        fetches = [
            self._corpus.best(self._weights, Fit.PASSES, most, range(days.start, days.stop + DAYS_TO_FADE))
        ]
        if all(term.is_optional for term in self._query.terms):
            fetches.append(self._corpus.newest(None, most, days))
        return fetches

    def _varied(self, ranked: Sequence[Scored]) -> list[Match]:
        for each in ranked[:_WORDED]:
            each.score += score_wording(each.candidate, self._query, self._weights.shares)
        matches = []
        seen: Counter[int | str] = Counter()
        for each in sorted(ranked, key=lambda each: -each.score):
            story, text_hash = each.candidate.facet.story, each.candidate.text_hash
            matches.append(self._match(each, _REPEAT_FACTOR ** (seen[story] + seen[text_hash])))
            seen[story] += 1
            seen[text_hash] += 1
        return sorted(matches, key=lambda match: -match.score)

    def _match(self, scored: Scored, factor: float = 1) -> Match:
        score = math.tanh(scored.score / self._full_score) * factor
        return Match(scored.candidate, score, not scored.is_good)
