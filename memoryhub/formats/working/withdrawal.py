"""The ways in which a document says that an item no longer stands: a strike, a label above it, a status."""

import re
from itertools import pairwise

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

# The long patterns below are left to `re` to compile at first use: here, it would slow every command.

# These are said of decisions, and hardly of what decisions are about.
_OVERRULED = r"super[sc]eded|overruled|overturned|rescinded|retracted"
# These say it by themselves. With more words they may describe: "(cancelled by the bank)".
_PLAIN = (
    rf"{_OVERRULED}|rejected|withdrawn|abandoned|cancell?ed|revoked|reverted|scrapped|no longer appl\w+"
    r"|(?:rejete|abandonne|annule|ecarte|caduque|caduc)e?s?|(?:rechazad|descartad|cancelad)[oa]s?"
    r"|verworfene?|却下|撤回|已?废弃"
)
# These may be the reason for a decision: "Drop TLS 1.0 (deprecated)".
_AGED = (
    r"deprecated|obsoletes?|outdated|retired|replaced|(?:remplace|deprecie|perime)e?s?"
    r"|no longer (?:valid|relevant|current|needed|in (?:force|effect|use))"
)
_STATUS = (
    rf"(?:{_PLAIN}|{_AGED}|reversed|dropped|discarded|declined|invalidated|ruled out|rolled back"
    r"|won.?t (?:do|fix)|not (?:doing|chosen|adopted|pursued)|non retenue?s?)"
)
_THINGS = (
    r"(?:decisions?|decisiones|choices?|alternatives?|options?|ideas?|approach(?:es)?|proposals?|plans?"
    r"|tasks?|items?|work|designs?|solutions?|questions?|adrs?|choix|pistes?|idees?|taches?|approches?)"
    r"(?: (?:log|list|history|archive|record)s?)?"
)
_FILLER = rf"(?:{_THINGS}|and|or|but|et|ou|considered|tried|previous(?:ly)?|earlier|old|explicitly|\d+)"
_HOW = r"(?:by|on|in|for|as of|since|after|because|par|le|en|\d+)\b"
_AND_WHY = r"(?: (?:and |with |et )?(?:the |their )?(?:why(?: \w+){0,4}|reasons?|rationale|pourquoi))?"
_BARE_LABEL = (
    # "Decisions and rejected options" holds both kinds.
    rf"(?!(?:decisions?|choices?|choix) (?:made )?(?:and |et )?{_STATUS} {_THINGS})"
    rf"(?:(?:log|list|history) of )?(?:{_FILLER} )*{_STATUS}(?: (?:{_FILLER}|{_STATUS}))*{_AND_WHY}"
)
_LABEL = rf"{_BARE_LABEL}(?: {_HOW}.*)?|(?:{_PLAIN}) .* {_THINGS}{_AND_WHY}"
_GENERAL = rf"{_FILLER}(?: (?:{_FILLER}|made))*"
_CLAUSE_END = re.compile(r"[(\[:—–·|]| --? ")

# A date, or the number of a record.
_STAMP = (
    r"(?:\d{4}-\d\d-\d\d(?:[t ][\d:]{4,8}z?)?|\d\d?/\d\d?/\d{2,4}"
    r"|(?:\d\d? )?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6} (?:\d\d?, )?\d{1,4}"
    r"|(?:(?:adr|decision|session|checkpoint|pr|d)[ -]?#?|#)\d{1,6})"
)
_ASIDE = re.compile(r"\([^()]*+\)|\[[^\[\]]*+\]")
# What may come before the words that are struck: a number or a date, then a name such as `Cache:`.
_NUMBERING = rf"(?:(?i:{_STAMP})|[\W\d_]|[A-Z]{{1,4}}-?(?=\d))*+"
_NAME = re.compile(r"(?!(?i:use|keep|drop|prefer|avoid|no|never|always) )(?:[\w-]++ ){0,2}[\w-]++ ?:")
# How a comment on a decision starts, and no decision does.
_REMARK = (
    r"(?:because|too|see|no longer|not needed|(?:it|this|that) (?:is|was|needs)"
    r"|(?:we|it|there) (?:(?:have|had|has|is|was|did) not?|\w+n['’]t))\b"
)
_COMMENT = (
    rf"\W*+(?:now )?(?:(?:{_STATUS}|done|resolved|answered)(?: {_HOW}| {_REMARK}| ?[^\w\s]|$)|{_REMARK})"
)
_REPLACEMENT = re.compile(r"→|⇒|[-=]>|\W*now\b")
_RUNS_ON = re.compile(r"""[,/&+]? ?["“'$€£@.]?\w""")

