"""The end-of-session steps, judged by what a project's files show."""

from dataclasses import dataclass
from enum import StrEnum

from memoryhub.core.layout import markup_of
from memoryhub.core.markup.blocks import BlockKind, scan_blocks
from memoryhub.formats.base import Files

# Of the note that a hook leaves in today's log. It is no account of the session.
COMPACTION_TITLE = "Context compacted"

_TEXT = (BlockKind.PARAGRAPH, BlockKind.LIST_ITEM, BlockKind.TABLE, BlockKind.CODE)


class State(StrEnum):
    DONE = "done"
    MISSING = "missing"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Step:
    name: str
    state: State
    detail: str


@dataclass(frozen=True)
class Checklist:
    """The steps that end a session, and how each stands.

    `session` is a label or a day, and None where the project keeps neither sessions nor logs.
    """

    session: str | None
    steps: list[Step]


def check_written(name: str, paths: list[str], files: Files, expected: str) -> Step:
    """Check that the agent wrote something in one of these files."""
    for path in paths:
        is_from_hook = False
        for block in scan_blocks(files.lines(path), markup_of(path)):
            if block.kind is BlockKind.HEADING:
                is_from_hook = block.text.endswith(COMPACTION_TITLE)
            elif block.kind in _TEXT and not is_from_hook:
                return Step(name, State.DONE, path)
    detail = f"{paths[0]} has no text by the agent" if paths else f"there is no {expected}"
    return Step(name, State.MISSING, detail)
