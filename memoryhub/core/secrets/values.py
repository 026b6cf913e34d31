"""Tell a secret from what else stands in its place: a placeholder, code, or talk about it."""

import re

from memoryhub.core.secrets.source import lazy
from memoryhub.core.secrets.words import FUNCTION_WORDS, LABEL_WORDS, STATE_WORDS, TALK_WORDS

# Scripts that put no space between a value and the rest of the sentence, and their punctuation.
UNSPACED = "\u0e00-\u0e7f\u3000-\u30ff\u3400-\u9fff\uac00-\ud7af\uff00-\uffef"

_PLACEHOLDER = lazy(
    r"""
    [\W_]*$ | .*(?:\.\.\.|…|\*\*\*|•••|(?i:xxxx|xxx$)) | \\?\[redacted
    | \\?\$(?:[{(]|[A-Za-z_]+$|[A-Z][A-Z0-9]*_\w+$|[A-Z]+\d?$|\d$|(?i:env):) | [#%@]?\{[{%]?[ .\w-]*\}
    | \{\{ | <% | %\w+%$ | %(?:\(\w+\))?[sdrv]$ | @[\w.]+@$ | __\w+__$ | [<\[{(][^\d]*$ | <[\w -]+>$
    | (?i:your|votre|my[_-]|fake|dummy|example|(?:dein|ihr|tu|su|sua)[_-])\D*$
    | [A-Z]+(?:_[A-Z]+)+$ | (?:op|vault|secret|ssm)://|(?:env|file):
    """,
    re.VERBOSE,
)
_REFERENCE = lazy(
    r"""
    https?: | [~.]{0,2}/[\w.-]+(?:/|$) | [A-Za-z]:\\ | \.env\b
    | [A-Za-z_.]+[(\[<] | [A-Za-z_]+(?:\??\.[A-Za-z_]+)+[!?]*$ | (?i:\w*_key)$
    """,
    re.VERBOSE,
)
_NUMBER = r"[~≈]?-?\d{1,4}(?:\.\d{1,3})?(?:px|%)?"
_POSITION = lazy(
    rf"""
    (?:@\ ?)?(?:
        [(\[{{]\ ?(?:"?x"?\ ?[=:]\ ?)?{_NUMBER}\ ?[,;x×\ ]\ ?(?:"?y"?\ ?[=:]\ ?)?{_NUMBER}\ ?[,)\]}}]
        | {_NUMBER}(?:(?:,\ ?|\ ?[x×]\ ?){_NUMBER}){{1,3}}(?![\w@#$%&!*])
        | x\d{{1,4}},?\ y\d | \d{{1,4}}px\b | (?:top|bottom|middle|cent..)[-\ ](?:left|right|cent..)\b
        | (?:[xy]|top|left|row|col|line|bounds)\ ?[=:≈~]\ ?[(\[]?{_NUMBER}(?![\w@#$%&!*])
    )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_MIXED = lazy(r"(?=.*?(?:\d|[@#$%&!*]\w)).*?[^\W\d]")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
_UNBROKEN = re.compile(r"[A-Za-z0-9]{12,}")
_PHRASE_WORD = lazy(r"[^\W_][\w'’@#$%&!*+-]*[,?]?")
_UNSPACED = lazy(f"[{UNSPACED}]")
_TECHNICAL = lazy(
    r"""
    (?:sha|md|aes|rsa|argon|pbkdf|base|utf|oauth|ed|wpa|tls|u?int|n?varchar|scram-sha|rfc|pkcs)
    [-#]?\d{1,5}(?:id|[-/][\w-]+)?$ | \d{4}-\d\d-\d\d(?:T[\d:.]+Z?)?$ | v?\d+(?:\.\d+){2}$ | v\d+\.\d+$
    | [<>≥=]*\d+(?:[-–]\d+)?[+-]?(?:char\w*|bits?|digits?|days?|bytes?|stellig|ms)$ | \d{1,2}[-–/]\d{1,3}$
    """,
    re.VERBOSE | re.IGNORECASE,
)


def is_placeholder(value: str) -> bool:
    """Tell whether a value stands for a secret: `$PASSWORD`, `<token>`, `***`, `password`."""
    return value.lower() in LABEL_WORDS or bool(_PLACEHOLDER().match(value))


def is_stand_in(value: str) -> bool:
    """Tell whether a value is a placeholder, or says where the secret is or what state it is in."""
    return (
        is_placeholder(value) or value.lower().rstrip("?") in STATE_WORDS or bool(_REFERENCE().match(value))
    )


def is_position(line: str, start: int) -> bool:
    """Tell whether a place on a screen starts here, as in notes on driving a login form."""
    return bool(_POSITION().match(line, start))


def is_mixed(value: str) -> bool:
    """Tell whether a value mixes letters with digits or symbols, as no word of a sentence does."""
    return bool(_MIXED().match(value)) and not _TECHNICAL().match(value)


def is_talk(word: str) -> bool:
    """Tell whether a word belongs to a sentence about a password, rather than being one."""
    lowered = word.lower().strip(",.:;!?")
    known = lowered in FUNCTION_WORDS or lowered in TALK_WORDS or lowered in STATE_WORDS
    return known or lowered in LABEL_WORDS or bool(_TECHNICAL().match(word) or _UNSPACED().match(word))


def is_phrase(value: str, *, expected: bool) -> bool:
    """Tell whether several words are a passphrase.

    Where one is `expected`, it may be a sentence, as long as that is about something else.
    """
    words = value.split()
    if len(words) < (2 if expected else 3) or not all(map(_PHRASE_WORD().fullmatch, words)):
        return False
    talk = [word.lower() for word in words if is_talk(word)]
    if expected:
        return all(word in FUNCTION_WORDS for word in talk) and len(words) - len(talk) >= (3 if talk else 2)
    # Short words are the mark of a sentence in any language, and commas that of a list.
    return not talk and "," not in value and all(len(word) > 2 or word.isdigit() for word in words)


def is_quoted_password(value: str) -> bool:
    """Tell whether a string in a password's place is one, rather than a placeholder or a form's caption."""
    if len(value) < 4 or is_position(value, 0):
        return False
    # In a string, a bracket that never closes is no call.
    if is_stand_in(value if value.endswith((")", "]", ">")) else re.sub(r"(?<=\w)[(\[<]", "", value)):
        return False
    words = value.lower().split()
    if len(words) == 1:
        return is_mixed(value) or not (_UNSPACED().match(value) or _TECHNICAL().match(value))
    return value == value.strip() and not any(word.strip(",.:;!?") in TALK_WORDS for word in words)


def looks_random(word: str) -> bool:
    """Tell whether a word looks like a key rather than a name.

    Names change between letters, capitals and digits every five characters or so; keys, every two.
    """
    for run in _UNBROKEN.findall(word):
        pieces = len(_PIECE.findall(run))
        if pieces > 4 and (
            len(run) < (4.2 if len(run) >= 30 and re.search("[A-Z]{2}", run) else 3) * pieces
            or len(re.findall("[0-9]+", run)) > 2
        ):
            return True
    return False


def is_key(value: str, *, trusted: bool) -> bool:
    """Tell whether a value is a key or a token. Unless its label is `trusted`, it must look random."""
    if len(value) < 12 or not re.fullmatch(r"[\w+/.~@#$%&!*^-]+=*", value) or is_stand_in(value):
        return False
    if len(value) < 16:  # too short to tell from a name or a commit, unless its case changes too
        return is_mixed(value) and is_scrambled(value)
    return is_mixed(value) and (trusted or looks_random(value))


def is_scrambled(value: str) -> bool:
    """Tell whether a word changes between capitals and small letters more often than any name does."""
    pieces = _PIECE.findall(value)
    return value.isalnum() and value not in (value.lower(), value.upper()) and len(value) < 2.6 * len(pieces)
