"""What a job owes to git, and what git may have done to the folder while the job was not looking."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from memoryhub.core.git import Repository, by_repository, ignored_paths, read_git_state
from memoryhub.folders.disk import system
from memoryhub.folders.disk.journal import Journal
from memoryhub.folders.disk.swap import Swap


class GitSide:
    """A job's dealings with git.

    Outside git, every question is answered with no, and every act does nothing.
    """

    def __init__(self, root: Path, journal: Journal, swaps: Sequence[Swap], wave: Path | None) -> None:
        self.root, self.journal, self.swaps, self.wave = root, journal, swaps, wave
        self.folder = swaps[0].live.parent
        self.repository = Repository.around(self.folder)

    def stage(self) -> None:
        """Add to the index those of the job's new files that are in place."""
        present = (path for path in self.journal.for_git if (self.root / path).exists())
        for repository, files in by_repository(self.root, present).items():
            repository.stage(files)

    def unstage(self) -> None:
        for repository, files in by_repository(self.root, self.journal.for_git).items():
            repository.unstage(files)

    def has_left_branch(self) -> bool:
        now, then = read_git_state(self.folder), self.journal
        return now.branch != then.branch or (not now.branch and now.commit != then.commit)

    def is_wave_committed(self) -> bool:
        return bool(self.repository and self.wave and self.repository.committed([self.wave]))

    def overruled_swaps(self) -> list[Swap]:
        """The swaps that were made, and whose file git has since replaced, put back or taken for good."""
        traded = [swap for swap in self.swaps if swap.holds_old_file()]
        files = [swap.live for swap in traded if self.repository and self.repository.top in swap.live.parents]
        if not (self.repository and files):
            return []
        known = self.repository.committed(files)
        if self.journal.commit:
            known |= self.repository.committed(files, self.journal.commit)
        as_committed = known - self.repository.changed(files)
        return [
            swap
            for swap in traded
            if swap.live in as_committed
            or (swap.live in known and system.digest(swap.live) == swap.intent.before)
        ]

    def hide_copies(self, swaps: Iterable[Swap]) -> None:
        """Have git ignore the conflict copies of the files that it ignores, which go by other names."""
        for swap in swaps:
            is_private = swap.conflict_copies and ignored_paths(self.root, [swap.intent.target])
            if is_private and (repository := Repository.around(swap.live.parent)):
                repository.exclude(swap.conflict_copies)
