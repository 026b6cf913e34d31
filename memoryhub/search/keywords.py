"""Reads a project's keyword index: which passages hold some terms, and how many do."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal, cast
from uuid import uuid4

import tantivy
from tantivy import FieldType, Occur, Query

from memoryhub.core.errors import HubError
from memoryhub.search.facets import Sieve
from memoryhub.search.keyword_files import SCHEMA, is_current, keyword_mirrors
from memoryhub.search.mirror import Manifest, Mirror, Stamps

# tantivy's own count of a term includes replaced passages. Above this, that moves no weight.
_COUNTED_UP_TO = 2_000
_MAX_COUNTS = 2_000
_ASCII_WORD = re.compile("[A-Za-z0-9]{3,}")
# A longer pattern could need more states than tantivy allows.
_MAX_RUN = 16
_MAX_RUNS = 4
_USUALLY_ALL = 10_000

Order = Literal["score", "favoured score", "recency"]


class DamagedIndexError(HubError):
    def __init__(self) -> None:
        super().__init__("The search index was damaged, and is being built again. Search once more.")


def term(text: str) -> Query:
    return Query.term_query(SCHEMA, "terms", text, "freq")


def in_subject(text: str, score: float) -> Query:
    return Query.const_score_query(Query.term_query(SCHEMA, "subject", text, "basic"), score)


def starting_with(text: str) -> Query:
    return Query.regex_query(SCHEMA, "terms", "".join(f"\\x{{{ord(each):x}}}" for each in text) + ".*")


def may_spell(text: str) -> Query | None:
    """Match every passage that holds this text in any case, and some others. None if it gives too little."""
    clauses = []
    for run in sorted(_ASCII_WORD.finditer(text), key=lambda run: -len(run[0]))[:_MAX_RUNS]:
        before, after = text[: run.start()][-1:], text[run.end() :][:1]
        starts = before and before.isascii()
        ends = after and after.isascii() and len(run[0]) <= _MAX_RUN
        pattern = f"{'' if starts else '.*'}{run[0][:_MAX_RUN].lower()}{'' if ends else '.*'}"
        clauses.append(Query.regex_query(SCHEMA, "spelled", pattern))
    return all_of(clauses) if clauses else None


def between(field: str, first: int, last: int | None = None) -> Query:
    if last is not None and last < first:
        return Query.empty_query()
    return Query.range_query(SCHEMA, field, FieldType.Unsigned, first, last)


def any_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def all_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])


def limited(query: Query, *limits: Query | None) -> Query:
    """Keep what matches every limit too, with the same scores."""
    unscored = [Query.const_score_query(limit, 0) for limit in limits if limit]
    return all_of([query, *unscored]) if unscored else query


def rarity(holders: float, total: float) -> float:
    """Weigh a term as BM25 does."""
    return math.log(1 + (max(total - holders, 0) + 0.5) / (holders + 0.5))


class KeywordIndex:
    """One project's passages, as they stood when its files were last written."""

    def __init__(self, mirror: Mirror, manifest: Manifest) -> None:
        self.mirror, self.manifest = mirror, manifest
        self._counts: dict[tuple[object, ...], int] = {}
        with self._reading():
            index = tantivy.Index.open(str(mirror.folder))
            index.config_reader("manual")
            self._searcher = index.searcher()
            self._sorts = [sort for sort, _ in self._searcher.terms_with_prefix("sort", "")]
        self.size = self._searcher.num_docs
        # It changes whenever the passages do. One that is still being built has no stamp of the database's.
        self.stamp: str = manifest["stamp"] if manifest["is_whole"] else uuid4().hex

    def within(self, sieve: Sieve) -> Query | None:
        """Make the limit that a sieve sets, if it sets any. The wave and the day may be another place's."""
        sorts = [sort for sort in self._sorts if sieve.admits(*sort.split("/"))]
        limits = []
        if len(sorts) < len(self._sorts):
            limits.append(any_of(Query.term_query(SCHEMA, "sort", sort, "basic") for sort in sorts))
        if sieve.wave:
            limits.append(Query.term_query(SCHEMA, "wave", sieve.wave, "basic"))
        if sieve.days is not None:
            limits.append(between("day", sieve.days.start, sieve.days.stop - 1))
        return all_of(limits) if limits else None

    def holders(self, terms: tuple[str, ...], among: Sieve, *, prefix: str = "") -> int:
        """Count the passages that hold one of these terms, or one that starts with the prefix."""
        if (count := self._counts.get((terms, among, prefix))) is None:
            with self._reading():
                count = max((self._searcher.doc_freq("terms", text) for text in terms), default=0)
            limit = self.within(among)
            if prefix or (count and (limit or len(terms) > 1 or count <= _COUNTED_UP_TO)):
                either = any_of([*map(term, terms), *([starting_with(prefix)] if prefix else [])])
                count = self.count(limited(either, limit))
            if len(self._counts) > _MAX_COUNTS:
                self._counts.clear()
            self._counts[terms, among, prefix] = count
        return count

    def size_of(self, sieve: Sieve) -> int:
        if (count := self._counts.get((sieve,))) is None:
            limit = self.within(sieve)
            count = self._counts[(sieve,)] = self.count(limit) if limit else self.size
        return count

    def weighted(self, weights: Mapping[str, float]) -> Iterator[Query]:
        """Make each term's BM25 with its weight in place of its rarity here, so that projects compare."""
        with self._reading():
            counts = {text: self._searcher.doc_freq("terms", text) for text in weights}
        for text, holders in counts.items():
            if holders:
                yield Query.boost_query(
                    term(text), weights[text] / rarity(min(holders, self.size), self.size)
                )

    def count(self, query: Query) -> int:
        with self._reading():
            # Ordered by a field, nothing is scored.
            return int(cast(Any, self._searcher.search(query, 1, order_by_field="id")).count)

    def best(self, query: Query, most: int, order: Order = "score") -> list[tuple[float, int]]:
        """Give the first passages in an order, each as the value that orders it and its id."""
        with self._reading():
            hits = self._searcher.search(
                query,
                most,
                count=False,
                order_by_field="recency" if order == "recency" else None,
                weight_by_field="favour" if order == "favoured score" else None,
            ).hits
            ids = self._searcher.fast_field_values("id", [address for _, address in hits])
        return [(value or 0, cast(int, pk)) for (value, _), pk in zip(hits, ids, strict=True)]

    def every(self, query: Query) -> list[int]:
        # tantivy makes room for as many as are asked for, and a count would run the query again.
        found = self.best(query, _USUALLY_ALL, "recency")
        if len(found) == _USUALLY_ALL:
            found = self.best(query, self.size, "recency")
        return [pk for _, pk in found]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a panic in Rust is no Exception
            # While a writer is at work, the files are rightly not those of the manifest.
            if self.mirror.manifest() == self.manifest:
                self.mirror.discard()
            raise DamagedIndexError from error


_open: dict[int, KeywordIndex] = {}


def open_keywords(stamps: Sequence[Stamps]) -> tuple[dict[int, KeywordIndex], list[int]]:
    """Open these projects' indexes, by their ids. Also gives the ids of those that are behind or missing."""
    indexes, behind = {}, []
    for each, mirror in zip(stamps, keyword_mirrors(stamps), strict=True):
        manifest, index = mirror.manifest(while_written=True), _open.get(each.project)
        if not (index and index.manifest == manifest and index.mirror.folder == mirror.folder):
            try:
                index = KeywordIndex(mirror, manifest) if manifest else None
            except DamagedIndexError:
                index = None
        if index:
            indexes[each.project] = _open[each.project] = index
        if not (index and is_current(manifest, each)):
            behind.append(each.project)
    return indexes, behind


def close_swept() -> None:
    """Let go of deleted files, whose blocks stay on the disk for as long as they are mapped."""
    for project, index in list(_open.items()):
        if not index.mirror.folder.exists():
            _open.pop(project, None)
