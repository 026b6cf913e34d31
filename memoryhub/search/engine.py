"""The one way in: `search`."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Project, WaveFile
from memoryhub.core.layout import CHECKSUMS_FILE, is_document
from memoryhub.core.text import count
from memoryhub.search.corpus import Corpus
from memoryhub.search.exact import search_exactly
from memoryhub.search.filters import Filters, Fit
from memoryhub.search.freshness import HURRIED, INDEXING_SECONDS, THOROUGH, Lag, await_follower, catch_up
from memoryhub.search.keywords import open_keywords
from memoryhub.search.mirror import read_stamps
from memoryhub.search.phrase import Phrase
from memoryhub.search.query import Query, clean_query, parse_query
from memoryhub.search.results import MAX_RESULTS, Answer, load_hits
from memoryhub.search.retrieval import Retrieval

Mode = Literal["hybrid", "keyword", "exact"]
Sort = Literal["relevance", "date"]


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
    """Search the projects, of those given, that the actor may read, and their conversations.

    A ranked search ends at `MAX_RESULTS`, and an exact one nowhere. Only the latter may heed letter case.
    While `typing`, the last word may be unfinished. In a `hurry`, as in a web request, the answer may
    say that the index is behind rather than wait for it.
    """
    text, filters, page = clean_query(text), filters or Filters(), slice(offset, offset + limit)
    scope = list(actor.sources(of=projects))
    caveats = catch_up(scope, HURRIED if hurry else THOROUGH)
    stamps = read_stamps(project.pk for project in scope)
    indexes, behind = open_keywords(stamps)
    if behind and await_follower():
        indexes, behind = open_keywords(stamps := read_stamps(project.pk for project in scope))
    caveats += Lag(unindexed=[project for project in scope if project.pk in behind]).notices()
    corpus = Corpus(indexes, filters)

    if mode == "exact":
        answer = search_exactly(Phrase(text, ignore_case), corpus, page, by_date=sort == "date")
        caveats += _on_attachments(scope, filters.wave)
    elif not corpus.size:
        answer = Answer("keyword")
    else:
        query = _finished(parse_query(text, scope[0].today(), typing=typing), corpus)
        meaning = None
        if mode == "hybrid":
            from memoryhub.search.meaning import read_meaning  # numpy

            deadline = None if hurry else time.monotonic() + INDEXING_SECONDS
            meaning, on_meaning = read_meaning(
                query, stamps, sum(each.size for each in indexes.values()), deadline
            )
            caveats += on_meaning
        answer = Answer("hybrid" if meaning else "keyword", terms=query.terms)
        if query.terms:
            answer = _with_hits(answer, Retrieval(query, corpus, meaning), sort, page, scope)
    if corpus.size and not (answer.hits or corpus.size_of(Fit.PASSES) or corpus.size_of(Fit.COLD)):
        caveats.append("The filters leave no passage to search.")
    return replace(answer, query=text, caveats=list(dict.fromkeys(caveats)))


def _on_attachments(projects: Sequence[Project], wave: str) -> list[str]:
    """Say that a wave holds files which grep would read, and search does not: nothing masks their secrets."""
    sealed = WaveFile.objects.filter(wave__project__in=projects, wave__name=wave).exclude(path=CHECKSUMS_FILE)
    others = {path for path in sealed.values_list("path", flat=True) if not is_document(path)} if wave else ()
    left_out = count(len(others), "file that is not a document", "files that are not documents")
    return [f"Not searched in this wave: {left_out}, such as {min(others)}."] if others else []


def _with_hits(
    answer: Answer, retrieval: Retrieval, sort: Sort, page: slice, scope: Sequence[Project]
) -> Answer:
    wanted = min(page.stop, MAX_RESULTS)
    found = retrieval.newest(wanted) if sort == "date" else retrieval.best(wanted)
    return replace(
        answer,
        hits=load_hits(found.matches[:wanted][page], scope),
        cold_matches=found.left_out[Fit.COLD],
        undated_matches=found.left_out[Fit.UNDATED],
        has_more=len(found.matches) > wanted,
        is_newest_first=sort == "date",
    )


def _finished(query: Query, corpus: Corpus) -> Query:
    """Read the word being typed, if one is, in the first way that finds something."""
    return next(
        (query.finished_as(reading) for reading in query.unfinished if corpus.holders(reading)), query
    )
