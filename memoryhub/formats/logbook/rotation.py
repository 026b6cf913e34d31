"""Plans a logbook's rotation: the newest entries stay, and the whole file is sealed as it was."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from datetime import date
from itertools import accumulate

from memoryhub.core.errors import HubError
from memoryhub.core.notices import Notice, NoticeKind, Place
from memoryhub.core.secrets import find_secrets, mask, mask_text
from memoryhub.core.text import count, estimate_tokens, read_lines
from memoryhub.core.waves import WaveFolder
from memoryhub.formats.base import Pointer
from memoryhub.formats.logbook.marks import SITTING
from memoryhub.formats.logbook.model import Logbook, LogEntry
from memoryhub.formats.logbook.order import age_of, may_be_newest
from memoryhub.formats.logbook.scan import pointer_line, scan_logbook
from memoryhub.formats.plan import Fate, OutlineItem, Plan, RotationUnit, Size, Surroundings, Trigger, measure
from memoryhub.formats.plan.cutting import SECOND_POINTER, editable, refuse_conflicts, with_spacing
from memoryhub.formats.plan.waves import build_wave, latest_year
from memoryhub.formats.policy import Policy

FEWEST_KEPT = 2
LOOKED_FOR = (
    "Looked for headings with a date or a repeated word and a number (`## 2026-03-01`, `## Session 30`), "
    "a date on a labelled line below a heading, and list items, lines or table rows that start with a date"
)
_UNTICKED = re.compile(r"\s*(?:[-*+]+|[0-9]+[.)]) +\[ \]")
_NAME_CHARACTERS = 60
_TITLE_CHARACTERS = 80


@dataclass(frozen=True)
class LogbookUnit(RotationUnit):
    def plan(
        self, files: Mapping[str, bytes], around: Surroundings, policy: Policy, *, manual: bool = False
    ) -> Plan:
        return _Planner(self.logbook, files[self.logbook], policy).plan(around, manual)

    def pointers(self, path: str, lines: Sequence[str]) -> Sequence[Pointer]:
        return scan_logbook(path, lines).pointers

    def without_spare_pointers(self, path: str, content: bytes) -> bytes:
        text, lines = editable(path, content), read_lines(content)
        gone = with_spacing(lines, set(), {each.line for each in _spare(self.pointers(path, lines))})
        return text.encode(line for number, line in enumerate(text.lines, 1) if number not in gone)


def read_entries(path: str, lines: Sequence[str]) -> Logbook:
    """Scan a file that is to be rotated. Raises HubError if its entries cannot be told."""
    refuse_conflicts(path, lines)
    book = scan_logbook(path, lines)
    if not book.entries:
        raise HubError(f"{path} was left as it is: no entries were found in it. {LOOKED_FOR}")
    return book


class _Planner:
    def __init__(self, path: str, content: bytes, policy: Policy) -> None:
        self.path, self.content, self.policy = path, content, policy
        self.lines = read_lines(content)
        refuse_conflicts(path, self.lines)
        self.book = scan_logbook(path, self.lines)
        self.before = measure([content])
        self.bytes_up_to = [0, *accumulate(len(line.encode()) + 1 for line in self.lines)]

    def plan(self, around: Surroundings, manual: bool) -> Plan:
        before, policy = self.before, self.policy
        is_over = before.exceeds(policy)
        plan, leaving = Plan(before, before, when="when over a limit"), set()
        if (manual or is_over) and (old := self._leaving(is_over)):
            moved = self._move(old, around, Trigger.MANUAL if manual else Trigger.THRESHOLD)
            if manual or moved.after.is_worth_cutting_from(before, policy):
                plan, leaving = moved, set(old)
        outline = tuple(self._outline(leaving))
        notices = [
            *self._pointer_notices(around),
            *([self._weight_notice(plan.after, outline)] * plan.after.exceeds(policy)),
        ]
        return replace(plan, outline=outline, notices=tuple(notices))

    def _leaving(self, is_over: bool) -> list[LogEntry]:
        """Choose the entries that go, oldest first."""
        entries = self.book.entries
        newest_first = sorted(entries, key=age_of, reverse=True)
        if self.book.runs_forward is None:
            # Nothing shows which end is the newest, so entries leave from the middle.
            middle = (len(entries) - 1) / 2
            newest_first.sort(
                key=lambda each: (*astuple(age_of(each))[:-1], abs(age_of(each).position - middle)),
                reverse=True,
            )
        staying = {*newest_first[: FEWEST_KEPT if is_over else max(self.policy.window, FEWEST_KEPT)]}
        staying |= {each for each in entries if each.held_by}
        # A date may be a slip, so the last sitting by number stays whatever its date.
        sittings = [each for each in entries if each.ordinal and SITTING.fullmatch(each.ordinal.word)]
        if 2 * len(sittings) > len(entries):
            staying.add(max(sittings, key=lambda each: astuple(age_of(each))[2:]))
        staying |= {each for each in (*entries[:1], *entries[-1:]) if may_be_newest(each, entries)}
        leaving = [each for each in reversed(newest_first) if each not in staying]
        sizes = self._sizes()
        pointer = len(pointer_line(WaveFolder(self.path).path, True)) + 32
        size = Size(
            self.before.lines + 3 - sum(sizes[each].lines for each in leaving),
            self.before.bytes + pointer - sum(sizes[each].bytes for each in leaving),
        )
        while is_over and leaving:
            size = Size(size.lines + sizes[leaving[-1]].lines, size.bytes + sizes[leaving[-1]].bytes)
            if size.exceeds(self.policy, self.policy.target_percent):
                break
            leaving.pop()
        return leaving

    def _sizes(self) -> dict[LogEntry, Size]:
        """Measure each entry with the spacing after it."""
        sizes = {}
        for entry in self.book.entries:
            end = entry.end
            while end < len(self.lines) and (not self.lines[end].strip() or end + 1 in self.book.rules):
                end += 1
            sizes[entry] = self._size(entry.start, end)
        return sizes

    def _size(self, start: int, end: int) -> Size:
        return Size(end - start + 1, self.bytes_up_to[end] - self.bytes_up_to[start - 1])

    def _move(self, leaving: Sequence[LogEntry], around: Surroundings, trigger: Trigger) -> Plan:
        book, text = self.book, editable(self.path, self.content)
        wave = build_wave(
            WaveFolder(self._wave_name(leaving), around.parent), {self.path: self.content}, around
        )
        cut = {n for each in leaving for n in range(each.start, each.end + 1) if n not in book.block}
        above = [each.line for each in book.pointers if each.line < book.top][:1]
        gone = with_spacing(
            self.lines, book.rules, cut.union(each.line for each in book.pointers).difference(above)
        )
        lines = ["" if number in gone else line for number, line in enumerate(text.lines, 1)]
        pointer = pointer_line(wave.path, book.runs_forward) + text.newline
        if above:
            lines[above[0] - 1] = pointer
        else:
            previous = next((line for line in reversed(lines[: book.top - 1]) if line), "")
            lines.insert(book.top - 1, text.newline * bool(previous.strip()) + pointer + text.newline)
        after = text.encode(lines)
        return Plan(
            self.before,
            measure([after]),
            trigger,
            wave,
            {self.path: after},
            when=f"due now ({trigger})",
            open_tasks=sum(bool(_UNTICKED.match(self.lines[number - 1])) for number in cut),
        )

    def _wave_name(self, leaving: Sequence[LogEntry]) -> str:
        """Name the year, the file and the range that leaves, by the file's content alone."""
        name = re.sub(r"[^\w.]+", "-", self.path.rpartition("/")[2])[-_NAME_CHARACTERS:].strip("-")
        if days := [age_of(each).day for each in leaving if each.moment and age_of(each).day != date.min]:
            first = f"{days[0]:%m-%d}" if days[0].year == days[-1].year else str(days[0])
            return f"Y{days[-1].year}-{name}-{first}-to-{days[-1]:%m-%d}"
        numbers = [each.ordinal.number[0] for each in leaving if each.ordinal] or [0]
        return f"Y{latest_year(self.lines):04}-{name}-{numbers[0]:03}-to-{numbers[-1]:03}"

    def _outline(self, leaving: Collection[LogEntry]) -> Iterator[OutlineItem]:
        """Divide the whole file into its entries and its sections of standing text."""
        book, entries = self.book, {each.start: each for each in self.book.entries}
        titles = dict(book.standing_headings)
        if book.block:
            titles[book.block.start] = "Memory block"
        shown = self._masked(titles | {start: entry.heading for start, entry in entries.items()})
        starts = sorted({1, *entries, *titles, *(each.end + 1 for each in book.entries)})
        spacing = book.rules | {each.line for each in book.pointers}
        for start, following in zip(starts, [*starts[1:], len(self.lines) + 1], strict=True):
            used = [n for n in range(start, following) if self.lines[n - 1].strip() and n not in spacing]
            if entry := entries.get(start):
                fate = Fate.LEAVES if entry in leaving else Fate.STAYS
                yield OutlineItem(start, used[-1], shown[start], fate, entry.date, entry.held_by)
            elif used:
                yield OutlineItem(used[0], used[-1], shown.get(start, ""), Fate.STANDS)

    def _masked(self, titles: dict[int, str]) -> dict[int, str]:
        """Mask titles by the lines that they came from: without markup, a secret may not look like one."""
        written = [
            line if any(map(str.isalnum, line := self.lines[n - 1])) else " ".join(self.lines[n - 1 : n + 1])
            for n in titles
        ]
        masked = mask(written, find_secrets(written))
        return {
            start: title if not title or shown == line else shown.strip("#=-* ")
            for (start, title), line, shown in zip(titles.items(), written, masked, strict=True)
        }

    def _pointer_notices(self, around: Surroundings) -> Iterator[Notice]:
        pointers = self.book.pointers
        problems = [(each, NoticeKind.SECOND_POINTER, SECOND_POINTER) for each in _spare(pointers)]
        problems += (
            (each, NoticeKind.DANGLING_POINTER, f"points to the wave {each.wave}, which does not exist")
            for each in pointers
            if each.wave not in around.on_disk
        )
        for pointer, kind, problem in problems:
            message = f"{self.path}, line {pointer.line}: {mask_text(problem)}"
            yield Notice(kind, message, places=(Place(self.path, pointer.line),))

    def _weight_notice(self, size: Size, outline: Sequence[OutlineItem]) -> Notice:
        """Name what keeps the file over its limit."""
        by_lines = size.lines > self.policy.max_hot_lines

        def weight(item: OutlineItem) -> int:
            own = self._size(item.start, item.end)
            return own.lines if by_lines else own.bytes

        def amount(number: int) -> str:
            return f"{number:,} lines" if by_lines else f"about {estimate_tokens(number):,} tokens"

        limit = self.policy.max_hot_lines if by_lines else self.policy.max_hot_tokens
        total = amount(size.lines if by_lines else size.bytes)
        lead = f"{self.path} stays at {total}, over the limit of {limit:,}"
        standing = [item for item in outline if item.fate is Fate.STANDS]
        held = [item for item in outline if item.held_by]
        staying = [item for item in outline if item.fate is Fate.STAYS and not item.held_by]
        if not self.book.entries:
            return Notice.about(
                NoticeKind.OVER_LIMIT, self.path, f"{lead}: no entries were found in it", LOOKED_FOR
            )
        if sum(map(weight, held)) > sum(map(weight, standing)):
            many, first = count(len(held), "entry", "entries"), held[0]
            cause = f"{many} cannot move, such as that at line {first.start}, since {first.held_by}"
            return Notice(
                NoticeKind.OVER_LIMIT, f"{lead}: {cause}", places=(Place(self.path, held[0].start),)
            )
        newest = sorted(map(weight, staying))[-FEWEST_KEPT:]
        heaviest = max(standing if sum(map(weight, standing)) > sum(newest) else staying, key=weight)
        title = f' "{heaviest.title[:_TITLE_CHARACTERS]}"' if heaviest.title else ""
        what = "standing section" if heaviest.fate is Fate.STANDS else "entry"
        cause = f"the {what}{title}, at line {heaviest.start}, holds {amount(weight(heaviest))}"
        return Notice(NoticeKind.OVER_LIMIT, f"{lead}: {cause}", places=(Place(self.path, heaviest.start),))


def _spare(pointers: Sequence[Pointer]) -> list[Pointer]:
    """All but the latest wave's. A merge keeps both sides'."""
    return sorted(pointers, key=lambda each: (each.wave[:5], each.wave.rpartition("-to-")[2], -each.line))[
        :-1
    ]
