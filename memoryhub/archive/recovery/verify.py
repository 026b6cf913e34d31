"""Checks waves, in the database and on disk, against their checksums. It writes nothing."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from memoryhub.archive.logbooks import logbooks_to_read
from memoryhub.archive.models import Blob, Checkout, ColdWave, Document, Loss, Project
from memoryhub.archive.models.contents import DamagedContentError
from memoryhub.archive.reading import batches
from memoryhub.archive.recovery.seals import (
    Difference,
    Hashes,
    allow_for_git,
    checked_content,
    compare_with_seals,
    ignored_in_wave,
    load_seals,
)
from memoryhub.archive.screening import Screen, masked_name
from memoryhub.archive.waves import waves_on_disk
from memoryhub.core.checksums import wave_digest
from memoryhub.core.errors import HubError
from memoryhub.core.git import read_git_state
from memoryhub.core.layout import CHECKSUMS_FILE
from memoryhub.core.text import count, read_lines, sha256
from memoryhub.core.waves import WaveFolder, group_by_wave, locate_in_wave
from memoryhub.folders.disk import project_lock, read_file, unsettled_wave
from memoryhub.folders.disk.paths import is_relative
from memoryhub.folders.listing import list_memory
from memoryhub.formats.plan import RotationUnit
from memoryhub.formats.registry import classify_all, rotation_units

_CHECKSUM_LINE = re.compile(r"([0-9a-f]{64}) [ *](?:\./)?(.+)")
_HOLDS_REDACTED = "still holds text that was redacted; pull the redacted files, or run `redact` again"
_KEPT_BY_GIT = "absent from this branch or clone, since git ignores part of the wave"


class Problem(StrEnum):
    CHANGED = "changed"
    MISSING = "missing"
    EXTRA = "extra"
    CORRUPT = "corrupt"
    UNREADABLE = "unreadable"
    # These harm no sealed byte, so they are reported but are not damage.
    ABSENT = "absent"
    UNSEALED = "unsealed"
    DANGLING = "dangling"
    REDACTED = "redacted"


_HARMLESS = {Problem.ABSENT, Problem.UNSEALED, Problem.DANGLING, Problem.REDACTED}


@dataclass(frozen=True)
class Finding:
    """A problem that verification found.

    `path` is within the wave, or for a pointer within the project. `folder` is None for the database.
    """

    problem: Problem
    wave: str
    path: str
    message: str
    folder: str | None = None

    def __str__(self) -> str:
        subject = self.wave if self.problem is Problem.DANGLING else f"{self.wave}/{self.path}".strip("/")
        return f"{subject}: {self.message}" if subject else self.message

    @property
    def is_damage(self) -> bool:
        return self.problem not in _HARMLESS


@dataclass
class Verification:
    project: Project
    waves: int = 0
    files: int = 0
    findings: list[Finding] = field(default_factory=list)

    @property
    def is_damaged(self) -> bool:
        return any(finding.is_damage for finding in self.findings)

    def as_json(self) -> dict[str, Any]:
        return {
            "slug": self.project.slug,
            "ok": not self.is_damaged,
            "waves": self.waves,
            "files": self.files,
            "findings": [vars(finding) | {"damage": finding.is_damage} for finding in self.findings],
        }


def verify_project(project: Project) -> Verification:
    seals = load_seals(project)
    every_seal = {seal: hashes for named in seals.values() for seal, hashes in named.items()}
    findings = list(_check_database(every_seal))
    for checkout in project.checkouts.local():
        if checkout.is_primary or checkout.root.exists():
            try:
                with project_lock(checkout.root):
                    findings += _Folder(checkout).check()
            except HubError as error:
                findings.append(Finding(Problem.UNREADABLE, "", "", str(error), checkout.path))
    for checkout in project.checkouts.exclude(user=None):
        findings += _check_as_synced(checkout, seals)
    return Verification(project, len(seals), sum(map(len, every_seal.values())), findings)


def is_elsewhere(checkout: Checkout, wave: str, branch: str) -> bool:
    """Whether a wave with no folder in a checkout belongs to another branch or clone, or was let go."""
    absences = Counter(checkout.documents.filter(wave=wave).values_list("absence", flat=True))
    if "" in absences:
        return branch != checkout.branch
    states = set(
        Loss.objects.filter(document__checkout=checkout, document__wave=wave).values_list("state", flat=True)
    )
    if Loss.State.DISMISSED in states and Loss.State.OPEN not in states:
        return True
    # One file may have gone in one way, and the wave later in the other.
    return absences[Document.Absence.BRANCH] >= absences[Document.Absence.DELETED]


def _check_as_synced(checkout: Checkout, seals: dict[str, dict[ColdWave, Hashes]]) -> Iterator[Finding]:
    """Compare the waves on a teammate's machine, as it last sent them, with their seals."""
    for name, found in sorted(waves_on_disk(checkout).items()):
        if name in seals:
            difference = allow_for_git(checkout, compare_with_seals(seals[name].items(), found))
            yield from _findings_in(difference, checkout.location)


def _findings_in(difference: Difference, folder: str) -> Iterator[Finding]:
    for problem, paths, message in (
        (Problem.CHANGED, difference.changed, "changed since it was sealed"),
        (Problem.MISSING, difference.missing, "missing from the folder"),
        (Problem.EXTRA, difference.extra, "extra: added after the wave was sealed"),
    ):
        yield from (Finding(problem, difference.seal.name, path, message, folder) for path in paths)


