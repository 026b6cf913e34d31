"""What the desk's pages read from a request."""

import re
from collections.abc import Sequence

from django.http import QueryDict

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Project, Role
from memoryhub.core.errors import UsageError
from memoryhub.distill.entries.citations import Lines, locate_blob_lines
from memoryhub.distill.entries.versions import lock_entry
from memoryhub.distill.models import MemoryEntry, Status
from memoryhub.distill.review.repeats import MOST_ALONG
from memoryhub.web.access import HubRequest

MAX_SOURCES = 50

_NUMBER = re.compile(r"[0-9]{1,15}")
_SOURCE = re.compile(r"([\w~-]+):([0-9a-f]{64}):([0-9]{1,9})-([0-9]{1,9})")


def numbers(data: QueryDict, name: str) -> list[int]:
    return [int(value) for value in data.getlist(name) if _NUMBER.fullmatch(value)]


def number(data: QueryDict, name: str) -> int | None:
    return next(reversed(numbers(data, name)), None)


def require_as_shown(actor: Actor, data: QueryDict, entry: MemoryEntry) -> None:
    """Hold an entry that a form showed beside its own subject, and refuse if it has changed since."""
    lock_entry(actor, entry, *Status, version=number(data, f"version-{entry.pk}"))


def chosen_projects(request: HubRequest, role: Role) -> Sequence[Project]:
    """Return the project in the address, or all in which the actor has that role, with their companions."""
    slug = request.GET.get("project")
    chosen = [request.actor.project(slug, role, or_companion=True)] if slug else None
    return list(request.actor.sources(role, of=chosen))


def cards_along(data: QueryDict) -> list[int]:
    """Read the ids of the cards that were offered as one."""
    return [int(each) for each in data.get("along", "").split("-") if _NUMBER.fullmatch(each)][:MOST_ALONG]


def along_key(cards: Sequence[int]) -> str:
    return "-".join(map(str, cards))


def source_key(lines: Lines) -> str:
    return f"{lines.project.slug}:{lines.blob_id}:{lines.start}-{lines.end}"


def read_sources(actor: Actor, data: QueryDict) -> list[Lines]:
    keys = list(dict.fromkeys(data.getlist("source")))
    if len(keys) > MAX_SOURCES:
        raise UsageError(f"At most {MAX_SOURCES} sources can be cited in one step.")
    sources = []
    for key in keys:
        if not (found := _SOURCE.fullmatch(key)):
            raise UsageError("That is not the address of some lines.")
        project = _holder(actor, actor.project(found[1], or_companion=True), found[2])
        sources.append(locate_blob_lines(actor, project, found[2], int(found[3]), int(found[4])))
    return sources


def _holder(actor: Actor, project: Project, blob_id: str) -> Project:
    """Follow a conversation that has been shared, or made private, since the page was drawn."""
    if not project.parent_id:
        return project
    holders = actor.sources(of=[project]).filter(parent__isnull=False, documents__revisions__blob=blob_id)
    return max(holders.distinct(), key=lambda each: each == project, default=project)
