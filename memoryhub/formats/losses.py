"""How much of each kind of file may go before it is a loss, and in which order the file is kept."""

from collections import Counter
from collections.abc import Sequence

from memoryhub.core.lost_text import own_text
from memoryhub.core.putting_back import Order
from memoryhub.formats.base import SessionText
from memoryhub.formats.kinds import Sessions
from memoryhub.formats.registry import KINDS, find_sessions

# From a long file, this much is a loss though it is a small share.
_MANY_CHARACTERS = 1000


def is_loss(path: str, kind: str, before: Sequence[str], after: Sequence[str], lost: Counter[str]) -> bool:
    """Tell whether an edit that dropped these lines took more than the file's ordinary use would."""
    if not lost:
        return False
    traits, gone = KINDS[kind], sum(map(len, lost.elements()))
    had, has = (sum(map(len, own_text(lines))) for lines in (before, after))
    if traits.grows:
        is_much = gone > had / 4 or min(gone, had - has) >= _MANY_CHARACTERS
        return is_much or (traits.is_many_sessions and _lost_a_session(path, kind, before, after, lost))
    # These two are written afresh as the work goes on, so only one that is left far shorter has lost.
    if traits.is_handoff:
        return gone > had / 2 and has < had / 10
    return gone > had / 2 and (has < had / 2 or not traits.has_checkpoints)


def was_carried_over(path: str, kind: str, lines: Sequence[str], lost: Counter[str]) -> bool:
    """Tell whether a deleted file, of which only these lines are found nowhere, was moved and touched up."""
    kept = [line for line in own_text(lines) if line not in lost]
    return 9 * sum(map(len, lost.elements())) < sum(map(len, kept)) and not is_loss(
        path, kind, lines, kept, lost
    )


def order_of(path: str, kind: str, lines: Sequence[str]) -> Order:
    if KINDS[kind].sessions is Sessions.NONE:
        return Order.BY_SECTION
    texts = sorted(find_sessions(path, kind, lines), key=lambda text: text.start)
    return Order.NEWEST_FIRST if texts and _age(texts[0]) > _age(texts[-1]) else Order.OLDEST_FIRST


def _age(text: SessionText) -> tuple[int, str]:
    return text.number or 0, text.position


def _lost_a_session(
    path: str, kind: str, before: Sequence[str], after: Sequence[str], lost: Counter[str]
) -> bool:
    gutted = set()
    for text in find_sessions(path, kind, before):
        lines = own_text(before[text.start - 1 : text.end])
        if 2 * sum(len(line) for line in lines if line in lost) > sum(map(len, lines)):
            gutted.add(text.key)
    return bool(gutted and gutted - {text.key for text in find_sessions(path, kind, after)})
