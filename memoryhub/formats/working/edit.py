"""Change sections of a working-memory document, and no other byte."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import takewhile

from memoryhub.core.errors import HubError, UsageError
from memoryhub.core.layout import Markup, markup_of
from memoryhub.core.markup.blocks import BlockKind, scan_blocks
from memoryhub.core.markup.plain import strip_markup
from memoryhub.core.text import EditableText, fold_name, name_as_words, read_lines, split_lines
from memoryhub.formats.working.body import headings_in, in_bold, nested, without_own_heading
from memoryhub.formats.working.parse import Section, parse_working_memory
from memoryhub.formats.working.topics import PLAIN_TITLES, Topic, topic_of

_PLAIN_NAMES = {fold_name(name): topic for topic, title in PLAIN_TITLES.items() for name in (topic, title)}


def update_sections(
    path: str, content: bytes, sections: Iterable[tuple[str, str]], *, append: bool = False
) -> bytes:
    """Update each of some titles with its body. Where two name one section, it gets both bodies."""
    written: set[str] = set()
    for title, body in sections:
        try:
            content = update_section(path, content, title, body, append=append, keep=written)
        except HubError as error:
            raise UsageError(f"In {title[:50]!r}: {error}") from error
        if section := _find_section(_sections(path, read_lines(content)), title):
            written.add(section.title)
    return content


def update_section(
    path: str, content: bytes, title: str, body: str, *, append: bool = False, keep: Collection[str] = ()
) -> bytes:
    """Replace a section's body, or add to it. A missing section, or document, is created.

    `title` is a heading, or a topic's plain name, which also finds the document's own wording for it:
    `pending` finds "Next Steps". Sections with a title in `keep` are only added to.
    """
    title, markup = " ".join(title.split()), markup_of(path)
    if not _key(title):
        raise HubError("name the section to update")
    mark = "=" if markup is Markup.ASCIIDOC else "#"
    text = EditableText.parse(content or f"{mark} Working Memory\n".encode())
    if text.first_undecodable_line and not (title + body).isascii():
        raise HubError(f"{path}, line {text.first_undecodable_line}: save the file as UTF-8 to add this text")
    lines = read_lines(text.encode(text.lines))
    sections = _sections(path, lines)
    section = _find_section(sections, title)
    level = section.level if section else min((section.level for section in sections), default=2)

    def is_own(heading: str) -> bool:
        if section:
            return _key(heading) == _key(title) or _find_section(sections, heading) is section
        return _key(_new_title(heading)) == _key(_new_title(title))

    def is_other(heading: str) -> bool:
        return not is_own(heading) and bool(_key(heading) in _PLAIN_NAMES or _find_section(sections, heading))

    new = [line.rstrip("\r\n") for line in split_lines(body.strip("\r\n").rstrip())]
    new = nested(without_own_heading(new, markup, is_own), markup, level, is_other)
    if section and any(_is_label(lines, one) for one in sections if one.start > section.start):
        # Below a real heading, a label in bold would stop being a section.
        new = in_bold(new, headings_in(new, markup))

    if section is None:
        start = end = len(lines)
        heading = f"{mark * level} {_new_title(title)}"
        new = [*([""] if lines and lines[-1].strip() else []), heading, *(["", *new] if new else [])]
        return text.encode(_splice(text, start, end, new))

    append = append or section.title in keep
    restated = set() if append else {_key(heading.text) for heading in headings_in(new, markup)}
    start, end, new = _place_body(lines, markup, section, new, append)
    changed = _splice(text, start, end, new)
    # "Done" under "Progress" is a section of its own, and would be there twice if the new body has it too.
    shift = len(changed) - len(text.lines)
    for part in reversed(_parts(sections, section)):
        if _key(part.title) in restated and part.title not in keep:
            filled = [number for number in range(part.start, part.end + 1) if lines[number - 1].strip()]
            first = part.start - 1 - (not lines[part.start - 2].strip())
            del changed[first + shift : filled[-1] + shift]
    return text.encode(changed)


def _sections(path: str, lines: Sequence[str]) -> list[Section]:
    return [section for section in parse_working_memory(path, lines).sections if section.level]


def _parts(sections: Sequence[Section], section: Section) -> list[Section]:
    return list(takewhile(lambda part: part.level > section.level, sections[sections.index(section) + 1 :]))


def _is_label(lines: Sequence[str], section: Section) -> bool:
    return lines[section.start - 1].lstrip().startswith("**")


def _key(title: str) -> str:
    return fold_name(strip_markup(title))


def _find_section(sections: Sequence[Section], title: str) -> Section | None:
    name = strip_markup(title).casefold()
    named = (section for section in sections if section.title.casefold() == name)
    respelt = (section for section in sections if _key(section.title) == _key(title))
    on_topic = (section for section in sections if section.topic is _PLAIN_NAMES.get(_key(title)))
    return next(named, None) or next(respelt, None) or next(on_topic, None)


def _new_title(title: str) -> str:
    """Word a new section's heading so that its topic is known: `next_steps` has none until it is words."""
    if plain := _PLAIN_NAMES.get(_key(title)):
        return PLAIN_TITLES[plain]
    is_joined = re.fullmatch(r"\w+", title) and topic_of(title) is Topic.OTHER
    return name_as_words(title) if is_joined and topic_of(name_as_words(title)) is not Topic.OTHER else title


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
    opening = scan_blocks(new, markup)[:1]
    if not append:
        # Running text right under a label would make one paragraph with it.
        under_label = _is_label(lines, section) and blocks[0].start == section.body_start
        merges = under_label and any(block.kind is BlockKind.PARAGRAPH for block in opening)
        return blocks[0].start - 1, end, ["", *new] if merges else new
    same_list = all(block.kind is BlockKind.LIST_ITEM for block in (blocks[-1], *opening))
    if new and last < section.end and lines[end].strip():
        new = [*new, ""]
    return end, end, new if same_list or not new else ["", *new]


def _splice(text: EditableText, start: int, end: int, new: list[str]) -> list[str]:
    above = text.lines[:start]
    if new and above and not above[-1].endswith(("\n", "\r")):
        above.append(text.newline)
    return [*above, *(line + text.newline for line in new), *text.lines[end:]]
