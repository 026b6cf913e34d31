"""The ingest that `ingest` and `serve` run, as a person sees it."""

import math
import os
import shlex
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NoReturn

from memoryhub.archive.access import Actor
from memoryhub.archive.history import ingest_history
from memoryhub.archive.ingest import IngestResult, try_ingest
from memoryhub.archive.models import Checkout, Project
from memoryhub.archive.projects import register_folder
from memoryhub.conversations.local import ask_for_conversations, keep_current
from memoryhub.conversations.overview import invitation
from memoryhub.core.errors import HubError
from memoryhub.core.text import count
from memoryhub.folders.conversations import Gathered, bare_repositories
from memoryhub.management.children import Child
from memoryhub.management.terminal import progress_bar
from memoryhub.search.indexing import index_passages, refresh_index
from memoryhub.search.keyword_files import follow_keywords
from memoryhub.search.mirror import read_stamps

_MANY_FILES, _MANY_RECORD_BYTES = 500, 50_000_000


def register_bare_repositories(paths: Sequence[str]) -> None:
    """Make projects of the named git repositories that have no memory files, for their conversations."""
    for root in bare_repositories(paths):
        register_folder(root)


def ingest_with_progress(checkouts: Sequence[Checkout], *, history: bool = False) -> Iterator[IngestResult]:
    for checkout in checkouts:
        with progress_bar(checkout.project.slug) as progress:
            result = try_ingest(checkout, progress)
        if result.is_gone:
            continue
        if history and not result.error:
            try:
                with progress_bar(f"{checkout.project.slug}, past versions") as progress:
                    result.past = ingest_history(Actor.shell(), checkout, progress)
            except HubError as error:
                result.error = f"its files are stored, but not their history: {error}"
        yield result


def gather_with_progress(projects: Collection[Project], *, ask: bool = False) -> dict[Project, Gathered]:
    if ask and projects:
        ask_for_conversations(Actor.shell(), projects)
    with progress_bar("conversations") as progress:
        return keep_current(projects, progress, tells=True)


def invitation_to_ask(projects: Collection[Project]) -> str:
    words = invitation(Actor.shell(), projects)
    return words and (
        f"{words}\n  To keep and search yours, in private: memoryhub ingest --conversations"
        "\n  Not to be asked again: memoryhub conversations decline"
    )


def index_results(results: Sequence[IngestResult], gathered: Mapping[Project, Gathered]) -> None:
    """Index what was ingested. If that is much, a second process writes the keywords as the passages come."""
    projects = [result.checkout.project for result in results]
    projects += Project.objects.filter(parent__in=gathered) if gathered else ()
    files = sum(len(result.changes.added) for result in results)
    is_much = files >= _MANY_FILES or sum(each.size for each in gathered.values()) >= _MANY_RECORD_BYTES
    if not is_much or os.cpu_count() == 1:
        refresh_index(projects)
        return
    helper = Child(["worker", "--of-ingest"])
    helper.start()
    try:
        began = time.monotonic()
        index_passages(projects)
        # The helper knows the words by now, and writes the rest sooner than we would. It may also be failing.
        _await_keywords(projects, seconds=time.monotonic() - began)
        refresh_index(projects)
    finally:
        helper.ask_to_stop()
        helper.await_end()


def _await_keywords(projects: Sequence[Project], seconds: float) -> None:
    deadline, stamps = time.monotonic() + seconds, read_stamps([project.pk for project in projects])
    # With no time to write in, this only tells which are behind.
    while follow_keywords(stamps, -math.inf) and time.monotonic() < deadline:
        time.sleep(0.02)


def keep_writing_keywords() -> NoReturn:
    while True:
        follow_keywords(read_stamps(), math.inf)
        time.sleep(0.05)


def summary_line(result: IngestResult) -> str:
    checkout, changes = result.checkout, result.changes
    name = checkout.project.slug if checkout.is_primary else f"{checkout.project.slug} ({checkout.path})"
    if result.error:
        return f"{name}: {result.error}"
    news = {"new": changes.added, "changed": changes.changed, "gone": changes.gone}
    news_text = ", ".join(f"{len(paths):,} {word}" for word, paths in news.items() if paths) or "no change"
    documents = count(checkout.documents.present().count(), "document")
    savings = (
        f"\n  Rotating {each.logbook} would save about {each.tokens_saved:,} tokens at every start: "
        f"memoryhub rotate {shlex.quote(f'{checkout.path}/{each.logbook}')}"
        for each in checkout.logbooks
        if each.due and not each.rotates
    )
    past = f"; {result.past}" if result.past else ""
    sessions = f", {count(number, 'session')}" if (number := checkout.project.sessions.count()) else ""
    return f"{name}: {documents} ({news_text}){sessions}{past}{''.join(savings)}"
