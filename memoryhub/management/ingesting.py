"""The ingest that `ingest` and `serve` run, as a person sees it."""

import shlex
from collections.abc import Iterator, Sequence

from memoryhub.archive.ingest import IngestResult, try_ingest
from memoryhub.archive.models import Checkout
from memoryhub.core.text import count
from memoryhub.management.terminal import progress_bar


def ingest_with_progress(checkouts: Sequence[Checkout]) -> Iterator[IngestResult]:
    for checkout in checkouts:
        with progress_bar(checkout.project.slug) as progress:
            result = try_ingest(checkout, progress)
        if not result.is_gone:
            yield result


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
    sessions = count(checkout.project.sessions.count(), "session")
    return f"{name}: {documents} ({news_text}), {sessions}{''.join(savings)}"
