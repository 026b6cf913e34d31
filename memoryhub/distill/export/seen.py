"""Stamps what a page showed, so that its form applies to that alone or is told what has changed."""

import re
from collections.abc import Iterator
from difflib import unified_diff

from django.db.models import Max, QuerySet

from memoryhub.archive.models import Project, Revision
from memoryhub.archive.reading import shown_lines
from memoryhub.core.errors import ConflictError
from memoryhub.core.notices import name_some
from memoryhub.core.text import sha256
from memoryhub.distill.entries.scope import entries_in
from memoryhub.distill.models import EntryChange
from memoryhub.folders.memory_export import block_paths, shortened

_STAMP = re.compile(r"([0-9a-f]{16})-([0-9]{1,15})-([0-9]{1,15})")
_LINES_NAMED = 2


def this_moment() -> str:
    """Note how far the histories of entries and files have got, before a page reads them."""
    last_change = EntryChange.objects.aggregate(last=Max("pk", default=0))["last"]
    last_revision = Revision.with_past.aggregate(last=Max("pk", default=0))["last"]
    return f"{last_change}-{last_revision}"


def stamp_of(shown: object, moment: str) -> str:
    return f"{_digest(shown)}-{moment}"


def require_as_seen(project: Project, stamp: str, shown: object) -> None:
    """Raise ConflictError unless what would be shown now is what was shown under this stamp."""
    seen = _STAMP.fullmatch(stamp)
    if seen and seen[1] == _digest(shown):
        return
    news = [*_entry_news(project, int(seen[2])), *_file_news(project, int(seen[3]))] if seen else []
    what = name_some(news, separator="; ") or "its settings were changed, or this was decided already"
    raise ConflictError(f"Nothing was done in {project}. Since you opened that page, {what}.")


def _digest(shown: object) -> str:
    return sha256(repr(shown).encode())[:16]


def _changes(project: Project) -> QuerySet[EntryChange]:
    return EntryChange.objects.filter(entry__in=entries_in([project], team=project.team_memory).values("pk"))


def _entry_news(project: Project, last_seen: int) -> Iterator[str]:
    changes = _changes(project).filter(pk__gt=last_seen).select_related("entry").order_by("pk")
    # The wording of today: an earlier one may have been another project's alone.
    for change in {each.entry_id: each for each in changes}.values():
        yield f"{change.who} {change.verb} #{change.entry_id} (“{shortened(change.entry.text)}”)"


def _file_news(project: Project, last_seen: int) -> Iterator[str]:
    revisions = Revision.objects.filter(document__project=project, pk__gt=last_seen)
    paths = block_paths(set(revisions.values_list("document__path", flat=True)))
    since = revisions.filter(document__path__in=paths).select_related("document").order_by("pk")
    for latest in {each.document_id: each for each in since}.values():
        path = latest.document.path
        if latest.cause == Revision.Cause.EXPORT:
            yield f"{path} was published"
            continue
        earlier = latest.document.revisions.filter(pk__lte=last_seen).order_by("-pk").first()
        before, after = (shown_lines(one.blob) if one and one.blob else [] for one in (earlier, latest))
        differing = [line for line in unified_diff(before, after, n=0) if line[1:].strip()][2:]
        named = [
            f"{'gained' if line[0] == '+' else 'lost'} “{shortened(line[1:].strip())}”"
            for line in differing
            if line[0] in "+-"
        ]
        more = ", among other changes" if len(named) > _LINES_NAMED else ""
        yield f"{path} {' and '.join(named[:_LINES_NAMED]) or 'was saved again'}{more}"
