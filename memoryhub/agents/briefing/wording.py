"""A briefing's text, from the pieces that were kept."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby

from memoryhub.agents.briefing.budget import Budget
from memoryhub.agents.interface import LeftOut
from memoryhub.core.memory_items import one_line
from memoryhub.core.text import count
from memoryhub.core.window import count_tokens
from memoryhub.formats.briefing import BriefedText, Part

# The names of the files left out may take one part in this many of the budget.
_NAMES_SHARE = 14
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
    # Files that are worth naming and are never shown, such as task archives.
    elsewhere: Sequence[str]
    notice: str = ""


def write_briefing(frame: Frame, sources: Sequence[BriefedText], tokens: int) -> str:
    paragraphs = [f"# Briefing for {one_line(frame.project)}, {frame.today}", frame.notice]
    for part in Part:
        if shown := [_show(source) for source in sources if source.part is part and source.kept]:
            paragraphs += [f"# {part.value}", *shown]
    if not sources:
        paragraphs.append("Memory holds nothing to hand over yet.")
    if missing := list(_say_what_is_missing(frame, sources)):
        paragraphs += ["# Left out", "\n".join(missing)]
    of_budget = f" of {frame.budget.tokens:,}" if frame.budget.tokens else ""
    paragraphs.append(f"Ready: about {tokens:,}{of_budget} tokens, {count(frame.open_tasks, 'open task')}.")
    return "\n\n".join(filter(None, paragraphs))


def files_left_out(sources: Sequence[BriefedText]) -> list[LeftOut]:
    files: dict[str, LeftOut] = {}
    for source in sources:
        if source.path and (missing := source.missing):
            file = files.setdefault(source.path, {"path": source.path, "tokens": 0, "partly_shown": False})
            file["tokens"] += count_tokens("\n".join(map(source.text_of, missing)))
    for source in sources:
        if source.kept and source.path in files:
            files[source.path]["partly_shown"] = True
    return list(files.values())


def entries_left_out(sources: Sequence[BriefedText]) -> int:
    return sum(len(source.missing) for source in sources if not source.path)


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
    missing = {heading.start: heading.end for piece in source.missing for heading in piece.headings}
    missing |= {piece.start: piece.end for piece in source.missing}
    for is_shown, run in groupby(sorted(missing | shown), shown.__contains__):
        starts = list(run)
        if not is_shown:
            yield from [f"[lines {starts[0]}-{missing[starts[-1]]} left out]"] if source.path else []
            continue
        for start in starts:
            if start > 1 and not source.lines[start - 2].strip():
                yield ""
            yield from map(str.rstrip, source.shown(start, shown[start]))


def _say_what_is_missing(frame: Frame, sources: Sequence[BriefedText]) -> Iterator[str]:
    files, entries = files_left_out(sources), entries_left_out(sources)
    if entries:
        yield f"- {entries:,} of the entries of semantic memory."
    lists = {
        "Shown in part": [file["path"] for file in files if file["partly_shown"]],
        "No room for": [file["path"] for file in files if not file["partly_shown"]],
        "Read on demand": [path for path in frame.elsewhere if all(path != each.path for each in sources)],
    }
    for label, paths in lists.items():
        if paths:
            yield f"- {label}: {_name_some(paths, frame.budget)}."
    if entries or any(lists.values()):
        yield "Open a file, or call memory_get(path, from, lines). memory_search finds the rest."


def _name_some(paths: Sequence[str], budget: Budget) -> str:
    named: list[str] = []
    for path in map(one_line, paths):
        if budget.measure(", ".join([*named, path])) > budget.limit // _NAMES_SHARE:
            break
        named.append(path)
    if not named:
        return count(len(paths), "file")
    return ", ".join(named) + (f" and {len(paths) - len(named):,} more" if paths[len(named) :] else "")


def _quoted(value: str) -> str:
    return one_line(value).replace('"', "&quot;")
