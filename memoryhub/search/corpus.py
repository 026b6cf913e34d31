"""The keyword indexes of the projects searched, as one: how rare a word is, and where the best matches are.

Filters are applied inside each fetch. Words are weighed among these projects alone, so that a score tells
nothing of the others.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from tantivy import Occur
from tantivy import Query as Clause

from memoryhub.search.filters import Filters, Fit
from memoryhub.search.keywords import (
    KeywordIndex,
    Order,
    all_of,
    any_of,
    in_subject,
    limited,
    may_spell,
    starting_with,
    term,
)
from memoryhub.search.parallel import in_parallel
from memoryhub.search.query import Term
from memoryhub.search.ranking import GOOD_COVERAGE, IDENTIFIER_WEIGHT, SYNONYM_SHARE, Weighed, Weights

# Only so many of a query's terms, the heaviest, decide which passages hold enough of it.
_DECIDING_TERMS = 8
# Less than in the ranking, or one long session would fill a fetch by its title.
_IN_SUBJECT = 0.6


class Corpus:
    def __init__(self, indexes: Mapping[int, KeywordIndex], filters: Filters) -> None:
        self._indexes, self._among = indexes, filters.corpus
        self.sieves = {project: filters.sieves(project) for project in indexes}
        self.fits = [fit for fit in Fit if any(fit in sieves for sieves in self.sieves.values())]
        self.size = sum(index.size_of(self._among) for index in indexes.values())

    def size_of(self, fit: Fit) -> int:
        """Count the passages with a place that fits in this way."""
        sieves = ((index, self.sieves[project].get(fit)) for project, index in self._indexes.items())
        return sum(index.size_of(sieve) for index, sieve in sieves if sieve)

    def holders(self, asked: Term, *, or_synonyms: bool = False) -> int:
        terms = (asked.text, *(asked.synonyms if or_synonyms else ()))
        prefix = asked.text if asked.is_prefix else ""
        return sum(index.holders(terms, self._among, prefix=prefix) for index in self._indexes.values())

    def weigh(self, terms: Sequence[Term]) -> Weights:
        return Weights(
            [
                Weighed(each, self.holders(each), self.holders(each, or_synonyms=True), self.size)
                for each in terms
            ]
        )

    def best(self, weights: Weights, fit: Fit, most: int, days: range | None = None) -> list[int]:
        """Fetch the passages whose words match best, perhaps only those of some days."""
        boosts, others = defaultdict[str, float](float), []
        for each in weights.terms:
            factor = each.share * (1 + IDENTIFIER_WEIGHT * each.term.is_identifier)
            if each.term.is_prefix:
                others.append(Clause.const_score_query(starting_with(each.term.text), factor * each.rarity))
            else:
                boosts[each.term.text] += factor * each.rarity
            others.append(in_subject(each.term.text, _IN_SUBJECT * each.weight))
            for synonym in each.term.synonyms:
                boosts[synonym] += each.share * SYNONYM_SHARE * each.rarity_with_synonyms
        return self._fetch(
            lambda index: any_of([*index.weighted(boosts), *others]), fit, most, "favoured score", days
        )

    def newest(self, weights: Weights | None, most: int, days: range | None = None) -> list[int]:
        """Fetch the newest passages that pass the filters and, if a query is given, hold enough of it."""
        clause = _enough_of(weights) if weights else Clause.all_query()
        return self._fetch(lambda index: clause, Fit.PASSES, most, "recency", days)

    def count_good(self, weights: Weights, fit: Fit) -> Iterator[int]:
        """Count each project's passages that are good matches by their words alone, as `in_parallel` does."""
        clause = _enough_of(weights)
        asked = [(index, limited(clause, limit)) for index, limit in self._limits(fit)]
        return in_parallel(lambda each: each[0].count(each[1]), asked, self.size)

    def spelling(self, text: str) -> list[int] | None:
        """List the passages that may hold this very text, unless the index cannot narrow them down."""
        clause = may_spell(text)
        return [pk for index in self._indexes.values() for pk in index.every(clause)] if clause else None

    def _fetch(
        self,
        clause_for: Callable[[KeywordIndex], Clause],
        fit: Fit,
        most: int,
        order: Order,
        days: range | None,
    ) -> list[int]:
        asked = [(index, limited(clause_for(index), limit)) for index, limit in self._limits(fit, days)]
        found = in_parallel(lambda each: each[0].best(each[1], most, order), asked, self.size)
        return [pk for _, pk in heapq.nsmallest(most, ((-value, pk) for own in found for value, pk in own))]

    def _limits(self, fit: Fit, days: range | None = None) -> Iterator[tuple[KeywordIndex, Clause | None]]:
        for project, index in self._indexes.items():
            if not (sieve := self.sieves[project].get(fit)):
                continue
            if days is not None:
                own = days if sieve.days is None else sieve.days
                sieve = replace(sieve, days=range(max(days.start, own.start), min(days.stop, own.stop)))
            limit = index.within(sieve)
            if fit is not Fit.PASSES:
                if not (passes := index.within(self.sieves[project][Fit.PASSES])):
                    continue
                limit = Clause.boolean_query(
                    [(Occur.Must, limit or Clause.all_query()), (Occur.MustNot, passes)]
                )
            yield index, limit


def _enough_of(weights: Weights) -> Clause:
    """Match the passages that hold so much of a query that `rank` calls them good."""
    held = sorted(
        (each for each in weights.terms if each.holders_with_synonyms), key=weights.evidence, reverse=True
    )
    return _reaching(
        GOOD_COVERAGE, [(weights.evidence(each), _holding(each.term)) for each in held[:_DECIDING_TERMS]]
    )


def _holding(asked: Term) -> Clause:
    return any_of([(starting_with if asked.is_prefix else term)(asked.text), *map(term, asked.synonyms)])


def _reaching(needed: float, terms: Sequence[tuple[float, Clause]]) -> Clause:
    """Match where the weights of the terms that are held add up to what is needed."""
    ways = []
    for position, (weight, clause) in enumerate(terms):
        if weight >= needed:
            ways.append(clause)
        elif sum(each for each, _ in terms[position:]) >= needed:
            ways.append(all_of([clause, _reaching(needed - weight, terms[position + 1 :])]))
    return any_of(ways)
