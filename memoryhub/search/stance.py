"""Reads what a statement stands by, what it forbids or denies, and what it gives up."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from memoryhub.search import cues
from memoryhub.search.subjects import Words, function_words_of, words_in
from memoryhub.search.terms import strip_accents

_CODE = re.compile(r"`[^`]*`")
# With no "was" before it, a verb is passive only after so few words: "Old cache removed".
_FEW_WORDS = 3

_Span = tuple[int, int]


@dataclass(frozen=True)
class Turn:
    """A change of course that a statement reports: what was left, and what took its place."""

    left: Words
    taken: Words = frozenset()
    # "Instead of" may only compare two ways, and "changed" only name a detail.
    is_weak: bool = False
    # Of "moved the cache from A to B", the cache.
    moved: Words = frozenset()


@dataclass(frozen=True)
class Stance:
    words: Words
    # Those of its words that come before it gives a reason.
    claim: Words
    # Each thing that it gives up, forbids or denies.
    refused: tuple[Words, ...]
    turns: tuple[Turn, ...]
    forbids: bool
    tells_of_trouble: bool

    @property
    def held(self) -> Words:
        return self.words.difference(*self.refused)


@lru_cache(maxsize=20_000)
def read_stance(text: str) -> Stance:
    return _Reader(text).read()


class _Reader:
    def __init__(self, text: str) -> None:
        text = strip_accents(text).replace("’", "'")
        self.function_words = function_words_of(text)
        # Blanked in place: nothing in a code span is a cue or ends a clause, and no cue is a subject.
        self.prose = _CODE.sub(lambda code: "_" * len(code[0]), text)
        self.cues = list(cues.CUE.finditer(self.prose))
        for cue in self.cues:
            text = text[: cue.start()] + " " * len(cue[0]) + text[cue.end() :]
        self.text = text
        self.refused: list[Words] = []
        self.turns: list[Turn] = []

    def read(self) -> Stance:
        previous = (0, 0)
        for clause in _between(cues.CLAUSE_END.finditer(self.prose), 0, len(self.prose)) if self.cues else ():
            self._read_clause(clause, previous)
            previous = clause
        is_open = "[ ]" in self.prose or self.prose.rstrip().endswith("?")
        words, reason = self._words(0, len(self.text)), cues.REASON.search(self.prose)
        return Stance(
            words,
            (reason and self._words(0, reason.start())) or words,
            tuple(filter(None, self.refused)),
            () if is_open else tuple(self.turns),
            bool(cues.FORBIDS.search(self.prose)),
            bool(cues.TROUBLE.search(self.prose)),
        )

    def _words(self, start: int, end: int) -> Words:
        return frozenset(words_in(self.text[start:end], self.function_words))

    def _read_clause(self, clause: _Span, previous: _Span) -> None:
        start, end = clause
        found = [cue for cue in self.cues if start <= cue.start() < end]
        for cue, stop in zip(found, [*(each.start() for each in found[1:]), end], strict=False):
            before, after = self._words(start, cue.start()), self._words(cue.end(), end)
            if cue.lastgroup == "denial":
                if not cues.CONDITION.search(self.prose, cue.end(), end):
                    self.refused.append(after or before)
                    self.turns += [Turn(after or before)] if cues.ANY_MORE.search(self.prose) else []
                return  # "never remove the lock" gives nothing up
            if cue.lastgroup == "ban":
                self.refused.append(before or after or self._words(*previous))
                return
            # "The old cache - removed" names its subject in the sentence's first clause.
            subject = before or (self._words(*previous) if previous[0] == 0 else before)
            turns = list(self._turns(cue, (start, stop), subject))
            self.refused += [turn.left for turn in turns if cue.lastgroup != "changes" or not turn.is_weak]
            is_slip = cue.lastgroup == "compares" and not cues.CHOICE.search(self.prose)
            if not (is_slip or cues.NOT_DONE.search(self.prose, start, cue.start())):
                self.turns += turns

    def _turns(self, cue: re.Match[str], clause: _Span, subject: Words) -> Iterator[Turn]:
        (start, stop), kind, first = clause, cue.lastgroup, cue.end()
        link = cues.OBJECT_END.search(self.prose, first, stop)
        last, before = link.start() if link else stop, self._words(start, cue.start())
        if kind in ("verb", "order", "reverses") and (
            decision := cues.DECISION_TO.match(self.prose, first, stop)
        ):
            yield Turn(self._words(decision.end(), stop))
        elif kind == "adopts":
            old = cues.FROM.match(self.prose, last, stop)
            yield Turn(self._words(old.end() if old else stop, stop), self._words(first, last))
        elif kind == "changes":
            yield from self._change(cue, stop)
        elif kind == "compares":
            yield Turn(self._words(first, last) or self._words(first, stop), before, is_weak=True)
        elif kind == "ends":
            is_whole = cues.NEEDED.match(self.prose, first, stop) or not cues.NO_LONGER.search(cue[0])
            yield Turn(subject) if is_whole else Turn(self._words(first, stop), moved=before)
        elif kind == "reverses" or (kind == "order" and before) or cues.FROM_A_FIGURE.match(self.prose, last):
            return
        elif kind == "verb" and self._is_passive(cue, start, last):
            yield from self._passive(cue, clause, subject)
        elif not cues.AND.match(self.prose, first + 1):  # "disabled and stopped" tells of a state
            yield from self._active(cue, last, stop)

    def _is_passive(self, cue: re.Match[str], start: int, last: int) -> bool:
        is_out_of = cues.OUT_OF.match(self.prose, cue.end())
        has_was = cues.PASSIVE.search(self.prose, start, cue.start())
        return bool(has_was or is_out_of or not self._words(cue.end(), last))

    def _passive(self, cue: re.Match[str], clause: _Span, subject: Words) -> Iterator[Turn]:
        start, stop = clause
        # German names the successor before the verb.
        if by := cues.BY_IN_GERMAN.search(self.prose, start, cue.start()):
            yield Turn(self._words(start, by.start()), self._words(by.end(), cue.start()))
        elif len(subject) <= _FEW_WORDS or cues.PASSIVE.search(self.prose, start, cue.start()):
            yield Turn(subject, self._successor(cue.end(), stop))

    def _active(self, cue: re.Match[str], last: int, stop: int) -> Iterator[Turn]:
        spans = _between(cues.AND.finditer(self.prose, cue.end(), last), cue.end(), last)
        first, *others = (self._words(*span) for span in spans)
        is_set_back = bool(cues.SET_BACK.match(self.prose, cue.start()))
        # Many words after an "and" are another piece of work.
        for left in (first, *(other for other in others if len(other) <= _FEW_WORDS)):
            yield Turn(left, self._successor(cue.end(), stop), is_set_back)

    def _change(self, cue: re.Match[str], stop: int) -> Iterator[Turn]:
        if not (to := cues.TO.search(self.prose, cue.end(), stop)):
            return
        taken = self._words(to.end(), stop)
        if old := cues.FROM.search(self.prose, cue.end(), to.start()):
            yield Turn(self._words(old.end(), to.start()), taken, moved=self._words(cue.end(), old.start()))
        elif cue[0].lower() != "changed" or len(taken) == 1:  # not "changed the button to open a dialog"
            yield Turn(self._words(cue.end(), to.start()), taken, is_weak=True)

    def _successor(self, start: int, stop: int) -> Words:
        link = cues.SUCCESSOR.search(self.prose, start, stop)
        return self._words(link.end() if link else stop, stop)


def _between(separators: Iterable[re.Match[str]], start: int, end: int) -> Iterator[_Span]:
    for separator in separators:
        yield start, separator.start()
        start = separator.end()
    yield start, end
