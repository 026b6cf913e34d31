"""Tells which of a logbook's sections are entries, which only group them, and which are standing text."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from memoryhub.formats.logbook.marks import SITTING
from memoryhub.formats.logbook.sections import PATTERNS, SEQUEL, Section

UNCLEAR_END = "where it ends is unclear"
_NAMES_THE_FILE = re.compile(r"progress|log\b|journal|lessons|learnings|decisions|notes|memory")
_SHARE_OF_A_GROUP = 0.7


@dataclass
class Run:
    """An entry's section, and the sections beside it that go on with the same entry."""

    first: Section
    end: int
    # Why it must not move.
    held_by: str = ""


def find_runs(root: Section) -> list[Run]:
    """List the entries, in the order of the file."""
    _unmark_titles(list(root.below()))
    _unmark_odd_dates(root)
    _unmark_odd_numbers(root)
    found = list(_entries_in(root))
    if len(sure := [(parent, one) for parent, one, is_aside in found if not is_aside]) < 2:
        sure = [(parent, one) for parent, one, _ in found]
    entries = {one for _, one in sure}
    parents = dict.fromkeys(parent for parent, _ in sure)
    followed = [pair for parent in parents for pair in _with_followers(parent, entries)]
    recurring = Counter(name for _, followers in followed for name in {each.name for each in followers})

    def goes_on(section: Section) -> bool:
        return recurring[section.name] > 1 or bool(SEQUEL.fullmatch(section.heading.title))

    has_sequels = any(goes_on(each) for _, followers in followed for each in followers)
    with_patterns = {one for one in entries if any(PATTERNS.match(each.name) for each in one.below())}
    runs = []
    for one, followers in sorted(followed, key=lambda pair: pair[0].heading.start):
        runs.append(run := Run(one, one.end))
        if followers and has_sequels:
            run.end, run.held_by = followers[-1].end, "" if all(map(goes_on, followers)) else UNCLEAR_END
        if one in with_patterns and len(with_patterns) == 1:
            run.held_by = "the Codebase Patterns stand in it"
    return runs


def _unmark_titles(sections: Sequence[Section]) -> None:
    """The date of the file's title, or of a later copy of it, is that of the file."""
    for section in sections:
        is_titled = (
            section.heading.level == 1
            and section.name == sections[0].name
            and _NAMES_THE_FILE.search(section.name)
        )
        if is_titled and not section.is_titled_as_entry:
            section.unmark()
    if not sections or not (first := sections[0]).is_marked:
        return
    marked = [each for each in sections[1:] if each.is_marked]
    if all(each.heading.start <= first.end for each in marked):
        sure = sum(bool(each.moment or each.counts_sittings) for each in marked)
        if sure > 1 or (not first.is_titled_as_entry and (first.heading.level == 1 or len(marked) > 1)):
            first.unmark()


def _unmark_odd_dates(root: Section) -> None:
    """Where titles mark the entries, a section with only a date in its text is an overview or a status."""
    marked = [one for _, one, _ in _entries_in(root)]
    titled = sum(each.is_titled_as_entry for each in marked)
    labelled = [each for each in marked if each.moment and not each.is_titled_as_entry]
    revised = [
        each for each in marked if each.moment and each.moment.is_revision and not each.counts_sittings
    ]
    if titled >= 2 * len(labelled):
        for section in (*labelled, *(revised if titled >= 2 * len(revised) else ())):
            section.moment, section.is_dated_in_title = None, False


def _unmark_odd_numbers(root: Section) -> None:
    """Keep the words that number this file's entries, as against the phases of a plan in it."""
    marked = [one for _, one, _ in _entries_in(root)]
    dated = [each for each in marked if each.moment]
    on_dated = Counter(each.ordinal.word for each in dated if each.ordinal)
    uses = Counter(each.ordinal.word for each in marked if each.ordinal)
    words = {word for word, times in on_dated.items() if times > 1 and 2 * times >= len(dated)}
    words |= {
        word for word in uses if SITTING.fullmatch(word) and (on_dated[word] or 2 * uses[word] >= len(dated))
    }
    sure = [each for each in marked if each.moment or (each.ordinal and each.ordinal.word in words)]
    weights: Counter[str] = Counter()
    for section in marked:
        if section.ordinal and section.ordinal.word not in words:
            weights[section.ordinal.word] += section.size
    for word, weight in weights.most_common(1):
        if uses[word] > max(len(sure), 1) and weight > sum(each.size for each in sure):
            words.add(word)
    # Apart from the dated entries, a `Phase 4` is a plan, though they name phases too.
    among = (
        range(dated[0].heading.start, dated[-1].end) if 2 * len(dated) > len(marked) else range(root.end + 1)
    )
    for section in root.below():
        is_among = section.counts_sittings or section.heading.start in among
        if section.ordinal and not (section.ordinal.word in words and is_among):
            section.ordinal = None


def _entries_in(parent: Section, is_aside: bool = False) -> Iterator[tuple[Section, Section, bool]]:
    """Yield each entry after its parent, and say whether it lies within standing text."""
    for child in parent.children:
        if child.is_marked and not _only_groups(child):
            yield parent, child, is_aside
        else:
            yield from _entries_in(child, is_aside or child.is_standing)


def _only_groups(section: Section) -> bool:
    """Whether it is a `Phase 2`, or a title with a starting date, over the entries proper."""
    entries = (
        [] if section.is_titled_as_entry else [each for each in section.children if each.is_titled_as_entry]
    )
    return len(entries) > 1 and sum(each.size for each in entries) > _SHARE_OF_A_GROUP * section.size


def _with_followers(parent: Section, entries: Collection[Section]) -> Iterator[tuple[Section, list[Section]]]:
    """Yield each entry with the sections after it, up to the next that is surely no part of it."""
    openings = {each.name for each in parent.children if each in entries}
    current: tuple[Section, list[Section]] | None = None
    for child in parent.children:
        is_apart = (
            child in entries
            or child.name in openings
            or child.name.partition(" ")[0] in openings
            or child.is_standing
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
