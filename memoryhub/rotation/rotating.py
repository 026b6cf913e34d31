"""Rotates the ledgers, or one logbook, if that is due and nothing stands in the way."""

from collections.abc import Collection
from dataclasses import dataclass

from memoryhub.core.checksums import wave_digest
from memoryhub.core.errors import HubError
from memoryhub.core.git import GitError
from memoryhub.core.notices import Notice, NoticeKind
from memoryhub.core.text import sha256
from memoryhub.folders.disk import Edit, NewWave, Purpose, apply_edits, read_file
from memoryhub.folders.disk.files import ATTEMPTS
from memoryhub.formats.plan import Plan, RotationUnit, Surroundings, Wave
from memoryhub.rotation.in_git.visibility import Placement, place_in_git
from memoryhub.rotation.in_git.waiting import NOT_PRIMARY, Wait
from memoryhub.rotation.record import Figures, journal_note
from memoryhub.rotation.result import Sealing
from memoryhub.rotation.run import Run

NOT_DUE, NOTHING_TO_MOVE = "not due", "nothing to move"


@dataclass
class UnitRotation:
    """`logbook` is empty for the ledgers. Its steps return why nothing was rotated, or else an empty text."""

    run: Run
    logbook: str
    # Whether it goes ahead though it is not due.
    is_manual: bool
    # Whether it goes ahead on any branch, paused or not.
    is_own_act: bool
    # What an interrupted run still waits for.
    earlier_wait: Wait | None = None

    def rotate(self) -> str:
        """If an agent writes meanwhile, the rotation is taken back and planned again from what it wrote."""
        for _ in range(ATTEMPTS):
            if not (unit := self.run.units().get(self.logbook)):
                raise HubError(f"{self._why_unread(self.logbook)}, so it was not rotated")
            if reason := self._reason_not_to_plan(unit):
                return reason
            files = self._read_as_stored(unit)
            if files is not None and (settled := self._rotate_once(unit, files)) is not None:
                return settled
            self.run.store("edit")
        return self._wait(Wait("its files kept changing", "The next run will try again"))

    @property
    def _may_be_due(self) -> bool:
        return self.is_own_act or self.logbook in self.run.assessment.due

    def _reason_not_to_plan(self, unit: RotationUnit) -> str:
        assessment = self.run.assessment
        if not self.is_own_act and assessment.paused:
            return "rotation is paused"
        if not (self.is_own_act or assessment.is_primary or assessment.chosen.get(self.logbook) is not None):
            return NOT_PRIMARY.reason
        obstacle = self._obstacle(unit)
        if not (self._may_be_due or obstacle):
            return NOT_DUE
        if wait := self.earlier_wait or self._why_wait(unit.rewritten):
            return self._wait(wait)
        if obstacle:
            raise HubError(obstacle)
        return ""

    def _rotate_once(self, unit: RotationUnit, files: dict[str, bytes]) -> str | None:
        """None if an agent wrote to a file as it was replaced."""
        run, assessment = self.run, self.run.assessment
        on_disk = {name: wave_digest(hashes) for name, hashes in run.archive.waves().items()}
        around = Surroundings(on_disk, run.archive.seals())
        plan = unit.plan(files, around, assessment.policy, manual=self.is_manual)
        if plan.wave and (wait := self._why_plan_waits(plan)):
            return self._wait(wait)
        if run.request.expected and run.request.expected != plan.fingerprint:
            raise HubError("The folder changed after the preview, so nothing was rotated. Look at it again.")
        if plan.wave:
            placement = place_in_git(run.root, plan, plan.wave, waves_in_git=assessment.git.waves_in_git)
            if not run.request.dry_run:
                return self._carry_out(plan, plan.wave, placement)
            run.result.sealings.append(
                Sealing(plan.wave.name, Figures.of(plan), self.logbook, plan.open_tasks)
            )
        elif plan.before.lines and (self.logbook in run.request.only or not self.logbook):
            run.result.hot_lines = plan.before.lines
        if run.request.dry_run:
            run.result.plans[self.logbook] = plan
        return "" if plan.wave else NOTHING_TO_MOVE if self.is_manual else NOT_DUE

    def _carry_out(self, plan: Plan, wave: Wave, placement: Placement) -> str | None:
        run, before = self.run, wave.originals
        placement.hide(run.root)
        try:
            outcome = apply_edits(
                run.root,
                [Edit(path, before.get(path), after) for path, after in plan.edits.items()],
                wave=NewWave(wave.path, wave.files, placement.staged),
                job=Purpose.ROTATE,
                note=journal_note(plan, wave, run.archive.who, self.logbook),
                record=run.archive.record,
            )
        except GitError as error:
            if not error.is_busy or self.is_own_act:
                raise
            return self._wait(Wait(f"git is busy ({error})", "If no git is running, delete that file"))
        run.take_in(outcome)
        if not outcome.wave:
            return None
        run.store("rotation")
        return ""

    def _read_as_stored(self, unit: RotationUnit) -> dict[str, bytes] | None:
        """Read the files to plan from. None if one no longer holds what the archive does."""
        files, stored = {}, self.run.archive.live_files()
        for path in unit.paths:
            if (content := read_file(self.run.root, path)) is None or sha256(content) != stored[path]:
                return None
            files[path] = content
        return files

    def _obstacle(self, unit: RotationUnit) -> str:
        """Tell why no plan can be made."""
        for path in filter(unit.needs, self.run.assessment.skipped):
            return f"{self._why_unread(path)}. Nothing is rotated until it can be stored"
        blocks = (each for each in self.run.assessment.notices if each.kind is NoticeKind.BLOCKED)
        return next(
            (str(each) for each in blocks if all(unit.needs(place.path) for place in each.places)), ""
        )

    def _why_unread(self, path: str) -> str:
        causes = (
            each.message for each in self.run.assessment.notices if path in (one.path for one in each.places)
        )
        return next(causes, f"{path} was not stored")

    def _why_plan_waits(self, plan: Plan) -> Wait | None:
        wait, behind = self._why_wait(plan.edits), self.run.assessment.behind.get(self.logbook)
        if not wait and behind and not self.is_own_act:
            return Wait(behind, "Pull or merge that first, or pass `--now`")
        return wait

    def _why_wait(self, paths: Collection[str]) -> Wait | None:
        return self.run.why_wait(paths, self.logbook, is_own_act=self.is_own_act)

    def _wait(self, wait: Wait) -> str:
        if self._may_be_due:
            message = f"{self.logbook} was not rotated" if self.logbook else "not rotated"
            self.run.result.job_notices.append(
                Notice(NoticeKind.WAITS, f"{message}: {wait.reason}", wait.remedy)
            )
        return wait.reason
