"""Secrets that follow a label.

`Password: …`, `**Mot de passe** : …`, `API_KEY=…`, `"token": "…"`, `| Password | … |`, `--pass …`.
"""

import re
from collections.abc import Iterable, Iterator

from memoryhub.core.secrets import words
from memoryhub.core.secrets.names import Label
from memoryhub.core.secrets.source import Span, lazy
from memoryhub.core.secrets.values import (
    UNSPACED,
    is_key,
    is_mixed,
    is_phrase,
    is_position,
    is_quoted_password,
    is_scrambled,
    is_stand_in,
    is_talk,
)

_FLAG = lazy(r"(?<![\w-])--?(?!no-|ask-)[A-Za-z][\w.-]*+$")
# What ties a label to its value.
_LINK = lazy(
    rf"""
    # Password for the database: …
    (?P<qualifier>(?:[ ]\(?[\w'’.@-]{{1,30}}+\)?){{1,5}}?|[ ]?[(（][^()（）]{{1,30}}+[)）])??
    (?P<variant>(?:_(?i:prod|dev|test|staging|admin|root|db|old|new|\d)){{1,2}}|\d)??
    (?:\\?[*_`"'\]】」]){{0,4}}+(?:</\w{{1,6}}>)?\s{{0,40}}+
    (?:
        (?P<sign>:[ ]?(?:str|[Ss]tring)[ ]?=|[=!]==?(?=[ ]?["'])|:=|=>|->|→|::?|=(?!=)|：|＝)
        | (?P<cell>\|)
        | (?P<verb>(?<=\s)(?:{words.VERBS})(?:[ ]:?|:)
            |(?:已?(?:设置|修改|重置|改|设)?[为為成]|是|[はを는은를을])[:：]?)
    )
    (?:[*_]{{1,2}}(?=\s)|</\w{{1,6}}>)?\s{{0,40}}+(?:\*\*(?=\w)|<code>)?
    | (?P<call>\((?=["'])|["']?[ ]?,[ ]?(?=["']))  # setPassword("…"), define('DB_PASSWORD', '…')
    | 】 | [ \t]{{1,40}}+ | (?<=[{UNSPACED}])       # Bearer …, --password …
    """,
    re.VERBOSE,
)
_VALUE = lazy(
    rf"""
    (?:[NEbru@]?(?=["']))?(\\?["'`])(?P<quoted>(?!\1).{{1,200}}?)(?<!\\)\1
    | [«“„‘「『]\s?(?P<cited>[^»”“’」』]{{1,200}}?)\s?[»”“’」』]
    | [^\s{UNSPACED}]{{1,200}}
    """,
    re.VERBOSE,
)
# Most keys and tokens in notes are followed by nothing that could be one, which is quick to see.
_KEY_AHEAD = lazy(r"[\d@#$%&!*](?:\S{7}|(?<=\S{9}))")
_REST_OF_WORD = lazy(r"\S*")
# Connection strings and queries go on with the next setting, markup with a tag.
_NEXT_SETTING = lazy(r"""[;&,][A-Za-z_][\w.]{1,30}=|;[A-Z][a-z]+$|</\w+>|<br|["'`][,;)}\]>]|["']?/>""")
_END_OF_FIELD = lazy(r"\s{0,40}(?:$|[|#(（，。；、]|[—–]\s|//)")
_PHRASE = lazy(r"[^|#(`\"（，。；—–;]{1,200}?(?=\.?\**\s{0,9}(?:$|[|#(`\"（，。；—–;]|\ -+\ )|\.\ )")
_NAME_IN_CODE = lazy(
    r"(?=\w*_|[a-z]+[A-Z])[A-Za-z_]*?(?i:pass|pw|secret|token|cred|key|hash)[A-Za-z_]*$"
    r"|_[A-Za-z_]+$|[\w.]+\.\w+[(\[]"
)
# Keys that are published, or computed from data.
_OPEN_KEY = lazy(r"(?i)(?:public|\bpub|cache|idempotency|partition|foreign|dedup|mixin)[ _-]?key$")
_ARGUMENT = lazy(r"=.*[,)]:?$|_.*,$|[(){}\[\]\\?]")
_OTHER_SUBJECT = lazy(
    r"(?i)^(?! (?:for|of|on) ).* (?:button|flow|policy|form|page|file|length|manager|tests)$"
)
_USER = lazy(r"(?i)\bid\b|user|login|admin|account|usuario|utente|e-?mail|ssid")
_PAIR = lazy(
    r"[`*]{0,2}(?!\d|(?i:oauth))[\w.@+-]{1,60}+[`*]{0,2}(?::|[ ]?/[ ]?)[`*]{0,2}([^\s`/|]{6,100}+)(?!/)"
)
# .netrc, redis.conf and slapd.conf put only a space before the value.
_CONFIGURATION = lazy(r"(?i)(?:\blogin\s+\S+\s+password|^\s*(?:requirepass|masterauth|rootpw|bindpw))$")
_SETTER = lazy(
    r"(?:set|with|\.)_?$|(?:define|put|[sS]et\w*|(?i:getenv|environ\.get))\( ?[\"'][\w.]*$|OPT_\w*$"
)


def labelled_values(labels: Iterable[Label]) -> Iterator[Span]:
    """Find the values of the labels of one line."""
    position = 0
    for label in labels:
        if label.start < position:
            continue
        if label.kind == "key" and not _KEY_AHEAD().search(label.line, label.end, label.end + 250):
            continue
        if (link := _LINK().match(label.line, label.end)) and (span := _value_after(label.line, label, link)):
            yield span
            position = span.end


