"""Tells which of a logbook's sections are entries, which only group them, and which are standing text."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from memoryhub.formats.logbook.headings import Heading
from memoryhub.formats.logbook.marks import (
    SITTING,
    Moment,
    Ordinal,
    labelled_moment,
    moment_at_start,
    moment_in_title,
    ordinal_in,
)

# Titles of standing text, whatever dates and numbers stand in it.
STANDING = re.compile(
    r"\W*(?:(?:codebase |key |known )?(?:patterns|conventions|rules|gotchas)|(?:entry )?(?:template|format)"
    r"|examples?|current (?:status|state|focus)|roadmap|backlog|upcoming.*|deadlines|to-?dos?"
    r"|(?:table of )?contents|index|how to use.*)\W*(?:\(.*)?",
    re.IGNORECASE,
)
# Titles that never open a section of their own accord.
SEQUEL = re.compile(
    r"\W*(?:rationale|reasoning|implementation(?: details)?|consequences|implications|alternatives.*)\W*",
    re.IGNORECASE,
)
_NAMES_THE_FILE = re.compile(r"progress|log\b|journal|lessons|learnings|decisions|notes|memory")
_SHARE_OF_A_GROUP = 0.7


@dataclass(eq=False)
class Section:
    """A heading with all that is under it. Its own text ends at `text_end`, before any subsection."""

    heading: Heading
    text_end: int
    end: int = 0
    children: list["Section"] = field(default_factory=list)
    moment: Moment | None = None
    ordinal: Ordinal | None = None
    is_dated_in_title: bool = False

    @cached_property
    def name(self) -> str:
        """Its title, as it is compared with others."""
        return " ".join(re.findall(r"[^\W\d_]+", self.heading.title.partition("(")[0].lower()))

    @property
    def size(self) -> int:
        return self.end - self.heading.start + 1

    @property
    def is_marked(self) -> bool:
        return bool(self.moment or self.ordinal)

    def below(self) -> Iterator["Section"]:
        for child in self.children:
            yield child
            yield from child.below()


@dataclass
class Run:
    """An entry's section, and the sections beside it that go on with the same entry."""

    first: Section
    end: int
    # Where it ends is in doubt, so it must not move.
    is_doubtful: bool = False


def build_outline(headings: Sequence[Heading], lines: Sequence[str], dated_lines: Collection[int]) -> Section:
    """Nest the sections under a root. `dated_lines` are the list items and lines that start with a date."""
    root = Section(Heading(0, 0, 0, ""), 0, len(lines))
    stack = [root]
    for heading, following in zip(
        headings, [*(each.start for each in headings[1:]), len(lines) + 1], strict=False
    ):
        while stack[-1].heading.level >= heading.level:
            stack.pop().end = heading.start - 1
        stack[-1].children.append(section := Section(heading, following - 1, len(lines)))
        stack.append(section)
        _read_marks(section, lines, dated_lines)
    _forget_false_marks(root)
    return root


def find_runs(root: Section) -> list[Run]:
    """List the entries, in the order of the file."""
    found = list(_entries_in(root))
    if len(sure := [(parent, one) for parent, one, is_aside in found if not is_aside]) < 2:
        sure = [(parent, one) for parent, one, _ in found]
    entries = {one for _, one in sure}
    parents = dict.fromkeys(parent for parent, _ in sure)
    runs = [(one, followers) for parent in parents for one, followers in _with_followers(parent, entries)]
    recurring = Counter(name for _, followers in runs for name in {each.name for each in followers})

    def goes_on(section: Section) -> bool:
        return recurring[section.name] > 1 or bool(SEQUEL.fullmatch(section.heading.title))

    has_sequels = any(goes_on(each) for _, followers in runs for each in followers)
    return sorted(
        (
            Run(one, followers[-1].end, not all(map(goes_on, followers)))
            if followers and has_sequels
            else Run(one, one.end)
            for one, followers in runs
        ),
        key=lambda run: run.first.heading.start,
    )


def _read_marks(section: Section, lines: Sequence[str], dated_lines: Collection[int]) -> None:
    heading = section.heading
    moment, rest = moment_in_title(heading.title)
    if STANDING.fullmatch(heading.title) or SEQUEL.fullmatch(heading.title):
        return
    section.ordinal, section.is_dated_in_title = ordinal_in(rest), bool(moment)
    own = range(heading.end + 1, section.text_end + 1)
    dated = [number for number in own if number in dated_lines]
    # Several dated lines are entries themselves, under a heading that groups them.
    if not moment and (len(dated) < 2 or section.ordinal):
        text = [*heading.notes, *lines[heading.end : section.text_end]]
        opening = next((line for line in text if line.strip()), "")
        moment = moment_at_start(opening) or labelled_moment(text)
    section.moment = moment


