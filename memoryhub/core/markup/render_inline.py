"""Emphasis, code and links as HTML. Only punctuation is consumed: every word comes out, escaped."""

import re
from html import escape

from memoryhub.core.statements.asciidoc import plain_code

# Each alternative stops at the character that could start it again, or has a bound, so a scan is linear.
_IN_EITHER = r"""
      \\(?P<escaped>[*_`\[\]<>#|~@])
    | \+\+(?P<quoted>[_*`\[\]<>{}|\\@]{1,8})\+\+
    | (?<!`)(?P<ticks>`{1,3})(?!`)(?P<code>.+?)(?<!`)(?P=ticks)(?!`)
    | (?<![A-Za-z0-9\]])(?P<image>!?)\[(?P<label>[^\[\]]*+)\]\((?P<target>(?:[^()\n]|\([^()\n]*+\))++)\)
    | \b(?P<macro>(?:https?|mailto|link|xref|image):[^\s\[\]]{1,500}+)\[(?P<macro_label>[^\[\]]*+)\]
    | <<(?P<reference>[\w.\#/-]++),(?P<reference_label>[^<>]++)>>
    | \b(?P<url>https?://(?:[^\s<>()\[\]`"|*]|\([^\s()]*+\))++)
    | (?P<mark>\*++|_++|~~++)
    | (?P<newline>\n)
"""
_MARKDOWN_TOKEN = re.compile(
    rf"\\(?P<literal>[\\&(]) | <(?P<address>https?://[^\s<>]{{1,2000}}+)> | {_IN_EITHER}",
    re.VERBOSE | re.DOTALL,
)
_ASCIIDOC_TOKEN = re.compile(
    r"(?<![A-Za-z0-9])\+\+(?P<literal>[^\s+`]{1,500}+)\+\+ | (?P<sign>\{plus\}|\{backtick\}) |" + _IN_EITHER,
    re.VERBOSE | re.DOTALL,
)
_SAFE_ADDRESS = re.compile(r"(?:https?://|mailto:)\S+", re.IGNORECASE)
_MARKDOWN_TAGS = {"*": "em", "_": "em", "**": "strong", "__": "strong", "***": "strong em", "~~": "del"}
_ASCIIDOC_TAGS = _MARKDOWN_TAGS | {"*": "strong", "__": "em"}
_PYTHON_NAME = re.compile(r"__[a-z_]{1,40}__")

# `**Status**: done`, `_Session 12_ (May): …`, a bullet or an emoji.
_OWN_LINE = re.compile(
    r"[*_]{1,2}[^*_]{1,60}(?::[*_]|[*_]{1,2}[^:]{0,24}:)|[*-] |[\u2190-\u2bff\U0001f300-\U0001faff]"
)
_SHORTEST_WRAPPED_LINE = 50


def render_text(text: str, *, asciidoc: bool) -> str:
    """Render several lines of running text. Those only wrapped flow together; chosen breaks stay."""
    lines = text.split("\n")
    pieces = []
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        unmarked = line.removesuffix(" +") if asciidoc else line.removesuffix("\\") if following else line
        chosen = unmarked != line or line.endswith("  ") or len(line) < _SHORTEST_WRAPPED_LINE
        pieces += [unmarked.strip(), "\n" if chosen or _OWN_LINE.match(following.lstrip()) else " "]
    return render_inline("".join(pieces[:-1]), asciidoc=asciidoc)


def render_inline(text: str, *, asciidoc: bool, links: bool = True) -> str:
    tags = _ASCIIDOC_TAGS if asciidoc else _MARKDOWN_TAGS
    pieces: list[str] = []
    # Where in `pieces` each unclosed mark is, innermost last. It stays as text unless a closer comes.
    opened: dict[str, int] = {}
    position = 0
    for token in (_ASCIIDOC_TOKEN if asciidoc else _MARKDOWN_TOKEN).finditer(text):
        pieces.append(escape(text[position : token.start()]))
        position = token.end()
        mark = token["mark"]
        if not mark:
            pieces.append(_render_token(token, asciidoc, links))
        elif mark in opened and _can_close(token):
            opener = opened[mark]
            while mark in opened:
                opened.popitem()
            names = tags[mark].split()
            pieces[opener] = "".join(f"<{name}>" for name in names)
            pieces.append("".join(f"</{name}>" for name in reversed(names)))
        else:
            if mark in tags and _can_open(token):
                opened.pop(mark, None)
                opened[mark] = len(pieces)
            pieces.append(mark)
    pieces.append(escape(text[position:]))
    return "".join(pieces)


def _can_open(token: re.Match[str]) -> bool:
    before, after = _neighbours(token)
    if _PYTHON_NAME.match(token.string, token.start()):
        return False
    return not after.isspace() and (token[0] == "**" or not before.isalnum())


def _can_close(token: re.Match[str]) -> bool:
    before, after = _neighbours(token)
    return not before.isspace() and (token[0] == "**" or not after.isalnum())


def _neighbours(token: re.Match[str]) -> tuple[str, str]:
    start, end = token.span()
    return token.string[start - 1 : start] or " ", token.string[end : end + 1] or " "


def _render_token(token: re.Match[str], asciidoc: bool, links: bool) -> str:
    if token["newline"]:
        return "<br>\n"
    if literal := token["escaped"] or token["quoted"] or token["literal"]:
        return escape(literal)
    if asciidoc and token["sign"]:
        return plain_code(token["sign"])
    if not asciidoc and (address := token["address"]):
        return _anchor(address, escape(address)) if links else escape(address)
    if code := token["code"]:
        return f"<code>{escape(plain_code(code) if asciidoc else code)}</code>"
    if url := token["url"]:
        url = plain_code(url) if asciidoc else url
        address = url.rstrip(".,;:!?'_") if links else ""
        return _anchor(address, escape(address)) + escape(url[len(address) :])
    if not links:
        return escape(token[0])
    target = token["target"] or token["macro"] or token["reference"]
    label = (token["label"] or token["macro_label"] or token["reference_label"] or "").strip()
    is_image = bool(token["image"]) or target.startswith("image:")
    return _render_link(target, render_inline(label, asciidoc=asciidoc, links=False), is_image)


def _render_link(target: str, label: str, is_image: bool) -> str:
    """Render a link or an image. The address is always shown, so a label cannot disguise it."""
    address = target.removeprefix("link:").partition(" ")[0]
    quiet = f'<span class="doc-target">{escape(target)}</span>'
    if is_image:
        return f'<span class="doc-image">{label} {quiet}</span>'
    if not label:
        return _anchor(address, escape(target))
    return f"{_anchor(address, label)} {quiet}"


def _anchor(address: str, label: str) -> str:
    if not _SAFE_ADDRESS.fullmatch(address):
        return label
    return f'<a href="{escape(address)}" rel="noreferrer nofollow">{label}</a>'
