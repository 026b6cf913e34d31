"""A line's words without their inline markup, for titles and for matching."""

import re

_LINK = re.compile(r"\[([^\[\]]{1,300})\]\([^()\s]{1,500}\)")
_MACRO = re.compile(r"\b(?:link|xref):([^\s\[]{1,300})\[([^\[\]]{0,300})\]")
# An underscore inside a word and a star between spaces are text.
_EMPHASIS = re.compile(r"\*\*+|~~|(?<![\w*])[*_]++(?=\S)|(?<=[^\s*_])[*_]++(?![\w*])")


def strip_markup(text: str) -> str:
    if "[" in text:
        text = _MACRO.sub(lambda link: link[2] or link[1], _LINK.sub(r"\1", text))
    # Every second piece is a code span, which keeps its stars and underscores.
    pieces = text.split("`")
    if "*" in text or "_" in text or "~~" in text:
        pieces[::2] = _EMPHASIS.sub("", "`".join(pieces[::2])).split("`")
    return " ".join("".join(pieces).split())
