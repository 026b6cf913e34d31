"""A document in a briefing: its pieces, and which of them are wanted most."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from enum import Enum
from functools import cache, cached_property
from itertools import accumulate
from typing import Self

from memoryhub.core.markup.blocks import Block
from memoryhub.core.markup.plain import strip_markup
from memoryhub.formats.briefing.dating import date_pieces, is_future, newest_first
from memoryhub.formats.briefing.pieces import Piece
from memoryhub.formats.briefing.sharing import share_room
from memoryhub.formats.header import document_date
from memoryhub.formats.mentions import find_mention
from memoryhub.formats.working.items import Item
from memoryhub.formats.working.parse import parse_working_memory
from memoryhub.formats.working.topics import Topic, plain_words, topic_of

# A dot stands for an accented letter.
_RULES = re.compile(
    r"\b(?:rules?|r.gles?|reglas?|never|jamais|interdi\w+|absolu\w*|mandatory|obligatoires?|critical|critiques?"
    r"|constraints?|contraintes?|boundaries|safety|red lines)\b",
    re.IGNORECASE,
)
_NOTHING = re.compile(r"\W*(?:none|nothing|n/a|aucune?|rien|nada)?(?: yet)?\W*", re.IGNORECASE)
# In lower case and without accents. In other languages, a correction counts on its date or its place.
_CORRECTION = (
    r"\b(?:correct(?:ions?|ed|if)|corrige\w*|correccion\w*|errat(?:um|a)|rectifi\w+|korrektur\w*"
    r"|supersedes|after all|no longer|was wrong|turned out|исправлени\w+|поправк\w+)\b|更正|纠正|訂正|订正"
)
_OPEN_WORK = r"\b(?:active|open|current) (?:threads?|work|loops?)\b"
# Parsing a long MEMORY as working memory is much slower than looking for these.
_OPEN_ITEM = r"(?m)^[-*+.)>\d \t]*(?:\[ \] (?!~~)|(?:TODO|FIXME)\b)"
_MOST_READ = 1_000
# What an agent that resumes work needs first. Decisions only get a larger share than sections whose titles
# are not understood, since the next steps may be among those.
_URGENCY = {
    Topic.PENDING: 0,
    Topic.QUESTIONS: 1,
    Topic.DECISIONS: 2,
    Topic.OTHER: 2,
    Topic.COMPLETED: 3,
    Topic.FILES: 4,
}
_DECISIONS_WEIGHT = 4
_LINE_MARK = re.compile(r"\s*(?:(?:[-*+.#=>]+|[0-9]+[.)])\s+|\|\s*)?")


class Part(Enum):
    """The parts of a briefing, in their order."""

    RULES = "Identity and rules"
    MEMORY = "Semantic memory"
    TASK = "Current task"
    SESSIONS = "Recent sessions, newest first"


@dataclass(eq=False)
class BriefedText:
    """A file, a session's entry in a ledger or, without a path, the entries of semantic memory."""

    part: Part
    path: str
    lines: Sequence[str]
    pieces: list[Piece]  # the most wanted first
    # The first and last line, where it is one entry of its file.
    span: tuple[int, int] | None = None
    remark: str = ""
    # An entry's name, for when it is left out.
    title: str = ""
    # A session's date, if it is known.
    day: date | None = None
    # The pieces that are never shown, since other texts tell the same. They are marked as gaps.
    withheld: list[Piece] = field(default_factory=list)
    # Later dates are plans or slips.
    today: date = date.max
    # A section of more bytes than this is long.
    long: int = 0
    # What is given before anything but the current task, as who the agent is and what it must never do.
    essential: set[Piece] = field(default_factory=set)
    # Whether it is worth giving in part even when it is not the latest, as a day of notes is.
    is_divisible: bool = False
    # Within the rules, the lower comes first.
    rank: int = 10
    kept: set[Piece] = field(default_factory=set)
    # By line, what the briefing says before the line's own words.
    flags: dict[int, str] = field(default_factory=dict)

    @property
    def missing(self) -> list[Piece]:
        return [piece for piece in self.pieces if piece not in self.kept]

    @property
    def left_out(self) -> list[Piece]:
        return [*self.missing, *self.withheld]

    def text_of(self, piece: Piece) -> str:
        return "\n".join(self.shown(piece.start, piece.end))

    def shown(self, start: int, end: int) -> Iterator[str]:
        """Give these lines as the briefing has them."""
        for number, line in enumerate(self.lines[start - 1 : end], start):
            if flag := self.flags.get(number):
                at = found.end() if (found := _LINE_MARK.match(line)) else 0
                line = f"{line[:at]}[{flag}] {line[at:]}"
            yield line

    @cached_property
    def open_tasks(self) -> list[Item]:
        start, end = self.span or (1, len(self.lines))
        return [
            item
            for section in parse_working_memory(self.path, self.lines[start - 1 : end]).sections
            for item in section.standing
            if item.done is False or (item.done is None and section.topic is Topic.PENDING)
            if not _NOTHING.fullmatch(item.text)
        ]

    def last_day(self) -> date | None:
        """Give the date that it says it has, or else that of its newest piece."""
        own = document_date(self.path, self.lines)
        pieces = sorted(self.pieces, key=lambda piece: piece.start)
        days = [own, *(when.day for when in date_pieces(pieces, self.lines).values())]
        return max((day for day in days if day and not is_future(day, self.today)), default=None)

    def with_open_work(self) -> set[Piece]:
        """Find the pieces that hold an open task."""
        above = self.span[0] - 1 if self.span else 0
        starts = {above + task.start for task in self.open_tasks}
        return {piece for piece in self.pieces if not starts.isdisjoint(range(piece.start, piece.end + 1))}

    def put_open_work_first(self, last_number: int | None = None) -> Self:
        """Order a task's or a session's pieces, after the opening, which says what it is about."""
        open_work = self.with_open_work()

        @cache
        def topic_under(heading: Block) -> Topic:
            found = find_mention(strip_markup(heading.text))
            is_ahead = found and last_number is not None and found.label.number > last_number
            return Topic.PENDING if is_ahead else topic_of(heading.text)

        def topic(piece: Piece) -> Topic:
            topics = {topic_under(heading) for heading in piece.headings if heading.start > 1} - {Topic.OTHER}
            return (
                Topic.PENDING
                if piece in open_work
                else min(topics or {Topic.OTHER}, key=_URGENCY.__getitem__)
            )

        opening = self.pieces[0]
        self._share(
            lambda piece: -1 if piece is opening else _URGENCY[topic(piece)],
            favour=lambda piece: _DECISIONS_WEIGHT if topic(piece) is Topic.DECISIONS else 1,
        )
        return self

    def put_old_facts_last(self, newest: Sequence[Piece] = ()) -> Self:
        """Order a MEMORY file: open work and corrections, and then the newest facts beside undated ones.

        `newest` has the order of its entries, where that is known better than by their dates.
        """

        @cache
        def is_urgent(heading: Block) -> bool:
            is_named = re.search(f"{_CORRECTION}|{_OPEN_WORK}", plain_words(heading.text))
            is_open = topic_of(heading.text) in (Topic.PENDING, Topic.QUESTIONS)
            return (heading.start > 1 or heading.level > 1) and bool(is_named or is_open)

        def is_fact(piece: Piece) -> bool:
            text = self.text_of(piece)
            is_marked = re.search(_OPEN_ITEM, text) or re.search(_CORRECTION, plain_words(text, _MOST_READ))
            return not (is_marked or any(map(is_urgent, piece.headings)))

        self._share(is_fact, newest)
        return self

    def share_room(self) -> Self:
        """Let its sections share the room, whatever their dates: an old rule holds like a new one."""
        self.pieces = share_room(self.pieces, self.lines, long=self.long)
        return self

    def _share(
        self,
        tier_of: Callable[[Piece], int],
        newest: Sequence[Piece] = (),
        favour: Callable[[Piece], float] = lambda piece: 1,
    ) -> None:
        """Order the pieces by tier, and let the sections within each share the room with the newest items."""
        tiers = {piece: tier_of(piece) for piece in self.pieces}
        dated = defaultdict(list)
        for piece in newest or newest_first(date_pieces(self.pieces, self.lines), self.today):
            dated[tiers[piece]].append(piece)
        self.pieces = [
            piece
            for tier in sorted(set(tiers.values()))
            for piece in share_room(
                [piece for piece in tiers if tiers[piece] == tier],
                self.lines,
                long=self.long,
                dated=dated[tier],
                favour=favour,
            )
        ]

    def mark_withdrawn(self) -> Self:
        """Flag each item that no longer stands, and put last the pieces that hold no other."""
        standing: set[int] = set()
        withdrawn: set[int] = set()
        for section in parse_working_memory(self.path, self.lines).sections:
            # A task or a question is also struck out because it is settled.
            word = "closed" if section.topic in (Topic.PENDING, Topic.QUESTIONS) else "withdrawn"
            for item in section.items:
                (withdrawn if item.withdrawal else standing).update(range(item.start, item.end + 1))
                if item.withdrawal:
                    self.flags[item.start] = f"{word}: {item.withdrawal}"

        def is_withdrawn(piece: Piece) -> bool:
            numbers = range(piece.start, piece.end + 1)
            return standing.isdisjoint(numbers) and not withdrawn.isdisjoint(numbers)

        self.pieces.sort(key=is_withdrawn)
        return self

    def mark_rules_essential(self, *, must_have_rules: bool = False) -> Self:
        """Let its sections share the room, and add those whose titles announce rules to what is essential.

        If it `must_have_rules` and no title is understood to announce them, the first in turn stand in.
        """
        self.share_room()
        headings = {heading for piece in self.pieces for heading in piece.headings if heading.start > 1}
        announcing = {heading for heading in headings if _RULES.search(strip_markup(heading.text))}
        self.essential.update(piece for piece in self.pieces if announcing.intersection(piece.headings))
        if must_have_rules and not announcing:
            self.essential.update(self.within(self.long // 2, self.pieces))
        return self

    def within(self, size: int, pieces: Sequence[Piece]) -> Sequence[Piece]:
        """Give the first of these pieces, and those after it up to so many bytes in all."""
        sizes = accumulate(piece.size(self.lines) for piece in pieces)
        return pieces[: max(sum(total <= size for total in sizes), 1)]
