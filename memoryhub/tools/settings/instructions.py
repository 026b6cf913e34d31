"""The lines that `connect` adds to an instruction file, told from those that people wrote."""

import os
import re
from collections.abc import Iterator, Sequence

from memoryhub.core.layout import Markup
from memoryhub.core.markup.blocks import BlockKind, scan_blocks
from memoryhub.core.memory_block import marked_lines

_NOT_PROSE = (BlockKind.CODE, BlockKind.COMMENT, BlockKind.FRONT_MATTER, BlockKind.BLANK)
_IMPORT = r"(?:^|(?<=[\s*_]))@((?:[^\s\\]|\\ )+)"
_LOADS_ANOTHER = (
    r"@\S+|Read `[^`]+` at the start of every session(?:, unless you were given all of it)?\."
    r"|If a session starts without a briefing, call the `memory_brief` tool\."
)


def reading_order(path: str) -> str:
    return f"Read `{path}` at the start of every session, unless you were given all of it."


def prose_lines(lines: Sequence[str]) -> dict[int, str]:
    """Give by number the lines of a Markdown file that are neither code nor comment."""
    return {
        number: lines[number - 1].strip()
        for block in scan_blocks(lines, Markup.MARKDOWN)
        # In an HTML block, Markdown is not read.
        if block.kind not in _NOT_PROSE and not lines[block.start - 1].startswith("<")
        for number in range(block.start, block.end + 1)
    }


def imports_in(lines: Sequence[str]) -> Iterator[str]:
    """Find the paths that a file imports with `@`, as they are written."""
    for line in prose_lines(lines).values() if any("@" in line for line in lines) else ():
        for written in re.findall(_IMPORT, re.sub(r"(`+).*?\1|<!--.*?-->", " ", line)):
            path = written.partition("#")[0].rstrip(".,;:!?*_").replace("\\ ", " ")
            yield os.path.expanduser(path) if path.startswith("~/") else path


def applies_always(path: str, lines: Sequence[str]) -> bool:
    """Tell whether a rule file is loaded at every start. Its folder shows whose it is."""
    if ".cursor/rules/" in path:
        return path.endswith(".mdc") and _front_matter_value(lines, "alwaysApply") == "true"
    if ".github/instructions/" in path:
        return _front_matter_value(lines, "applyTo") in ("**", "**/*")
    return _front_matter_value(lines, "paths") is None


def _front_matter_value(lines: Sequence[str], key: str) -> str | None:
    """Give a key's value in a file's front matter, without quotes. Rules' globs are rarely valid YAML."""
    front = (block for block in scan_blocks(lines, Markup.MARKDOWN) if block.kind is BlockKind.FRONT_MATTER)
    pairs = (line.partition(":") for block in front for line in block.lines_of(lines))
    return next((value.partition(" #")[0].strip(" \t\"'") for name, _, value in pairs if name == key), None)


def has_own_rules(lines: Sequence[str]) -> bool:
    """Tell whether a file says anything besides the memory block and the lines that load other files."""
    block = marked_lines(lines)
    own = (line.strip() for number, line in enumerate(lines, 1) if number not in block)
    return any(line and not re.fullmatch(_LOADS_ANOTHER, line) for line in own)


def opening_length(lines: Sequence[str]) -> int:
    """Count the lines of a file's front matter and title, below which added lines are sure to be read."""
    length = 0
    for block in scan_blocks(lines, Markup.MARKDOWN):
        if block.kind is BlockKind.HEADING and block.level == 1:
            return block.end
        if block.kind is BlockKind.FRONT_MATTER:
            length = block.end
        elif block.kind is not BlockKind.BLANK:
            break
    return length
