"""The keyword index: FTS5 on SQLite, a tsvector under GIN on PostgreSQL.

A back end only says which passages hold a token. Counts are tokens too: a passage that says "cache"
three times holds `cache`, `2·cache` and `3·cache`. So one BM25 serves both databases, with the
statistics of the projects searched, which neither FTS5's `bm25` nor `ts_rank` can give.
"""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import connection

from memoryhub.archive.reading import batches
from memoryhub.search.query import Term
from memoryhub.search.terms import SYMBOLS

# BM25 has all but stopped rising by then.
MAX_COUNT = 4
_IN_TITLE = "t·"
# FTS5 cuts at these symbols. Their full-width forms stand in: no term holds one, being normalised.
_SYMBOLS = {ord(symbol): ord(symbol) + 0xFEE0 for symbol in SYMBOLS}
_REPEATS = ("", *(f"{count}·" for count in range(2, MAX_COUNT + 1)))


@dataclass(frozen=True)
class Backend:
    # Gives the ids of the passages that match, joined by commas: far quicker than a row for each.
    lookup: str
    # The same for each pattern of a JSON list, in their order.
    lookup_each: str
    whole: str
    prefix: str
    either: str


BACKENDS = {
    "sqlite": Backend(
        lookup="SELECT group_concat(rowid) FROM search_fts WHERE search_fts MATCH %s",
        lookup_each="SELECT (SELECT group_concat(rowid) FROM search_fts WHERE search_fts MATCH pattern.value)"
        " FROM json_each(%s) AS pattern ORDER BY pattern.key",
        whole='"{}"',
        prefix='"{}"*',
        either=" OR ",
    ),
    "postgresql": Backend(
        lookup="SELECT string_agg(passage_id::text, ',') FROM search_keywords WHERE tokens @@ %s::tsquery",
        lookup_each="SELECT (SELECT string_agg(passage_id::text, ',') FROM search_keywords"
        " WHERE tokens @@ pattern::tsquery)"
        " FROM json_array_elements_text(%s::json) WITH ORDINALITY AS asked(pattern, place) ORDER BY place",
        whole="'{}'",
        prefix="'{}':*",
        either=" | ",
    ),
}


@dataclass(frozen=True)
class Postings:
    """The passages that hold a term, as ids joined by commas.

    In `body`, an id stands once for each time the term does.
    """

    body: str
    title: str
    synonyms: str  # in either


def tokens_for(body_terms: Sequence[str], title_terms: Sequence[str]) -> str:
    counts = Counter(body_terms)
    tokens = [*counts, *(_IN_TITLE + term for term in dict.fromkeys(title_terms))]
    tokens += (mark + term for term, count in counts.items() if count > 1 for mark in _REPEATS[1:count])
    return " ".join(tokens).translate(_SYMBOLS)


def find_postings(terms: Sequence[Term]) -> list[Postings]:
    """Look up the postings of all terms in one query. The terms hold no quotes, nor any other syntax."""
    if not terms:
        return []
    backend = BACKENDS[connection.vendor]
    patterns = [pattern for term in terms for pattern in _patterns(term, backend)]
    lookups = ", ".join(f"({backend.lookup})" if pattern else "NULL" for pattern in patterns)
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {lookups}", [each.translate(_SYMBOLS) for each in patterns if each])
        by_term = batches(cursor.fetchone(), len(patterns) // len(terms))
    return [
        Postings(",".join(filter(None, body)), title or "", synonyms or "")
        for *body, title, synonyms in by_term
    ]


def find_holders(choices: Sequence[Sequence[str]]) -> list[str]:
    """Look up the passages that hold a term of each choice, as ids joined by commas, in one query."""
    if not choices:
        return []
    backend = BACKENDS[connection.vendor]
    patterns = [backend.either.join(map(backend.whole.format, terms)) for terms in choices]
    with connection.cursor() as cursor:
        cursor.execute(backend.lookup_each, [json.dumps([each.translate(_SYMBOLS) for each in patterns])])
        return [ids or "" for (ids,) in cursor.fetchall()]


def _patterns(term: Term, backend: Backend) -> list[str]:
    form = backend.prefix if term.is_prefix else backend.whole
    synonyms = (backend.whole.format(mark + synonym) for synonym in term.synonyms for mark in ("", _IN_TITLE))
    return [
        *(form.format(mark + term.text) for mark in (*_REPEATS, _IN_TITLE)),
        backend.either.join(synonyms),
    ]
