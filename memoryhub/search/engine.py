"""The one way in: `search`. It imports numpy, so import it where it is used."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Literal
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Project, WaveFile
from memoryhub.core.layout import CHECKSUMS_FILE, is_document
from memoryhub.core.text import count
from memoryhub.search.catalog import Catalog, load_catalog
from memoryhub.search.embedder import load_embedder
from memoryhub.search.exact import search_exactly
from memoryhub.search.filters import Filters
from memoryhub.search.freshness import HURRIED, THOROUGH, catch_up
from memoryhub.search.keywords import Postings, find_postings
from memoryhub.search.model_files import ModelUnavailableError
from memoryhub.search.models import IndexState, Passage
from memoryhub.search.phrase import Phrase
from memoryhub.search.query import Query, Term, clean_query, parse_query
from memoryhub.search.ranking import Ranking, Scores, rank_passages, score_wording
from memoryhub.search.results import MAX_RESULTS, Answer, Match, load_hits
from memoryhub.search.vectors import adopt_vectors, load_vectors

_CANDIDATES = 60
# For each further passage of one session, and each copy in another project, so that a page is varied.
_REPEAT_FACTOR = 0.8
# A French query's English gloss, against the query as it was written.
_GLOSS_WEIGHT = 3
_WEAK_MATCHES_BY_DATE = 10

Mode = Literal["hybrid", "keyword", "exact"]
Sort = Literal["relevance", "date"]
_Rows = NDArray[np.integer]


def search(
    actor: Actor,
    text: str,
    *,
    projects: Sequence[Project] | None = None,
    filters: Filters | None = None,
    mode: Mode = "hybrid",
    sort: Sort = "relevance",
    limit: int = 10,
    offset: int = 0,
    ignore_case: bool = False,
    typing: bool = False,
    hurry: bool = False,
) -> Answer:
    """Search the projects, of those given, that the actor may read.

    A ranked search ends at `MAX_RESULTS`, and an exact one nowhere. Only the latter may heed letter case.
    While `typing`, the last word may be unfinished. In a `hurry`, as in a web request, the answer may
    say that the index is behind rather than wait for it.
    """
    text, filters, page = clean_query(text), filters or Filters(), slice(offset, offset + limit)
    readable = actor.projects()
    scope = list(
        readable if projects is None else readable.filter(pk__in=[project.pk for project in projects])
    )
    caveats = catch_up(scope, HURRIED if hurry else THOROUGH)
    states = list(IndexState.objects.filter(project__in=scope).order_by("pk"))
    catalog = load_catalog(states, filters)

    if mode == "exact":
        answer = search_exactly(Phrase(text, ignore_case), states, filters, page, by_date=sort == "date")
        caveats += _on_attachments(scope, filters.wave)
    elif not len(catalog):
        answer = Answer("keyword")
    else:
        query = parse_query(text, scope[0].today(), typing=typing)
        cosines, on_meaning = _cosines(query, states, catalog) if mode == "hybrid" else (None, [])
        answer = _search_ranked(query, catalog, cosines, sort, min(page.stop, MAX_RESULTS))
        answer = replace(answer, hits=answer.hits[page])
        caveats += on_meaning
    if len(catalog) and not (answer.hits or (catalog.passes | catalog.passes_but_cold).any()):
        caveats.append("The filters leave no passage to search.")
    return replace(answer, query=text, caveats=caveats)


def _on_attachments(projects: Sequence[Project], wave: str) -> list[str]:
    """Say that a wave holds files which grep would read, and search does not: nothing masks their secrets."""
    sealed = WaveFile.objects.filter(wave__project__in=projects, wave__name=wave).exclude(path=CHECKSUMS_FILE)
    others = {path for path in sealed.values_list("path", flat=True) if not is_document(path)} if wave else ()
    left_out = count(len(others), "file that is not a document", "files that are not documents")
    return [f"Not searched in this wave: {left_out}, such as {min(others)}."] if others else []


def _search_ranked(query: Query, catalog: Catalog, cosines: Scores | None, sort: Sort, limit: int) -> Answer:
    mode = "keyword" if cosines is None else "hybrid"
    if not query.terms:
        return Answer(mode)
    if query.unfinished:
        query = _finished(query, catalog)
    postings = [_postings_of(term, catalog.stamps) for term in query.terms]
    ranking = rank_passages(query, catalog, postings, cosines)
    rows: _Rows = np.flatnonzero((ranking.scores > 0) & catalog.passes)
    rows = rows[np.argsort(-ranking.scores[rows], kind="stable")]
    if sort == "date":
        rows = _newest_first(_good_enough(rows, ranking), catalog)
        matches = [
            Match(
                passage,
                int(catalog.occurrence_ids[row]),
                math.tanh(ranking.scores[row] / ranking.full_score),
                not ranking.is_good[row],
            )
            for row, passage in _passages_at(rows[:limit].tolist(), catalog).items()
        ]
    else:
        matches = _best_matches(rows[: limit + _CANDIDATES], query, catalog, ranking)[:limit]
    return Answer(
        mode,
        load_hits(matches),
        cold_matches=int(np.count_nonzero(ranking.is_good & catalog.passes_but_cold)),
        undated_matches=int(np.count_nonzero(ranking.is_good & catalog.passes_but_undated)),
        has_more=len(rows) > limit,
        terms=query.terms,
        is_newest_first=sort == "date",
    )


def _good_enough(rows: _Rows, ranking: Ranking) -> _Rows:
    """Keep the good matches or, if there are none, the best few: by date, the worst could come first."""
    good = rows[ranking.is_good[rows]]
    return good if len(good) else rows[:_WEAK_MATCHES_BY_DATE]


def _newest_first(rows: _Rows, catalog: Catalog) -> _Rows:
    """Order by day, then by session. What has neither comes last, and ties keep their order."""
    return rows[np.lexsort((-catalog.turns[rows], -catalog.days[rows]))]


def _best_matches(rows: _Rows, query: Query, catalog: Catalog, ranking: Ranking) -> list[Match]:
    passages = _passages_at(rows.tolist(), catalog)
    scores = {row: float(ranking.scores[row]) for row in passages}
    for row in list(passages)[:_CANDIDATES]:
        scores[row] += score_wording(passages[row], query, ranking.term_shares)
    matches = []
    seen: Counter[int | str] = Counter()
    for row in sorted(scores, key=lambda row: -scores[row]):
        story, text_hash = int(catalog.stories[row]), passages[row].text_hash
        score = math.tanh(scores[row] / ranking.full_score) * _REPEAT_FACTOR ** (
            seen[story] + seen[text_hash]
        )
        seen.update((story, text_hash))
        matches.append(
            Match(passages[row], int(catalog.occurrence_ids[row]), score, not ranking.is_good[row])
        )
    return sorted(matches, key=lambda match: -match.score)


def _finished(query: Query, catalog: Catalog) -> Query:
    """Read the word being typed in the first way that finds something."""
    for reading in query.unfinished:
        if catalog.counts_of(_postings_of(reading, catalog.stamps).body).any():
            return query.finished_as(reading)
    return query


@lru_cache(maxsize=128)
def _postings_of(term: Term, stamps: tuple[UUID, ...]) -> Postings:
    """Look up a term's postings, which are kept until the index changes.

    Common words cost the most, and a query being typed repeats its own.
    One query for all terms would look costly enough for PostgreSQL to compile it, which doubles its time.
    """
    return find_postings([term])[0]


def _passages_at(rows: Sequence[int], catalog: Catalog) -> dict[int, Passage]:
    """Load the passages at these rows, in their order, less any that another process has just removed."""
    ids = {row: int(catalog.passage_ids[row]) for row in rows}
    passages = Passage.objects.select_related("project").in_bulk(ids.values())
    return {row: passages[pk] for row, pk in ids.items() if pk in passages}


def _cosines(query: Query, states: Sequence[IndexState], catalog: Catalog) -> tuple[Scores | None, list[str]]:
    """How near each passage is in meaning, if that can be told, and what the asker should know of it."""
    try:
        embedder = load_embedder()
    except ModelUnavailableError as error:
        return None, [f"Searched by keywords alone. {error}"]
    adopt_vectors(embedder)
    vector = embedder.embed([query.text])[0]
    if query.in_english:
        vector += _GLOSS_WEIGHT * embedder.embed([query.in_english])[0]
        vector /= np.linalg.norm(vector)
    cosines = np.full(len(catalog), np.nan)
    for vectors in load_vectors(states, embedder.key):
        rows = catalog.rows_of(vectors.passage_ids)
        cosines[rows[rows >= 0]] = vectors.cosines(vector)[rows >= 0]
    waiting = int(np.isnan(cosines).sum())
    remedy = "`memoryhub embed` does it, and so does a running server."
    if waiting == len(catalog):
        return None, [f"Searched by keywords alone: nothing is embedded with {embedder.name} yet. {remedy}"]
    if waiting:
        return cosines, [
            f"Not embedded yet, so found by keywords alone: {count(waiting, 'passage')}. {remedy}"
        ]
    return cosines, []
