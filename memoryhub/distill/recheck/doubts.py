"""The four kinds of evidence against an entry."""

from dataclasses import dataclass
from datetime import date
from typing import Any, ClassVar

from memoryhub.archive.models import Project
from memoryhub.core.text import sha256
from memoryhub.distill.models import MemoryEntry
from memoryhub.distill.recheck.clashes import Clash, Relation
from memoryhub.search.results import Later
from memoryhub.search.subjects import subject_words


@dataclass(frozen=True)
class Doubt:
    kind: ClassVar[str]
    entry: MemoryEntry
    # The ids of the projects that it concerns.
    projects: frozenset[int]

    @property
    def key(self) -> str:
        """Name this evidence against this wording. A confirmation holds for the keys that it was given."""
        return sha256(repr(self._identity()).encode())[:16]

    def as_json(self) -> dict[str, Any]:
        return {"kind": self.kind, "message": str(self), **self._details()}

    def _identity(self) -> object:
        return self.kind, _wording_of(self.entry)

    def _details(self) -> dict[str, Any]:
        raise NotImplementedError


@dataclass(frozen=True)
class Clashing(Doubt):
    kind = "clash"
    other: MemoryEntry
    relation: Relation
    may_retire_other: bool

    def __str__(self) -> str:
        return str(Clash(self.other, self.relation))

    def _identity(self) -> object:
        # The same from either side.
        return sorted(map(_wording_of, (self.entry, self.other)))

    def _details(self) -> dict[str, Any]:
        return {"id": self.other.pk, "relation": str(self.relation), "text": self.other.text}


@dataclass(frozen=True)
class Reversed(Doubt):
    kind = "reversal"
    later: Later

    def __str__(self) -> str:
        return str(self.later)

    def _identity(self) -> object:
        # Nothing of the sentence's own text, which may yet be redacted, nor its place, which rotation moves.
        session, words = self.later.session, subject_words(self.later.text)
        shared = len(words & subject_words(self.entry.text))
        return super()._identity(), session.key, session.date, shared, len(words)

    def _details(self) -> dict[str, Any]:
        return self.later.as_json()


@dataclass(frozen=True)
class FileGone(Doubt):
    kind = "file-gone"
    name: str
    project: Project
    day: date
    commit: str

    def __str__(self) -> str:
        when = (
            f"deleted on {self.day}, in commit {self.commit[:7]}" if self.commit else f"noticed on {self.day}"
        )
        return f"{self.name} is gone from {self.project} ({when})"

    def _identity(self) -> object:
        # Not the commit, which may follow the deletion that was confirmed.
        return super()._identity(), self.entry.text.find(self.name), len(self.name)

    def _details(self) -> dict[str, Any]:
        return {
            "path": self.name,
            "project": self.project.slug,
            "date": str(self.day),
            "commit": self.commit or None,
        }


@dataclass(frozen=True)
class Unconfirmed(Doubt):
    kind = "unconfirmed"
    since: date

    def __str__(self) -> str:
        return f"nobody has confirmed it since {self.since}"

    def _identity(self) -> object:
        return super()._identity(), self.since

    def _details(self) -> dict[str, Any]:
        return {"date": str(self.since)}


def _wording_of(entry: MemoryEntry) -> tuple[int, str]:
    # A backup keeps milliseconds.
    return entry.pk, entry.stated_at.isoformat(timespec="milliseconds")
