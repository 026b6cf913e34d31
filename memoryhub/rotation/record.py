"""What a rotation leaves in its journal, so that any later run can record it."""

import uuid
from base64 import b64decode, b64encode
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any

from memoryhub.core.text import sha256
from memoryhub.core.waves import WaveFolder
from memoryhub.folders.disk import Outcome
from memoryhub.formats.plan import Plan, Trigger, Wave


@dataclass(frozen=True)
class Figures:
    trigger: Trigger
    hot_lines_before: int
    hot_lines_after: int
    hot_tokens_before: int
    hot_tokens_after: int

    @classmethod
    def of(cls, plan: Plan) -> "Figures":
        assert plan.trigger
        return cls(plan.trigger, plan.before.lines, plan.after.lines, plan.before.tokens, plan.after.tokens)


@dataclass(frozen=True)
class Record:
    """A rotation that took place. `sealed` goes by path in the wave, the others by path in the project."""

    run: uuid.UUID
    began: datetime
    who: str
    wave: WaveFolder
    figures: Figures
    sealed: dict[str, str]
    before: dict[str, str]
    # None for a file that left.
    after: dict[str, str | None]

    @classmethod
    def of(cls, outcome: Outcome) -> "Record":
        assert outcome.wave
        note, written = outcome.note, written_contents(outcome)
        return cls(
            run=uuid.UUID(note["run"]),
            began=datetime.fromisoformat(note["began"]),
            who=note["who"],
            wave=WaveFolder.at(outcome.wave),
            figures=Figures(**note["figures"]),
            sealed=note["sealed"],
            before=note["before"],
            after={path: sha256(written[path]) if path in written else None for path in outcome.changed},
        )


def journal_note(plan: Plan, wave: Wave, who: str, logbook: str) -> dict[str, Any]:
    """Build the note that a rotation leaves in its journal.

    It carries the new contents, since an agent may have changed the live files before it is read.
    """
    return {
        "run": str(uuid.uuid4()),
        "began": datetime.now(UTC).isoformat(),
        "who": who,
        "logbook": logbook,
        "open_tasks": plan.open_tasks,
        "figures": asdict(Figures.of(plan)),
        "sealed": {path: sha256(content) for path, content in wave.files.items()},
        "before": {path: sha256(old) for path, old in wave.originals.items() if path in plan.edits},
        "after": {path: b64encode(new).decode() for path, new in plan.edits.items() if new is not None},
    }


def written_contents(outcome: Outcome) -> dict[str, bytes]:
    """What a rotation wrote in each live file that it changed."""
    return {path: b64decode(new) for path, new in outcome.note["after"].items() if path in outcome.changed}
