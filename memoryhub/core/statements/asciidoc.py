"""A statement in AsciiDoc, and back.

A backslash shows wherever Asciidoctor did not need it, so words are protected by `++passthroughs++`.
"""

import re

from memoryhub.core.statements.parts import (
    BOLD,
    CODE,
    CODE_SPAN,
    LINK,
    code_of,
    code_span,
    fill,
    split_statement,
)

# No passthrough can hold a plus, and a stray backtick would move the code spans for a Markdown reader.
_REFERENCES = {"+": "{plus}", "`": "{backtick}"}
_CHARACTERS = {reference: character for character, reference in _REFERENCES.items()}
# A CLAUDE.md may import the file, which is then read as Markdown: `@path` imports, and `<` opens HTML.
_ACTIVE_IN_MARKDOWN = r"(?<![^\W_]|/)@|<(?=[!/?A-Za-z])"
# Attributes, macros, anchors, index terms, entities, and what is replaced by a dash, an arrow or a sign.
_ACTIVE = (
    r"\\|\{[\w-]+[:}]|:\S*\[|\[\[|<<|\(\(|\$\$|\+{4}|&#?\w+;|://\S*\w@"
    r"|(?<!\S)--(?!\S)|[\w\0\1]--[\w\0\1]|\.\.\.|[-=]>|<[-=]|\((?:C|R|TM)\)"
    r"""|["'\]][\0\1]|\0["']|`'"""
)
_PAIRED = (r"\*", "#", r"\^", "~", r"(?<![^\W_])_|_(?![^\W_])")
_PLUSES = re.compile(r"(?<! )\++|\++(?! )")
_PIECE_OF_PROSE = re.compile(r"[+`@<]|(?:[^\s+`@<\0\1]|(?<=[^\W_]|/)@)+")
_PIECE_OF_CODE = re.compile(r"[+`]|[^+`]+")
_CONSTRAINED = re.compile(r"(?<![^\s(])\0(?![^\s.,;:!?)])")

_WRITTEN = re.compile(
    rf"""
      \+\+(?P<sign>[@<])\+\+ | (?<![A-Za-z0-9])\+\+(?P<passed>[^\s+`]+)\+\+
    | (?P<reference>\{{plus\}}|\{{backtick\}})
    | (?P<doubled>\\*)(?P=doubled)\\(?P<escaped>[`@<])
    | \\(?=\{{\w[\w-]*[:}}]|\+\+\+|pass:[a-z,]*\[)
    | {CODE_SPAN}
    """,
    re.VERBOSE,
)
_WRITTEN_IN_CODE = re.compile(
    r"(?<![A-Za-z0-9])\+\+(?P<passed>[^+]+)\+\+|^\+(?P<whole>[^+].*)\+$|\{plus\}|\{backtick\}"
    r"|\\(?=\{\w[\w-]*[:}]|\+\+\+|pass:[a-z,]*\[)"
)


def write_asciidoc(text: str) -> str:
    prose, codes = split_statement(text)
    whole = fill(prose, CODE, (f"{CODE}{code}{CODE}" for code in codes))
    # Marks pair up across words, and across the ends of code spans.
    active = "|".join([_ACTIVE, *(mark for mark in _PAIRED if len(re.findall(mark, whole)) > 1)])
    in_prose = f"{active}|`|{_ACTIVE_IN_MARKDOWN}"
    # The address of what is not quite a link can swallow a backtick, and so lay code bare.
    is_exposed = "](" in LINK.sub("", prose)
    in_code = rf"{active}|\w'\w|`|^ | $|^--|--$" + ("|[@<]" if is_exposed else "")
    pluses = _PLUSES.findall(whole)
    is_calm = not (re.search(in_prose, prose) or any(re.search(in_code, code) for code in codes))
    # Brackets, and the pluses of a lone `C++`, do harm only beside a passthrough.
    if not is_calm or len(pluses) > 1 or (pluses and not re.search(r"\w\+", whole)):
        beside = rf"|[\[\]]|{_PLUSES.pattern}"
        prose = _protect_prose(prose, in_prose + beside)
        codes = [
            _protect_code(code, is_exposed) if re.search(in_code + beside, code) else code for code in codes
        ]
    places = (found.start() for found in re.finditer(CODE, prose))
    fences = ("`" if _CONSTRAINED.match(prose, place) else "``" for place in places)
    spans = [f"{fence}{code}{fence}" for fence, code in zip(fences, codes, strict=True)]
    return fill(prose.replace(BOLD, "**"), CODE, spans)


def read_asciidoc(written: str) -> str:
    """Undo `write_asciidoc`, and the escapes that people write by hand."""

    def plain(found: re.Match[str]) -> str:
        if found["code"]:
            return code_span(plain_code(code_of(found)))
        if found["escaped"]:
            return found["doubled"] + found["escaped"]
        return found["sign"] or found["passed"] or _CHARACTERS.get(found[0], "")

    return _WRITTEN.sub(plain, written)


def plain_code(code: str) -> str:
    """Give what stands between backticks as AsciiDoc shows it."""
    return _WRITTEN_IN_CODE.sub(
        lambda found: found["passed"] or found["whole"] or _CHARACTERS.get(found[0], ""), code
    )


def _protect_prose(prose: str, active: str) -> str:
    # With a lookahead, so that one match hides no other that overlaps it.
    touched = {place for found in re.finditer(f"(?=({active}))", prose) for place in range(*found.span(1))}
    return _PIECE_OF_PROSE.sub(
        lambda piece: piece[0] if touched.isdisjoint(range(*piece.span())) else _passed(piece[0]), prose
    )


def _protect_code(code: str, is_exposed: bool) -> str:
    pieces = re.split("([@<])", code) if is_exposed else [code]
    return "".join(_PIECE_OF_CODE.sub(lambda piece: _passed(piece[0]), each) for each in pieces)


def _passed(piece: str) -> str:
    return _REFERENCES.get(piece) or f"++{piece}++"
