"""Passwords in URLs, and in addresses of the same build."""

import re
from collections.abc import Iterator

from memoryhub.core.secrets.source import Source, Span, lazy
from memoryhub.core.secrets.values import is_key, is_mixed, is_placeholder

_CUE = lazy(r"@(?<=\S@)[\w\[(/$<{]")
_URL = lazy(r"""://(?P<user>[^\s:/\[`"]{0,200}+):(?P<rest>(?:(?!://)\S){1,400}+)""")
_AT_HOST = lazy(r"@(?=[\w\[$<{])")
_AT_WHOLE_HOST = lazy(r"@(?:localhost|[\w-]++(?:(?:\.[\w-]++)++|(?=:\d)))(?::\d++)?+(?![\w@!$%&*#+=^~-])")
_AT_HOST_NAME = lazy(r"@(?:[a-z]|\d+(?:\.\d+){3})(?!ha256|atest)")
_PORT = lazy(r"(?:\d{1,5}|(?i:port)|\$\w+|\$?\{[^}]*\}+|<\w+>)(?:[/?#,;)\]\"'`>]|$)")
_WEB = lazy(r"(?:https?|wss?|docker|oci)$")
_TOKEN_AS_USER = lazy(r"https?://(\w{20,200}+)(?::(?:x-oauth-basic)?)?@")
_WITHOUT_SCHEME = lazy(
    r"""
    jdbc:oracle:\w{1,9}:\w{1,40}/"?(?P<oracle>[^\s@"]{1,200}+)"?@
    | (?<![\w:/.-])[\w.-]{1,60}+:(?!//)(?:
        (?P<go>\S{1,200}?)@(?:tcp|unix)\(
        | (?P<other>[^\s:/@]{6,100}+)@(?:\d{1,3}(?:\.\d{1,3}){3}|localhost|[a-z][\w.-]{1,99}+:\d{2,5}\b)
    )
    """,
    re.VERBOSE,
)
_PGPASS_CUE = lazy(r":[56]43\d:")
_PGPASS = lazy(
    r"""(?<![\w.:*-])[\w.*-]{1,99}+:[56]43\d:(?:[A-Za-z_][\w-]*+|\*):[\w.@-]++:([^\s"'`]{3,200})"""
)

_KIND = "password in a URL"


def url_passwords(source: Source) -> Iterator[Span]:
    yield from source.search(source.lines_matching(_CUE()), _in_addresses)
    yield from source.search(source.lines_matching(_PGPASS_CUE()), _in_pgpass)


def _in_addresses(line: str) -> Iterator[Span]:
    if ":" not in line:
        return
    for url in _URL().finditer(line):
        if password := _password(url):
            yield Span(url.start("rest"), url.start("rest") + len(password), _KIND)
    for match in _TOKEN_AS_USER().finditer(line):
        if is_key(match[1], trusted=False):
            yield Span(*match.span(1), "key or token")
    for match in _WITHOUT_SCHEME().finditer(line):
        group = match.lastgroup or ""
        if not is_placeholder(match[group]) and (group != "other" or is_mixed(match[group])):
            yield Span(*match.span(group), _KIND)


def _password(url: re.Match[str]) -> str | None:
    """Cut the password from what follows `://name:`. People leave `/`, `#` and `@` in it unescaped."""
    rest = url["rest"]
    if not (ats := list(_AT_HOST().finditer(rest))):
        return None
    password = rest[: (_AT_WHOLE_HOST().search(rest) or ats[-1]).start()]
    if _PORT().match(password) and not password.isdigit():
        # `host:8000/@ada` has a port and a path, and no password.
        on_the_web = _WEB().search(url.string[max(url.start() - 6, 0) : url.start()])
        like_a_path = re.search(r"^\D|[=?]|/$", password) or (on_the_web and password == password.lower())
        if (
            like_a_path
            or re.search(r"\.|host", url["user"])
            or not _AT_HOST_NAME().match(rest, len(password))
        ):
            return None
    return None if is_placeholder(password) else password


def _in_pgpass(line: str) -> Iterator[Span]:
    for match in _PGPASS().finditer(line):
        if not is_placeholder(match[1]):
            yield Span(*match.span(1), "password")