# A status with nothing but its date, its record, its successor or a remark.
_VERDICT = (
    rf"(?P<status>(?P<overruled>{_OVERRULED})|{_STATUS})"
    rf"(?P<stamp>(?:,? \(?(?:(?:by|on|in|as of|see|par|le|en) )?(?:{_STAMP}|review)\b)*+)"
    rf"(?P<more>(?: in favou?r of\b|\W{{1,4}}{_REMARK}|(?(overruled) {_HOW}|(?!)))[^()\[\]:]{{0,200}}+)?"
)
_STAMPS = rf"(?:{_STAMP}|\W)*+"
# A date or a successor shows whose status it is, so other clauses may follow.
_LAST = r"(?:\W*+$|(?:(?<=\d)|(?(more)|(?!)))[)\]]? ?[^\w\s)\]])"
_MARK_AT_START = rf"{_STAMPS}{_VERDICT}(?: ?[:)\]—–]| - |$)"
_MARK_AT_END = rf".*(?:(?!\({_STATUS} because)[(\[—–.;→⇒]|[-=]>| --?) ?[^\w(]{{0,3}}{_VERDICT}{_LAST}"
_TAG = rf"{_STAMPS}(?<=\[)(?P<status>{_STATUS})\b"
_UPDATE_WORD = r"(?:updated?|edit|outcome|mise a jour)"
_UPDATE = rf"{_STAMPS}{_UPDATE_WORD}{_STAMPS}(?:this (?:decision )?(?:is|was) )?(?:now )?{_VERDICT}{_LAST}"
_SUCCESSOR = (
    rf"{_STAMPS}(?:(?:{_UPDATE_WORD}|note){_STAMPS})?(?P<status>superseded|withdrawn|reverted(?! by)"
    rf"|replaced(?= by))(?: by\b|(?<!reverted) on\b|(?: on| in)? \(?{_STAMP}|[^\w:]*$)"
)
_CELL = rf"\W*+{_VERDICT}(?: ?\(|{_LAST})"
_STATUS_ALONE = rf"\W*{_STATUS}(?: {_HOW}| ?\(|\W*$)"
_STATUS_WORD = r"(?:status|statut|state|etat)"
_STATUS_FIELD = rf"(?:.*?[^\w\s] ?)?{_STATUS_WORD} ?: ?\W*(?P<status>{_STATUS})\b"
_FIELD_NAME = rf"\W*+(?:{_STATUS_WORD}|{_UPDATE_WORD}|verdict)(?: ?:|{_STAMPS}$)"
_RIDDANCE = rf"{_STAMPS}(?:drop|remove|delete|avoid|replace|stop|migrate|never|do not|don.t|no) "
_ANY_STATUS = rf"\b(?:{_STATUS}|accepted|approved|adopted|active|proposed|open|accepte|valide)\b"


def with_struck_words(text: str) -> str:
    """Take the marks of strikes away, and keep their words."""
    return _STRIKE.sub(lambda found: found[0] if _is_code(found) else _struck_words(found), text)


def without_struck_words(text: str) -> str:
    return _STRIKE.sub(lambda found: found[0] if _is_code(found) else "", text)


def is_struck_out(text: str) -> bool:
    """Tell whether a line is struck out as a whole. `Use ~~Redis~~ SQLite` is corrected, and stands."""
    if not (strike := next((found for found in _STRIKE.finditer(text) if not _is_code(found)), None)):
        return False
    before = _without_asides(strip_markup(text[: strike.start()]))
    name = re.sub(_NUMBERING, "", before, count=1)
    if name and not _NAME.fullmatch(name):
        return False
    after = plain_words(strip_markup(without_struck_words(text[strike.end() :])), _ITEM_CHARACTERS)
    sentence = _without_asides(after)
    if re.match(_COMMENT, sentence or after):
        return True
    # Other words that go on with the sentence take the place of the struck ones.
    return not (_REPLACEMENT.match(sentence or after) or _RUNS_ON.match(sentence))


