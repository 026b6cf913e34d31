"""What the job is asked to do in one folder, and what it answers."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from memoryhub.core.notices import OF_EXPORT, Notice, NoticeKind, Severity, as_json, sentences
from memoryhub.core.text import count
from memoryhub.formats.plan import Plan, diff_plan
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
    # The logbooks that a person named, or "" for the ledgers. Only these rotate, on any branch, if due.
    only: Sequence[str] = ()
    dry_run: bool = False
    commit: bool = False
    # The fingerprint of a plan that a person previewed. Any other plan is refused.
    expected: str | None = None
    # Whether this is cron's run, whose time is kept.
    is_scheduled: bool = False


@dataclass(frozen=True)
class Sealing:
    """One wave that a run sealed, or would seal."""

    wave: str
    figures: Figures
    logbook: str = ""
    # The unticked checkboxes that left a logbook.
    open_tasks: int = 0

    def describe(self, *, is_done: bool) -> str:
        figures = self.figures
        sizes = f"{figures.hot_lines_before:,} -> {figures.hot_lines_after:,}"
        sizes += f" lines in {self.logbook}" if self.logbook else " hot lines"
        if self.open_tasks and not is_done:
            sizes += f"; {count(self.open_tasks, 'unticked checkbox', 'unticked checkboxes')} would leave"
        return f"{'sealed' if is_done else 'would seal'} {self.wave} ({figures.trigger}), {sizes}"


@dataclass
class Result:
    """After a dry run, `rotated` is false and the rest tells what would have happened."""

    root: Path
    slug: str | None = None
    is_primary: bool = True
    rotated: bool = False
    sealings: list[Sealing] = field(default_factory=list)
    # The folder's size, where nothing was sealed.
    hot_lines: int = 0
    # Why it was not rotated, when nothing failed.
    reason: str = ""
    # The logbooks that cron rotates from now on.
    chosen: list[str] = field(default_factory=list)
    exported: list[str] = field(default_factory=list)
    # Files that lack the latest entries, and will get them by a pull.
    left_to_pull: list[str] = field(default_factory=list)
    commits: list[str] = field(default_factory=list)
    # What this run has to say, and what holds of the folder whatever is run.
    job_notices: list[Notice] = field(default_factory=list)
    folder_notices: list[Notice] = field(default_factory=list)
    # Those that the last run did not give. Cron prints no others.
    news: list[Notice] = field(default_factory=list)
    # Since when a review is due, and whether this is the one run of cron that says so.
    review_due_on: date | None = None
    reminds_of_review: bool = False
    failure: Exception | None = None
    error: str | None = None
    # Of a dry run.
    plans: dict[str, Plan] = field(default_factory=dict)

    @property
    def wave(self) -> str | None:
        return self.sealings[0].wave if self.sealings else None

    @property
    def trigger(self) -> str | None:
        return self.sealings[0].figures.trigger if self.sealings else None

    @property
    def hot_lines_before(self) -> int:
        return self.sealings[0].figures.hot_lines_before if self.sealings else self.hot_lines

    @property
    def hot_lines_after(self) -> int:
        return self.sealings[0].figures.hot_lines_after if self.sealings else self.hot_lines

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
        return (
            "; ".join(each.describe(is_done=self.rotated) for each in self.sealings)
            or self.reason
            or "failed"
        )

    @property
    def diff(self) -> list[str]:
        return [line for plan in self.plans.values() for line in diff_plan(plan)]

    def notices_to_keep(self, request: Request, earlier: Iterable[Notice]) -> list[Notice]:
        """What this run said, and what an earlier one said of a step that this one left out."""
        left_out = set() if request.export else set(OF_EXPORT)
        left_out |= set() if request.rotate else {NoticeKind.WAITS, NoticeKind.FAILED}
        failed = [Notice(NoticeKind.FAILED, self.error, severity=Severity.ERROR)] if self.error else []
        # A conflict copy is among the folder's notices for as long as it is there.
        said = [notice for notice in self.job_notices if notice.kind is not NoticeKind.CONFLICT_COPY]
        return list(dict.fromkeys([*failed, *said, *(one for one in earlier if one.kind in left_out)]))

    def as_json(self) -> dict[str, Any]:
        optional = {
            "diff": "".join(f"{line}\n" for line in self.diff),
            "review_due": bool(self.review_due_on),
        }
        return {
            "slug": self.slug,
            "path": str(self.root),
            "rotated": self.rotated,
            "trigger": self.trigger,
            "wave": self.wave,
            "hot_lines_before": self.hot_lines_before,
            "hot_lines_after": self.hot_lines_after,
            "waves": [
                {
                    "wave": each.wave,
                    "logbook": each.logbook or None,
                    "open_tasks": each.open_tasks,
                    **asdict(each.figures),
                }
                for each in self.sealings
            ],
            "warnings": self.warnings,
            "notices": as_json(self.notices),
            "error": self.error,
            "reason": self.reason or None,
            "exported": self.exported,
            "commits": self.commits,
        } | {key: value for key, value in optional.items() if value}
