"""The job for one folder: store everything, rotate what is due, export memory, commit if asked."""

import logging
from collections.abc import Callable, Collection
from functools import partial

from memoryhub.core.checksums import wave_digest
from memoryhub.core.disk import (
    Edit,
    NewWave,
    Outcome,
    Purpose,
    apply_edits,
    finish_interrupted,
    project_lock,
    read_file,
    resolve_inside,
    unsettled_wave,
    update_file,
)
from memoryhub.core.disk.files import ATTEMPTS
from memoryhub.core.disk.lock import WAIT_SECONDS
from memoryhub.core.errors import HubDownError, HubError
from memoryhub.core.git import GitError, by_repository, read_git_state
from memoryhub.core.layout import AGENTS_FOLDER, LEDGER_KINDS, ROTATABLE_KINDS, lies_within, role_of
from memoryhub.core.memory_export import Exported, Publication, export_files
from memoryhub.core.notices import Notice, NoticeKind
from memoryhub.core.text import sha256
from memoryhub.rotation.in_git.uncommitted import (
    commit_message,
    uncommitted_blocks,
    uncommitted_notices,
    uncommitted_rotations,
)
from memoryhub.rotation.in_git.visibility import Placement, place_in_git
from memoryhub.rotation.in_git.waiting import NOT_PRIMARY, Wait, stash_holding, unfinished_work, why_wait
from memoryhub.rotation.plan import Plan, Surroundings, Trigger, Wave, plan_rotation
from memoryhub.rotation.plan.cut import without_spare_pointers
from memoryhub.rotation.port import Archive, Assessment, Cause
from memoryhub.rotation.record import Figures, Record, write_note
from memoryhub.rotation.result import Request, Result

logger = logging.getLogger(__name__)

_FOLDERS_THAT_ROTATE = {AGENTS_FOLDER, f"{AGENTS_FOLDER}/archives", f"{AGENTS_FOLDER}/sessions"}


def run_job(archive: Archive, request: Request, result: Result, wait: float = WAIT_SECONDS) -> None:
    """Run the job and fill in `result`. A failure becomes its `error`, so that it stops no other folder."""
    try:
        with project_lock(archive.root, wait):
            _Run(archive, request, result).run()
    except Exception as error:
        note_failure(result, error)


def note_failure(result: Result, error: Exception) -> None:
    if not isinstance(error, HubError):
        logger.error("The job failed in %s", result.root, exc_info=error)
    result.failure = error
    result.error = result.error or (str(error) if isinstance(error, HubError) else f"unexpected {error!r}")


def finish_interrupted_work(archive: Archive) -> Outcome | None:
    """Finish or take back what a killed run left, and return the outcome of its rotation, if it had one."""
    finish_interrupted(archive.root)
    return finish_interrupted(archive.root, job=Purpose.ROTATE, record=archive.record)


