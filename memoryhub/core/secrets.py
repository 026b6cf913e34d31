"""Find secrets in text, and mask them. Nothing here uses the network.

Kingfisher knows the keys of some 490 services, but takes a third of a second to load. So a few
rules of our own go first, for what people write in notes and what it passes over, and it is loaded
only for a line that still holds a random-looking word. Every search is linear in the text.
"""

import re
import string
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from difflib import unified_diff
from functools import cache
from itertools import accumulate, chain
from typing import TYPE_CHECKING, NamedTuple

from memoryhub.core.text import read_lines, split_lines

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

MASK = "[redacted]"


class Secret(NamedTuple):
    """The place of a secret: `lines[line - 1][start:end]`. A private key has one for each of its lines."""

    line: int
    start: int
    end: int
    kind: str


class _Span(NamedTuple):
    start: int
    end: int
    kind: str


def find_secrets(lines: Sequence[str]) -> list[Secret]:
    """Find the secrets in these lines, in order and never overlapping. The lines come without their ends."""
    text = "\n".join(lines)
    plain = text.encode("ascii", "replace")  # one byte for each character, so offsets agree
    words = [match.span() for match in _LONG_WORD.finditer(plain.translate(_WORD_SHAPE))]
    spans = _merge(
        chain(_private_keys(text), _prefixed_keys(text, words), _url_passwords(text), _labelled(text, plain))
    )
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    if suspects := _suspect_lines(text, words, spans, starts):
        spans = _merge(chain(spans, _scan(plain, suspects, starts)))
    return [secret for span in spans for secret in _by_line(span, lines, starts)]


def mask(lines: Sequence[str], secrets: Iterable[Secret]) -> list[str]:
    """Mask the secrets in these lines, keeping the number of lines.

    `secrets` may be plain sequences, as they come back from JSON.
    """
    pieces: dict[int, list[str]] = {}
    copied: dict[int, int] = {}
    for number, start, end, _ in sorted(secrets):
        pieces.setdefault(number, []).extend((lines[number - 1][copied.get(number, 0) : start], MASK))
        copied[number] = end
    masked = list(lines)
    for number, parts in pieces.items():
        masked[number - 1] = "".join(parts) + lines[number - 1][copied[number] :]
    return masked


def mask_text(text: str) -> str:
    lines = split_lines(text)
    return "".join(mask(lines, find_secrets([line.rstrip("\r\n") for line in lines])))


def masked_lines(content: bytes | None) -> list[str]:
    """Read and mask the lines of a content that is not stored, so whose secrets have not been found yet."""
    lines = read_lines(content or b"")
    return mask(lines, find_secrets(lines))


def masked_diff(path: str, before: bytes | None, after: bytes | None) -> Iterator[str]:
    """A unified diff. Each side is masked whole and first: a prefix, or a hunk's edge, would hide a key."""
    source = "/dev/null" if before is None else f"a/{path}"
    return unified_diff(masked_lines(before), masked_lines(after), source, f"b/{path}", lineterm="")


def _merge(spans: Iterable[_Span]) -> list[_Span]:
    merged: list[_Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        if merged and span.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(span.end, merged[-1].end))
        else:
            merged.append(span)
    return merged


def _by_line(span: _Span, lines: Sequence[str], starts: list[int]) -> Iterator[Secret]:
    for number in range(bisect_right(starts, span.start), bisect_right(starts, span.end - 1) + 1):
        offset, line = starts[number - 1], lines[number - 1]
        start, end = max(span.start - offset, 0), min(span.end - offset, len(line))
        if line[start:end].strip():
            yield Secret(number, start, end, span.kind)


# Private keys, whole or cut short

