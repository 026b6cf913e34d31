"""End a session: check its steps against the files, then do what cron would."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path
from typing import Any

from memoryhub.archive.models import Checkout
from memoryhub.core.errors import HubError
from memoryhub.core.text import read_lines
from memoryhub.folders.disk import read_file
from memoryhub.folders.listing import list_memory
from memoryhub.formats.base import Files
from memoryhub.formats.checklist import State, Step
from memoryhub.formats.registry import check_steps, classify_all
from memoryhub.jobs.upkeep import run_in_each
from memoryhub.rotation.result import Request, Result


@dataclass(frozen=True)
class Closing:
    slug: str
    root: Path
    session: str | None
    steps: list[Step]
    warnings: list[str]
    review_due_on: date | None

    @property
    def missing(self) -> list[Step]:
        return [step for step in self.steps if step.state is State.MISSING]

    def as_json(self) -> dict[str, Any]:
        return {
            "slug": self.slug,
            "path": str(self.root),
            "session": self.session,
            "complete": not self.missing,
            "steps": [asdict(step) for step in self.steps],
            "warnings": self.warnings,
            "review_due": self.review_due_on is not None,
        }


def close_session(checkout: Checkout) -> Closing:
    if not checkout.is_local:
        raise HubError(f"{checkout.project} has no folder on this machine.")
    return close_folder(
        checkout.root,
        checkout.project.today(),
        lambda: run_in_each([checkout], Request(), [checkout.root])[0],
    )


def close_folder(root: Path, today: date, upkeep: Callable[[], Result]) -> Closing:
    """Check the steps that end a session, and run the upkeep. `upkeep` does what cron would."""

    def read(paths: list[str]) -> dict[str, list[str]]:
        return {path: read_lines(read_file(root, path) or b"") for path in paths}

    checklist = check_steps(Files(classify_all(list_memory(root, with_waves=False).files), read, today))
    result = upkeep()
    steps = [*checklist.steps, _rotation_step(result)]
    return Closing(
        result.slug or root.name, root, checklist.session, steps, result.warnings, result.review_due_on
    )


def _rotation_step(result: Result) -> Step:
    done = [result.summary] if result.rotated else []
    if result.error:
        return Step("Rotation", State.MISSING, "; ".join([*done, result.error]))
    return Step("Rotation", State.DONE, *done) if done else Step("Rotation", State.SKIPPED, result.reason)
