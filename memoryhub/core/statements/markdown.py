"""A statement in Markdown, and back. Agents read the source, so only what would change is escaped."""

import re

from memoryhub.core.statements.parts import BOLD, CODE, CODE_SPAN, LINK, code_span, fill, split_statement

_ADDRESS = "\2"
_PUNCTUATION = r"[!-/:-@\[-`{-~]"
_URL = r"https?://[^\s<>\[\]`\0\1\2]*[\w/]"
_ACTIVE = re.compile(
    rf"""
      \\(?={_PUNCTUATION}|[\s\0\1\2]|$)
    | `
    | (?<!\ )\* | \*(?!\ )
    | (?<![^\W_])_ | _(?![^\W_])
    | (?<![^\W_]|/)@                    # imports a file, where a CLAUDE.md leads to this one
    | <(?=[!/?A-Za-z]|[^\s<>]*@)
    | &(?=\#?\w+;)
    | (?<=\])\(
    | (?<=\S)~
    """,
    re.VERBOSE,
)
_URL_OR_ACTIVE = re.compile(rf"(?<![^\s(])(?P<url>{_URL})|{_ACTIVE.pattern}", re.VERBOSE)
_WRITTEN = re.compile(rf"\\(?P<escaped>{_PUNCTUATION})|{CODE_SPAN}|<(?P<url>{_URL})>")
_BY_HAND = re.compile(rf"(?P<doubled>\\*)(?P=doubled)\\(?P<escaped>[`@<*_~&\[\]])|{CODE_SPAN}")


def write_markdown(text: str) -> str:
    prose, codes = split_statement(text)
    addresses = [link[2] for link in LINK.finditer(prose)]
    prose = LINK.sub(rf"\1{_ADDRESS}", prose)
    # One tilde strikes nothing out.
    harmless = "~" if prose.count("~") == 1 else ""

    def escaped(found: re.Match[str]) -> str:
        if url := found["url"]:
            # GitHub would take a backslash for part of the address.
            return f"<{url}>" if set(_ACTIVE.findall(url)) - {harmless} else url
        return found[0] if found[0] == harmless else f"\\{found[0]}"

    written = fill(_URL_OR_ACTIVE.sub(escaped, prose), _ADDRESS, addresses)
    return fill(written.replace(BOLD, "**"), CODE, map(code_span, codes))


def read_markdown(written: str) -> str:
    """Undo `write_markdown`. In a line that it did not write, a backslash in a path or a pattern stays."""
    text = _WRITTEN.sub(lambda found: found["escaped"] or found["url"] or found[0], written)
    if text == written or write_markdown(text) == written:
        return text
    return _BY_HAND.sub(
        lambda found: found[0] if found["code"] else found["doubled"] + found["escaped"], written
    )
