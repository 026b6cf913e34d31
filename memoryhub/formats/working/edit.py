"""Change one section of a working-memory document, and no other byte."""

from collections.abc import Sequence

from memoryhub.core.errors import HubError
from memoryhub.core.layout import Markup, markup_of
from memoryhub.core.markup.blocks import BlockKind, scan_blocks
from memoryhub.core.markup.plain import strip_markup
from memoryhub.core.text import EditableText, read_lines, split_lines
from memoryhub.formats.working.parse import Section, parse_working_memory
from memoryhub.formats.working.topics import PLAIN_TITLES

_PLAIN_NAMES = {name.casefold(): topic for topic, title in PLAIN_TITLES.items() for name in (topic, title)}


def update_section(path: str, content: bytes, title: str, body: str, *, append: bool = False) -> bytes:
    """Replace a section's body, or add to it. A missing section, or document, is created.

    `title` is a heading, or a topic's plain name, which also finds the document's own wording for it:
    `pending` finds "Next Steps".
    """
    title, markup = " ".join(title.split()), markup_of(path)
    if not strip_markup(title):
        raise HubError("name the section to update")
    mark = "=" if markup is Markup.ASCIIDOC else "#"
    text = EditableText.parse(content or f"{mark} Working Memory\n".encode())
    if text.first_undecodable_line and not (title + body).isascii():
        raise HubError(f"{path}, line {text.first_undecodable_line}: save the file as UTF-8 to add this text")
    lines = read_lines(text.encode(text.lines))
    sections = [section for section in parse_working_memory(path, lines).sections if section.level]
    section = _find_section(sections, title)
    level = section.level if section else min((section.level for section in sections), default=2)
    new = [line.rstrip("\r\n") for line in split_lines(body.strip("\r\n").rstrip())]
    _check_body(new, markup, level)

    if section is None:
        start = end = len(lines)
        plain = _PLAIN_NAMES.get(title.casefold())
        heading = f"{mark * level} {PLAIN_TITLES[plain] if plain else title}"
        new = [*([""] if lines and lines[-1].strip() else []), heading, *(["", *new] if new else [])]
    else:
        start, end, new = _place_body(lines, markup, section, new, append)
    return text.encode(_splice(text, start, end, new))


def _find_section(sections: Sequence[Section], title: str) -> Section | None:
    name = strip_markup(title).casefold()
    named = (section for section in sections if section.title.casefold() == name)
    topic = _PLAIN_NAMES.get(name)
    on_topic = (section for section in sections if section.topic is topic)
    return next(named, None) or next(on_topic, None)


def _check_body(body: list[str], markup: Markup, level: int) -> None:
    """Refuse a body that starts another section or leaves a block open.

    Either of these would spill into the sections that follow.
    """
    for block in scan_blocks(body, markup):
        if block.kind is BlockKind.HEADING and block.level <= level:
            raise HubError(f"line {block.start} of the text starts another section; update one at a time")
        if block.kind in (BlockKind.CODE, BlockKind.COMMENT) and not block.closed:
            raise HubError(f"line {block.start} of the text opens a block that it never closes")


def _place_body(
    lines: Sequence[str], markup: Markup, section: Section, new: list[str], append: bool
) -> tuple[int, int, list[str]]:
    """The slice of lines to replace, and by what. The spacing around the old body stays.

    An addition goes above a closing part such as "Rejected", which would withdraw it.
    """
    last = section.withdrawn_from - 1 if append and section.withdrawn_from else section.end
    blocks = [
        block
        for block in scan_blocks(lines, markup)
        if section.body_start <= block.start <= last and block.kind not in (BlockKind.BLANK, BlockKind.RULE)
    ]
    if not blocks:
        end = section.body_start - 1
        touches_next = end < len(lines) and lines[end].strip()
        return end, end, ["", *new, *([""] if touches_next else [])] if new else []
    end = blocks[-1].end
    if not append:
        return blocks[0].start - 1, end, new
    opening = scan_blocks(new, markup)[:1]
    same_list = all(block.kind is BlockKind.LIST_ITEM for block in (blocks[-1], *opening))
    if new and last < section.end and lines[end].strip():
        new = [*new, ""]
    return end, end, new if same_list or not new else ["", *new]


def _splice(text: EditableText, start: int, end: int, new: list[str]) -> list[str]:
    above = text.lines[:start]
    if new and above and not above[-1].endswith(("\n", "\r")):
        above.append(text.newline)
    return [*above, *(line + text.newline for line in new), *text.lines[end:]]
