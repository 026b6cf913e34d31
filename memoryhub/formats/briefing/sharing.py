"""Orders pieces so that sections share the room, by what can be seen without knowing their language.

Each section is a queue, and the one that has had the least for its weight goes next. Whatever the room,
the start of that order is then a fair share of each.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import chain, pairwise
from typing import TypeVar

from memoryhub.core.markup.blocks import Block
from memoryhub.formats.briefing.pieces import Piece

# Every queue starts as if it had had this many bytes, so that weights also order the first items.
_HEAD_START = 100
_PER_RARE_TRAIT, _AT_AN_END, _LOOK_ALIKE = 3.0, 2.0, 1 / 16
# A trait is rare if at most one section in this many has it.
_RARE = 8
_MANY = 4
_SAMPLE_CHARACTERS = 400
# A letter is a word in the scripts that have no spaces.
_WORD = r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W\d_\u0e00-\u0eff\u3040-\u9fff]+"
_ALARM = r"[⚠❗‼⛔🚫🚨🔴❌🛑！【]|!(?:\s|$)|\[!"
_BOLD = r"\*\*\S|__\S"

T = TypeVar("T")


def share_room(
    pieces: Sequence[Piece],
    lines: Sequence[str],
    *,
    long: int,
    dated: Sequence[Piece] = (),
    favour: Callable[[Piece], float] = lambda piece: 1,
) -> list[Piece]:
    """Order pieces that are given as the file has them.

    A section over `long` bytes is taken from both ends, since people add at either. The `dated` pieces
    keep their order, in one queue that weighs as much as all the others.
    """
    sections: dict[tuple[Block, ...], list[Piece]] = defaultdict(list)
    for piece in pieces:
        sections[piece.headings].append(piece)
    sizes, with_date = {piece: piece.size(lines) for piece in pieces}, set(dated)
    queues = []
    for section, weight in zip(sections.values(), _weights(list(sections.values()), lines), strict=True):
        if queue := [piece for piece in section if piece not in with_date]:
            is_long = sum(map(sizes.__getitem__, queue)) > long
            queues.append((_from_both_ends(queue) if is_long else queue, weight * favour(queue[0])))
    queues = [(list(dated), sum(weight for _, weight in queues) or 1), *_from_both_ends(queues)]
    turns = {}
    for queue, weight in queues:
        had = _HEAD_START
        for piece in queue:
            turns[piece] = had / weight
            had += sizes[piece]
    # Of equals the shorter goes first, so that more sections are heard.
    return sorted(turns, key=lambda piece: (turns[piece], sizes[piece] // _HEAD_START))


def _weights(sections: Sequence[Sequence[Piece]], lines: Sequence[str]) -> list[float]:
    titles = [section[0].headings[-1].text if section[0].headings else "" for section in sections]
    bodies = ["\n".join(lines[each[0].start - 1 : each[-1].end])[:_SAMPLE_CHARACTERS] for each in sections]
    alike = _look_alikes(titles, bodies)
    traits = [_traits(*each) for each in zip(sections, titles, bodies, alike, strict=True)]
    seen = Counter(chain.from_iterable(traits))
    weights = [
        (_LOOK_ALIKE if is_alike else 1)
        * _PER_RARE_TRAIT ** sum(seen[trait] * _RARE <= len(sections) for trait in own)
        for own, is_alike in zip(traits, alike, strict=True)
    ]
    siblings = defaultdict(list)
    for index, section in enumerate(sections):
        siblings[section[0].headings[:-1]].append(index)
    for run in filter(None, (range(len(sections)), *siblings.values())):
        for index in {run[0], run[-1]}:
            weights[index] *= _AT_AN_END
    return weights


def _look_alikes(titles: Sequence[str], bodies: Sequence[str]) -> list[bool]:
    """Tell which sections are one of many: by a title that differs in numbers alone, or by shared phrases."""
    names = [tuple(re.findall(_WORD, title.lower())) for title in titles]
    phrases = [set(pairwise(re.findall(_WORD, body.lower()))) for body in bodies]
    seen_names, seen_phrases = Counter(names), Counter(chain.from_iterable(phrases))
    return [
        seen_names[name] >= _MANY or 3 * sum(seen_phrases[each] >= _MANY for each in own) > 2 * len(own)
        for name, own in zip(names, phrases, strict=True)
    ]


def _traits(section: Sequence[Piece], title: str, body: str, is_alike: bool) -> set[str]:
    letter = next(filter(str.isalpha, title), " ")
    signs = {
        "in its own words": not is_alike,
        "unnumbered": not any(map(str.isdigit, title)),
        "in capitals": title.isupper(),
        "with an alarm": re.search(_ALARM, f"{title}\n{body}"),
        "in bold": re.search(_BOLD, f"{title}\n{body}"),
        f"in {unicodedata.name(letter, '').partition(' ')[0]}": True,
        "a list": any(item.marker and item.level for item in section[0].items[:1]),
    }
    return {trait for trait, is_there in signs.items() if is_there}


def _from_both_ends(items: list[T]) -> list[T]:
    return [items[-(index + 1) // 2] if index % 2 else items[index // 2] for index in range(len(items))]
