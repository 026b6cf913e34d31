"""The ways in which a document says that an item no longer stands: a strike, a label above it, a status."""

import re

from memoryhub.core.markup.plain import strip_markup
from memoryhub.formats.working.topics import plain_words

STRUCK_OUT = "struck out"
# As far as an item is read for a status.
_ITEM_CHARACTERS = 1_000

# Each alternative stops at what could start it again, so a scan is linear. Code is passed over.
_STRIKE = re.compile(
    r"""`[^`]*+`
    | ~~(?!/)(?P<tildes>(?:(?!~~).)++)~~
    | (?<!\S)~(?P<tilde>[^\W\d][^~]*+)(?<=\S)~(?!\S)
    | <(?P<tag>del|s|strike)(?:\s[^<>]*+)?>(?P<tagged>(?:(?!</?(?P=tag)\b).)*+)</(?P=tag)>
    | \[\.?line-through\](?P<mark>\#\#?|\*\*?|__?)(?P<role>(?:(?!line-through\]|(?P=mark)(?!\w)).)++)(?P=mark)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_STRIKES_WHAT_FOLLOWS = re.compile(r"\[\.?line-through\]|<(?:del|s|strike)>", re.IGNORECASE)
# What may come before the words that are struck: a number, a date, `Cache:`.
_NUMBERING = re.compile(r"(?:[\W\d_]|[A-Z]{1,4}-?(?=\d))*+")
_NAME = re.compile(r"\W*+(?:[\w-]++ ){0,2}[\w-]++ ?:")
_ARROW = re.compile(r"→|⇒|[-=]>")

# These say it wherever they stand.
_PLAIN = (
    r"rejected|super[sc]eded|withdrawn|abandoned|cancell?ed|retracted|revoked|rescinded|overruled"
    r"|overturned|(?:rejete|abandonne|annule|ecarte|caduque|caduc)e?s?|(?:rechazad|descartad|cancelad)[oa]s?"
    r"|verworfene?|却下|撤回|已?废弃"
)
# These may also describe what the item is about: "Drop TLS 1.0 (deprecated)".
_STATUS = (
    rf"(?:{_PLAIN}|deprecated|obsoletes?|outdated|reverted|reversed|replaced|dropped|discarded|declined"
    r"|retired|scrapped|invalidated|ruled out|rolled back|won.?t (?:do|fix)|not (?:doing|chosen"
    r"|adopted|pursued)|no longer (?:valid|appl\w+|relevant|current|needed|in (?:force|effect|use))"
    r"|(?:remplace|deprecie|perime|non retenu)e?s?)"
)
_THINGS = (
    r"(?:decisions?|decisiones|choices?|alternatives?|options?|ideas?|approach(?:es)?|proposals?|plans?"
    r"|tasks?|items?|work|designs?|solutions?|questions?|adrs?|choix|pistes?|idees?|taches?|approches?)"
)
_FILLER = rf"(?:{_THINGS}|and|or|but|et|ou|considered|tried|previous(?:ly)?|earlier|old|explicitly|\d+)"
_HOW = r"(?:by|on|in|for|as of|since|after|because|par|le|en|\d+)\b"
_BARE_LABEL = re.compile(rf"(?:{_FILLER} )*{_STATUS}(?: (?:{_FILLER}|{_STATUS}))*")
_LABEL = re.compile(rf"{_BARE_LABEL.pattern}(?: {_HOW}.*)?|(?:{_PLAIN}) .* {_THINGS}")
_CLAUSE_END = re.compile(r"[(\[:—–·|]| --? ")

# Each gives the status as its first group.
_STATUS_ALONE = re.compile(rf"\W*({_STATUS})(?: {_HOW}| ?\(|\W*$)")
_MARK_AT_START = re.compile(
    rf"\W*(?:(?<=\[)(?={_STATUS}\b)|(?=(?:{_PLAIN})(?: {_HOW}| ?[:)—–]| - )))({_STATUS})"
)
_MARK_AT_END = re.compile(rf".*(?:[(\[—–.;]| --?) ?\W{{0,3}}({_PLAIN})(?: {_HOW}|\W*$)")
_STATUS_FIELD = re.compile(rf"(?:.*?[^\w\s] ?)?(?:status|statut|state|etat) ?: ?\W*({_STATUS})\b")
_SUCCESSOR = re.compile(r"\W*(superseded|withdrawn|replaced(?= by))(?: by\b| on\b|\W*$)")
_ANY_STATUS = re.compile(rf"\b(?:{_STATUS}|accepted|approved|adopted|active|proposed|open|accepte|valide)\b")


def with_struck_words(text: str) -> str:
    """Take the marks of strikes away, and keep their words."""
    return _STRIKE.sub(lambda found: found[0] if _is_code(found) else _struck_words(found), text)


def without_struck_words(text: str) -> str:
    return _STRIKE.sub(lambda found: found[0] if _is_code(found) else "", text)


def is_struck_out(text: str) -> bool:
    """Tell whether a line is struck out as a whole. `Use ~~Redis~~ SQLite` is corrected, and stands."""
    if not (strike := next((found for found in _STRIKE.finditer(text) if not _is_code(found)), None)):
        return False
    before = strip_markup(text[: strike.start()])
    after = strip_markup(without_struck_words(text[strike.end() :]))
    has_name = bool(_NAME.fullmatch(before))
    if not (has_name or _NUMBERING.fullmatch(before)) or _ARROW.match(after):
        return False
    if not after[:1].isalnum() or re.match(rf"(?:{_STATUS}|because)\b", plain_words(after)):
        return True
    struck = strip_markup(_struck_words(strike)).casefold().split()
    return not (has_name or len(struck) < 2 or struck[0] == after.casefold().split()[0])


def opens_a_strike(line: str) -> bool:
    return bool(_STRIKES_WHAT_FOLLOWS.fullmatch(line))


def withdraws_what_follows(label: str) -> str:
    """Say how a heading, or a line that introduces a list, withdraws all under it. Empty if it does not."""
    if is_struck_out(label) or opens_a_strike(label):
        return STRUCK_OUT
    title = strip_markup(label)
    return f"under {title.rstrip(': ')}" if names_a_status(title) or _mark_in(title, _MARK_AT_END) else ""


def names_a_status(title: str) -> bool:
    """Tell "Rejected ideas" and "Decisions (superseded)" from "Rejected uploads are retried"."""
    first, *rest = _clauses(title) or [""]
    is_general = rest and all(re.fullmatch(rf"{_FILLER}|made", word) for word in first.split())
    return bool(_LABEL.fullmatch(first) or (is_general and _STATUS_ALONE.match(rest[0])))


def is_status_alone(text: str) -> bool:
    clauses = _clauses(text)
    return len(clauses) == 1 and bool(_BARE_LABEL.fullmatch(clauses[0]))


def _clauses(text: str) -> list[str]:
    clauses = (" ".join(re.findall(r"[\w'’]+", each)) for each in _CLAUSE_END.split(plain_words(text)))
    return list(filter(None, clauses))


def marked_status(text: str, details: list[str], *, is_decision: bool) -> str:
    """Find a status in an item's own words, as in `[REJECTED] …` or `Status: superseded`.

    "Rejected: Postgres" under a decision tells of an alternative, and the decision stands.
    """
    marks = [_MARK_AT_START, _STATUS_FIELD, *([_MARK_AT_END] if is_decision else [])]
    found = [_mark_in(text, *marks), *(_mark_in(detail, _STATUS_FIELD, _SUCCESSOR) for detail in details)]
    return next(filter(None, found), "")


def status_in_cell(cell: str) -> str:
    return _mark_in(cell, _STATUS_ALONE)


def words_but_status(text: str) -> set[str]:
    """Give the words by which an item is known, whatever its status."""
    return set(re.findall(r"\w+", _ANY_STATUS.sub("", text.casefold())))


def _mark_in(text: str, *patterns: re.Pattern[str]) -> str:
    words = plain_words(text, _ITEM_CHARACTERS)
    found = (each.match(words) for each in patterns)
    return next((f"marked {match[1]}" for match in found if match), "")


def _is_code(found: re.Match[str]) -> bool:
    return found[0].startswith("`")


def _struck_words(found: re.Match[str]) -> str:
    return found["tildes"] or found["tilde"] or found["tagged"] or found["role"] or ""
