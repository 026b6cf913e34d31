"""Finds where a person steers an agent: corrects it, gives it a rule or makes a decision."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memoryhub.distill.review import phrasings
from memoryhub.distill.review.cues import REASON
from memoryhub.distill.review.demands import as_typed, demand_of
from memoryhub.distill.review.phrasings import AGAIN, CONCEDED, CORRECTION, NO, STOP, STOPPED, Sign
from memoryhub.distill.review.statements import Statement, cut_statements

_CARDS_A_TURN = 5
# A turn that is longer is mostly a brief, or something pasted.
_LONG_TURN_CHARACTERS = 1_500
_LONG_WORDS = 45
_LONGEST_STATEMENT = 1_200
_SENTENCE_END = re.compile(r"(?<=[.!?]) +")
_LEAD = re.compile(r"(?i)(?:(?:no+|nope|nah|non|ugh+|hmm+|wait|again|ok|actually)(?: no+n?)*[,.!:]+\s+)+")


class Steer(NamedTuple):
    statement: Statement
    score: float
    reasons: list[str]


def steers_in(
    lines: Sequence[str], *, is_reply: bool = True, has_stopped: bool = False, answer: str = ""
) -> list[Steer]:
    """Find the statements of a person's turn that steer, the likeliest first.

    `is_reply` says that the agent had spoken, and `has_stopped` that the person then stopped it.
    `answer` is how the agent began its reply.
    """
    text = "\n".join("" if phrasings.PASTED.match(line) else line for line in lines)
    is_long = len(text) > _LONG_TURN_CHARACTERS
    found: dict[str, Steer] = {}
    for index, statement in enumerate(cut_statements(text)):
        if len(statement.text) > _LONGEST_STATEMENT:
            continue
        typed, is_first = as_typed(statement.wording), not index
        signs = set(_signs_in(typed, answers=is_reply and is_first))
        if is_first and CONCEDED.pattern.match(as_typed(answer[:80])) and _redirects(typed):
            signs.add(CONCEDED)
        # "Add a page, and don't change the header" is about that page.
        if not has_stopped and (phrasings.TASK.match(typed) or not is_reply or (is_long and not is_first)):
            signs = {sign for sign in signs if sign.reason != CORRECTION or _may_last(sign, typed, is_long)}
        stops = has_stopped and is_first and bool(signs or _redirects(typed))
        if (signs or stops) and demand_of(statement.wording):
            steer = _weigh(statement, typed, signs, stops)
            found.setdefault(statement.text_hash, steer._replace(score=steer.score * (0.7 if is_long else 1)))
    return sorted(found.values(), key=lambda steer: -steer.score)[:_CARDS_A_TURN]


def without_protest(text: str) -> str:
    """Drop the "no," that a correction starts with, which an entry has no use for."""
    return text[found.end() :] if (found := _LEAD.match(text)) else text


def _signs_in(typed: str, answers: bool) -> Iterator[Sign]:
    if harmless := phrasings.HARMLESS_NO.match(typed):
        typed = typed[harmless.end() :].lstrip(",.! ")
    for index, sentence in enumerate(_SENTENCE_END.split(typed)):
        if phrasings.QUESTION.match(sentence):
            yield from (sign for sign in (AGAIN, STOP) if sign.pattern.search(sentence))
            continue
        found = [sign for sign in phrasings.SIGNS if sign.pattern.search(sentence.rstrip(".! "))]
        if answers and not (index or harmless) and NO.pattern.match(sentence):
            found.append(NO)
        yield from (
            each for each in found if each.reason != CORRECTION or not phrasings.FAULT_REPORT.search(sentence)
        )


def _may_last(sign: Sign, typed: str, is_long: bool) -> bool:
    """Tell whether a correction that answers nothing is an order of its own, and no detail of a task."""
    return sign is STOP or not (is_long or phrasings.TASK.match(typed))


def _redirects(typed: str) -> bool:
    """Tell whether words that something else marks as a correction can be one."""
    others = (phrasings.QUESTION, phrasings.TASK, phrasings.HARMLESS_NO)
    return not (phrasings.GOES_ON.search(typed) or any(each.match(typed) for each in others))


def _weigh(statement: Statement, typed: str, signs: set[Sign], stops: bool) -> Steer:
    weights = {sign.reason: sign.weight for sign in sorted(signs, key=lambda sign: sign.weight)}
    weights |= {STOPPED: 1.5} if stops else {}
    weights |= {REASON.reason: 1.5} if phrasings.BECAUSE.search(typed) else {}
    reasons = sorted(weights, key=lambda reason: (-weights[reason], reason))
    score = 1 + sum(weights[reason] * 0.6**rank for rank, reason in enumerate(reasons))
    score *= min(1, _LONG_WORDS / len(typed.split())) ** 0.5 * (0.7 if phrasings.FOR_NOW.search(typed) else 1)
    return Steer(statement, score, reasons[:2])
