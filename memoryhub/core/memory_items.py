"""A statement as one list item of a memory file, and when two statements are the same."""

import re
import unicodedata
from functools import lru_cache

from memoryhub.core.entry_traits import EntryKind
from memoryhub.core.layout import Markup
from memoryhub.core.statements.asciidoc import read_asciidoc, write_asciidoc
from memoryhub.core.statements.invisible import without_invisible
from memoryhub.core.statements.markdown import read_markdown, write_markdown
from memoryhub.core.statements.parts import BOLD, CODE, fill, split_statement
from memoryhub.core.text import sha256

_KIND_BY_LABEL = {kind.label.lower(): kind for kind in EntryKind}
_LABEL = re.compile(rf"(?:[-*] )?({'|'.join(_KIND_BY_LABEL)}) ?: ", re.IGNORECASE | re.ASCII)
# Not the `>` of `> 5 retries`.
_BULLET = r"[-*•] |[0-9]{1,2}[.)] |\[[ x]\] |> (?=[a-z])"
_LEAD = re.compile(rf"(?:{_BULLET}|{_LABEL.pattern})*", re.IGNORECASE | re.ASCII)
# Control characters, those that reorder text on screen, and halves of a character.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff]")
# A word of prose. An option, a path or a file's name has other signs in it.
_PLAIN_WORD = re.compile(r"""(?<![^\s("'“«])[^\W_]+(?:['’-][^\W_]+)*(?=[.,;:!?)"'”»]*(?:\s|$))""")
# Not that of `git add .` or `cd ..`.
_FULL_STOP = re.compile(r"(?<=[^\s./\\])[.!。]$")


def one_line(text: str) -> str:
    """Give the text on one line, without what cannot be seen."""
    visible = without_invisible(_UNPRINTABLE.sub(" ", unicodedata.normalize("NFC", text)))
    return " ".join(unicodedata.normalize("NFC", visible).split())


@lru_cache(maxsize=5_000)
def fingerprint(text: str) -> str:
    """Hash a statement, whatever its bullet, label, bold, backticks, last stop or capitals in prose.

    Every other sign counts, as does the case of code, options and names. Its exported line hashes the same.
    """
    text = one_line(text)
    if text[:2] in ("- ", "* ") and has_label(text):
        text = read_text(text[2:], Markup.ASCIIDOC if text[0] == "*" else Markup.MARKDOWN)
    prose, codes = split_statement(_LEAD.sub("", text, count=1))
    prose = _FULL_STOP.sub("", prose.replace(BOLD, ""))
    return sha256(fill(_PLAIN_WORD.sub(_folded, prose), CODE, codes).encode())


def has_label(line: str) -> bool:
    """Whether it starts as an exported item does."""
    return bool(_LABEL.match(line.lstrip()))


def split_label(text: str) -> tuple[EntryKind | None, str]:
    label = _LABEL.match(text)
    return (_KIND_BY_LABEL[label[1].casefold()], text[label.end() :]) if label else (None, text)


def without_label(kind: str, text: str) -> str:
    """Drop a leading label that names this kind.

    The exported line gets its label anyway, and should not say it twice.
    """
    labelled, rest = split_label(text)
    return rest if labelled == kind else text


@lru_cache(maxsize=5_000)
def write_item(kind: str, text: str, markup: Markup) -> str:
    """Write one line that starts with our own label, so the text can open no block, directive or marker."""
    line = f"{EntryKind(kind).label}: {one_line(text)}"
    return f"* {write_asciidoc(line)}" if markup is Markup.ASCIIDOC else f"- {write_markdown(line)}"


def read_text(written: str, markup: Markup) -> str:
    """Give the statement that some text of a file makes, without the escapes of its markup."""
    return (read_asciidoc if markup is Markup.ASCIIDOC else read_markdown)(one_line(written))


def _folded(found: re.Match[str]) -> str:
    """Lower a word of prose, unless it is a key such as `G` or a name such as `userId`."""
    word = found[0]
    if len(word) == 1:
        return word if found.start() else word.lower()
    return word.lower() if word.isupper() or word[1:].islower() else word
