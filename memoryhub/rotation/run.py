"""What the steps of one run of the job share."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from memoryhub.core.git import by_repository
from memoryhub.core.layout import lies_within
from memoryhub.core.notices import Notice, NoticeKind
from memoryhub.folders.disk import Outcome
from memoryhub.formats.plan import RotationUnit
from memoryhub.formats.registry import classify_all, rotation_units
from memoryhub.rotation.in_git.waiting import Wait, unfinished_work, why_wait
from memoryhub.rotation.port import Archive, Assessment, Cause
from memoryhub.rotation.record import Record
from memoryhub.rotation.result import Request, Result, Sealing


@dataclass
class Run:
    archive: Archive
    request: Request
    result: Result
    assessment: Assessment = field(init=False)
    _units: dict[str, RotationUnit] | None = field(default=None, init=False)

    @property
    def root(self) -> Path:
        return self.archive.root

    @property
    def is_now(self) -> bool:
        """Whether a person asked for it here, due or not."""
        return self.request.now and (self.request.is_named or self.assessment.is_primary)

    def store(self, cause: Cause) -> None:
        self.assessment = self.archive.store(cause)
        self._units = None
        self.result.is_primary = self.assessment.is_primary
        self.result.folder_notices = list(self.assessment.notices)

    def units(self) -> dict[str, RotationUnit]:
        """Give what may rotate, by its logbook. A file that is not stored as it is now must stay put."""
        if self._units is None:
            skipped, logbooks = self.assessment.skipped, {*self.assessment.chosen, *self.request.only}
            paths = (path for path in self.archive.live_files() if not lies_within(path, skipped))
            units = rotation_units(classify_all(paths, logbooks))
            self._units = {
                unit.logbook: unit for unit in units if not unit.logbook or unit.logbook in logbooks
            }
        return self._units

    def why_wait(self, paths: Collection[str], logbook: str = "", *, is_own_act: bool) -> Wait | None:
        if is_own_act:
            return next(filter(None, map(unfinished_work, by_repository(self.root, paths))), None)
        assessment = self.assessment
        return why_wait(
            self.root,
            paths,
            assessment.git.rotation_branches,
            is_primary=assessment.is_primary,
            chosen_on=assessment.chosen.get(logbook),
        )

    def take_in(self, outcome: Outcome) -> None:
        """Add what a rotation did to the result."""
        result = self.result
        result.job_notices += outcome.notices
        if outcome.wave:
            record, note = Record.of(outcome), outcome.note
            result.rotated = True
            result.sealings.append(
                Sealing(record.wave.name, record.figures, note["logbook"], note["open_tasks"])
            )
            result.job_notices += [
                Notice.about(NoticeKind.NOT_CUT, path, f"{path} was being written to, and was not cut")
                for path in outcome.unchanged
            ]
