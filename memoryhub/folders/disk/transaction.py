"""Applies a set of edits, with or without a wave, and finishes a set that was interrupted."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from memoryhub.core.errors import HubError
from memoryhub.core.git import GitError
from memoryhub.core.layout import AGENTS_FOLDER
from memoryhub.core.notices import Notice, NoticeKind
from memoryhub.folders.disk import system
from memoryhub.folders.disk.beside_git import GitSide
from memoryhub.folders.disk.journal import STAGED_WAVE, Intent, Journal
from memoryhub.folders.disk.lock import project_lock
from memoryhub.folders.disk.paths import check_relative, explain_errors, require_writable, resolve_inside
from memoryhub.folders.disk.scratch import Purpose, make_scratch, own_scratches, remove_scratch
from memoryhub.folders.disk.staging import Edit, NewWave, draft_journal, holds_wave, stage
from memoryhub.folders.disk.swap import Swap
from memoryhub.formats.registry import is_memory, may_be_logbook

# Time for a writer that opened a file just before it was swapped to finish writing.
GRACE_SECONDS = 0.2


@dataclass(frozen=True)
class Outcome:
    """What a job changed, and what it left.

    If someone wrote to a file meanwhile, the job is taken back: whole, unless that would undo a write.
    """

    changed: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    conflict_copies: list[str] = field(default_factory=list)
    wave: str | None = None
    note: dict[str, Any] = field(default_factory=dict)
    # Git switched, reset or stashed the files under the job, which therefore ended with nothing done.
    gave_way: bool = False

    @property
    def notices(self) -> list[Notice]:
        return list(map(conflict_copy_notice, self.conflict_copies))

    @property
    def warnings(self) -> list[str]:
        return list(map(str, self.notices))


def conflict_copy_notice(path: str) -> Notice:
    message = f"{path} holds what an agent wrote while the hub was writing"
    return Notice.about(NoticeKind.CONFLICT_COPY, path, message, "Merge it, then delete it")


Recorder = Callable[[Outcome], None]


def apply_edits(
    root: Path,
    edits: Sequence[Edit],
    *,
    wave: NewWave | None = None,
    job: Purpose = Purpose.WRITE,
    note: dict[str, Any] | None = None,
    record: Recorder | None = None,
) -> Outcome:
    """Put the wave in place, then swap each file.

    If anything changed, `record` is called before the journal is cleared. After a kill it is called by
    `finish_interrupted`, with the same `note`, perhaps for the second time.
    """
    root = Path(os.path.realpath(root))
    edits = [edit for edit in edits if edit.before != edit.after]
    with project_lock(root), explain_errors(f"write in {root}"):
        earlier = finish_interrupted(root, job=job, record=record) or Outcome()
        if not edits:
            return Outcome(conflict_copies=earlier.conflict_copies)
        journal = draft_journal(root, edits, wave, note or {})
        _require_memory(journal, job)
        all_in_agents = all(intent.target.startswith(f"{AGENTS_FOLDER}/") for intent in journal.intents)
        require_writable(parent := root / AGENTS_FOLDER if all_in_agents else root)
        scratch = make_scratch(parent, job)
        try:
            stage(root, scratch, journal, edits, wave)
        except OSError:
            with suppress(OSError):
                remove_scratch(scratch)
            raise
        outcome = _Transaction(root, scratch, journal).finish(record)
        return replace(outcome, conflict_copies=earlier.conflict_copies + outcome.conflict_copies)


def finish_interrupted(
    root: Path, *, job: Purpose = Purpose.WRITE, record: Recorder | None = None
) -> Outcome | None:
    """Finish or take back what a killed job of this machine left. With nothing left, no file is opened."""
    root, outcome = Path(os.path.realpath(root)), None
    with explain_errors(f"finish the interrupted work in {root}"):
        for scratch in own_scratches(root, job):
            with project_lock(root):
                if journal := Journal.load(scratch):
                    _require_memory(journal, job)
                    outcome = _Transaction(root, scratch, journal).resume(record)
                else:
                    remove_scratch(scratch)
    return outcome


def _require_memory(journal: Journal, job: Purpose) -> None:
    for intent in journal.intents:
        is_ours = is_memory(check_relative(intent.path)) or may_be_logbook(intent.path)
        if job is not Purpose.CONNECT and not is_ours:
            raise HubError(f"{intent.path} is not a memory file, and is not written")


class _Transaction:
    """Takes a journal to its end from wherever it stands, so a first run and a recovery are the same code."""

    def __init__(self, root: Path, scratch: Path, journal: Journal) -> None:
        self.root, self.scratch, self.journal = root, scratch, journal
        self.swaps = [
            Swap(intent, self._live(intent), scratch / str(slot))
            for slot, intent in enumerate(journal.intents)
        ]
        self.wave = resolve_inside(root, journal.wave, folder=True) if journal.wave else None
        self.git = GitSide(root, journal, self.swaps, self.wave)

    def resume(self, record: Recorder | None) -> Outcome:
        """As `finish`, unless git has switched, reset or stashed the files since the job began."""
        if self.journal.verdict != []:
            self._mend()
            if self._is_overtaken():
                self._give_way()
        return self.finish(record)

    def finish(self, record: Recorder | None) -> Outcome:
        if self.journal.verdict is None:
            self._decide_or_give_up()
        verdict = self.journal.verdict or []
        outcome = Outcome(
            changed=verdict,
            unchanged=[swap.intent.path for swap in self.swaps if swap.intent.path not in verdict],
            wave=self.journal.wave if verdict else None,
            note=self.journal.note,
            gave_way=self.journal.overruled is not None,
        )
        if verdict and record:
            record(outcome)
        self._clear()
        copies = [copy for swap in self.swaps for copy in swap.conflict_copies]
        return replace(outcome, conflict_copies=[copy.relative_to(self.root).as_posix() for copy in copies])

    def _decide_or_give_up(self) -> None:
        """After an error, leave the folder as it was if we can, and to the next run if we cannot."""
        try:
            standing = self._decide()
        except (OSError, GitError):
            with suppress(OSError, GitError):
                self._mend()
                if self._is_reversible() and not self._take_back(self.swaps):
                    self._pronounce([])
                    self._clear()
            raise
        if self.journal.verdict is None:
            self._pronounce(standing)

    def _decide(self) -> list[Swap]:
        """Carry the job through or take it back, and return the swaps that stand."""
        self._mend()
        if self._contested() and self._is_reversible():
            return self._take_back(self.swaps)
        if not self._place_wave():
            self._take_back(self.swaps)
            return []  # with no wave to hold it, old text that could not go back is kept as a copy
        # Before the first cut, so that there is no moment at which `git commit -a` takes one without it.
        self.git.stage()
        for swap in self.swaps:
            swap.go_forward()
        if any(swap.intent.path in self.journal.for_git for swap in self.swaps):
            self.git.stage()
        self._settle()
        if self.git.has_left_branch() or not self._holds_wave():
            self._give_way()
            return []
        if contested := self._contested():
            return self._take_back(self.swaps if self._is_reversible() else contested)
        return self.swaps

    def _is_overtaken(self) -> bool:
        if not self.git.repository:
            return False
        is_placed = not (self.scratch / STAGED_WAVE).exists()
        if self.git.has_left_branch() or (is_placed and not self._holds_wave()):
            return True
        overruled = self.git.overruled_swaps()
        is_undone = any(system.digest(swap.live) != swap.intent.after for swap in overruled)
        return is_undone and not self.git.is_wave_committed()

    def _give_way(self) -> None:
        """End the job with nothing recorded: leave git's files to git, and put the others back."""
        overruled = self.git.overruled_swaps()
        others = [swap for swap in self.swaps if swap.holds_old_file() and swap not in overruled]
        # A list, so that one file that cannot go back does not stop the others.
        if all([swap.go_back() for swap in others]):  # noqa: C419
            self._settle()
            self._withdraw_wave()
        self.journal = replace(self.journal, overruled=[swap.intent.path for swap in overruled])
        self._pronounce([])

    def _pronounce(self, standing: list[Swap]) -> None:
        journal = replace(self.journal, verdict=[swap.intent.path for swap in standing])
        journal.save(self.scratch)
        self.journal = journal

    def _place_wave(self) -> bool:
        if not self.wave:
            return True
        if self.journal.wave_is_new:
            if (self.scratch / STAGED_WAVE).exists() and not any(self.wave.glob("*")):
                system.make_folders(self.wave.parent)
                os.rename(self.scratch / STAGED_WAVE, self.wave)
            if self.wave.exists():
                system.sync_folder(self.wave.parent)
        return self._holds_wave()

    def _holds_wave(self) -> bool:
        return not self.wave or holds_wave(self.wave, self.journal.wave_hashes)

    def _take_back(self, swaps: list[Swap]) -> list[Swap]:
        """Take back these swaps, and return those that still stand. If none does, the wave goes too."""
        standing = [swap for swap in self.swaps if swap.is_traded()]
        returning = [swap for swap in standing if swap in swaps]
        for swap in sorted(returning, key=Swap.is_contested, reverse=True):
            if swap.go_back():
                standing.remove(swap)
            elif swap.is_contested():
                break  # written to on both sides of the swap: the wave has to stay, so the rest may too
        if returning:
            self._settle()
        if not standing:
            self._withdraw_wave()
        return standing

    def _withdraw_wave(self) -> None:
        """Take away the wave that this job placed, or what git has left of it, unless it was committed."""
        if not (self.wave and self.journal.wave_is_new) or (self.scratch / STAGED_WAVE).exists():
            return
        files = (path for path in self.wave.rglob("*") if not path.is_dir())
        found = {path.relative_to(self.wave).as_posix(): system.digest(path) for path in files}
        if found.items() <= self.journal.wave_hashes.items() and not self.git.is_wave_committed():
            self.git.unstage()
            if self.wave.exists():
                os.rename(self.wave, self.scratch / STAGED_WAVE)
                system.sync_folder(self.wave.parent)

    def _settle(self) -> None:
        for folder in sorted({self.scratch, *(swap.live.parent for swap in self.swaps)}):
            if folder.exists():
                system.sync_folder(folder)
        if any(os.path.lexists(swap.slot) for swap in self.swaps):
            time.sleep(GRACE_SECONDS)

    def _clear(self) -> None:
        settled = {*(self.journal.verdict or ()), *(self.journal.overruled or ())}
        for swap in self.swaps:
            swap.clear(stands=swap.intent.path in settled)
        self.git.hide_copies(self.swaps)
        remove_scratch(self.scratch)

    def _mend(self) -> None:
        for swap in self.swaps:
            swap.mend()

    def _contested(self) -> list[Swap]:
        return [swap for swap in self.swaps if swap.is_contested()]

    def _is_reversible(self) -> bool:
        return all(swap.is_reversible() for swap in self.swaps)

    def _live(self, intent: Intent) -> Path:
        """Return the path of an intent's live file.

        It is checked again, since a journal may be found long after it was written.
        """
        target = self.root / check_relative(intent.target)
        if Path(os.path.realpath(target.parent)) != target.parent:
            raise HubError(f"{intent.path} now lies behind a link. Remove that, or {self.scratch}")
        return target
