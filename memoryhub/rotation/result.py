"""What the job is asked to do in one folder, and what it answers."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memoryhub.core.notices import Notice, NoticeKind, Severity, as_json, sentences
from memoryhub.rotation.plan import Plan, diff_plan
from memoryhub.rotation.record import Figures


@dataclass(frozen=True)
class Request:
    """By default, what cron does: rotate what is due and export memory, under the rules for git."""

    rotate: bool = True
    export: bool = True
    # A person's own act, by `--now`, `export` or a button: on any branch, due or not, paused or not.
    now: bool = False
    # Whether the folder was chosen by its own path. Only then does `now` reach one that is not primary.
    is_named: bool = True
    dry_run: bool = False
    commit: bool = False
    # The fingerprint of a plan that a person previewed. Any other plan is refused.
    expected: str | None = None
    # Whether this is cron's run, whose time is kept.
    is_scheduled: bool = False


@dataclass
class Result:
    """After a dry run, `rotated` is false and the rest tells what would have happened."""

    root: Path
    slug: str | None = None
    is_primary: bool = True
    rotated: bool = False
    trigger: str | None = None
    wave: str | None = None
    hot_lines_before: int = 0
    hot_lines_after: int = 0
    # Why it was not rotated, when nothing failed.
    reason: str = ""
    exported: list[str] = field(default_factory=list)
    # Files that lack the latest entries, and will get them by a pull.
    left_to_pull: list[str] = field(default_factory=list)
    commits: list[str] = field(default_factory=list)
    # What this run has to say, and what holds of the folder whatever is run.
    job_notices: list[Notice] = field(default_factory=list)
    folder_notices: list[Notice] = field(default_factory=list)
    # Those that the last run did not give. Cron prints no others.
    news: list[Notice] = field(default_factory=list)
    failure: Exception | None = None
    error: str | None = None
    # Of a dry run.
    plan: Plan | None = None

    @property
    def notices(self) -> list[Notice]:
        every = dict.fromkeys([*self.job_notices, *self.folder_notices])
        return [notice for notice in every if str(notice) != self.error]

    @property
    def warnings(self) -> list[str]:
        return sentences(self.notices)

    @property
    def summary(self) -> str:
        """What became of the rotation, in a few words."""
        if not self.wave:
            return self.reason or "failed"
        sizes = f"{self.hot_lines_before:,} -> {self.hot_lines_after:,} hot lines"
        return f"{'sealed' if self.rotated else 'would seal'} {self.wave} ({self.trigger}), {sizes}"

    @property
    def diff(self) -> list[str]:
        return list(diff_plan(self.plan)) if self.plan else []

    def notices_to_keep(self, request: Request, earlier: Iterable[Notice]) -> list[Notice]:
        """What this run said, and what an earlier one said of a step that this one left out."""
        left_out = set() if request.export else {NoticeKind.NOT_EXPORTED}
        left_out |= set() if request.rotate else {NoticeKind.WAITS, NoticeKind.FAILED}
        failed = [Notice(NoticeKind.FAILED, self.error, severity=Severity.ERROR)] if self.error else []
        # A conflict copy is among the folder's notices for as long as it is there.
        said = [notice for notice in self.job_notices if notice.kind is not NoticeKind.CONFLICT_COPY]
        return list(dict.fromkeys([*failed, *said, *(one for one in earlier if one.kind in left_out)]))

    def describe(self, wave: str, figures: Figures) -> None:
        self.wave, self.trigger = wave, figures.trigger
        self.hot_lines_before, self.hot_lines_after = figures.hot_lines_before, figures.hot_lines_after

    def as_json(self) -> dict[str, Any]:
        diff = "".join(f"{line}\n" for line in self.diff)
        return {
            "slug": self.slug,
            "path": str(self.root),
            "rotated": self.rotated,
            "trigger": self.trigger,
            "wave": self.wave,
            "hot_lines_before": self.hot_lines_before,
            "hot_lines_after": self.hot_lines_after,
            "warnings": self.warnings,
            "notices": as_json(self.notices),
            "error": self.error,
            "reason": self.reason or None,
            "exported": self.exported,
            "commits": self.commits,
        } | ({"diff": diff} if diff else {})