def _check_database(seals: dict[ColdWave, Hashes]) -> Iterator[Finding]:
    sound = set()
    for batch in batches({digest for hashes in seals.values() for digest in hashes.values()}, 16):
        for blob in Blob.objects.filter(pk__in=batch):
            with suppress(DamagedContentError):
                sound.add(sha256(checked_content(blob)))
    for seal, hashes in seals.items():
        if wave_digest(hashes) != seal.digest:
            yield Finding(Problem.CORRUPT, seal.name, "", "its list of files in the database was altered")
        for path in sorted(path for path in hashes if hashes[path] not in sound):
            yield Finding(Problem.CORRUPT, seal.name, path, "the database's copy does not match its checksum")


class _Folder:
    """One checkout, read afresh: what ingest remembers of it is not evidence."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self.branch = read_git_state(checkout.root).branch
        self.seals = load_seals(checkout.project)
        self.screen = Screen(checkout.project)
        self.findings: list[Finding] = []

    def check(self) -> list[Finding]:
        logbooks = logbooks_to_read(self.checkout, self.checkout.root)
        listing = list_memory(self.checkout.root, logbooks=logbooks)
        waves = group_by_wave({masked_name(path): path for path in listing.files})
        for name, reasons in group_by_wave(listing.skipped).items():
            for path, reason in reasons.items():
                self._note(Problem.UNSEALED, name, path, reason)

        for name in sorted({*waves, *self.seals}):
            self._check_wave(name, waves.get(name, {}))
        live = (path for path in listing.files if not locate_in_wave(path))
        for unit in rotation_units(classify_all(live, logbooks)):
            for path in unit.rewritten:
                self._check_pointers(unit, path, {name.lower() for name in (*waves, *self.seals)})
        return self.findings

    def _check_wave(self, name: str, paths: dict[str, str]) -> None:
        found = {inner: sha256(self._read(path)) for inner, path in paths.items()}
        marked = self.screen.replacements(found.values())
        named = {inner for inner in found if self.screen.scrubber.text(inner) != inner}
        holding = {inner for inner, digest in found.items() if digest in marked} | named
        found = {
            self.screen.scrubber.text(inner): marked.get(digest, digest) for inner, digest in found.items()
        }
        for inner in sorted(holding - {CHECKSUMS_FILE}):
            self._note(Problem.REDACTED, name, self.screen.scrubber.text(inner), _HOLDS_REDACTED)
        if name not in self.seals:
            step = (
                "rotate" if name == WaveFolder.at(unsettled_wave(self.checkout.root) or "").name else "ingest"
            )
            self._note(Problem.UNSEALED, name, "", f"not sealed in the database yet; run `{step}`")
        elif not found and is_elsewhere(self.checkout, name, self.branch):
            self._note(Problem.ABSENT, name, "", "absent from this branch or clone; the hub has it")
        elif (difference := self._difference(name, found)).paths:
            self.findings += _findings_in(difference, self.checkout.path)
            return
        elif difference.absent:
            self._note(Problem.ABSENT, name, "", f"{count(len(difference.absent), 'file')} {_KEPT_BY_GIT}")
            return
        elif difference.seal.origin == ColdWave.Origin.ACCEPTED:
            return
        if CHECKSUMS_FILE in paths and not holding:
            self._check_own_list(name, self._read(paths[CHECKSUMS_FILE]), found)

    def _difference(self, name: str, found: Hashes) -> Difference:
        return allow_for_git(self.checkout, compare_with_seals(self.seals[name].items(), found))

    def _check_own_list(self, name: str, checksums: bytes, found: Hashes) -> None:
        """Check a wave against its own SHA256SUMS, to catch what was done before this hub first saw it."""
        listed = {
            masked_name(line[2]): line[1]
            for line in map(_CHECKSUM_LINE.fullmatch, read_lines(checksums))
            if line
        }
        lacking = {path for path in listed.keys() - found.keys() if is_relative(path)}
        if absent := ignored_in_wave(self.checkout, name, lacking):
            self._note(Problem.ABSENT, name, "", f"{count(len(absent), 'file')} {_KEPT_BY_GIT}")
        for path, digest in listed.items():
            if found.get(path) != digest and path not in (CHECKSUMS_FILE, *absent):
                problem = Problem.CHANGED if path in found else Problem.MISSING
                advice = f"put the original back, or correct {CHECKSUMS_FILE}, then accept the wave"
                self._note(problem, name, path, f"{problem} before this hub first saw it; {advice}")

    def _check_pointers(self, unit: RotationUnit, path: str, waves: set[str]) -> None:
        for pointer in unit.pointers(path, read_lines(self._read(path))):
            if pointer.wave.lower() not in waves:
                message = f"dangling pointer: line {pointer.line} of {path} names it, but it does not exist"
                self._note(Problem.DANGLING, pointer.wave, path, message)

    def _read(self, path: str) -> bytes:
        return read_file(self.checkout.root, path) or b""

    def _note(self, problem: Problem, wave: str, path: str, message: str) -> None:
        self.findings.append(Finding(problem, wave, path, message, self.checkout.path))