_KEY_HEADER = re.compile(r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
_KEY_LINES = re.compile(r"(?:(?:[\s>]|\\n)*+[A-Za-z0-9+/=]{24,}+)++")


def _private_keys(text: str) -> Iterator[_Span]:
    for header in _KEY_HEADER.finditer(text):
        start = header.end()
        end = text.find("-----", start)
        if text.startswith("-----END", end) and re.search(r"[A-Za-z0-9+/]{24}", text[start:end]):
            yield _Span(start, end, "private key")
        elif body := _KEY_LINES.match(text, start):
            yield _Span(start, body.end(), "private key")


# The commonest keys. Kingfisher checks lengths and checksums, so it passes over one that was cut short.

_WORD_CHARACTERS = (string.ascii_letters + string.digits + "_-+/.").encode()
_WORD_SHAPE = bytes(ord("x" if byte in _WORD_CHARACTERS else " ") for byte in range(256))
_LONG_WORD = re.compile(b"x" * 20 + b"x*")  # a literal start is found many times faster than a class

_PREFIXES = {
    "Anthropic key": r"sk-ant-[\w-]{20,}",
    "OpenAI key": r"sk-(?:(?:proj|svcacct|admin)-[\w-]{20,}|[A-Za-z0-9]{20,})",
    "Google key": r"AIza[\w-]{20,}",
    "GitHub token": r"(?:gh[pousr]|github_pat)_\w{20,}",
    "AWS key": r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "Slack token": r"xox[abeprs]-[\w-]{20,}",
    "Stripe key": r"[sr]k_(?:live|test)_\w{16,}",
    "memoryhub token": r"mhub_[\w-]{20,}",
    "JSON web token": r"eyJ[\w-]{8,2000}+\.[\w-]{8,}+\.[\w-]*",
}
_PREFIXED = re.compile(
    r"(?<![A-Za-z0-9])(?:" + "|".join(f"({pattern})" for pattern in _PREFIXES.values()) + ")", re.ASCII
)


def _prefixed_keys(text: str, words: list[tuple[int, int]]) -> Iterator[_Span]:
    kinds = list(_PREFIXES)
    for start, end in words:
        for match in _PREFIXED.finditer(text, start, end):
            if not re.search(r"(?i)x{12}|your[_-]", match[0]):
                yield _Span(*match.span(), kinds[(match.lastindex or 1) - 1])


# Values that only their place gives away

_URL_PASSWORD = re.compile(r"://[^\s:/@]{0,200}+:([^\s/]{1,200})@[\w\[]")
_PASSWORD_LABEL = r"password|passwd|passphrase|_pass|pwd|mdp|mot de passe"
_KEY_LABEL = r"secret|token|jeton|bearer|key|cl..? (?:d.)?api"
_LABEL = re.compile(f"(?:{_PASSWORD_LABEL}|{_KEY_LABEL})(?![a-z])".encode())
_SETTING = re.compile(r"(?:_KEY|_TOKEN|(?i:secret|(?:api|secret|access|auth).?(?:key|token)))$")
_LINK = re.compile(
    r"""
    (?P<qualifier>(?:[ ]\(?[\w'’.@-]{1,30}+\)?){1,3}?)??    # Password for the database: …
    [*_`"'\]]{0,4}+[^\S\n]{0,40}
    (?:(?P<sign>:=|=>|::?|=|：)|\||(?<=[ ])(?:is|est)[ ]:?)
    (?:[*_]{1,2}(?=\s))?[^\S\n]{0,40}+(?:\*\*(?=\w))?
    |[ ]                                                    # Bearer …, --password …
    """,
    re.VERBOSE,
)
_VALUE = re.compile(r"""(["'`])(?P<quoted>[^\n]{1,200}?)\1|«\s?(?P<cited>[^\n»]{1,200}?)\s?»|\S{1,200}""")
_REST_OF_WORD = re.compile(r"\S*")
_END_OF_FIELD = re.compile(r"[^\S\n]{0,40}(?:$|[|#(])", re.MULTILINE)
_STAND_IN = re.compile(
    r"""
    [\W_]*$ | .*(?:\.\.\.|…|\*\*\*|(?i:xxxx|xxx$)) | \$[{(] | \$[A-Za-z_]+$ | \{\{ | %\w+%$ | [<\[{(][^\d]*$
    | (?i:your|votre|my[_-]|fake|dummy|example)\D*$ | https?: | [~.]{0,2}/[\w.-]+(?:/|$)
    | [A-Za-z_.]+[(\[<] | [A-Za-z_]+(?:\.[A-Za-z_]+)+$ | [A-Z]+(?:_[A-Z]+)+$      # code, not a value
    | (?i:pass|password|passwd|pwd|secret|token|test|none|null|nil|true|false|str|string|required|optional
         |value|redacted|masked|hidden|empty|unchanged|aucun|vide|requis|obligatoire|n/a|todo|tbd|\w*_key)$
    """,
    re.VERBOSE,
)


def _url_passwords(text: str) -> Iterator[_Span]:
    for match in _URL_PASSWORD.finditer(text):
        if not _STAND_IN.match(match[1]):
            yield _Span(*match.span(1), "password in a URL")


def _labelled(text: str, plain: bytes) -> Iterator[_Span]:
    """Find the secrets that follow a label.

    `Password: …`, `**Mot de passe** : …`, `API_KEY=…`, `"token": "…"`, `| Password | … |`.
    """
    position, lowered = 0, plain.lower()
    while label := _LABEL.search(lowered, position):
        span = _value_after(text, label.end(), bool(re.fullmatch(_PASSWORD_LABEL, label[0].decode())))
        if span:
            yield span
        position = span.end if span else label.end()


def _value_after(text: str, position: int, is_password: bool) -> _Span | None:
    if not (link := _LINK.match(text, position)) or not (match := _VALUE.match(text, link.end())):
        return None
    if match.lastgroup:
        start, end = match.span(match.lastgroup)
        stands_alone = True
    else:
        start, end = match.start(), match.start() + len(match[0].rstrip(".,;)*`\"'|"))
        stands_alone = bool(_END_OF_FIELD.match(text, match.end()))
    value = text[start:end]
    if len(value) < 4 or _STAND_IN.match(value):
        return None
    mixed = bool(re.search(r"\d|[@#$%&!*]\w", value) and re.search(r"[^\W\d]", value))
    if not is_password:
        found = mixed and len(value) >= 16 and bool(re.fullmatch(r"[\w+/.~@#$%&!*^-]+=*", value))
        # Anything may be a key or a token of something. Only `API_KEY=…` and the like are taken on trust.
        setting = (
            link["sign"] and not link["qualifier"] and _SETTING.search(text[max(position - 12, 0) : position])
        )
        found = found and bool(setting or _looks_random(value))
    elif link["sign"] and not link["qualifier"]:
        found = mixed or stands_alone  # but not "Password: ask the owner"
    else:
        found = mixed and len(value) >= 8
    if found and len(match[0]) == 200 and (rest := _REST_OF_WORD.match(text, end)):
        end = rest.end()
    return _Span(start, end, "password" if is_password else "key or token") if found else None


# Everything else: Kingfisher

_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
_UNBROKEN = re.compile(r"[A-Za-z0-9]{12,}")
_BARE_HASH = re.compile(r"(?:^|/)(?:[0-9a-f]{40}|[0-9a-f]{64}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\b")


def _looks_random(word: str) -> bool:
    """Tell whether a word looks like a key rather than a name.

    Names change between letters, capitals and digits every five characters or so; keys, every two.
    """
    return any(
        len(run) < (4.2 if len(run) >= 30 and re.search("[A-Z]{2}", run) else 3) * len(_PIECE.findall(run))
        or len(re.findall("[0-9]+", run)) > 2
        for run in _UNBROKEN.findall(word)
    )


def _suspect_lines(
    text: str, words: list[tuple[int, int]], known: list[_Span], starts: list[int]
) -> list[int]:
    """List the lines with a random-looking word that is neither a known secret nor a bare hash.

    Commit hashes, checksums and UUIDs fill these notes. As keys, they are found by their label.
    """
    known_starts = [span.start for span in known]
    numbers = set()
    for start, end in words:
        before = bisect_right(known_starts, end - 1)
        if before and known[before - 1].end >= end - 1 and known[before - 1].start <= start:
            continue
        if _looks_random(_BARE_HASH.sub("", text[start:end])):
            numbers.add(bisect_right(starts, start))
    return sorted(numbers)


def _scan(plain: bytes, numbers: list[int], starts: list[int]) -> Iterator[_Span]:
    """Run the secret scanner's rules over these lines.

    A long line goes in overlapping pieces, which bounds the work of each call whatever the rules do.
    """
    for number in numbers:
        for offset in range(starts[number - 1], starts[number], 4000):
            for finding in _scanner().scan(plain[offset : min(offset + 6000, starts[number])]):
                if finding.visible and not _STAND_IN.match(finding.secret):
                    where = finding.location
                    kind = finding.rule_id.replace("/", ".").rpartition(".")[2].replace("-", " ")
                    yield _Span(offset + where["start_offset"], offset + where["end_offset"], kind)


@cache
def _scanner() -> "Scanner":
    from kingfisher_sdk import Scanner

    return Scanner(base64=False)
