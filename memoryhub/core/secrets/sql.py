"""Passwords in SQL statements. `PASSWORD = '…'` and connection strings are found by their label."""

import re
from collections.abc import Iterator

from memoryhub.core.secrets.names import labels
from memoryhub.core.secrets.source import Source, Span, lazy
from memoryhub.core.secrets.values import is_mixed, is_placeholder

_STRING = r"""[NE]?(?:\\?'(?P<single>(?:[^'\\]|''|\\(?!')){1,200}+)\\?'|\\?"(?P<double>[^"\\]{1,200}+)\\?")"""
_BARE = r"""(?P<bare>[^\s;'"`]{1,200}+)"""
_STATEMENT = r"(?:create|alter|grant)\s[^;]{1,200}?\s"
_FORMS = [
    lazy(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?:(?-i:IDENTIFIED)|(?:{_STATEMENT}|['`]\s)identified)\s(?:(?:with|via)\s\S{{1,40}}\s)?"
        rf"(?:by|as|using)\s(?:password\s|values\s)?{_STRING}",
        rf"(?:(?-i:IDENTIFIED BY)|{_STATEMENT}identified\sby)\s(?!password\b|random\b|values\b){_BARE}",
        rf"identified\sby\s\S{{1,200}}+\sreplace\s(?:{_STRING}|{_BARE})",
        rf"(?:{_STATEMENT}|with\s|encrypted\s|login\s)password\s{{0,9}}{_STRING}",
        rf"set\spassword\s(?:for\s[^=]{{1,100}}+)?=\s?(?:password\()?{_STRING}",
        rf"(?:password|passwd|pwd)\w{{0,9}}\s?=\s?(?:password|crypt|md5|sha[12]?)\({_STRING}",
        rf"(?-i:PASSWORD)\s?\({_STRING}",
        rf"pragma\s(?:re)?key\s?=\s?{_STRING}",
        rf"sp_addlogin\s\S{{1,80}}+\s?{_STRING}",
        rf"identity\s?=\s?'[^']{{1,100}}+',\s?secret\s?=\s?{_STRING}",
        rf"connect\sto\s\S{{1,80}}+\suser\s\S{{1,80}}+\susing\s(?:{_STRING}|{_BARE})",
        r"""(?:^|>\s?|`)conn(?:ect)?\s\w{1,40}/(?P<bare>[^\s@/;'"`]{1,99}+)(?=@\w|\sas\ssys)""",
    )
]
_INSERT = lazy(r"insert\s+into\s[^(]{1,100}+\((?P<columns>[^()]{1,500}+)\)\s*values\s*", re.IGNORECASE)
_ROW = lazy(r"\s?,?\s?\(")
_FIELD = lazy(r"\s{0,9}+(?:'(?:[^']|'')*+'|\((?:'[^']*+'|[^()']|\([^()]*+\))*+\)|[^,()'])*+(?P<end>[,)])")
_LITERAL = lazy(rf"\s*(?:\w+\()?{_STRING}")
_HINT = lazy(r"""['"]|IDENTIFIED|identified|@|sysdba|SYSDBA|using|USING""")
_CUES = frozenset(b"identified password passwd pwd addlogin identity connect conn insert pragma".split())


def sql_passwords(source: Source) -> Iterator[Span]:
    return source.search(source.lines_with(_CUES), _in_line)


def _in_line(line: str) -> Iterator[Span]:
    if not _HINT().search(line):
        return
    matches = [match for form in _FORMS for match in form().finditer(line)]
    for match in (*matches, *_inserted(line)):
        group = match.lastgroup or ""
        value = match[group].rstrip(".,") if group == "bare" else match[group]
        if len(value) < 3 or is_placeholder(value) or re.fullmatch(r"[:&]+\w+", value):
            continue
        # Unquoted, it may be the next word of a sentence.
        if group != "bare" or is_mixed(value) or re.match(r";|@|$| [A-Z]{2}", line[match.end() :][:3]):
            yield Span(match.start(group), match.start(group) + len(value), "password in SQL")


def _inserted(line: str) -> Iterator[re.Match[str]]:
    """Find the strings that an INSERT puts into a password's column."""
    position = 0
    while insert := _INSERT().search(line, position):
        names = [name.strip(' `"[]') for name in insert["columns"].split(",")]
        columns = {index for index, name in enumerate(names) if _names_a_password(name)}
        position = insert.end()
        while columns and (row := _ROW().match(line, position)):
            position, index = row.end(), 0
            while field := _FIELD().match(line, position, position + 1000):
                if index in columns and (literal := _LITERAL().match(line, position, field.end())):
                    yield literal
                position, index = field.end(), index + 1
                if field["end"] == ")":
                    break


def _names_a_password(name: str) -> bool:
    return any(label.end == len(name) and label.kind not in ("key", "login") for label in labels(name))
