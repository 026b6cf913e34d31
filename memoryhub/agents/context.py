"""How full an agent's context is. Only the status line is told, so it leaves the figure for others.

The status line runs after every message: import nothing slow here, and nothing of Django.
"""

import json
import os
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memoryhub.core.errors import HubError
from memoryhub.core.home import data_folder

WARNING_ABOVE = 75
URGENT_ABOVE = 90
STALE_AFTER_SECONDS = 10 * 60
_KEPT_SECONDS = 7 * 24 * 60 * 60
_FORMAT = 1

_SAVE_FIRST = (
    "the current task and its next step (memory_checkpoint)",
    "decisions and their reasons (memory_checkpoint)",
    "the files changed, and open questions (memory_checkpoint)",
    "anything else worth finding again (memory_note)",
)
_ADVICE = {
    "fine": "Carry on.",
    "warning": "Save at the next pause.",
    "urgent": "Save now, before anything else, then compact or start a new session.",
}


class ContextStatus(NamedTuple):
    level: str  # fine, warning, urgent or unknown
    used_percentage: float | None
    message: str
    save_first: tuple[str, ...] = ()
    age_seconds: int | None = None  # None unless the figure is the status line's
    stale: bool = False


class _Reading(NamedTuple):
    recorded_at: float
    folder: str
    session_id: str
    used_percentage: float | None


def as_percentage(value: object) -> float | None:
    """Read a value as a percentage, capped at 100, since tools do report a little over.

    None for anything but a number from 0 up.
    """
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return min(value, 100) if value >= 0 else None


def level_of(used_percentage: float) -> str:
    if used_percentage > URGENT_ABOVE:
        return "urgent"
    return "warning" if used_percentage > WARNING_ABOVE else "fine"


def context_status(
    folder: Path | None, used_percentage: float | None = None, session_id: str | None = None
) -> ContextStatus:
    """Tell how full an agent's context is.

    It goes by the figure given, or else by the last that the status line recorded in or below `folder`.
    """
    if used_percentage is not None:
        if as_percentage(used_percentage) != used_percentage:
            raise HubError("used_percentage must be a number from 0 to 100.")
        return _status(used_percentage)
    readings = sorted(
        (reading for reading in _readings_in(folder) if session_id in (None, reading.session_id)),
        key=lambda reading: -reading.recorded_at,
    )
    if not readings or readings[0].used_percentage is None:
        return ContextStatus(
            "unknown", None, "No figure is on record. Pass used_percentage; if in doubt, save a checkpoint."
        )
    age = max(round(time.time() - readings[0].recorded_at), 0)
    note = ""
    if stale := age > STALE_AFTER_SECONDS:
        note = f" This figure is stale: it is {age // 60:,} minutes old and may be another session's."
    elif readings[1:] and time.time() - readings[1].recorded_at <= STALE_AFTER_SECONDS:
        note = " Another session was active here lately; this is the figure of the last to report."
    return _status(readings[0].used_percentage, note)._replace(age_seconds=age, stale=stale)


def record_usage(folder: Path, session_id: str, used_percentage: float | None) -> None:
    """Record how full a session's context is.

    None is recorded too: it follows a compaction, which makes the figure before it wrong.
    """
    reading = _Reading(time.time(), os.path.realpath(folder), session_id, used_percentage)
    path = _records() / f"{zlib.crc32(json.dumps([reading.folder, session_id]).encode()):08x}.json"
    if not path.exists():
        data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        _records().mkdir(mode=0o700, exist_ok=True)
        _drop_old_records()
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_text(json.dumps({"format": _FORMAT, **reading._asdict()}), encoding="ascii")
    draft.replace(path)


def _status(used_percentage: float, note: str = "") -> ContextStatus:
    level = level_of(used_percentage)
    save_first = () if level == "fine" else _SAVE_FIRST
    message = f"Context is {used_percentage:.4g}% full: {level}.{note} {_ADVICE[level]}"
    if save_first:
        message += f" In this order: {'; '.join(save_first)}."
    return ContextStatus(level, used_percentage, message, save_first)


def _records() -> Path:
    return data_folder() / "context"


def _readings_in(folder: Path | None) -> Iterator[_Reading]:
    if folder is None:
        return
    for path in _records().glob("*.json"):
        # A record is only a hint, and the next message replaces a damaged one.
        with suppress(OSError, ValueError, KeyError, TypeError):
            record = json.loads(path.read_bytes())
            if record["format"] == _FORMAT and Path(record["folder"]).is_relative_to(folder.resolve()):
                used = as_percentage(record["used_percentage"])
                yield _Reading(float(record["recorded_at"]), record["folder"], record["session_id"], used)


def _drop_old_records() -> None:
    for path in _records().iterdir():
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                path.unlink()
