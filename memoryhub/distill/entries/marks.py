"""Which lines of a content have been distilled."""

from collections.abc import Collection, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from django.db.models import F, OuterRef, Q, Subquery

from memoryhub.archive.access import Actor
from memoryhub.archive.reading import load_blobs, shown_lines
from memoryhub.distill.entries.scope import visible_citations, visible_entries
from memoryhub.distill.models import Review, Status
from memoryhub.search.models import Occurrence, Source

_EARLIER_CITATIONS = 50


class Mark(NamedTuple):
    project: str
    blob: str
    start: int
    end: int
    entry: int
    text: str


def marks_in(actor: Actor, blob_ids: Collection[str]) -> list[Mark]:
    """Cited lines, also where an edit or a rotation has moved them, and copies of cited statements."""
    cited = visible_citations(actor).filter(blob__in=blob_ids)
    exact = list(cited.values_list("project__slug", "blob", "start_line", "end_line", "entry"))
    exact += _moved(actor, blob_ids)
    copies = _copies(actor, blob_ids)
    known = {(blob, entry) for _, blob, _, _, entry in exact}
    rows = {*exact, *(row for row in copies if (row[1], row[4]) not in known)}

    entries = visible_entries(actor).filter(pk__in={row[4] for row in rows}).exclude(status=Status.REJECTED)
    texts = dict(entries.values_list("pk", "text"))
    return sorted(Mark(*row, texts[row[4]]) for row in rows if row[4] in texts)


def _copies(actor: Actor, blob_ids: Collection[str]) -> list[tuple[str, str, int, int, int]]:
    """Find the statements, and the whole passages, whose text has a verdict that gave it an entry."""

    def entry_under(text_hash: str) -> Subquery:
        reviews = Review.objects.filter(project=OuterRef("passage__project"), text_hash=OuterRef(text_hash))
        return Subquery(reviews.values("entry"))

    places = Occurrence.objects.filter(source__blob__in=blob_ids, source__project__in=actor.sources())
    whole = places.annotate(
        first=F("start_line"), last=F("end_line"), entry=entry_under("passage__text_hash")
    )
    statements = places.annotate(
        first=F("start_line") + F("passage__candidates__start"),
        last=F("start_line") + F("passage__candidates__end"),
        card=F("passage__candidates__text_hash"),
    ).annotate(entry=entry_under("card"))
    columns = ("source__project__slug", "source__blob", "first", "last", "entry")
    return [
        row for each in (whole, statements) for row in each.filter(entry__isnull=False).values_list(*columns)
    ]


def _moved(actor: Actor, blob_ids: Collection[str]) -> list[tuple[str, str, int, int, int]]:
    """Lines cited in another version of a file of that name, which still stand in this one."""
    sources = Source.objects.filter(blob__in=blob_ids, project__in=actor.sources())
    shown = {(pk, blob, _name(path)) for pk, blob, path in sources.values_list("project", "blob", "path")}
    named = reduce(or_, (Q(project=pk, path__endswith=name) for pk, _, name in shown), Q(pk__in=[]))
    pairs = {
        (citation, blob)
        for citation in visible_citations(actor).filter(named).order_by("-pk")[:_EARLIER_CITATIONS]
        for pk, blob, name in shown
        if (citation.project_id, _name(citation.path)) == (pk, name) and citation.blob_id != blob
    }
    needed = {each for citation, blob in pairs for each in (citation.blob_id, blob)}
    lines = {blob.pk: shown_lines(blob) for blob in load_blobs(needed)}
    found = []
    for citation, blob in pairs:
        quote = lines[citation.blob_id][citation.start_line - 1 : citation.end_line]
        # A transcript only grows, and may say the same again further down.
        stays = (
            citation.project.parent_id and lines[blob][citation.start_line - 1 : citation.end_line] == quote
        )
        if start := citation.start_line if stays else _only_place(quote, lines[blob]):
            found.append((citation.project.slug, blob, start, start + len(quote) - 1, citation.entry_id))
    return found


def _only_place(quote: Sequence[str], lines: Sequence[str]) -> int | None:
    above, found, below = "\n".join(["", *lines, ""]).partition("\n".join(["", *quote, ""]))
    return above.count("\n") + 1 if found and found not in f"\n{below}" else None


def _name(path: str) -> str:
    return path.rpartition("/")[2]
