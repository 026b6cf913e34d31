"""Session numbers in running text, and the words that make one a mere mention."""

import re
from dataclasses import dataclass, replace

from memoryhub.core.dates import find_date_span
from memoryhub.formats.kinds import SessionLabel

# What stands between a label, a date and a title. U+FFFD is a dash from a file that is not UTF-8.
SEPARATORS = "-–—:|·,\ufffd"
# How far into a heading or a line a label may stand.
_REACH = 300

# A dot stands for an accented letter, present or not.
_STANDING = re.compile(
    r"\b(?:roadmap|feuille de route|backlog|r.gles?|rules?|le.ons?|lessons?|d.cisions?|adrs?|risks?|risques?"
    r"|incidents?|bugs?|portefeuille|portfolio|projec?ts|.cosyst.me?|statisti\w+|.tat|stat(?:e|us|ut))\b",
    re.IGNORECASE,
)
_FUTURE = re.compile(
    r"\b(?:prochaine?s?|next|upcoming|planned|planifi\w+|pr.vue?s?|. venir|to ?do|. faire)\b", re.IGNORECASE
)
_PAST = re.compile(r"\b(?:sessions|histor\w+|journal)\b", re.IGNORECASE)

_SESSION = re.compile(
    r"(?<![^\W_])session(s?)\s{1,3}(?:(?:#|n[°ºo\ufffd]\.?) ?)?" r"|^\W*session[-_#]?(?=[0-9])", re.IGNORECASE
)
_LABEL = re.compile(
    r"(-|neg)?([0-9]{1,5})(?:[- ]?(bis|ter|quater)|([a-z][a-z0-9]{0,11}|\.[0-9]{1,2}))?(?![^\W_])",
    re.IGNORECASE,
)
_NEXT_NUMBER = re.compile(
    r"(?:[-–—]| ?(?:[,/+&→]|->|\.\.+) ?| (?:et|and|to|[aà\ufffd]) )(?:session )?(?=[0-9])", re.IGNORECASE
)
_MONTH = re.compile(r"20[0-9]{2}[-/.][01]?[0-9](?![0-9])")
_SPACED_DASH = re.compile(r" [-–] (?=[0-9]{1,5}(?:$| ?[(:)]))")


@dataclass(frozen=True)
class Mention:
    """A session's name in a text, with what stands before and after it.

    `numbers` has more than the label's own when the text names several: `96-99`, `3, 4 et 5`.
    """

    label: SessionLabel
    numbers: tuple[int, ...]
    before: str
    after: str
    plural: bool = False

    @property
    def names_one(self) -> bool:
        return len(self.numbers) == 1 and not self.plural


def find_mention(text: str) -> Mention | None:
    """The first `Session 12` in text that has no markup."""
    for word in _SESSION.finditer(text, 0, _REACH):
        if found := read_label(text[word.end() :]):
            return replace(found, before=text[: word.start()], plural=bool(word[1]))
    return None


def read_label(text: str) -> Mention | None:
    """The label that the text starts with."""
    if not (match := _LABEL.match(text)) or _starts_with_date(text):
        return None
    minus, digits, word, letter = match.groups()
    label = SessionLabel(-int(digits) if minus else int(digits), (word or letter or "").lower(), match[0])
    numbers, rest = [label.number], text[match.end() :]
    while len(text) - len(rest) < _REACH and (link := _NEXT_NUMBER.match(rest) or _SPACED_DASH.match(rest)):
        following = rest[link.end() :]
        other = _LABEL.match(following)
        if not other or int(other[2]) <= numbers[-1] or _starts_with_date(following):
            break
        numbers.append(int(other[2]))
        rest = following[other.end() :]
    return Mention(label, tuple(numbers), "", rest)


def is_about_the_future(heading: str) -> bool:
    return bool(_FUTURE.search(heading))


def is_standing_topic(heading: str) -> bool:
    """True for rules, roadmaps and the like, which name sessions without recording them."""
    return is_about_the_future(heading) or (
        bool(_STANDING.search(heading)) and "sessions" not in heading.lower()
    )


def is_about_past_sessions(heading: str) -> bool:
    return bool(_PAST.search(heading)) and not is_about_the_future(heading)


def _starts_with_date(text: str) -> bool:
    span = find_date_span(text[:40])
    return (span is not None and span[0] == 0) or bool(_MONTH.match(text))
