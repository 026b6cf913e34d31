"""A part of a transcript as HTML. Every block says which lines it came from, so that it can be cited."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from html import escape
from typing import NamedTuple

from django.utils.safestring import SafeString, mark_safe

from memoryhub.core.markup.render import render_markdown
from memoryhub.core.text import count
from memoryhub.formats.conversation.transcript import Section, Stretch, read_sections
from memoryhub.tools.conversations.base import Voice

_FEWEST_FOLDED_CALLS = 3
_NAMED_TOOLS = 4
# Of a person's turn that is twice as long, such as a pasted log, the rest is folded.
_UNFOLDED_LINES = 15
_PROMPT_CHARACTERS = 240
_TOOL = re.compile(r"[^\s:]*")
# The blocks that hold text of their own. Stored text cannot pass for one, since it is escaped.
_BLOCK = re.compile(r'<(?:p|li|tr|h[1-6]|span|div(?: class="doc-meta")?) data-lines="(\d+)-(\d+)"[^>]*')


class Turn(NamedTuple):
    is_persons: bool
    line: int
    at: datetime | None
    starts_a_day: bool
    html: SafeString


class Prompt(NamedTuple):
    """The start of something that the person said."""

    line: int
    at: datetime | None
    text: str


def show_turns(sections: Sequence[Section], marked: range) -> list[Turn]:
    """Render sections, with the blocks that hold the `marked` lines highlighted and unfolded."""
    turns = []
    day: date | None = None
    for section in sections:
        html = "".join(_stretches(section.stretches, marked))
        if _overlaps(marked, section.start, section.end):
            html = _BLOCK.sub(lambda tag: _highlighted(tag, marked), html)
        before, day = day, section.at.date() if section.at else day
        is_persons = section.speaker is Voice.PERSON
        turns.append(Turn(is_persons, section.start, section.at, day != before, mark_safe(html)))
    return turns


def show_excerpt(lines: Sequence[str], start: int, end: int) -> SafeString:
    """Render some lines of a part, each turn under the name of its speaker."""
    html = []
    for section in read_sections(lines):
        stretches = [
            Stretch(voice, max(first, start), said[max(start - first, 0) : end - first + 1])
            for voice, first, said in section.stretches
            if first <= end and first + len(said) > start
        ]
        if stretches:
            who, kind = ("Person", "turn persons") if section.speaker is Voice.PERSON else ("Agent", "turn")
            html += [
                f'<div class="{kind}"><strong>{who}</strong>',
                *_stretches(stretches, range(0)),
                "</div>",
            ]
    return mark_safe("".join(html))


def prompts_in(sections: Sequence[Section]) -> list[Prompt]:
    return [
        Prompt(each.start, each.at, " ".join(each.stretches[0].lines[:20])[:_PROMPT_CHARACTERS])
        for each in sections
        if each.speaker is Voice.PERSON and each.stretches
    ]


def _stretches(stretches: Sequence[Stretch], marked: range) -> Iterator[str]:
    for stretch, following in zip(stretches, [*stretches[1:], None], strict=False):
        match stretch.voice:
            case Voice.AGENT:
                # By itself, so that a code fence that was left open ends with it.
                html = render_markdown(stretch.lines, stretch.start, heading_level=3)
                yield f'<div class="prose">{html}</div>'
            case Voice.PERSON:
                yield _typed(stretch, marked)
            case Voice.ACTION:
                yield _calls(stretch, marked, failed=bool(following and following.voice is Voice.ERROR))
            case Voice.ERROR:
                yield f'<div class="failure"><strong>Error</strong>{_rows(_numbered(stretch))}</div>'
            case Voice.EVENT:
                yield f'<div class="happening">{_rows(_numbered(stretch))}</div>'


def _typed(stretch: Stretch, marked: range) -> str:
    lines = list(enumerate(stretch.lines, stretch.start))
    shown = _UNFOLDED_LINES if len(lines) > 2 * _UNFOLDED_LINES else len(lines)
    rest = _folded(count(len(lines) - shown, "more line"), lines[shown:], marked) if lines[shown:] else ""
    return f'<div class="typed">{_rows(lines[:shown])}{rest}</div>'


def _calls(stretch: Stretch, marked: range, *, failed: bool) -> str:
    """Fold a run of tool calls. The one before an error stays in sight."""
    calls = _numbered(stretch)
    run, last = (calls[:-1], calls[-1:]) if failed else (calls, [])
    if len(run) < _FEWEST_FOLDED_CALLS:
        return f'<div class="calls">{_rows(calls)}</div>'
    tools = Counter(tool[0] for _, text in run if (tool := _TOOL.match(text)))
    names = ", ".join(name for name, _ in tools.most_common(_NAMED_TOOLS))
    summary = f"{count(len(run), 'tool call')} · {names}" + "…" * (len(tools) > _NAMED_TOOLS)
    return f'<div class="calls">{_folded(summary, run, marked)}{_rows(last)}</div>'


def _folded(summary: str, lines: Sequence[tuple[int, str]], marked: range) -> str:
    state = " open" if _overlaps(marked, lines[0][0], lines[-1][0]) else ""
    return f"<details{state}><summary>{escape(summary)}</summary>{_rows(lines)}</details>"


def _numbered(stretch: Stretch) -> list[tuple[int, str]]:
    return [(number, text) for number, text in enumerate(stretch.lines, stretch.start) if text.strip()]


def _rows(lines: Sequence[tuple[int, str]]) -> str:
    return "".join(
        f'<div data-lines="{number}-{number}" dir="auto">{escape(text)}</div>' if text.strip() else "<br>"
        for number, text in lines
    )


def _highlighted(tag: re.Match[str], marked: range) -> str:
    if not _overlaps(marked, int(tag[1]), int(tag[2])):
        return tag[0]
    return (
        tag[0].replace(' class="', ' class="marked ') if ' class="' in tag[0] else f'{tag[0]} class="marked"'
    )


def _overlaps(marked: range, start: int, end: int) -> bool:
    return bool(marked) and start < marked.stop and end >= marked.start
