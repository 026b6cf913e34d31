"""Gathers the evidence against active entries that no person has answered yet."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from memoryhub.archive.models import Project
from memoryhub.distill.models import Confirmation, MemoryEntry, NamedFile
from memoryhub.distill.recheck.clashes import Relation
from memoryhub.distill.recheck.doubts import Clashing, Doubt, FileGone, Reversed, Unconfirmed
from memoryhub.distill.recheck.gone_files import look_in_folders
from memoryhub.distill.recheck.reach import ActiveMemory
from memoryhub.distill.recheck.reversals import StoredReversals
from memoryhub.folders.named_files import digest_of_name, names_in
from memoryhub.search.stance import read_stance
from memoryhub.search.subjects import subject_words

CONFIRMED_FOR = timedelta(days=180)


@dataclass(frozen=True)
class Recheck:
    """An entry to look at again. Its gravest doubt comes first."""

    entry: MemoryEntry
    doubts: list[Doubt]
    may_curate: bool

    @property
    def shown(self) -> list[Doubt]:
        """Its doubts, with one sentence for each session: the others retell it."""
        firsts: dict[object, Doubt] = {}
        for doubt in self.doubts:
            firsts.setdefault(doubt.later.session if isinstance(doubt, Reversed) else id(doubt), doubt)
        return list(firsts.values())

    def as_json(self) -> dict[str, Any]:
        entry, evidence = self.entry, [doubt.as_json() for doubt in self.shown]
        return {
            "id": entry.pk,
            "version": entry.version,
            "kind": entry.kind,
            "text": entry.text,
            "evidence": evidence,
        }


class Rechecks:
    """The entries to look at again, in a constant number of queries."""

    def __init__(self, memory: ActiveMemory) -> None:
        self._memory = memory
        self._doubts: list[Doubt] = []
        # Whether some sessions have yet to be read for some entry.
        self.is_behind = self.has_unread_sessions = False
        if not memory.entries:
            return
        reversals = StoredReversals(memory.by_source)
        self.has_unread_sessions = reversals.has_unread_sessions
        self.is_behind = reversals.has_unread_sessions or reversals.has_unread_entries
        answered: dict[int, set[str]] = defaultdict(set)
        confirmed_at: dict[int, datetime] = {}
        for each in Confirmation.objects.filter(entry__in=memory.selection.values("pk")).order_by("at"):
            answered[each.entry_id].update(each.evidence)
            confirmed_at[each.entry_id] = each.at
        of_one = [*reversals.doubts(), *gone_files(memory)]
        of_two = _clashes(memory, doubted={doubt.entry for doubt in of_one})
        for doubt in (*of_one, *of_two, *_old(memory, confirmed_at)):
            parties = [doubt.entry, doubt.other] if isinstance(doubt, Clashing) else [doubt.entry]
            if not any(doubt.key in answered[entry.pk] for entry in parties):
                self._doubts.append(doubt)

    def everywhere(self) -> list[Recheck]:
        return self._gather(self._doubts)

    def of_project(self, project: Project) -> list[Recheck]:
        return self._gather(doubt for doubt in self._doubts if project.pk in doubt.projects)

    def of_team(self) -> list[Recheck]:
        return self._gather(
            doubt
            for doubt in self._doubts
            if doubt.entry.is_team or (isinstance(doubt, Clashing) and doubt.other.is_team)
        )

    def _gather(self, doubts: Iterable[Doubt]) -> list[Recheck]:
        by_entry: dict[MemoryEntry, list[Doubt]] = defaultdict(list)
        for doubt in sorted(doubts, key=_gravity):
            by_entry[doubt.entry].append(doubt)
        return [Recheck(entry, own, self._memory.may_curate(entry)) for entry, own in by_entry.items()]


def _gravity(doubt: Doubt) -> int:
    """Order doubts by the harm that they tell of, the worst first."""
    order = [
        Relation.OPPOSITE,
        Reversed.kind,
        FileGone.kind,
        Relation.DIFFERENT,
        Relation.NEAR_COPY,
        Unconfirmed.kind,
    ]
    return order.index(doubt.relation if isinstance(doubt, Clashing) else doubt.kind)


def _clashes(memory: ActiveMemory, doubted: Collection[MemoryEntry]) -> Iterator[Clashing]:
    """Tell of each pair once: under the one that the actor may change, that is in doubt, or that is older."""
    clashes = {entry: found for entry in memory.entries if (found := memory.clashes_with(entry))}
    curated = memory.may_curate
    pairs: set[frozenset[MemoryEntry]] = set()
    for entry in sorted(clashes, key=lambda each: (not curated(each), each not in doubted, each.stated_at)):
        for other, relation in clashes[entry]:
            if (pair := frozenset((entry, other))) not in pairs:
                pairs.add(pair)
                reach = memory.reach_of(entry) & memory.reach_of(other)
                yield Clashing(entry, reach, other, relation, curated(other))


def gone_files(memory: ActiveMemory) -> Iterator[FileGone]:
    """Look for the files that the entries name, and tell of those that were there and are gone."""
    by_project = memory.by_project
    look_in_folders({project: [entry.text for entry in entries] for project, entries in by_project.items()})
    rows = NamedFile.objects.filter(project__in=list(by_project))
    files = {(row.project_id, row.digest): row for row in rows}
    losing = {project_id for (project_id, _), file in files.items() if file.gone_on}
    for project, entries in by_project.items():
        for entry in entries if project.pk in losing else ():
            for name in names_in([entry.text]):
                file = files.get((project.pk, digest_of_name(name)))
                if file and file.gone_on and not _says_it_is_gone(entry.text, name):
                    yield FileGone(entry, frozenset([project.pk]), name, project, file.gone_on, file.commit)


def _says_it_is_gone(text: str, name: str) -> bool:
    return any(subject_words(name) <= turn.left for turn in read_stance(text).turns)


def _old(memory: ActiveMemory, confirmed_at: Mapping[int, datetime]) -> list[Unconfirmed]:
    last = {
        entry: max(entry.stated_at, confirmed_at.get(entry.pk, entry.stated_at)) for entry in memory.entries
    }
    return [
        Unconfirmed(entry, memory.reach_of(entry), timezone.localdate(last[entry]))
        for entry in sorted(last, key=last.__getitem__)
        if timezone.now() - last[entry] > CONFIRMED_FOR
    ]