def _value_after(line: str, label: Label, link: re.Match[str]) -> Span | None:
    if label.kind == "login" and (pair := _second_of_pair(line, link)):
        return pair
    if not (match := _VALUE().match(line, link.end())):
        return None
    if link["call"] and not _SETTER().search(label.before):
        return None
    start, end = match.span(match.lastgroup) if match.lastgroup else _trimmed(match)
    if label.kind == "login":
        found = label.text.lower() != "login" and _is_direct(link) and is_key(line[start:end], trusted=False)
        kind = "key or token"
    elif label.kind == "key":
        trusted = (_is_direct(link) or _is_flag(label, link)) and label.is_setting
        found, kind = is_key(line[start:end], trusted=trusted), "key or token"
        found = found and not _OPEN_KEY().search(label.before + label.text)
    else:
        if is_position(line, start) or _OTHER_SUBJECT().search(link["qualifier"] or ""):
            return None
        if label.text.lower() == "mnemonic" and line.count(" ", start, start + 100) < 11:
            return None  # only a wallet's is a secret
        if not match.lastgroup and (phrase := _phrase(line, label, link)):
            return phrase
        if label.before.rstrip().endswith("/") and (
            _USER().search(label.before) and (pair := _second_of_pair(line, link))
        ):
            return pair
        found, kind = _is_password(line[start:end], label, link, match), "password"
    if found and len(match[0]) == 200 == end - start and (rest := _REST_OF_WORD().match(line, end)):
        end = rest.end()
    return Span(start, end, kind) if found else None


def _is_direct(link: re.Match[str]) -> bool:
    """Tell whether a label is tied to its value with nothing in between that could change its meaning."""
    qualifier = (link["qualifier"] or "").strip()
    return bool(link["sign"] or link["call"]) and (not qualifier or qualifier[0] in "(（")


def _is_flag(label: Label, link: re.Match[str]) -> bool:
    return link[0].isspace() and bool(_FLAG().search(label.before + label.text))


def _trimmed(match: re.Match[str]) -> tuple[int, int]:
    word = match[0]
    if following := _NEXT_SETTING().search(word):
        word = word[: following.start()]
    return match.start(), match.start() + len(word.rstrip(".,;:)*`\"'|\\") if len(word) < 200 else word)


def _second_of_pair(line: str, link: re.Match[str]) -> Span | None:
    """Find the password in `Login: ada / …`."""
    if not link["sign"] or not (pair := _PAIR().match(line, link.end())):
        return None
    value = pair[1].rstrip(".,;)*\"'")
    if is_mixed(value) and not is_stand_in(value) and not re.search(r"\.[a-z]{2,4}\b|[=(]", value):
        return Span(pair.start(1), pair.start(1) + len(value), "password")
    return None


def _phrase(line: str, label: Label, link: re.Match[str]) -> Span | None:
    """Find a passphrase of several words, without quotes, that fills the rest of a field."""
    named = label.kind == "phrase"
    tied = _is_direct(link) or (named and (link["sign"] or link["verb"] or link["cell"]))
    if link[0] == "=" or label.kind == "weak":
        return None
    if not tied or not (match := _PHRASE().match(line, link.end())):
        return None
    if is_phrase(match[0], expected=named and bool(link["sign"])):
        return Span(*match.span(), "password")
    return None


def _is_password(value: str, label: Label, link: re.Match[str], match: re.Match[str]) -> bool:
    line, quoted, mixed = label.line, bool(match.lastgroup), is_mixed(value)
    possible = is_quoted_password(value) if quoted else len(value) >= 4 and not is_stand_in(value)
    if not possible:
        return False
    if link["cell"] and not label.line.lstrip().startswith("|") and " |" not in link[0]:
        return False
    if not quoted and (_NAME_IN_CODE().match(value) or value[0] == "-" or (not mixed and is_talk(value))):
        return False
    ends_field = bool(_END_OF_FIELD().match(line, match.end()))
    if _is_flag(label, link):
        in_command = line.startswith(" -", match.end()) or " -" in label.before.rstrip("-")[:-1]
        return mixed or quoted or (not value.isupper() and (ends_field or in_command))
    if label.kind == "weak":
        return _is_weakly_labelled(value, label, link)
    if _is_direct(link):
        if not (quoted or mixed) and _ARGUMENT().search(link[0] + match[0]):
            return False
        return mixed or quoted or ends_field or link[0] == "=" or bool(_NEXT_SETTING().search(match[0]))
    if _CONFIGURATION().search(label.before + label.text):
        return True
    if quoted and not match[0].startswith("`") and (link["verb"] or link["sign"] or label.text.isupper()):
        return True
    if link["verb"] and not link["qualifier"] and (quoted or value.isdigit() or is_scrambled(value)):
        return quoted or len(value) >= 6
    if link["verb"] or link["sign"] or link["cell"]:
        last_cell = link["cell"] and quoted and line[match.end() :][:9].strip() == "|"
        return (mixed and len(value) >= 6) or bool(last_cell)
    return mixed and len(value) >= (6 if quoted else 8) and " " not in value


def _is_weakly_labelled(value: str, label: Label, link: re.Match[str]) -> bool:
    if label.text.startswith("PIN"):
        return bool(link["sign"] or link["verb"]) and value.isdigit() and len(value) <= 8
    if not (link["sign"] or link["verb"]) or link["qualifier"] or not is_mixed(value) or len(value) < 6:
        return False
    before = label.before
    if label.text.lower() != "pass":
        return not before.lower().endswith("palabra ") and not re.fullmatch(r"[A-Z\d_]+", value)
    in_name = before[-1:].isalpha() or before.endswith(("_", "-", ".", "/", "(", '"')) or link["sign"] == "="
    opens_line = label.text != "PASS" and not before.strip(" -*")
    return bool(link["sign"]) and bool(in_name or opens_line or _USER().search(before))
