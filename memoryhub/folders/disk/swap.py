"""Trades a live file for another while keeping what came out."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from memoryhub.folders.disk import system
from memoryhub.folders.disk.journal import Intent

# A prefix, since a suffix would leave the copy looking like a ledger or a session file.
CONFLICT_PREFIX = "conflict-copy-"


@dataclass
class Swap:
    """A live name, and a slot in the scratch folder that starts out with the new content.

    Either may be empty, which is how files are created and removed. Going forward and going back are the
    same trade, and where things stand is always read from the two hashes, never remembered.
    """

    intent: Intent
    live: Path
    slot: Path
    conflict_copies: list[Path] = field(default_factory=list)

    def is_traded(self) -> bool:
        return system.digest(self.slot) != self.intent.after

    def holds_old_file(self) -> bool:
        """Whether it is traded, and the slot has not been cleared since."""
        return self.is_traded() and (self.intent.before is None or os.path.lexists(self.slot))

    def is_contested(self) -> bool:
        """Whether someone else wrote to the old file, in its place or after it came out."""
        old_file = self.slot if self.is_traded() else self.live
        return system.digest(old_file) not in (self.intent.before, self.intent.after)

    def is_reversible(self) -> bool:
        return not self.is_traded() or system.digest(self.live) == self.intent.after

    def go_forward(self) -> None:
        if not self.is_traded() and system.digest(self.live) == self.intent.before:
            self._trade(filling=self.intent.after is not None, emptying=self.intent.before is not None)

    def go_back(self) -> bool:
        """Undo the trade. False if the new file has been written to since, and so has to stay."""
        return self.is_reversible() and self._trade(
            filling=os.path.lexists(self.slot), emptying=self.intent.after is not None
        )

    def mend(self) -> None:
        """Complete a trade that was made in several steps and stopped between two."""
        with suppress(FileNotFoundError):
            if os.path.samestat(self.slot.lstat(), self.live.lstat()):
                system.remove(self.slot)
        if os.path.lexists(self._aside):
            self._fill_gap()

    def clear(self, *, stands: bool) -> None:
        """Empty the slot. Only our own text, and old text whose edit stands, may be deleted."""
        expendable = (None, self.intent.after, self.intent.before if stands else system.digest(self.live))
        if system.digest(self.slot) in expendable:
            system.remove(self.slot)
        else:
            self._keep(self.slot)

    @property
    def _aside(self) -> Path:
        return self.slot.with_suffix(".aside")

    def _trade(self, *, filling: bool, emptying: bool) -> bool:
        if not filling:
            os.rename(self.live, self.slot)
        elif not emptying:
            system.make_folders(self.live.parent)
            try:
                system.move_without_replacing(self.slot, self.live)
            except FileExistsError:
                return False
        elif not system.exchange(self.slot, self.live):
            os.rename(self.live, self._aside)
            self._fill_gap()
        return True

    def _fill_gap(self) -> None:
        if system.digest(self.slot) == system.digest(self.live):
            system.remove(self.slot)
        while os.path.lexists(self.slot):
            try:
                system.move_without_replacing(self.slot, self.live)
            except FileExistsError:
                # Written while the name was free. After an append that is a fragment, so it cannot stay live.
                self._keep(self.live)
        os.rename(self._aside, self.slot)

    def _keep(self, path: Path) -> None:
        system.make_folders(self.live.parent)
        mark = os.urandom(4).hex()
        copy = self.live.with_name(f"{CONFLICT_PREFIX}{mark}-{self.live.name[-100:]}")
        os.rename(path, copy)
        system.sync_folder(copy.parent)
        self.conflict_copies.append(copy)
