"""Writes to a project folder in which agents, who take no locks, may be writing too.

At every instant, each byte that an agent wrote is in a live file, a wave or a kept copy.
docs/guarantees.md derives the order of the writes from that.
"""

from memoryhub.core.disk.files import append_text, read_file, update_file
from memoryhub.core.disk.journal import unsettled_wave
from memoryhub.core.disk.lock import ProjectBusyError, project_lock
from memoryhub.core.disk.paths import resolve_inside
from memoryhub.core.disk.scratch import Purpose
from memoryhub.core.disk.staging import Edit, NewWave
from memoryhub.core.disk.swap import CONFLICT_PREFIX
from memoryhub.core.disk.transaction import Outcome, apply_edits, finish_interrupted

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
