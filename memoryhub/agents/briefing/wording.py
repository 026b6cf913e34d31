"""A briefing's text, from the pieces that were kept."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby

from memoryhub.agents.briefing.budget import Budget
from memoryhub.agents.briefing.left_out import Group, say_what_is_left_out
from memoryhub.core.memory_items import one_line
from memoryhub.core.text import count
from memoryhub.formats.briefing.text import BriefedText, Part

# At the smallest budget, these parts of it leave room for the rest of a frame that names nothing.
_TITLE_SHARE, _NOTICE_SHARE = 0.1, 0.35
_OUR_TAG = re.compile(r"^(?=\s*</?file\b)", re.MULTILINE)
_CONTROL_CHARACTERS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f]")
_BLANK_LINES = re.compile(r"\n{3,}")


@dataclass(frozen=True)
class Frame:
    """What a briefing says of itself, whichever pieces it keeps."""

    project: str
    today: date
    budget: Budget
    open_tasks: int
    passed_over: Sequence[Group]
    notice: str = ""
    commits: str = ""
    # The part of the budget that may go to naming what is left out. With none, that is only counted.
    naming: float = 0


def write_briefing(frame: Frame, sources: Sequence[BriefedText], tokens: int) -> str:
    budget = frame.budget
    project = budget.clip(one_line(frame.project), int(_TITLE_SHARE * budget.limit))
    notice = frame.notice if frame.naming else budget.clip(frame.notice, int(_NOTICE_SHARE * budget.limit))
    paragraphs = [f"# Briefing for {project}, {frame.today}", notice]
    for part in Part:
        if shown := [_show(source) for source in sources if source.part is part and source.kept]:
            paragraphs += [f"# {part.value}", *shown]
        if part is Part.TASK and frame.commits:
            paragraphs += ["# Since the handoff", frame.commits]
    if not sources:
        paragraphs.append("Memory holds nothing to hand over yet.")
    if missing := say_what_is_left_out(sources, frame.passed_over, int(frame.naming * budget.limit), budget):
        paragraphs += ["# Left out", "\n".join(missing)]
    of_budget = f" of {budget.tokens:,}" if budget.tokens else ""
    paragraphs.append(f"Ready: about {tokens:,}{of_budget} tokens, {count(frame.open_tasks, 'open task')}.")
    return "\n\n".join(filter(None, paragraphs))


def _show(source: BriefedText) -> str:
    text = _BLANK_LINES.sub("\n\n", "\n".join(_kept_lines(source))).strip("\n")
    text = _OUR_TAG.sub(r"\\", _CONTROL_CHARACTERS.sub("\ufffd", text))
    if not source.path:
        return text
    attributes = {"path": source.path, "note": source.remark}
    if source.span:
        attributes["lines"] = "{}-{}".format(*source.span)
    tag = " ".join(f'{name}="{_quoted(value)}"' for name, value in attributes.items() if value)
    return f"<file {tag}>\n{text}\n</file>"


def _kept_lines(source: BriefedText) -> Iterator[str]:
    shown = {heading.start: heading.end for piece in source.kept for heading in piece.headings}
    shown |= {piece.start: piece.end for piece in source.kept}
    left_out = source.left_out
    missing = {heading.start: heading.end for piece in left_out for heading in piece.headings}
    missing |= {piece.start: piece.end for piece in left_out}
    for is_shown, run in groupby(sorted(missing | shown), shown.__contains__):
        starts = list(run)
        if not is_shown:
            yield from [f"[lines {starts[0]}-{missing[starts[-1]]} left out]"] if source.path else []
            continue
        for start in starts:
            if start > 1 and not source.lines[start - 2].strip():
                yield ""
            yield from map(str.rstrip, source.shown(start, shown[start]))


def _quoted(value: str) -> str:
    return one_line(value).replace('"', "&quot;")