def _forget_false_marks(root: Section) -> None:
    """Drop the numbers that count no entries, and the dates of a title or a status."""
    sections = list(root.below())
    in_titles = sum(bool(each.is_dated_in_title or _counts_sittings(each)) for each in sections)
    labelled = [
        each for each in sections if each.moment and not (each.is_dated_in_title or _counts_sittings(each))
    ]
    for section in sections:
        if section.moment and not _counts_sittings(section) and in_titles >= len(labelled):
            is_title = section is sections[0] and not section.is_dated_in_title
            if is_title or section.moment.is_revision:
                section.moment, section.is_dated_in_title = None, False
    for section in labelled:
        if (
            section.name == sections[0].name
            and section.heading.level == 1
            and _NAMES_THE_FILE.search(section.name)
        ):
            section.moment = None
    if sections and _is_title(sections[0], sections):
        sections[0].moment = sections[0].ordinal = None

    words = _counting_words(root)
    for section in sections:
        if section.ordinal and section.ordinal.word not in words:
            section.ordinal = None


def _is_title(first: Section, sections: Sequence[Section]) -> bool:
    """Whether the first section holds all the marked ones. Its own date is then that of the file."""
    marked = [each for each in sections[1:] if each.is_marked]
    if not first.is_marked or any(each.heading.start > first.end for each in marked):
        return False
    if first.is_dated_in_title or _counts_sittings(first):
        return sum(bool(each.moment or _counts_sittings(each)) for each in marked) > 1
    return first.heading.level == 1 or len(marked) > 1


def _counting_words(root: Section) -> set[str]:
    """Find the words that number this file's entries, as against the phases of a plan in it."""
    outermost = list(_outermost_marked(root))
    dated = [each for each in outermost if each.moment]
    uses = Counter(each.ordinal.word for each in root.below() if each.ordinal)
    words = {word for word in uses if SITTING.fullmatch(word)}
    words |= {each.ordinal.word for each in dated if each.ordinal and uses[each.ordinal.word] > 1}
    sure = [each for each in outermost if each.moment or _counts_sittings(each)]
    weights: Counter[str] = Counter()
    for section in outermost:
        if section.ordinal and section.ordinal.word not in words:
            weights[section.ordinal.word] += section.size
    for word, weight in weights.most_common(1):
        if uses[word] > max(len(sure), 1) and weight > sum(each.size for each in sure):
            words.add(word)
    return words


def _outermost_marked(parent: Section) -> Iterator[Section]:
    for child in parent.children:
        if child.is_marked and not _only_groups(child):
            yield child
        else:
            yield from _outermost_marked(child)


def _entries_in(parent: Section, is_aside: bool = False) -> Iterator[tuple[Section, Section, bool]]:
    """Yield each entry after its parent, and say whether it lies within standing text."""
    for child in parent.children:
        if child.is_marked and not _only_groups(child):
            yield parent, child, is_aside
        else:
            yield from _entries_in(child, is_aside or bool(STANDING.fullmatch(child.heading.title)))


def _only_groups(section: Section) -> bool:
    """Whether it is a `Phase 2`, or a title with a starting date, over the entries proper."""
    if section.is_dated_in_title or _counts_sittings(section):
        return False
    entries = [each for each in section.children if each.is_dated_in_title or _counts_sittings(each)]
    return len(entries) > 1 and sum(each.size for each in entries) > _SHARE_OF_A_GROUP * section.size


def _counts_sittings(section: Section) -> bool:
    return bool(section.ordinal and SITTING.fullmatch(section.ordinal.word))


def _with_followers(parent: Section, entries: Collection[Section]) -> Iterator[tuple[Section, list[Section]]]:
    """Yield each entry with the sections after it, up to the next that is surely no part of it."""
    openings = {each.name for each in parent.children if each in entries}
    current: tuple[Section, list[Section]] | None = None
    for child in parent.children:
        is_apart = (
            child in entries
            or child.name in openings
            or child.name.partition(" ")[0] in openings
            or STANDING.fullmatch(child.heading.title)
            or any(each in entries for each in child.below())
        )
        if current and not is_apart:
            current[1].append(child)
            continue
        if current:
            yield current
        current = (child, []) if child in entries else None
    if current:
        yield current
