"""The end of a briefing, which names all that it does not hold."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from memoryhub.agents.briefing.budget import Budget
from memoryhub.agents.briefing.naming import name_files, name_headings
from memoryhub.agents.interface import LeftOut
from memoryhub.core.markup.blocks import BlockKind
from memoryhub.core.text import count
from memoryhub.core.window import count_tokens
from memoryhub.formats.briefing.material import Material, Reason
from memoryhub.formats.briefing.text import BriefedText

# Of the room for names, the part that goes to files. The rest goes to the headings of what they lack.
_FOR_FILES = 0.55
# With less room than this, a file's line would hardly hold a heading.
_LEAST_FOR_HEADINGS = 90
_IN_PART = "Shown in part"
_WAY_OUT = "Open a file, or call memory_get(path, from, lines). memory_search finds the rest."


class Group(NamedTuple):
    """Files that are left out for one reason. A series runs from the newest to the oldest."""

    label: str
    paths: list[str]
    is_series: bool = False


def group_passed_over(reasons: Mapping[str, Reason], material: Material) -> list[Group]:
    """Group the files that are passed over, each group in an order that makes a range."""
    paths = {reason: sorted(path for path in reasons if reasons[path] is reason) for reason in Reason}
    files = {path: material.files.found[path] for path in paths[Reason.ON_DEMAND]}
    numbers = {path: (file.label.number, file.label.suffix) for path, file in files.items() if file.label}
    logs = [path for path in material.logs if path in files]
    others = sorted(files.keys() - {*numbers, *logs})
    others.sort(key=lambda path: not files[path].kind.is_many_sessions and not files[path].kind.is_handoff)
    return [
        Group(Reason.UNREADABLE.value, paths[Reason.UNREADABLE]),
        Group(Reason.FUTURE.value, paths[Reason.FUTURE]),
        Group(Reason.ON_DEMAND.value, sorted(numbers, key=numbers.__getitem__, reverse=True), is_series=True),
        Group(Reason.ON_DEMAND.value, logs, is_series=True),
        Group(Reason.ON_DEMAND.value, others),
    ]


def files_left_out(sources: Sequence[BriefedText]) -> list[LeftOut]:
    files: dict[str, LeftOut] = {}
    shown = {source.path for source in sources if source.kept}
    for source in sources:
        if (path := source.path) and (missing := source.left_out):
            file = files.setdefault(path, {"path": path, "tokens": 0, "partly_shown": path in shown})
            file["tokens"] += count_tokens("\n".join(map(source.text_of, missing)))
    return list(files.values())


def entries_left_out(sources: Sequence[BriefedText]) -> int:
    return sum(len(source.missing) for source in sources if not source.path)


def say_what_is_left_out(
    sources: Sequence[BriefedText], passed_over: Sequence[Group], room: int, budget: Budget
) -> list[str]:
    """Give the lines that name what is left out or, with no `room` for names, only count it."""
    shown = {source.path for source in sources if source.kept}
    lacking: dict[str, list[BriefedText]] = defaultdict(list)
    for source in sources:
        if source.path and (source.withheld or len(source.kept) < len(source.pieces)):
            lacking[source.path].append(source)
    lines = [f"- {n:,} of the entries of semantic memory."] if (n := entries_left_out(sources)) else []
    if not room:
        files = len(lacking) + sum(len(group.paths) for group in passed_over)
        return [*lines, f"- {count(files, 'file')}, whole or in part."] if files else lines

    in_part = {path: texts for path, texts in lacking.items() if path in shown}
    groups = [
        Group(_IN_PART, list(in_part)),
        Group("No room for", [path for path in lacking if path not in shown]),
    ]
    groups = [group for group in (*groups, *passed_over) if group.paths]
    namers = [partial(name_files, group.paths, budget=budget, is_series=group.is_series) for group in groups]
    by_label = defaultdict(list)
    for group, names in zip(groups, _share(namers, int(room * _FOR_FILES), budget), strict=True):
        by_label[group.label].append(names)
    for label, lists in by_label.items():
        lines.append(f"- {label}: {'; '.join(lists)}.")
        lines += _name_sections(in_part, int(room * (1 - _FOR_FILES)), budget) if label == _IN_PART else []
    return [*lines, _WAY_OUT] if lines else []


def _name_sections(in_part: Mapping[str, Sequence[BriefedText]], room: int, budget: Budget) -> list[str]:
    titles = {path: [title for text in texts for title in _titles(text)] for path, texts in in_part.items()}
    paths = [path for path in titles if titles[path]][: room // _LEAST_FOR_HEADINGS]

    def line(path: str, room: int) -> str:
        lead = f"  - {name_files([path], budget.limit, budget)} without: "
        are_entries = any(text.title and not text.kept for text in in_part[path])
        names = name_headings(titles[path], room - budget.measure(lead), budget, is_series=are_entries)
        return f"{lead}{names or count(len(titles[path]), 'section')}."

    return _share([partial(line, path) for path in paths], room, budget)


def _titles(text: BriefedText) -> list[str]:
    """Give an entry's own title if none of it is shown, or else the outermost headings that are not."""
    if not text.kept:
        return [text.title] if text.title else []
    shown = {heading.start for piece in text.kept for heading in piece.headings}
    titles = {}
    for piece in text.left_out:
        hidden = (each for each in piece.headings if each.start not in shown)
        if (heading := next(hidden, None)) and heading.kind is BlockKind.HEADING:
            titles[heading.start] = heading.text
    return [titles[start] for start in sorted(titles)]


def _share(writers: Sequence[Callable[[int], str]], room: int, budget: Budget) -> list[str]:
    """Give each writer an equal part of the room, and then in turn what the others did not need."""
    texts = [write(room // len(writers)) for write in writers]
    for index, write in enumerate(writers):
        others = sum(map(budget.measure, texts)) - budget.measure(texts[index])
        texts[index] = write(max(room - others, room // len(writers)))
    return texts
