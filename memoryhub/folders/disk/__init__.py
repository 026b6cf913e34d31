"""Writes to a project folder in which agents, who take no locks, may be writing too.

At every instant, each byte that an agent wrote is in a live file, a wave or a kept copy.
docs/guarantees.md derives the order of the writes from that.

This lies above the formats, because only they know which files are memory, and no link is followed or
journal finished onto any other.
"""

from memoryhub.folders.disk.files import append_text, read_file, update_file
from memoryhub.folders.disk.journal import unsettled_wave
from memoryhub.folders.disk.lock import ProjectBusyError, project_lock
from memoryhub.folders.disk.paths import resolve_inside
from memoryhub.folders.disk.scratch import Purpose
from memoryhub.folders.disk.staging import Edit, NewWave
from memoryhub.folders.disk.swap import CONFLICT_PREFIX
from memoryhub.folders.disk.transaction import Outcome, apply_edits, finish_interrupted

__all__ = [
    "CONFLICT_PREFIX",
    "Edit",
    "NewWave",
    "Outcome",
    "ProjectBusyError",
    "Purpose",
    "append_text",
    "apply_edits",
    "finish_interrupted",
    "project_lock",
    "read_file",
    "resolve_inside",
    "unsettled_wave",
    "update_file",
]
