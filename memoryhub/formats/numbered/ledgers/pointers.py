"""The waves that a ledger's text names."""

import re
from collections.abc import Sequence

from memoryhub.core.markup.blocks import Block, BlockKind
from memoryhub.formats.base import Pointer

_WAVE = re.compile(r"(?<![^\W_])Y[0-9]{4}-sessions-(?:neg|-)?[0-9][\w-]*+(?![*{])", re.IGNORECASE)
_ANOTHER_PROJECT = re.compile(r"\w/\.agents/backup/$", re.IGNORECASE)


def find_pointers(lines: Sequence[str], blocks: list[Block]) -> list[Pointer]:
    pointers = (
        Pointer(number, wave[0].rstrip("_-"))
        for block in blocks
        if block.kind is not BlockKind.CODE
        for number, line in enumerate(block.lines_of(lines), block.start)
        for wave in _WAVE.finditer(line)
        if not _ANOTHER_PROJECT.search(line, max(0, wave.start() - 20), wave.start())
    )
    return list(dict.fromkeys(pointers))
