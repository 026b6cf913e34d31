"""A logbook as a tree of sections, each with the date and the ordinal that it bears."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from memoryhub.formats.logbook.headings import Heading
from memoryhub.formats.logbook.marks import (
    Moment,
    Ordinal,
    labelled_moment,
    moment_at_start,
    moment_in_title,
    ordinal_in,
)

PATTERNS = re.compile(r"\W*codebase patterns\b", re.IGNORECASE)
# Titles of standing text, whatever dates and numbers stand in it, unless every entry has one.
_STANDING = re.compile(
    r"(?:key |known )?(?:patterns|conventions|rules|gotchas)|(?:entry )?(?:template|format)|examples?"
    r"|(?:current|project) (?:status|state|focus|overview)|known issues|roadmap|backlog|upcoming.*|deadlines"
    r"|to ?dos?|(?:table of )?contents|index|how to use.*|important.*"
)
# Titles that never open a section of their own accord.
SEQUEL = re.compile(
    r"\W*(?:rationale|reasoning|implementation(?: details)?|consequences|implications|alternatives.*)\W*",
    re.IGNORECASE,
)
_NAMES_A_DATE = re.compile(r"date|status|when")
_MOST_ALIKE_STANDING = 2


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
    is_standing: bool = False

    @cached_property
    def name(self) -> str:
        """Its title, as it is compared with others."""
        return " ".join(
            re.findall(r"[^\W\d_]+", moment_in_title(self.heading.title)[1].partition("(")[0].lower())
        )

    @property
    def size(self) -> int:
        return self.end - self.heading.start + 1

    @property
    def is_marked(self) -> bool:
        return bool(self.moment or self.ordinal)

    @property
    def counts_sittings(self) -> bool:
        return bool(self.ordinal and self.ordinal.counts_sittings)

    @property
    def is_titled_as_entry(self) -> bool:
        return self.is_dated_in_title or self.counts_sittings

    def unmark(self) -> None:
        self.moment, self.ordinal, self.is_dated_in_title = None, None, False

    def below(self) -> Iterator["Section"]:
        for child in self.children:
            yield child
            yield from child.below()


def nest_sections(headings: Sequence[Heading], lines: Sequence[str], dated_lines: Collection[int]) -> Section:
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
    sections = list(root.below())
    uses = Counter(section.name for section in sections)
    for section in sections:
        is_rare = uses[section.name] <= _MOST_ALIKE_STANDING
        section.is_standing = bool(
            PATTERNS.match(section.name) or (is_rare and _STANDING.fullmatch(section.name))
        )
        if not (section.is_standing or SEQUEL.fullmatch(section.heading.title)):
            _read_marks(section, lines, dated_lines)
    for section in sections:
        _lift_date(section)
    _mend_slips(root, {each.heading.level for each in outermost(root) if each.is_dated_in_title})
    return root


def outermost(parent: Section) -> Iterator[Section]:
    """Yield the marked sections that are in no other."""
    for child in parent.children:
        yield from [child] if child.is_marked else outermost(child)


def _read_marks(section: Section, lines: Sequence[str], dated_lines: Collection[int]) -> None:
    heading = section.heading
    moment, rest = moment_in_title(heading.title)
    section.ordinal, section.is_dated_in_title = ordinal_in(rest), bool(moment)
    text = [*heading.notes, *lines[heading.end : section.text_end]]
    dated = sum(number in dated_lines for number in range(heading.end + 1, section.text_end + 1))
    if moment:
        # A title may only mention a date.
        stated = labelled_moment(text, only_date=True)
        moment = stated if stated and stated.date.day_first != moment.date.day_first else moment
    elif dated < 2 or section.ordinal:
        # Several dated lines are entries themselves, under a heading that groups them.
        opening = next((line for line in text if line.strip()), "")
        moment = labelled_moment(text, only_date=True) or moment_at_start(opening) or labelled_moment(text)
    section.moment = moment


def _lift_date(section: Section) -> None:
    """Give a decision record the date in its Date or Status subsection."""
    dated = [each for each in section.children if each.is_marked]
    if (
        not section.moment
        and len(dated) == 1
        and not dated[0].ordinal
        and _NAMES_A_DATE.fullmatch(dated[0].name)
    ):
        section.moment = dated[0].moment
        dated[0].unmark()


def _mend_slips(parent: Section, dated_levels: Collection[int]) -> None:
    """Take out of an entry the later ones that only a slip in a heading's level has put in it."""

    def is_later(child: Section, entry: Section) -> bool:
        if child.ordinal and entry.ordinal and entry.counts_sittings:
            return (
                child.ordinal.word == entry.ordinal.word
                and child.ordinal.number[0] != entry.ordinal.number[0]
            )
        days = {
            each.moment.date.day_first for each in (child, entry) if each.moment and each.is_dated_in_title
        }
        return len(days) > 1 and child.heading.level in dated_levels

    waiting, parent.children = parent.children[::-1], []
    while waiting:
        parent.children.append(entry := waiting.pop())
        later = [index for index, child in enumerate(entry.children) if is_later(child, entry)]
        if len(later) > 1:
            entry.children, freed = entry.children[: later[0]], entry.children[later[0] :]
            entry.end = freed[0].heading.start - 1
            waiting += reversed(freed)
        elif not entry.is_marked:
            _mend_slips(entry, dated_levels)
