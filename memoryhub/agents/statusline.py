"""`hook statusline`: show how full the context is, and record it. It runs before Django is imported."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from memoryhub.agents.context import as_percentage, level_of, record_usage
from memoryhub.core.limits import MAX_REQUEST_BYTES

_BAR_CELLS = 10
_ALERTS = {"warning": ("33", "warning: checkpoint soon"), "urgent": ("1;31", "urgent: save now")}


def run_statusline() -> None:
    """Print the status line for the event on standard input, and record how full the context is.

    It never raises: whatever goes wrong, the agent's tool must not see a failure.
    """
    event: object = None
    with suppress(Exception):
        if not sys.stdin.isatty():
            event = json.loads(sys.stdin.buffer.read(MAX_REQUEST_BYTES))
    used = as_percentage(_field(event, "context_window", "used_percentage"))
    size = _field(event, "context_window", "context_window_size")
    with suppress(OSError):
        # Unbuffered and in UTF-8, whatever the locale, so that a closed pipe cannot fail the exit.
        os.write(1, f"{_line(used, size)}\n".encode())
    if isinstance(_field(event, "context_window"), dict):
        with suppress(Exception):
            folder = _field(event, "workspace", "project_dir") or _field(event, "cwd") or os.getcwd()
            record_usage(Path(folder), str(_field(event, "session_id") or ""), used)


def _field(value: object, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _line(used: float | None, size: object) -> str:
    if used is None:
        return "context: no figure yet"
    filled = round(used / 100 * _BAR_CELLS)
    line = f"context {'█' * filled}{'░' * (_BAR_CELLS - filled)} {used:.3g}%"
    if isinstance(size, int) and size >= 1000:
        line += f" of {size // 1000:,}k"
    if not (alert := _ALERTS.get(level_of(used))):
        return line
    colour, advice = alert
    line += f" · {advice}"
    return line if os.environ.get("NO_COLOR") else f"\x1b[{colour}m{line}\x1b[0m"
