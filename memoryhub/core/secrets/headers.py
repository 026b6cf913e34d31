"""Credentials in HTTP: the Authorization header, and cookies."""

import binascii
import re
from collections.abc import Iterator

from memoryhub.core.secrets.source import Source, Span, lazy
from memoryhub.core.secrets.values import (
    is_key,
    is_mixed,
    is_placeholder,
    is_scrambled,
    is_stand_in,
    looks_random,
)

_LINK = r"""[\\*`"'\]]{0,4}+\s{0,9}+(?:=>|[:=：,|]|\s(?=["']))?[\\*`"'\[\s]{0,9}+"""
_AUTHORIZATION = lazy(
    rf"""authorization{_LINK}(?:(?P<scheme>basic|bearer|token|ntlm|negotiate|api-?(?:key|token)|key|bot|ssws|splunk
    |oauth|aws|sharedkey)
    \s{{1,9}}+)?(?P<value>[\w+/.~:|-]{{6,}}+=*+)(?![(<\[{{…*])""",
    re.IGNORECASE | re.VERBOSE,
)
_BASIC = lazy(r"""(?:basic\s{1,9}+|auth["']?\s?[:=]\s?["']?)([A-Za-z0-9+/]{6,}+=*+)""", re.IGNORECASE)
_PROOF = lazy(r"""(?:response|signature)=\\?"?([\w+/%]{16,}+=*+)""", re.IGNORECASE)
_USER_AND_PASSWORD = lazy(
    r"""(?:auth ?= ?\(|(?:Auth|\.auth|Credentials?)\()\s?["'][^"']{1,80}+["'],\s?["']([^"']{3,200}+)["']"""
)
_COOKIES = lazy(rf"""(?i:cookies?){_LINK}(?:[({{]["']?)?(?=[\w.$%-]{{1,80}}+(?:=|["']:))|\s-b\s["']?""")
_COOKIE = lazy(r"""["']?(?P<name>[\w.$%-]{1,80}+)(?:(?:=|["']:\s?)\\?["']?(?P<value>[^\s;,"'`\\]*+))?""")
_NEXT_COOKIE = lazy(r"""\\?["']?(?:,\s\d\d[\w :-]{1,30}GMT)?[;,]\s?""")
_KNOWN_COOKIE = lazy(
    r"(?:JSESSIONID|PHPSESSID|NET_SessionId|connect\.sid|laravel_session|SESSDATA|\bsessionid)=([\w%.:+/-]{12,}+=*+)"
)
_BARE_COOKIE = lazy(r"""(?i:cookie)[*`]{0,2}+\s?(?:[:：=]|is)[*`"'\s]{0,5}+([\w%+/-]{16,}+)(?![=.]\S)""")
_ATTRIBUTES = frozenset({"path", "domain", "expires", "max-age", "samesite", "priority", "version"})
_SESSION = lazy(r"(?i)sess|sid|auth|token|jwt|[cx]srf|remember|login|^__(?:host|secure)-|secret|key|pass")

_LOGIN_CUES = frozenset(
    b"authorization auth basic basicauth httpbasicauth httpdigestauth networkcredential".split()
)
_COOKIE_CUES = frozenset(b"cookie cookies curl sid jsessionid phpsessid sessionid laravel sessdata".split())


def http_credentials(source: Source) -> Iterator[Span]:
    yield from source.search(source.lines_with(_LOGIN_CUES), _authorization)
    yield from source.search(source.lines_with(_COOKIE_CUES), _cookies)


def _authorization(line: str) -> Iterator[Span]:
    for match in _AUTHORIZATION().finditer(line):
        value = match["value"].rstrip(".:|")
        sure = match["scheme"] and len(value) >= 8 and is_mixed(value)
        if (sure or (len(value) >= 16 and looks_random(value))) and not is_stand_in(match["value"]):
            yield Span(match.start("value"), match.start("value") + len(value), "authorization")
    for match in _BASIC().finditer(line):
        if _is_encoded_login(match[1]):
            yield Span(*match.span(1), "authorization")
    if "Authorization" in line or "authorization" in line:
        yield from (Span(*match.span(1), "authorization") for match in _PROOF().finditer(line))
    for match in _USER_AND_PASSWORD().finditer(line):
        if not is_placeholder(match[1]):
            yield Span(*match.span(1), "password")


def _is_encoded_login(value: str) -> bool:
    try:
        login = binascii.a2b_base64(value + "==").decode()
    except ValueError:
        return False
    return login.isprintable() and ":" in login[1:]


def _cookies(line: str) -> Iterator[Span]:
    position = 0
    while header := _COOKIES().search(line, position):
        position = header.end()
        while cookie := _COOKIE().match(line, position):
            position = cookie.end()
            value = (cookie["value"] or "").rstrip(".)|")
            if _is_credential(cookie["name"], value):
                yield Span(cookie.start("value"), cookie.start("value") + len(value), "cookie")
            if not (separator := _NEXT_COOKIE().match(line, position)):
                break
            position = separator.end()
    for match in _BARE_COOKIE().finditer(line):
        if is_key(match[1], trusted=False):
            yield Span(*match.span(1), "cookie")
    for match in _KNOWN_COOKIE().finditer(line):
        if is_mixed(match[1]) and not is_stand_in(match[1]):
            yield Span(*match.span(1), "cookie")


def _is_credential(name: str, value: str) -> bool:
    """Tell a session's cookie from a preference such as `theme=dark`."""
    if len(value) < 6 or name.lower() in _ATTRIBUTES or is_stand_in(value):
        return False
    if _SESSION().search(name):
        return is_mixed(value) or len(value) >= 10
    return is_mixed(value) and (len(value) >= 16 or looks_random(value) or is_scrambled(value))
