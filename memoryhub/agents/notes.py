"""Notes and checkpoints, written into a project's folder in its own layout and markup. No Django here."""

import re
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from memoryhub.agents.interface import Written
from memoryhub.core.errors import UsageError
from memoryhub.core.layout import Markup, markup_of
from memoryhub.core.limits import MAX_NOTE_CHARACTERS
from memoryhub.core.markup.blocks import BlockKind, scan_blocks
from memoryhub.core.markup.plain import strip_markup
from memoryhub.core.memory_items import one_line
from memoryhub.core.secrets import find_secrets
from memoryhub.core.text import fold_name
from memoryhub.folders.disk import append_text, update_file
from memoryhub.folders.listing import list_memory
from memoryhub.formats.places import holds_instructions, holds_memory, log_path, working_memory_path
from memoryhub.formats.working.body import headings_in, in_bold, without_own_heading
from memoryhub.formats.working.edit import update_sections

MAX_TITLE_CHARACTERS = 200

_LINE_END = re.compile(r"\r\n?")
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_HEADING_MARK = re.compile(r"^(?:#{1,6}|={1,6}) ")
_STRUCTURE = re.compile(r"^([ \t]*)(?=#|=|```|~~~|<!--|//|[|,:!]===|--|\+|\.{4}|\*{4}|_{4})", re.MULTILINE)
# AsciiDoc obeys these even inside a code block.
_DIRECTIVE = re.compile(r"^(?=(?:include|ifn?def|ifeval|endif)::)", re.MULTILINE)


def takes_unasked_notes(root: Path) -> bool:
    """Tell whether a hook may write a note: it starts no memory folder beside instruction files."""
    paths = list_memory(root, with_waves=False, logbooks=()).files
    return holds_memory(paths) or (bool(paths) and not holds_instructions(paths))


def write_note(root: Path, now: datetime, text: str, title: str = "") -> Written:
    """Append to the log of `now`'s day, under a heading that gives the time."""
    if not (text := plain_text(text)):
        raise UsageError("A note needs some text.")
    _check_size(len(text))
    path = log_path(list_memory(root, logbooks=()).files, now.date())
    markup = markup_of(path)
    mark = "=" if markup is Markup.ASCIIDOC else "#"
    heading, body = _title_and_body(plain_title(title), text, markup)
    note = f"\n{mark * 2} {now:%H:%M} — {heading or 'Note'}\n\n{_confined(body, markup)}\n"
    return {
        "path": path,
        "line": append_text(root, path, note, heading=f"{mark} {now:%F}") + 1,
        "notices": _secret_notices(f"{title}\n{text}"),
    }


def write_checkpoint(root: Path, sections: Mapping[str, str], append: bool) -> Written:
    """Write sections of the working-memory document. All of the sections change, or none."""
    if not sections:
        raise UsageError("A checkpoint needs at least one section.")
    _check_size(sum(len(title) + len(text) for title, text in sections.items()))
    path = working_memory_path(list_memory(root, logbooks=()).files)

    bodies = [
        (
            plain_title(title.capitalize() if title.isalpha() and title.islower() else title),
            _without_directives(plain_text(text), markup_of(path)),
        )
        for title, text in sections.items()
    ]

    def change(content: bytes | None) -> bytes:
        try:
            return update_sections(path, content or b"", bodies, append=append)
        except UsageError as error:
            raise UsageError(f"Nothing was saved. {error}.") from error

    warnings = update_file(root, path, change).warnings
    return {"path": path, "notices": [*warnings, *_secret_notices("\n".join(sections.values()))]}


def plain_text(text: str) -> str:
    """Clean a text so that it has one kind of line end, and nothing that could steer a terminal."""
    return _UNPRINTABLE.sub("\ufffd", _LINE_END.sub("\n", text)).rstrip().lstrip("\n")


def plain_title(title: str) -> str:
    if len(title := _HEADING_MARK.sub("", one_line(title))) > MAX_TITLE_CHARACTERS:
        raise UsageError(f"A title holds at most {MAX_TITLE_CHARACTERS} characters.")
    return title


def _title_and_body(title: str, text: str, markup: Markup) -> tuple[str, str]:
    """Take a note's own first heading for its title, and set its subheadings in bold."""
    lines = text.split("\n")
    first = scan_blocks(lines, markup)[0]
    if not title and first.kind is BlockKind.HEADING and len(first.text) <= MAX_TITLE_CHARACTERS:
        title = one_line(first.text)
    name = fold_name(strip_markup(title))
    rest = without_own_heading(lines, markup, lambda own: fold_name(strip_markup(one_line(own))) == name)
    lines = rest if name and rest else lines
    # One # is more often a comment in pasted code, so that is escaped and kept.
    subheadings = [heading for heading in headings_in(lines, markup) if heading.level > 1]
    return title, "\n".join(in_bold(lines, subheadings))


def _confined(text: str, markup: Markup) -> str:
    """Escape the markup of text that would start a section, or leave a block open over the next note."""
    blocks = scan_blocks(text.split("\n"), markup)
    if any(block.kind in (BlockKind.HEADING, BlockKind.DELIMITER) or not block.closed for block in blocks):
        text = _STRUCTURE.sub(r"\1\\", text)
    return _without_directives(text, markup)


def _without_directives(text: str, markup: Markup) -> str:
    return _DIRECTIVE.sub(r"\\", text) if markup is Markup.ASCIIDOC else text


def _secret_notices(text: str) -> list[str]:
    """Warn if a text seems to hold a secret.

    The text is written all the same: a guess must not cost an agent its checkpoint.
    """
    kinds = ", ".join(sorted({secret.kind for secret in find_secrets(plain_text(text).split("\n"))}))
    advice = "The hub masks it, but it is in the file: tell the user."
    return [f"That seems to hold a secret ({kinds}). {advice}"] if kinds else []


def _check_size(characters: int) -> None:
    if characters > MAX_NOTE_CHARACTERS:
        raise UsageError(f"That is {characters:,} characters, and the limit is {MAX_NOTE_CHARACTERS:,}.")