def opens_a_strike(line: str) -> bool:
    return bool(_STRIKES_WHAT_FOLLOWS.fullmatch(line))


def withdraws_what_follows(label: str) -> str:
    """Say how a heading, or a line that introduces a list, withdraws all under it. Empty if it does not."""
    if is_struck_out(label) or opens_a_strike(label):
        return STRUCK_OUT
    title = strip_markup(label)
    return f"under {title.rstrip(': ')}" if names_a_status(title) or _own_mark(title, at_end=True) else ""


def names_a_status(title: str) -> bool:
    """Tell "Rejected ideas" and "Decisions (superseded)" from "Rejected uploads are retried"."""
    first, *rest = _clauses(title) or [""]
    is_general = rest and re.fullmatch(_GENERAL, first)
    return bool(re.fullmatch(_LABEL, first) or (is_general and re.match(_STATUS_ALONE, rest[0])))


def is_status_alone(text: str) -> bool:
    clauses = _clauses(text)
    return len(clauses) == 1 and bool(re.fullmatch(_BARE_LABEL, clauses[0]))


def _clauses(text: str) -> list[str]:
    clauses = (" ".join(re.findall(r"[\w'’]+", each)) for each in _CLAUSE_END.split(plain_words(text)))
    return list(filter(None, clauses))


def marked_status(text: str, details: list[str], *, is_decision: bool) -> str:
    """Find a status in an item's own words, as in `[REJECTED] …` or `Status: superseded`.

    "Rejected: Postgres" under a decision tells of an alternative, and the decision stands.
    """
    # A field's name may have a line of its own, above its value.
    fields = [f"{name.rstrip(': ')}: {value}" for name, value in pairwise(details) if names_a_field(name)]
    found = [
        _own_mark(text, at_end=is_decision),
        _mark_in(text, _STATUS_FIELD),
        *(_mark_in(detail, _STATUS_FIELD, _UPDATE, _SUCCESSOR) for detail in (*details, *fields)),
    ]
    return next(filter(None, found), "")


def names_a_field(title: str) -> bool:
    """Tell whether a title, such as "Status" or "Update", announces what became of a decision."""
    return bool(re.match(_FIELD_NAME, plain_words(title)))


def status_in_cell(cell: str, column: str) -> str:
    return _mark_in(f"status: {cell}", _STATUS_FIELD) if names_a_field(column) else _mark_in(cell, _CELL)


def is_numbering(text: str) -> bool:
    return bool(re.fullmatch(_NUMBERING, _without_asides(text)))


def words_but_status(text: str) -> set[str]:
    """Give the words by which an item is known, whatever its status."""
    return set(re.findall(r"\w+", re.sub(_ANY_STATUS, "", text.casefold())))


def _own_mark(text: str, *, at_end: bool) -> str:
    """Find a status that opens or closes a line, and is said of the line rather than of its subject."""
    words = plain_words(text, _ITEM_CHARACTERS)
    for pattern in (_MARK_AT_START, _MARK_AT_END) if at_end else (_MARK_AT_START,):
        if not (found := re.match(pattern, words)):
            continue
        status = found["status"]
        is_reason = re.fullmatch(_AGED, status) or (found["overruled"] and found["more"])
        if is_reason and re.match(_RIDDANCE, words):
            continue
        is_tag = status.upper() in text or f"[{status}" in words or words.startswith(("obsolete", "outdated"))
        if re.fullmatch(_PLAIN, status) or found["stamp"] or is_tag:
            return f"marked {status}"
    return _mark_in(text, _TAG)


def _without_asides(text: str) -> str:
    return " ".join(_ASIDE.sub("", text).split())


def _mark_in(text: str, *patterns: str) -> str:
    words = plain_words(text, _ITEM_CHARACTERS)
    found = (re.match(each, words) for each in patterns)
    return next((f"marked {match['status']}" for match in found if match), "")


def _is_code(found: re.Match[str]) -> bool:
    return found[0].startswith("`")


def _struck_words(found: re.Match[str]) -> str:
    return found["tildes"] or found["tilde"] or found["tagged"] or found["role"] or ""
