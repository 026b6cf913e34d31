"""What changed from one checkpoint of a working-memory document to the next."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from memoryhub.formats.working.items import Item
from memoryhub.formats.working.parse import Section, WorkingMemory
from memoryhub.formats.working.topics import Topic
from memoryhub.formats.working.withdrawal import words_but_status

_TARGET = re.compile(r"\]\(([^()]{1,500})\)|\b(?:link|xref):([^\s\[]{1,500})\[")
# Code, which is kept, or a pair of marks around whole words. `*.py` and `src/*/a/*` have no such pair.
_EMPHASIS = re.compile(
    r"""`([^`]*+)`
    | (?<![^\s(\["“]) (\*{1,3}|_{1,2}) (?=[\w`\[("“~]) (.{1,300}?) (?<=\S) \2
      (?=[.,;:!?)\]"”]{0,3}(?!\S)|\]\()
    """,
    re.VERBOSE,
)
_BOX = re.compile(r"^\[[ xX]\] ")
# Beyond this, an item that is both withdrawn and reworded reads as one addition and one removal.
_MOST_COMPARISONS = 250_000


class ChangeKind(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    WITHDRAWN = "withdrawn"
    REINSTATED = "reinstated"
    COMPLETED = "completed"
    REOPENED = "reopened"
    MOVED = "moved"  # to another section, or under another subheading
    REASON_CHANGED = "reason changed"
    LINK_CHANGED = "link changed"
    EDITED = "edited"  # in any other way: letter case, a symbol, a checkbox


@dataclass(frozen=True)
class Change:
    """One difference between two checkpoints.

    `section` and `item` are the later checkpoint's, or for a removal the earlier one's.
    """

    kind: ChangeKind
    section: Section
    item: Item
    previous: Item | None = None

    @property
    def is_rewritten(self) -> bool:
        """Whether its lines differ in more than emphasis and a tick. It may have changed in several ways."""
        return bool(self.previous and _wording(self.previous) != _wording(self.item))

    @property
    def came_from(self) -> tuple[str, ...]:
        return self.previous.under if self.previous and self.previous.under != self.item.under else ()


class _Placed(NamedTuple):
    section: Section
    item: Item


# The closest likeness first, so that of two items with the same words each finds its own.
_LIKENESSES: Sequence[Callable[[_Placed], Hashable]] = (
    lambda each: (each.item.written, each.item.under),
    lambda each: (_key(each.item), each.item.under),
    lambda each: (_key(each.item), each.section.topic),
    lambda each: _key(each.item),
    # Only a decision has its reason split off, so one that leaves its section has another key.
    lambda each: _wording(each.item),
)


def compare_checkpoints(before: WorkingMemory, after: WorkingMemory) -> list[Change]:
    """List how the items changed from one checkpoint to another.

    Items are matched by their words, so order, wrapping and emphasis change nothing. All else does.
    A reworded item is one addition and one removal: only the reader can say that it means the same.
    """
    earlier, later = (
        dict(enumerate(_Placed(section, item) for section in each.sections for item in section.items))
        for each in (before, after)
    )
    pairs = _pair(earlier, later)
    changes = []
    for index, new in later.items():
        if index not in pairs:
            changes.append(Change(ChangeKind.ADDED, *new))
        elif kind := _difference(old := earlier.pop(pairs[index]), new, before, after):
            changes.append(Change(kind, *new, old.item))
    return changes + [Change(ChangeKind.REMOVED, *old) for old in earlier.values()]


def compare_other_lines(before: WorkingMemory, after: WorkingMemory) -> tuple[list[str], list[str]]:
    """List the lines outside all items that went, and those that came: headings, introductions, comments."""
    earlier, later = Counter(before.other_lines), Counter(after.other_lines)
    return list((earlier - later).elements()), list((later - earlier).elements())


def _pair(earlier: dict[int, _Placed], later: dict[int, _Placed]) -> dict[int, int]:
    """Give the earlier item that each later one is, where there is one."""
    pairs: dict[int, int] = {}
    unpaired = dict(earlier)
    for likeness in _LIKENESSES:
        alike: dict[Hashable, deque[int]] = defaultdict(deque)
        for index, old in unpaired.items():
            alike[likeness(old)].append(index)
        for index, new in later.items():
            if index not in pairs and (found := alike.get(likeness(new))):
                pairs[index] = found.popleft()
                del unpaired[pairs[index]]
    rest = {index: new for index, new in later.items() if index not in pairs}
    return pairs | (_pair_withdrawn(unpaired, rest) if len(unpaired) * len(rest) <= _MOST_COMPARISONS else {})


def _pair_withdrawn(earlier: dict[int, _Placed], later: dict[int, _Placed]) -> dict[int, int]:
    """Pair an item that stands with a withdrawn one that has all its words, and a remark besides."""
    words = {index: words_but_status(old.item.text) for index, old in earlier.items()}
    pairs = {}
    for index, (_, new) in later.items():
        own = words_but_status(new.text)
        for candidate, theirs in words.items():
            standing, withdrawn = (theirs, own) if new.withdrawal else (own, theirs)
            if (
                bool(new.withdrawal) != bool(earlier[candidate].item.withdrawal)
                and withdrawn >= standing > set()
            ):
                pairs[index] = candidate
                del words[candidate]
                break
    return pairs


def _difference(old: _Placed, new: _Placed, before: WorkingMemory, after: WorkingMemory) -> ChangeKind | None:
    if bool(new.item.withdrawal) != bool(old.item.withdrawal):
        return ChangeKind.WITHDRAWN if new.item.withdrawal else ChangeKind.REINSTATED
    if (done := _is_done(new)) != _is_done(old):
        return ChangeKind.COMPLETED if done else ChangeKind.REOPENED
    if new.section.topic is not old.section.topic or _has_moved(old.item, new.item, before, after):
        return ChangeKind.MOVED
    if new.item.reason != old.item.reason:
        return ChangeKind.REASON_CHANGED
    if _TARGET.findall(new.item.written) != _TARGET.findall(old.item.written):
        return ChangeKind.LINK_CHANGED
    return (
        ChangeKind.EDITED
        if _wording(new.item) != _wording(old.item) or new.item.done != old.item.done
        else None
    )


def _has_moved(old: Item, new: Item, before: WorkingMemory, after: WorkingMemory) -> bool:
    """Tell a move from a title that was renamed, which is gone for one that is new."""
    return len(old.under) != len(new.under) or any(
        was != now and (was in after.titles or now in before.titles)
        for was, now in zip(old.under, new.under, strict=True)
    )


def _is_done(placed: _Placed) -> bool:
    return placed.section.topic is Topic.COMPLETED if placed.item.done is None else placed.item.done


def _key(item: Item) -> str:
    return item.text.casefold().rstrip(".")


def _wording(item: Item) -> tuple[str, ...]:
    return _EMPHASIS.sub(_without_marks, _BOX.sub("", item.written)), *item.code


def _without_marks(found: re.Match[str]) -> str:
    if found[3] is None:
        return found[1]
    # Around one word, the marks may be part of a name or a pattern: `__init__`, `*test*`.
    is_emphasis = found[2].startswith("**") or " " in found[3]
    return _EMPHASIS.sub(_without_marks, found[3]) if is_emphasis else found[0]
