"""Find the labels that name a secret: `Password`, `DB_PASS`, `apiKey`, `Kennwort`, `密码`."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from memoryhub.core.secrets.source import Source, lazy
from memoryhub.core.secrets.words import LABELS

# Labels are often the end of a longer word, as in `PGPASSWORD`. The rarer ones are looked up as whole words.
_SUFFIXES = (b"p(?:ass(?:word|wd|phrase)?|wd?)", b"ke[yn]", b"cret", b"wo(?:rt|ord)")
_MORE_CUES = frozenset(b"cle fre fres phrase".split())
_TOO_COMMON = frozenset({b"", b"has", b"api", b"cl", b"code", b"recovery"})
# Parts of the labels that have no such word. Those of cased scripts leave out the first letter.
_OTHER_SCRIPTS = lazy(
    "é(?= (?:d.)?(?i:api))|ł[oO]|ŁO|арол|АРОЛ|озинка|фраза|люч|окен|екрет|ωδικ|סיסמ|كلمة|رمز"
    "|पास|รหัส|密[码碼钥鑰]|口令|秘钥|金鑰|令牌|助记|パス|暗証"
    "|トーク|キー|シーク|비[밀번]|패스|암호|토큰|시크|키"
)
_PASSED_TEST = lazy(r"[ *(](?i:pass)(?![a-z])(?!\W{0,4}[:=]| phrase)")
_OTHER_PASS = lazy(
    r"(?i)(?:proxy|cgi|uwsgi|grpc|first|second|last|single|one|two|multi|render|all|must|should|did|has|is)_$"
)
_SETTING = lazy(
    r"(?:_KEY|_TOKEN|(?i:secret|(?:api|secret|access|auth|account).?(?:key|token)))$",
)


class Label(NamedTuple):
    line: str
    start: int
    end: int
    kind: str  # one of the keys of `LABELS`

    @property
    def text(self) -> str:
        return self.line[self.start : self.end]

    @property
    def before(self) -> str:
        return self.line[max(self.start - 60, 0) : self.start]

    @property
    def is_setting(self) -> bool:
        """Tell whether this is such as `API_KEY`. Anything may be a plain key or token of something."""
        return bool(_SETTING().search(self.line[max(self.end - 14, 0) : self.end]))


def labels_by_line(source: Source) -> dict[int, list[Label]]:
    """Find a text's labels. The whole pattern is slow, so it reads only the surroundings of a cue."""
    places = [
        *source.word_ends(_cues()),
        *(end for suffix in _SUFFIXES for end in source.suffix_ends(suffix)),
    ]
    if not source.text.isascii():
        places += (match.end() for match in _OTHER_SCRIPTS().finditer(source.text))
    found: dict[int, list[Label]] = {}
    for place in sorted(places):
        if _PASSED_TEST().match(source.text, max(place - 5, 0)):
            continue
        number = source.line_at(place)
        column, known = place - source.starts[number], found.setdefault(number, [])
        start = max(column - 20, known[-1].end if known else 0)
        known += (label for label in labels(source.lines[number], start, column + 16) if label.start < column)
    return {number: known for number, known in found.items() if known}


def labels(line: str, start: int = 0, end: int | None = None) -> Iterator[Label]:
    pattern, kinds = _pattern(), _kinds()
    # The one capital whose lower case is longer would shift the offsets.
    for match in pattern.finditer(line[start:end].replace("İ", "i").lower()):
        first, last = start + match.start(), start + match.end()
        following, kind = line[last : last + 1], kinds[_spaced(match[0])]
        if match[0][-1].islower() and following.islower():  # a longer word
            continue
        if kind == "weak":
            text, previous = line[first:last], line[first - 1 : first] if first else ""
            if previous.isalpha() and previous.isascii() and not (previous.islower() and text[0].isupper()):
                continue
            if text.lower().startswith("pin") and (previous == "_" or not text.startswith("PIN")):
                continue
            if previous == "_" and not _OTHER_PASS().search(line, max(first - 12, 0), first):
                kind = "password"
        yield Label(line, first, last, kind)


def _spaced(label: str) -> str:
    return label.replace("_", " ").replace("-", " ")


@cache
def _kinds() -> dict[str, str]:
    return {
        unicodedata.normalize(form, label): kind
        for kind, names in LABELS.items()
        for label in names
        for form in ("NFC", "NFD")
    }


@cache
def _pattern() -> re.Pattern[str]:
    """Build the pattern of every label, grouped by first letter, which is several times faster."""
    rests: dict[str, list[str]] = {}
    for label in sorted(_kinds(), key=len, reverse=True):
        rests.setdefault(label[0], []).append(label[1:].replace(" ", "[ _-]"))
    return re.compile(
        "|".join(f"{first}(?:{'|'.join(rest)})(?!(?<=[a-z])[a-z])" for first, rest in rests.items())
    )


@cache
def _cues() -> frozenset[bytes]:
    """Choose for each label its longest run of the letters a to z, where it has one worth a search."""
    runs = (max(re.findall("[a-z]*", label), key=len).encode() for label in _kinds())
    suffix = re.compile(b"(?:%b)$" % b"|".join(_SUFFIXES))
    return frozenset(run for run in runs if not suffix.search(run)) - _TOO_COMMON | _MORE_CUES
