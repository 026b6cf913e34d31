"""Names that a symbol is part of, such as `.NET`, `--force` and `notepad++`.

Each is a term of its own, beside its bare word: `env` still finds `.env`, and `.env` prefers it.
A lone letter is no word without its symbol, so `terms` reads `C#` and `C++` whole.
"""

import re

from memoryhub.search.terms import MAX_TERM_CHARACTERS, SPACED_LETTER, strip_accents

_WORD = rf"(?:{SPACED_LETTER})++"
NAME = re.compile(
    rf"(?<!{SPACED_LETTER})(?<![.@$#+&)\]-])(?:(?:[.@$]|--?)(?![0-9])|#){_WORD}"
    # `ASP.NET` names .NET, and `example.net` does not.
    rf"|\.[A-Z]{{2,}}+(?!{SPACED_LETTER})"
    rf"|(?<!{SPACED_LETTER})(?=[^\W\d_]\w){_WORD}(?:\+\+?|#)(?![\w+#])"
)
# Far quicker than `NAME`, which in ASCII needs one of these.
_MAY_NAME = re.compile(r"[@$#+]|(?<![A-Za-z0-9])[.-][A-Za-z]|\.[A-Z]{2}").search
# They tell how a word is used, not which word it is: `#123` is also written 123.
_SIGILS = ("@", "$", "#", "-")


def names_in(text: str) -> list[str]:
    """List the text's names as terms, in order, with repeats."""
    if text.isascii() and not _MAY_NAME(text):
        return []
    return [name.casefold()[:MAX_TERM_CHARACTERS] for name in NAME.findall(strip_accents(text))]


def has_sigil(name: str) -> bool:
    return name.startswith(_SIGILS)