class _Run:
    assessment: Assessment

    def __init__(self, archive: Archive, request: Request, result: Result) -> None:
        self.archive, self.root, self.request, self.result = archive, archive.root, request, result
        self.git = read_git_state(self.root)
        self.mended: list[str] = []
        # Spares cron from starting git when all is as the last run left it.
        self.is_idle = False

    def run(self) -> None:
        request, result = self.request, self.result
        # Mid-merge, or with half of it stashed, the files say nothing of how far an interrupted run got.
        self.half_stashed = stash_holding(self.root, [wave]) if (wave := unsettled_wave(self.root)) else None
        may_finish = not (self.git.unfinished or self.half_stashed or request.dry_run)
        earlier = finish_interrupted_work(self.archive) if may_finish else None
        if earlier:
            self._take_in(earlier)
        self._store("rotation" if result.rotated else "edit")
        self.by_hand = request.now and (request.is_named or self.assessment.is_primary)
        # A person's rotation that was killed is still owed, but only where they asked for it.
        self.rotates_by_hand = self.by_hand or bool(
            earlier and earlier.note["figures"]["trigger"] == Trigger.MANUAL and not earlier.gave_way
        )
        if not result.rotated:
            result.hot_lines_before = result.hot_lines_after = self.assessment.hot_lines
            if request.rotate:
                self._attempt(self._rotate)
        if request.export and not request.dry_run:
            self._attempt(self._mend_pointers)
            self._attempt(self._export)
        if not self.is_idle:
            self._attempt(self._settle_with_git)

    def _attempt(self, step: Callable[[], None]) -> None:
        """A ledger that stops rotation is no reason to keep memory from the agents."""
        try:
            step()
        except HubDownError:
            raise
        except HubError as error:
            note_failure(self.result, error)

    def _store(self, cause: Cause) -> None:
        self.assessment = self.archive.store(cause)
        self.result.is_primary = self.assessment.is_primary
        self.result.folder_notices = list(self.assessment.notices)

    def _rotate(self) -> None:
        """If an agent writes meanwhile, the rotation is taken back and planned again from what it wrote."""
        result = self.result
        for _ in range(ATTEMPTS):
            if reason := self._reason_not_to_plan():
                result.reason = reason
                return
            if (files := self._read_as_stored()) is not None and self._rotate_once(files):
                return
            self._store("edit")
        self._wait(Wait("its files kept changing", "The next run will try again"))

    def _reason_not_to_plan(self) -> str:
        assessment = self.assessment
        if not self.rotates_by_hand and assessment.paused:
            return "rotation is paused"
        if not self.rotates_by_hand and not assessment.is_primary:
            return NOT_PRIMARY.reason
        obstacle = _obstacle(assessment)
        if not (self.rotates_by_hand or assessment.may_be_due or obstacle):
            return "not due"
        if wait := self.half_stashed or self._why_wait(self._live(LEDGER_KINDS)):
            return self._wait(wait)
        if obstacle:
            raise HubError(obstacle)
        return ""

    def _rotate_once(self, files: dict[str, bytes]) -> bool:
        """Whether that settled it. If not, an agent wrote to a file as it was replaced."""
        request, result, assessment = self.request, self.result, self.assessment
        on_disk = {name: wave_digest(hashes) for name, hashes in self.archive.waves().items()}
        around = Surroundings(on_disk, self.archive.seals())
        plan = plan_rotation(files, around, assessment.policy, manual=self.rotates_by_hand)
        if plan.wave and (wait := self._why_plan_waits(plan)):
            self._wait(wait)
            return True
        if request.expected and request.expected != plan.fingerprint:
            raise HubError("The folder changed after the preview, so nothing was rotated. Look at it again.")
        if not (wave := plan.wave):
            result.plan = plan if request.dry_run else None
            result.hot_lines_before = result.hot_lines_after = plan.before.lines
            result.reason = "nothing to move" if self.rotates_by_hand else "not due"
            return True
        placement = place_in_git(self.root, plan, wave, waves_in_git=assessment.git.waves_in_git)
        if request.dry_run:
            result.plan = plan
            result.describe(wave.name, Figures.of(plan))
        else:
            self._carry_out(plan, wave, placement)
        return request.dry_run or result.rotated or bool(result.reason)

    def _carry_out(self, plan: Plan, wave: Wave, placement: Placement) -> None:
        placement.hide(self.root)
        before = wave.originals
        edits = [Edit(path, before.get(path), after) for path, after in plan.edits.items()]
        try:
            outcome = apply_edits(
                self.root,
                edits,
                wave=NewWave(wave.path, wave.files, placement.staged),
                job=Purpose.ROTATE,
                note=write_note(plan, wave, self.archive.who),
                record=self.archive.record,
            )
        except GitError as error:
            if not error.is_busy or self.rotates_by_hand:
                raise
            self._wait(Wait(f"git is busy ({error})", "If no git is running, delete that file"))
            return
        self._take_in(outcome)
        if outcome.wave:
            self._store("rotation")

    def _read_as_stored(self) -> dict[str, bytes] | None:
        """The files to plan from, or None if one no longer holds what the archive does."""
        files, stored = {}, self.archive.live_files()
        for path in self._live(ROTATABLE_KINDS):
            if (content := read_file(self.root, path)) is None or sha256(content) != stored[path]:
                return None
            files[path] = content
        return files

    def _live(self, kinds: Collection[str]) -> list[str]:
        """A file that is not stored as it is now must stay put."""
        paths = sorted(
            path for path in self.archive.live_files() if not lies_within(path, self.assessment.skipped)
        )
        return [path for path in paths if (role := role_of(path)) and role.kind in kinds]

    def _why_plan_waits(self, plan: Plan) -> Wait | None:
        wait = self._why_wait(plan.edits)
        if not wait and self.assessment.behind and not self.rotates_by_hand:
            return Wait(self.assessment.behind, "Pull or merge that first, or pass `--now`")
        return wait

    def _why_wait(self, paths: Collection[str]) -> Wait | None:
        if self.rotates_by_hand:
            return next(filter(None, map(unfinished_work, by_repository(self.root, paths))), None)
        return self._why_unattended_waits(paths)

    def _why_unattended_waits(self, paths: Collection[str]) -> Wait | None:
        assessment = self.assessment
        return why_wait(self.root, paths, assessment.git.rotation_branches, is_primary=assessment.is_primary)

    def _wait(self, wait: Wait) -> str:
        self.result.reason = wait.reason
        if self.rotates_by_hand or self.assessment.may_be_due:
            self.result.job_notices.append(
                Notice(NoticeKind.WAITS, f"not rotated: {wait.reason}", wait.remedy)
            )
        return wait.reason

    def _take_in(self, outcome: Outcome) -> None:
        result = self.result
        result.job_notices += outcome.notices
        if outcome.wave:
            record = Record.of(outcome)
            result.rotated = True
            result.describe(record.wave.name, record.figures)
            result.job_notices += [
                Notice.about(NoticeKind.NOT_CUT, path, f"{path} was being written to, and was not cut")
                for path in outcome.unchanged
            ]

    def _mend_pointers(self) -> None:
        doubled = (notice for notice in self.assessment.notices if notice.kind is NoticeKind.SECOND_POINTER)
        for path in (place.path for notice in doubled for place in notice.places):
            # The notice may be a hub's, which names no file to write.
            if path in self._live(LEDGER_KINDS) and (self.by_hand or not self._why_unattended_waits([path])):
                self.mended += update_file(self.root, path, partial(_mended, path)).changed
        if self.mended:
            self._store("export")

    def _export(self) -> None:
        assessment, result = self.assessment, self.result
        circumstances = repr(
            (self.by_hand, self.request.commit, assessment.is_primary, assessment.git, self.git)
        )
        exported = self.archive.export(self._write_block, circumstances)
        result.exported, result.left_to_pull = exported.changed, exported.left_to_pull
        result.job_notices += exported.notices
        self.is_idle = exported.is_repeat
        if exported.changed:
            self._store("export")
            # Read back now what was written, so that the next run has nothing to read.
            result.exported += self.archive.export(self._write_block, circumstances).changed
        if exported.errors:
            raise HubError("; ".join(exported.errors))

    def _write_block(self, publication: Publication) -> Exported:
        waits: dict[str, Wait] = {}

        def may_write(path: str) -> bool:
            if wait := None if self.by_hand else self._why_unattended_waits([path]):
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
        request, result, assessment = self.request, self.result, self.assessment
        commits = (request.commit or assessment.git.auto_commit) and not request.dry_run
        live = self.archive.live_files()
        rotations = uncommitted_rotations(self.root, live)
        blocks = uncommitted_blocks(self.root, live)
        notices = uncommitted_notices(rotations, blocks)
        try:
            paths = [*(path for each in rotations for path in each.paths), *blocks, *self.mended]
            if commits and paths:
                if wait := self._why_wait(paths):
                    notices = [Notice(NoticeKind.UNCOMMITTED, f"not committed: {wait.reason}", wait.remedy)]
                else:
                    self._commit(paths, commit_message(rotations, blocks, self.mended))
                    notices = []
        finally:
            result.job_notices += notices

    def _commit(self, paths: list[str], message: str) -> None:
        for path in paths:
            resolve_inside(self.root, path, folder=(self.root / path).is_dir())
        for repository, places in by_repository(self.root, paths).items():
            if files := repository.changed(places):
                self.result.commits.append(repository.commit(files, message))


def _obstacle(assessment: Assessment) -> str:
    """Why no plan can be made. With a ledger unread, the window would be wrong and the wave would lack it."""
    for path in assessment.skipped:
        role = role_of(path)
        if path.lower() in _FOLDERS_THAT_ROTATE or (role and role.kind in LEDGER_KINDS and not role.wave):
            causes = (
                each.message for each in assessment.notices if path in (one.path for one in each.places)
            )
            return f"{next(causes, f'{path} was not stored')}. Nothing is rotated until it can be stored"
    return next((str(notice) for notice in assessment.notices if notice.kind is NoticeKind.BLOCKED), "")


def _mended(path: str, content: bytes | None) -> bytes | None:
    return content and without_spare_pointers(path, content)
