"""The job for one folder: store everything, rotate what is due, export memory, commit if asked."""

import logging
from collections.abc import Callable
from functools import partial

from memoryhub.core.errors import HubDownError, HubError
from memoryhub.core.full_disk import explain
from memoryhub.core.git import by_repository, read_git_state
from memoryhub.core.notices import Notice, NoticeKind
from memoryhub.folders.disk import (
    Outcome,
    Purpose,
    finish_interrupted,
    project_lock,
    resolve_inside,
    unsettled_wave,
    update_file,
)
from memoryhub.folders.disk.lock import WAIT_SECONDS
from memoryhub.folders.memory_export import Exported, Publication, export_files
from memoryhub.formats.plan import RotationUnit, Trigger
from memoryhub.rotation.in_git.uncommitted import (
    UncommittedRotation,
    commit_message,
    uncommitted_blocks,
    uncommitted_notices,
    uncommitted_rotations,
)
from memoryhub.rotation.in_git.waiting import NOT_PRIMARY, Wait, stash_holding
from memoryhub.rotation.port import Archive
from memoryhub.rotation.result import Request, Result
from memoryhub.rotation.rotating import NOT_DUE, NOTHING_TO_MOVE, UnitRotation
from memoryhub.rotation.run import Run

logger = logging.getLogger(__name__)


def run_job(archive: Archive, request: Request, result: Result, wait: float = WAIT_SECONDS) -> None:
    """Run the job and fill in `result`. A failure becomes its `error`, so that it stops no other folder."""
    try:
        with project_lock(archive.root, wait):
            _Job(archive, request, result).run()
    except Exception as error:
        note_failure(result, error)


def note_failure(result: Result, error: Exception) -> None:
    if not (known := explain(error)):
        logger.error("The job failed in %s", result.root, exc_info=error)
    result.failure = known or error
    result.error = result.error or (str(known) if known else f"unexpected {error!r}")


def finish_interrupted_work(archive: Archive) -> Outcome | None:
    """Finish or take back what a killed run left, and return the outcome of its rotation, if it had one."""
    finish_interrupted(archive.root)
    return finish_interrupted(archive.root, job=Purpose.ROTATE, record=archive.record)


