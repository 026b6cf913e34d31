"""The words that say what a statement is about. Unlike index terms, a name or a file is one word."""

import re
from collections.abc import Iterator
from functools import lru_cache

from memoryhub.search.glossary import is_everyday
from memoryhub.search.stop_words import ENGLISH, FRENCH, GERMAN, is_french
from memoryhub.search.terms import is_unspaced, stem, strip_accents, terms_of, tokens_of, words_of

Words = frozenset[str]

# Any statement may hold these, whatever it is about.
_EMPTY = frozenset(
    terms_of(
        """
        add again altogether always anymore avoid back cannot completely decided decision entirely every
        fact get instead keep lesson longer make may more need never new note now ok old one only out please
        prefer rather rule still up use used via want way without ajouter ancien desormais doit garder
        jamais lecon nouveau regle toujours utiliser
        """
    )
)
# A fragment has too few function words to tell its language.
_IN_ENGLISH = ENGLISH | {"au", "aux", "dans", "de", "des", "du", "en", "et", "la", "le", "les", "un", "une"}
_IN_FRENCH = ENGLISH | FRENCH
_IN_GERMAN = ENGLISH | GERMAN
# In lower case and with one of the language's endings, or a small number.
_ORDINARY = re.compile(
    r"[(\"']*(?:[a-zà-ÿ]{2,}(?:(?<![uis])s|ed|ing|[eo]r|ion|ment|ly|al|ty|ce|ive|ure|é|ée)"
    r"|two|three|four|five|six|seven|eight|nine|ten)[^\w`]*"
)


@lru_cache(maxsize=50_000)
def subject_words(text: str) -> Words:
    return frozenset(words_in(text, function_words_of(text)))


def function_words_of(text: str) -> Words:
    words = strip_accents(text).casefold().split()
    return (
        _IN_GERMAN if len(GERMAN.intersection(words)) > 1 else _IN_FRENCH if is_french(words) else _IN_ENGLISH
    )


def words_in(text: str, function_words: Words) -> Iterator[str]:
    for chunk in text.split():
        yield from _words_of_chunk(chunk, function_words)


@lru_cache(maxsize=20_000)
def proper_words(text: str) -> Words:
    """Pick the words that may name a tool, a file or an identifier, as an ordinary word does not."""
    chunks = (chunk for chunk in text.split() if not _ORDINARY.fullmatch(chunk))
    words = words_in(" ".join(chunks), function_words_of(text))
    return frozenset(word for word in words if not (word.isdigit() or is_everyday(word)))


@lru_cache(maxsize=5_000)
def file_name_terms(text: str) -> dict[str, list[str]]:
    """Give the index terms of each word that names a file: within a path, the index lacks the whole name."""
    names = (terms_of(name) for token in tokens_of(text) if "." in (name := token.rpartition("/")[2]))
    return {terms[-1]: terms[:-1] for terms in names if len(terms) > 1}


@lru_cache(maxsize=100_000)
def _words_of_chunk(chunk: str, function_words: Words) -> tuple[str, ...]:
    """Read each token as one word, so that `xz-utils` is not `xz`. A file goes by its name alone."""
    words: list[str] = []
    for token in tokens_of(chunk):
        parts = token.split("/")
        for name in parts[-1:] if "." in parts[-1] else parts:
            words += words_of(name) if is_unspaced(name) else words_of(name)[-1:]
    return tuple(term for word in words if word not in function_words and (term := stem(word)) not in _EMPTY)
