"""Shares a briefing's budget among its parts."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date

from memoryhub.agents.briefing.budget import Budget
from memoryhub.agents.briefing.commits import NewCommits, say_new_commits
from memoryhub.agents.briefing.left_out import entries_left_out, files_left_out, group_passed_over
from memoryhub.agents.briefing.memory import (
    entries_source,
    withdrawn_entries,
    without_entries_in,
    without_repeats,
)
from memoryhub.agents.briefing.naming import name_files
from memoryhub.agents.briefing.room import Room
from memoryhub.agents.briefing.wording import Frame, write_briefing
from memoryhub.agents.interface import A_PERSON, Briefing, Listener
from memoryhub.core.layout import Tier, markup_of
from memoryhub.core.window import count_tokens
from memoryhub.folders.memory_export import Publication
from memoryhub.formats.base import Files, Reader
from memoryhub.formats.briefing.material import Material, Reason
from memoryhub.formats.briefing.text import BriefedText
from memoryhub.formats.registry import classify, classify_all, gather_material

# The current task and the latest session have first call on this share of the room.
RESERVED_SHARE = 0.7
# A section is an item, unless it would take more than one part in this many of the budget.
_LARGEST_SECTION = 5
# The names of what is left out get the first of these parts of the budget, or a later one if room is left.
_NAMING = (0.07, 0.09, 0.12, 0.16)
# As wide as any count of tokens, which is known only once the text is.
_WIDEST_COUNT = 99_999
# A content is no text if it has more runs of undecodable bytes than one in this many characters.
_NOISE, _FEWEST_RUNS, _SAMPLE_CHARACTERS = 10, 8, 4_000


def compose_briefing(
    project: str,
    paths: Collection[str],
    read: Reader,
    *,
    today: date,
    budget: Budget,
    memory: Publication | None = None,
    listener: Listener = A_PERSON,
    notice: str = "",
    logbooks: Collection[str] = (),
    skipped: Collection[str] = (),
    modified: Mapping[str, float] | None = None,
    commits_since: Callable[[list[str]], NewCommits] = lambda handoff: NewCommits(),
) -> Briefing:
    """Compose a project's briefing within a budget.

    `paths` are the project's files, and `read` gives the masked lines of those it is asked for.
    Without `memory`, the hub's active entries, the block last exported to the files stands in for it.
    What the `listener` has been given is not repeated. `skipped` are the files and folders
    that could not be listed, `modified` has the files' times on disk, and `commits_since` is asked once,
    about the files that are the handoff.
    """
    if budget.measure(listener.notice) <= budget.limit // _LARGEST_SECTION // 2:
        notice = f"{notice} {listener.notice}".strip()
    if loaded := sorted(set(listener.loaded) & set(paths)):
        paths = [path for path in paths if path not in loaded]
        texts = read(loaded)
        names = name_files(loaded, budget.limit // _LARGEST_SECTION // 2, budget)
        notice = f"{notice} Not repeated here, since your tool loads them: {names}.".lstrip()
        if memory:
            notice += withdrawn_entries(texts, memory, budget.limit // _LARGEST_SECTION // 2)
            memory = without_entries_in(texts, memory)
    files = Files(
        {}, lambda paths: {path: text for path, text in read(paths).items() if _is_text(text)}, today
    )
    files.found = classify_all(paths, logbooks, files.read_once)

    def not_in_memory(path: str, lines: Sequence[str]) -> Sequence[str]:
        if given := listener.cut_after.get(path):
            lines = [""] * given + list(lines[given:])
        may_repeat = files.found[path].kind.is_curated or files.found[path].is_logbook
        return without_repeats(lines, markup_of(path), memory) if memory and may_repeat else lines

    largest = budget.limit // _LARGEST_SECTION
    material = gather_material(
        Material(files, largest, not_in_memory, modified or {}, memory=entries_source(memory))
    )
    sources, open_tasks = material.texts, material.open_tasks()
    passed_over = material.passed_over() | {
        path: Reason.UNREADABLE
        for path in skipped
        if path not in files.found and path not in loaded and _is_live(path)
    }
    handoff = _handoff(material, loaded)
    commits = say_new_commits(commits_since(handoff), handoff, budget)
    frame = Frame(
        project, today, budget, len(open_tasks), group_passed_over(passed_over, material), notice, commits
    )
    frame = _widen(frame, sources, _NAMING[:1])
    _share_out(material, Room(budget, lambda: write_briefing(frame, sources, _WIDEST_COUNT)))
    frame = _widen(frame, sources, _NAMING)
    tokens = count_tokens(write_briefing(frame, sources, _WIDEST_COUNT))
    tokens = count_tokens(write_briefing(frame, sources, tokens))
    return {
        "project": project,
        "text": write_briefing(frame, sources, tokens),
        "tokens": tokens,
        "open_tasks": open_tasks,
        "left_out": files_left_out(sources),
        "entries_left_out": entries_left_out(sources),
        "passed_over": {path: reason.name.lower() for path, reason in sorted(passed_over.items())},
    }


def _share_out(material: Material, room: Room) -> None:
    reserved = room.after(RESERVED_SHARE)
    room.share(material.task, room.after(RESERVED_SHARE / 2))
    room.share(material.latest, reserved)
    room.fill(material.task, reserved)

    room.share(material.memory, room.after(0.5))
    room.fill(material.rules, only=lambda text, piece: piece in text.essential)
    room.fill([*material.memory, *material.task, *material.latest])

    # Long instructions must not crowd out every earlier session.
    room.fill(material.rules, room.after(0.5))
    for session in material.earlier:
        if not room.take(session, session.missing):
            room.fill([session] if session.is_divisible else [])
            break
    room.fill([*material.rules, *material.background])


def _widen(frame: Frame, sources: Sequence[BriefedText], shares: Sequence[float]) -> Frame:
    """Give the frame the largest of these shares for names with which the text fits, if there is one."""
    for share in reversed(shares):
        wider = replace(frame, naming=share)
        if frame.budget.measure(write_briefing(wider, sources, _WIDEST_COUNT)) <= frame.budget.limit:
            return wider
    return frame


def _handoff(material: Material, loaded: Collection[str]) -> list[str]:
    """Name the documents of the current task, shown or loaded, or else the latest session's."""
    kinds = {path: file.kind for path in loaded if (file := classify(path))}
    task = [text.path for text in material.current_task]
    task += (path for path, kind in kinds.items() if kind.is_handoff or kind.has_checkpoints)
    # A checkpoint does not bring up to date what the last session wrote for this one.
    task = [path for path in task if (file := classify(path)) and file.kind.is_handoff] or task
    return list(dict.fromkeys(task or (text.path for text in material.latest or material.task)))


def _is_text(lines: Sequence[str]) -> bool:
    sample = "\n".join(lines[:_SAMPLE_CHARACTERS])[:_SAMPLE_CHARACTERS]
    runs = len(re.findall("\ufffd+", sample)) if "\ufffd" in sample else 0
    is_noise = runs >= _FEWEST_RUNS and runs * _NOISE > len(sample)
    return not runs or (not is_noise and any(letter.isalnum() for line in lines for letter in line))


def _is_live(path: str) -> bool:
    """Tell whether a path, which may be a folder's, is outside the cold tier."""
    return not any(file and file.tier is Tier.COLD for file in map(classify, (path, f"{path}/any.md")))
