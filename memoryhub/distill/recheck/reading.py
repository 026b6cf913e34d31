"""Reads the sessions for reversals of the active entries, and stores where those stand.

That is done again for an entry only if it has changed, or a passage that has changed reverses or repeats it.
"""

from collections.abc import Iterable, Sequence
from uuid import UUID

from django.db import transaction

from memoryhub.archive.claims import claim
from memoryhub.archive.models import Project
from memoryhub.core.text import sha256
from memoryhub.distill.entries.scope import active_entries
from memoryhub.distill.models import LaterReading, MemoryEntry
from memoryhub.distill.recheck.origins import Origins
from memoryhub.distill.recheck.reversals import Found, wording_of
from memoryhub.distill.review.known import entries_mark, with_entries_mark
from memoryhub.search.bearings import has_grounds_in, read_later
from memoryhub.search.inquiries import moments_of
from memoryhub.search.keywords import KeywordIndex, open_keywords
from memoryhub.search.mirror import changed_since, read_stamps
from memoryhub.search.models import IndexState, Passage
from memoryhub.search.rows import rows_by_id

# Raise it when sentences are cut or compared otherwise: each hub then reads again by itself.
_VERSION = 1
# The weights of words hardly move until a project has grown or shrunk by this share.
_DRIFT = 0.03


def reading_mark(project: Project) -> str:
    """Give a text that changes with the entries of a project that `with_entries_mark` has annotated."""
    return f"{_VERSION} {entries_mark(project)}"


def read_for_reversals(projects: Iterable[Project]) -> None:
    """Bring these projects' stored reversals up to date, except those that another process has claimed."""
    ids = [project.pk for project in projects]
    indexes, behind = open_keywords(read_stamps(ids))
    # The mark is read before the entries, so that a change meanwhile leaves it stale.
    for project in with_entries_mark(Project.objects.filter(pk__in=indexes.keys() - behind)):
        with claim(f"reversals-{project.pk}") as is_ours:
            if is_ours:
                _renew(project, indexes[project.pk])


def _renew(project: Project, index: KeywordIndex) -> None:
    former = LaterReading.objects.filter(pk=project.pk).first()
    stamp, mark = UUID(index.stamp), reading_mark(project)
    if former and (former.passages_stamp, former.entries) == (stamp, mark):
        return
    entries = list(active_entries(project.home))
    found = _read(project, entries, index, former) if entries else {}
    with transaction.atomic():
        if list(IndexState.objects.select_for_update().filter(pk=project.pk)):
            LaterReading(index_id=project.pk, passages_stamp=stamp, entries=mark, found=found).save()


def _read(
    project: Project, entries: Sequence[MemoryEntry], index: KeywordIndex, former: LaterReading | None
) -> dict[str, Found]:
    changed = changed_since(former.passages_stamp.hex, project.pk) if former else None
    if former is None or changed is None or len(changed) > _DRIFT * index.size:
        known, changed = {}, set()
    else:
        known = {key: Found(*fields) for key, fields in former.found.items()}
    texts = [text for (text,) in rows_by_id(Passage, changed, "text")]
    origins = Origins(entries, project)
    subjects = {entry: origins.subject(entry) for entry in entries}
    moments = moments_of(list(subjects.values()))

    def mark(entry: MemoryEntry) -> tuple[str, str]:
        return wording_of(entry), sha256(repr((_VERSION, moments[subjects[entry]])).encode())[:16]

    def still_holds(entry: MemoryEntry, found: Found) -> bool:
        return (
            (found.wording, found.origin) == mark(entry)
            and abs(index.size - found.size) <= _DRIFT * found.size
            and changed.isdisjoint(found.grounds)
            and not has_grounds_in(texts, subjects[entry], index)
        )

    kept = {
        entry: found for entry in entries if (found := known.get(str(entry.pk))) and still_holds(entry, found)
    }
    unread = {entry: subject for entry, subject in subjects.items() if entry not in kept}
    readings = read_later({subject: moments[subject] for subject in unread.values()}, {project.pk: index})
    for entry, subject in unread.items():
        said, grounds = readings[subject]
        reversals = [(each.passage, each.facet.session, each.position) for each in said if each.reverses]
        kept[entry] = Found(*mark(entry), index.size, sorted(grounds), reversals)
    return {str(entry.pk): found for entry, found in kept.items()}
