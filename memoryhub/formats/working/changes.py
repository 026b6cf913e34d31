"""What changed from one checkpoint of a working-memory document to the next."""

from collections import defaultdict, deque
from dataclasses import dataclass
from enum import StrEnum

from memoryhub.formats.working.parse import Item, Section, WorkingMemory
from memoryhub.formats.working.topics import Topic


class ChangeKind(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    COMPLETED = "completed"
    REOPENED = "reopened"
    MOVED = "moved"  # to a section on another topic
    REASON_CHANGED = "reason changed"


@dataclass(frozen=True)
class Change:
    """One difference between two checkpoints.

    `section` and `item` are the later checkpoint's, or for a removal the earlier one's.
    """

    kind: ChangeKind
    section: Section
    item: Item
    previous: Item | None = None


def compare_checkpoints(before: WorkingMemory, after: WorkingMemory) -> list[Change]:
    """List what changed from one checkpoint to another.

    Items are matched by their words, so order, wrapping and emphasis change nothing.
    A reworded item is one addition and one removal: only the reader can say that it means the same.
    """
    earlier: dict[tuple[str, Topic], deque[tuple[Section, Item]]] = defaultdict(deque)
    for section in before.sections:
        for item in section.items:
            earlier[_key(item), section.topic].append((section, item))

    def take(item: Item, *topics: Topic) -> tuple[Section, Item] | None:
        return next(
            (found.popleft() for topic in topics if (found := earlier.get((_key(item), topic)))), None
        )

    later = [
        (section, item, take(item, section.topic)) for section in after.sections for item in section.items
    ]
    changes = []
    for section, item, in_place in later:
        if not (match := in_place or take(item, *Topic)):
            changes.append(Change(ChangeKind.ADDED, section, item))
        elif kind := _difference(*match, section, item):
            changes.append(Change(kind, section, item, match[1]))
    removed = sorted((pair for left in earlier.values() for pair in left), key=lambda pair: pair[1].start)
    return changes + [Change(ChangeKind.REMOVED, section, item) for section, item in removed]


def _difference(old_section: Section, old: Item, section: Section, item: Item) -> ChangeKind | None:
    if (done := _is_done(section, item)) != _is_done(old_section, old):
        return ChangeKind.COMPLETED if done else ChangeKind.REOPENED
    if section.topic is not old_section.topic:
        return ChangeKind.MOVED
    return ChangeKind.REASON_CHANGED if item.reason != old.reason else None


def _is_done(section: Section, item: Item) -> bool:
    return section.topic is Topic.COMPLETED if item.done is None else item.done


def _key(item: Item) -> str:
    return item.text.casefold().rstrip(".")
