"""What a person typed, as terms and a period. There is no syntax, so nothing is a syntax error."""

import re
from dataclasses import dataclass, replace
from datetime import date
from itertools import pairwise

from memoryhub.core.errors import UsageError
from memoryhub.core.limits import MAX_QUERY_CHARACTERS
from memoryhub.search.glossary import find_synonyms, gloss
from memoryhub.search.names import has_sigil, names_in
from memoryhub.search.periods import Period, find_period
from memoryhub.search.stop_words import ENGLISH, FRENCH, OF_ASKING, OF_THE_PAST, WE, is_french
from memoryhub.search.terms import SYMBOLS, stem, strip_accents, tokens_of, words_of

MAX_TERMS = 48
MIN_PREFIX_CHARACTERS = 3
MIN_STEM_CHARACTERS = 5

# No database, tokenizer or terminal can take these.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_FRENCH_QUESTION = re.compile(r"\b(?:qu['’]|-t-(?:on|il|elle)\b|est-ce\b)", re.IGNORECASE)
_FRENCH_PAST = re.compile(r"\b(?:a-t-|ont-|\w+ai(?:t|ent)-|on a\b)", re.IGNORECASE)
# "Why did we stop using xz?" is about xz, and is answered in other words than "stop" and "using".
_GIVING_UP = re.compile(
    r"\b(?:we|i|you|on|nous) (?:have |ever |a |avons )?(?:"
    r"(?P<idiom>(?:stop(?:ped)?|quit) using|no longer us(?:e|ing)|chang\w+ (?:our|my|your) minds?"
    r"|(?:give|gave|given) up|g[eo]t rid|mov\w+ away|(?:arrete|cesse) d'utiliser|change d'avis)"
    r"|(?:drop|remov|abandon|replac|revert|ditch|supprim|retir|remplac)\w*)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Term:
    text: str
    synonyms: tuple[str, ...] = ()
    is_prefix: bool = False
    # A joined identifier, a word of a date, "we decide": it helps where found, and is not missed elsewhere.
    is_optional: bool = False

    @property
    def is_identifier(self) -> bool:
        return self.has_symbol or (self.text.isalnum() and not (self.text.isalpha() or self.text.isdigit()))

    @property
    def has_symbol(self) -> bool:
        return any(symbol in self.text for symbol in SYMBOLS)

    def matches(self, term: str) -> bool:
        return term in self.synonyms or (term.startswith(self.text) if self.is_prefix else term == self.text)


@dataclass(frozen=True)
class Query:
    text: str
    in_english: str  # of a French query, word for word
    terms: tuple[Term, ...]
    period: Period | None
    is_about_the_past: bool
    # Ways to read the word being typed, the one in `terms` first.
    unfinished: tuple[Term, ...] = ()
    is_about_a_reversal: bool = False

    def finished_as(self, reading: Term) -> "Query":
        """Read the word being typed in this way, and likewise the name that it ends: `.gitig`."""

        def finish(term: Term) -> Term:
            if term.has_symbol and self.text.casefold().endswith(term.text):
                return replace(term, is_prefix=reading != self.unfinished[0])
            return reading if term == self.unfinished[0] else term

        return replace(self, terms=tuple(map(finish, self.terms)))


def clean_query(text: str) -> str:
    if len(text) > MAX_QUERY_CHARACTERS:
        raise UsageError(f"A query can have at most {MAX_QUERY_CHARACTERS:,} characters.")
    return _UNSTORABLE.sub("\ufffd", text)


def parse_query(text: str, today: date, *, typing: bool = False) -> Query:
    """Parse a query into its terms and its period. While `typing`, the last word may be unfinished."""
    period, period_text = find_period(text, today)
    period_words = {word for token in tokens_of(period_text) for word in words_of(token)}
    words: list[str] = []
    joined: list[str] = []
    for parts in map(words_of, tokens_of(text)):
        if len(parts) > 2 and parts[-1].startswith(parts[0]):
            joined.append(parts.pop())
        words += parts

    in_french = is_french(words) or bool(_FRENCH_QUESTION.search(text))
    stop_words = FRENCH if in_french else ENGLISH
    kept = [word for word in (*words, *joined) if word not in stop_words]
    if not period and stop_words.issuperset(words):
        kept = [*words, *joined]
    giving_up = _GIVING_UP.search(strip_accents(text).replace("’", "'"))
    if giving_up and giving_up["idiom"]:
        idiom = {word for token in tokens_of(giving_up["idiom"]) for word in words_of(token)}
        kept = [word for word in kept if word not in idiom] or kept
    synonyms = find_synonyms(words, in_french=in_french)
    framing = [word for before, word in pairwise(words) if before in WE and word in OF_ASKING]
    optional = {*joined, *period_words, *framing}
    terms = {word: Term(stem(word), synonyms.get(word, ()), is_optional=word in optional) for word in kept}
    terms |= {name: Term(name, is_optional=has_sigil(name)) for name in names_in(text)}
    last = terms.get(words[-1]) if typing and words and text[-1].isalnum() else None
    distinct = tuple({term.text: term for term in terms.values()}.values())[:MAX_TERMS]
    in_english = gloss(words) if in_french else ""
    is_past = not OF_THE_PAST.isdisjoint(words) or (in_french and bool(_FRENCH_PAST.search(text)))
    unfinished = _readings(last) if last else ()
    return Query(text.strip(), in_english, distinct, period, is_past, unfinished, bool(giving_up))


def _readings(term: Term) -> tuple[Term, ...]:
    """List what an unfinished word may be.

    It is a whole word, the start of one, or a stem with the start of its ending: `deploym`.
    """
    if len(term.text) < MIN_PREFIX_CHARACTERS:
        return ()
    lengths = range(len(term.text) - 1, max(len(term.text) - 4, MIN_STEM_CHARACTERS - 1), -1)
    stems = [replace(term, text=term.text[:length]) for length in lengths if term.text.isalpha()]
    return term, replace(term, is_prefix=True), *stems
