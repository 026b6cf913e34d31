"""Secrets in XML, and in pairs that give a setting's name and its value apart."""

import re
from collections.abc import Iterator

from memoryhub.core.secrets.names import labels
from memoryhub.core.secrets.source import Span, lazy
from memoryhub.core.secrets.values import is_key, is_mixed, is_quoted_password

_CONTENT = r"\s{0,40}+(?:<!\[CDATA\[(?P<data>.{1,400}?)\]\]>|(?P<value>[^<]{1,2000}+))\s{0,40}+</"
_NAME = r"(?P<name>[\w.:/ -]{1,80}+)"
_NAMED_BY = r"""\b(?i:name|key|type)=\\?["']""" + _NAME + r"""\\?["']"""
_VALUE = r"""\b(?i:value)=(?P<quote>\\?["'])(?P<value>[^"']{1,400}?)(?P=quote)"""
_FORMS = [
    lazy(pattern)
    for pattern in (
        # The closing tag tells an element from `<password>` as a stand-in.
        rf"<(?P<name>[\w.:-]{{1,80}}+)(?:\s[^<>]{{0,300}}+)?>{_CONTENT}(?P=name)>",
        rf"<(?!a |label|button|span|div|h\d)[\w.:-]{{1,80}}+\s[^<>]{{0,100}}?{_NAMED_BY}[^<>]{{0,100}}+>"
        rf"(?:\s{{0,40}}+<value>)?{_CONTENT}",
        rf"{_NAMED_BY}[^<>]{{0,100}}?{_VALUE}",
        rf"{_VALUE}[^<>]{{0,100}}?{_NAMED_BY}",
        rf"<t[dh]>{_NAME}</t[dh]>\s{{0,40}}+<td>(?=[^<\d]{{0,40}}\d){_CONTENT}",
        rf"(?i:name|key)>{_NAME}</[\w:-]{{1,30}}>\s{{0,40}}+<(?i:string|[\w:-]{{0,20}}value)>{_CONTENT}",
        rf"""\b(?i:name|key)"?: ?"?{_NAME}"?, ?"?(?i:value)"?: ?"(?P<value>[^"]{{1,400}}+)\"""",
    )
]


def marked_up_values(line: str) -> Iterator[Span]:
    if "</" not in line and "value" not in line.lower():
        return
    for form in _FORMS:
        for match in form().finditer(line):
            group = "value" if match["value"] else "data"
            value = match[group].rstrip()
            if kind := _kind(match["name"], value):
                yield Span(match.start(group), match.start(group) + len(value), kind)


def _kind(name: str, value: str) -> str | None:
    label = next((label for label in labels(name) if re.fullmatch(r"\d?", name[label.end :])), None)
    if not label:
        return None
    if label.kind in ("key", "login"):
        trusted = label.is_setting or name.lower() == "token"
        if name.lower().endswith("secret") and is_mixed(value) and is_quoted_password(value):
            return "key or token"
        return "key or token" if is_key(value, trusted=trusted) else None
    sure = label.kind != "weak" or is_mixed(value) or name.lower() == "pass"
    return "password" if sure and is_quoted_password(value) else None