class _Job(Run):
    def run(self) -> None:
        request, result = self.request, self.result
        self.git = read_git_state(self.root)
        self.mended: list[str] = []
        # Spares cron from starting git when all is as the last run left it.
        self.is_idle = False
        # Mid-merge, or with half of it stashed, the files say nothing of how far an interrupted run got.
        half_stashed = stash_holding(self.root, [wave]) if (wave := unsettled_wave(self.root)) else None
        may_finish = not (self.git.unfinished or half_stashed or request.dry_run)
        earlier = finish_interrupted_work(self.archive) if may_finish else None
        if earlier:
            self.take_in(earlier)
        self.store("rotation" if result.rotated else "edit")
        result.hot_lines = self.assessment.hot_lines
        # A person's rotation that was killed is still owed, but only where they asked for it.
        is_owed = earlier and earlier.note["figures"]["trigger"] == Trigger.MANUAL and not earlier.gave_way
        self.owed = earlier.note["logbook"] if earlier and is_owed else None
        if request.rotate:
            self._rotate_each(half_stashed)
        if request.export and not request.dry_run:
            self._attempt(self._mend_pointers)
            self._attempt(self._export)
        if not self.is_idle:
            self._attempt(self._settle_with_git)

    def _rotate_each(self, earlier_wait: Wait | None) -> None:
        reasons: list[str] = []

        def rotate(logbook: str) -> None:
            is_manual = self.is_now or logbook == self.owed
            reasons.append(
                UnitRotation(self, logbook, is_manual, self._is_own_act(logbook), earlier_wait).rotate()
            )

        done = {sealing.logbook for sealing in self.result.sealings}
        for logbook in self.request.only or self.units():
            if logbook not in done:
                self._attempt(partial(rotate, logbook))
        if not self.result.sealings:
            # The ledgers come first, and a project may have none.
            self.result.reason = min(
                reversed(reasons), key=[NOT_DUE, NOTHING_TO_MOVE].__contains__, default=""
            )
        unchosen = sorted(set(self.assessment.due) - {"", *self.assessment.chosen})
        if unchosen and self.result.reason in (NOT_DUE, NOTHING_TO_MOVE) and not self.request.only:
            self.result.reason = (
                f"{unchosen[0]} is over its limit, and rotates once `rotate` is given that file"
            )
        if self.request.only and self.assessment.paused and not self.is_now:
            remedy = "To let it keep this file small: `memoryhub rotate --resume .`"
            self.result.job_notices.append(Notice(NoticeKind.WAITS, "cron's rotation is paused here", remedy))

    def _is_own_act(self, logbook: str) -> bool:
        return self.is_now or logbook == self.owed or logbook in self.request.only

    def _attempt(self, step: Callable[[], None]) -> None:
        """A ledger that stops rotation is no reason to keep memory from the agents."""
        try:
            step()
        except HubDownError:
            raise
        except HubError as error:
            note_failure(self.result, error)

    def _mend_pointers(self) -> None:
        doubled = (notice for notice in self.assessment.notices if notice.kind is NoticeKind.SECOND_POINTER)
        paths = {place.path for notice in doubled for place in notice.places}
        # The notice may be a hub's, which names no file to write.
        for unit in self.units().values() if paths else ():
            for path in paths.intersection(unit.with_pointer):
                if self.is_now or not self.why_wait([path], unit.logbook, is_own_act=False):
                    self.mended += update_file(self.root, path, partial(_mended, unit, path)).changed
        if self.mended:
            self.store("export")

    def _export(self) -> None:
        assessment, result = self.assessment, self.result
        circumstances = repr(
            (self.is_now, self.request.commit, assessment.is_primary, assessment.git, self.git)
        )
        exported = self.archive.export(self._write_block, circumstances)
        result.exported, result.left_to_pull = exported.changed, exported.left_to_pull
        result.job_notices += exported.notices
        self.is_idle = exported.is_repeat
        if exported.changed:
            self.store("export")
            # Read back now what was written, so that the next run has nothing to read.
            result.exported += self.archive.export(self._write_block, circumstances).changed
        if exported.errors:
            raise HubError("; ".join(exported.errors))

    def _write_block(self, publication: Publication) -> Exported:
        waits: dict[str, Wait] = {}

        def may_write(path: str) -> bool:
            if wait := None if self.is_now else self.why_wait([path], is_own_act=False):
                waits[path] = wait
            return not wait

        exported = export_files(self.root, self.archive.live_files(), publication, may_write)
        for path, wait in waits.items():
            exported.is_settled &= wait.is_lasting
            if wait is NOT_PRIMARY:
                exported.left_to_pull.append(path)
            else:
                message = f"{path} lacks the latest entries, since {wait.reason}"
                exported.notices.append(Notice.about(NoticeKind.NOT_EXPORTED, path, message, wait.remedy))
        return exported

    def _settle_with_git(self) -> None:
        """Commit what the job wrote, in this run or an earlier one, or else say that it waits for that."""
        live = self.archive.live_files()
        rotations, blocks = uncommitted_rotations(self.root, live), uncommitted_blocks(self.root, live)
        notices = [] if self.git.unfinished else uncommitted_notices(rotations, blocks)
        try:
            if (self.request.commit or self.assessment.git.auto_commit) and not self.request.dry_run:
                notices = self._commit_what_may_be(rotations, blocks)
        finally:
            self.result.job_notices += notices

    def _commit_what_may_be(self, rotations: list[UncommittedRotation], blocks: list[str]) -> list[Notice]:
        """Make one commit, and tell why anything is left out of it."""
        waits: list[Wait] = []

        def may_commit(paths: list[str], logbook: str = "") -> bool:
            if wait := self.why_wait(paths, logbook, is_own_act=self._is_own_act(logbook)):
                waits.append(wait)
            return not wait

        rotations = [each for each in rotations if may_commit(each.paths, each.logbook)]
        blocks = [path for path in blocks if may_commit([path])]
        mended = [
            path for path in self.mended if may_commit([path], path if path in self.assessment.chosen else "")
        ]
        if paths := [*(path for each in rotations for path in each.paths), *blocks, *mended]:
            self._commit(paths, commit_message(rotations, blocks, mended))
        return [
            Notice(NoticeKind.UNCOMMITTED, f"not committed: {wait.reason}", wait.remedy) for wait in waits[:1]
        ]

    def _commit(self, paths: list[str], message: str) -> None:
        for path in paths:
            resolve_inside(self.root, path, folder=(self.root / path).is_dir())
        for repository, places in by_repository(self.root, paths).items():
            if files := repository.changed(places):
                self.result.commits.append(repository.commit(files, message))


def _mended(unit: RotationUnit, path: str, content: bytes | None) -> bytes | None:
    return content and unit.without_spare_pointers(path, content)
