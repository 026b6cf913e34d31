"""Working-memory documents: one task's decisions, files, progress and open questions."""

from memoryhub.formats.working.changes import Change, ChangeKind, compare_checkpoints, compare_other_lines
from memoryhub.formats.working.edit import update_section, update_sections
from memoryhub.formats.working.items import Item
from memoryhub.formats.working.parse import Section, WorkingMemory, parse_working_memory
from memoryhub.formats.working.topics import PLAIN_TITLES, Topic

__all__ = [
    "PLAIN_TITLES",
    "Change",
    "ChangeKind",
    "Item",
    "Section",
    "Topic",
    "WorkingMemory",
    "compare_checkpoints",
    "compare_other_lines",
    "parse_working_memory",
    "update_section",
    "update_sections",
]
