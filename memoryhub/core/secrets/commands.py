"""Passwords among the arguments of commands. What `-p` means depends on the program, so each is listed.

Long options that name a password, such as `--password`, are labels.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from memoryhub.core.secrets.source import Source, Span, lazy
from memoryhub.core.secrets.values import UNSPACED, is_mixed, is_placeholder, is_talk

_WORD = r"""(?:"[^"]{0,200}+"|'[^']{0,200}+'|[^\s"']{1,200}+)"""
_BARE = rf"""(?:\\.|[^\s"'`\\{UNSPACED}]){{1,200}}+"""
_VALUE = (
    rf"""(?:\$?(?P<quote>\\?["'])(?P<quoted>(?!(?P=quote)).{{1,200}}?)(?P=quote)|(?P<bare>(?!-){_BARE}))"""
)


def _after(options: str) -> str:
    """Build the pattern of `-p X`, `-pX` and `--option=X`."""
    return rf"\s(?:{options})(?:=|\s{{1,9}}+|(?<=\s-\w)){_VALUE}"


def _joined(options: str) -> str:
    """Build the pattern of `-pX`, for programs that take `-p X` as a request to prompt."""
    return rf"\s(?:{options}){_VALUE}"


def _pair(options: str, separator: str = ":") -> str:
    """Build the pattern of `-u name:X`, with or without quotes."""
    name = rf"""(?!<)[^\s"'{separator}]{{0,80}}+{separator}"""
    return (
        rf"""\s(?:{options})(?:=|\s{{0,9}}+)(?:(?P<around>["']){name}(?P<inside>.{{1,200}}?)(?P=around)"""
        rf"""|(?:"[^"]{{1,80}}+"|'[^']{{1,80}}+')?{name}{_VALUE})"""
    )


def _place(before: str, skipped: int) -> str:
    """Build the pattern of a password that has its place among the operands."""
    return rf"^{before}(?:\s++{_WORD}){{{skipped}}}\s++{_VALUE}"


class _Rule(NamedTuple):
    programs: str
    pattern: str  # searched for in what follows the program's name
    sure: bool = True  # otherwise a sentence could fit too, and the value must look like a password


_MYSQL = (
    "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlshow mysqlpump mysqlbinlog mysqlsh mysqlslap "
    "mariadb mariadb-dump mariadb-admin mariadb-check mariabackup xtrabackup mycli"
)
_LDAP = "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd ldapcompare ldapmodrdn"
_RULES = (
    _Rule(_MYSQL, _joined(r"-p(?!(?:rint0?|rune|erm|ath)\b)")),
    _Rule(_MYSQL, _joined(r"-p\s(?![a-z_]+\d{0,4}(?:\s|$|`))"), sure=False),
    _Rule("mysqladmin mariadb-admin", _joined(r"password\s")),
    _Rule("sshpass", r"^(?:\s+-[vV])?" + _after("-p")),
    _Rule(
        "mongo mongosh mongodump mongorestore mongoexport mongoimport mongostat cqlsh cypher-shell beeline "
        "rdesktop psexec evil-winrm useradd usermod rabbitmqadmin ncftp ncftpget ncftpput mydumper myloader "
        "vncviewer govc altool",
        _after("-p"),
    ),
    _Rule(
        "docker podman buildah skopeo nerdctl helm oras crane oc az cf fly jf",
        rf"^(?:\s++{_WORD}){{0,3}}?\slogin(?:\s++{_WORD}){{0,12}}?" + _after("-p"),
    ),
    _Rule("sudo", r"^\s-\w?S\b.{0,200}?<<<\s?" + _VALUE),
    _Rule("twine", _after("-p")),
    _Rule("sqlcmd osql isql bcp tsql ipmitool mosquitto_pub mosquitto_sub zip unzip zipcloak", _after("-P")),
    _Rule("7z 7za 7zz 7zr rar unrar", _joined("-h?p")),
    _Rule("redis-cli valkey-cli keydb-cli redis-benchmark", _after("-a|(?i:auth)(?:\\sdefault)?")),
    _Rule(_LDAP, _after("-w")),
    _Rule("ldappasswd slappasswd", _after("-s")),
    _Rule("curl", _pair("-[a-zA-Z]{0,5}u|-U|--user|--proxy-user|-E|--cert")),
    _Rule("curl", r"""\s(?:-u|--user)\s["']?(?P<bare>[\w!-]{12,200}+):(?:["'\s]|$)""", sure=False),  # a key
    _Rule("http https xh", _pair("-a|--auth")),
    _Rule("ab", _pair("-A|-P")),
    _Rule("etcdctl podman skopeo buildah", _pair(r"--(?:src-|dest-)?creds|--user(?=[ =]\D)"), sure=False),
    _Rule("lftp", _pair("-u|--user", ",")),
    _Rule("smbclient rpcclient smbget smbcacls winexe samba-tool net", _pair("-U|--user", "%")),
    _Rule("xfreerdp wfreerdp", _joined("/p:")),
    _Rule("cmdkey schtasks signtool", _joined(r"/(?i:pass:|r?p\s)")),
    _Rule("ssh-keygen", _after("-N|-P")),
    _Rule("openssl", _joined(r"-k\s|-pass(?:in|out|word)?\s+pass:")),
    _Rule("openssl", r"""\s(?P<around>["'])pass:(?P<inside>.{1,200}?)(?P=around)"""),
    _Rule("openssl", _place(r"\spasswd(?:\s-(?:salt\s\S+|\w+))*+", 0), sure=False),
    _Rule("snmpwalk snmpget snmpset snmpbulkwalk", _after("-A|-X|-c(?!\\s*public)")),
    _Rule("security", r"^\s[a-z-]+-(?:password|keychain)\b.{0,200}?" + _after("-w|-p")),
    _Rule("security", r"^\simport\b.{0,200}?" + _after("-P")),
    _Rule("htpasswd", _place(r"(?=.{0,20}?-\w*b)(?=.{0,20}?-\w*n)(?:\s-(?:C\s\d+|\w+))++", 1)),
    _Rule("htpasswd", _place(r"(?=.{0,20}?-\w*b)(?:\s-(?:C\s\d+|[^\Wn]+\b))++(?!\s-)", 2)),
    _Rule("mosquitto_passwd", _place(r"(?:\s-c)?\s-b(?:\s-c)?", 2)),
    _Rule("rabbitmqctl", _place(r"\s(?:add_user|change_password|authenticate_user)", 1)),
    _Rule("wpa_passphrase", _place("", 1), sure=False),
    _Rule("nmcli", _joined(r"(?:password|\S{0,30}\.psk)\s")),
    _Rule("net", _place(r"\suser", 1), sure=False),
    _Rule("net", r"^\suse(?:\s\w:)?\s\\\\\S++(?:\s/\S++)*+\s" + _VALUE, sure=False),
    _Rule("mc", _place(r"\s(?:alias\sset|config\shost\sadd)", 3)),
    _Rule("vault", _place(r"\s(?:login|operator\sunseal)(?!\s\w+=)(?=\s\S{12})", 0), sure=False),
    _Rule("gh", r"^\ssecret\sset\s\w*(?:PASS|SECRET|TOKEN|KEY).{0,100}?" + _after("-b|--body")),
    _Rule("ConvertTo-SecureString", r"^(?=.{0,240}-(?i:AsPlainText))(?:\s-\w+)*+\s" + _VALUE),
    _Rule(
        "sqlplus sqlldr expdp impdp rman",
        r"""^(?:\s(?:-\w+|target))*+\s["']?(?:userid=)?\w{1,40}/"""
        r"""(?:"(?P<quoted>[^"]{1,99})"|(?P<bare>[^\s@"'`]{1,99}))""",
    ),
)

_ARGUMENTS = lazy(r"""(?:"[^"`]{0,200}+"|'[^'`]{0,200}+'|[^\s`;]++|;(?!\s)|\s++(?![|]|&&|#\s))*+""")
_NOT_A_PASSWORD = lazy(r"(?:[\d.]+:)?\d{1,5}:\d{1,5}(?:/\w+)?$|[<>|&]+$|/[a-z]+(?::|$)|\$\w+:")
# What is piped to a program that reads a password, and an option that continues the line above.
_ECHO = r"""(?:echo(?:\s-[ne])?|printf(?:\s["']%s\S{0,3})?)"""
_READER = r"sudo(?:\s-\w+)?\s-\w?S|-stdin\b|--passphrase-fd|\bkinit\b|cryptsetup"
_PIPED = (
    lazy(_ECHO + _pair("") + r"\s?\|[^|]{0,60}?chpasswd"),
    lazy(rf"{_ECHO}\s{_VALUE}\s?\|[^|]{{0,200}}?(?:{_READER})"),
)
_CONTINUED = lazy(rf"^(?=\s++-)\s*?(?:{_pair('-u|--user')}|\s-p(?P<word>[^\s\"'`]{{6,200}}+))")
# Whatever the program, `-p` right after a user's name is a password if it looks like one.
_AFTER_USER = lazy(r"\s-[uU]\s?[\w.@-]{1,60}+(?=\s-[pP]\s?\S{0,60}?[A-Z!@#])" + _after("-[pP]"))
_OPTION = lazy(r" -(?:[abcksuwpAENPSUX]|hp|[a-zA-Z]{1,5}[bu]\b|-(?:user|proxy|cert|auth|body|\S*creds))")
_LETTERS = lazy("[a-z]+")
_WITHOUT_OPTIONS = frozenset(
    b"""htpasswd mosquitto securestring mysqladmin redis valkey xfreerdp wfreerdp cmdkey schtasks signtool
    openssl rabbitmqctl wpa nmcli net mc vault sqlplus sqlldr expdp impdp rman""".split()
)
_PIPED_CUES = frozenset({b"echo", b"printf"})
_VALUE_GROUPS = ("quoted", "inside", "bare", "word")


def _cue(program: str) -> str:
    runs: list[str] = re.findall("[a-z]+", program)
    return max(runs, key=len)


@cache
def _rules_by_program() -> dict[str, list[_Rule]]:
    rules: dict[str, list[_Rule]] = {}
    for rule in _RULES:
        for program in rule.programs.lower().split():
            rules.setdefault(program, []).append(rule)
    return rules


@cache
def _cues() -> frozenset[str]:
    return frozenset(map(_cue, _rules_by_program()))


_PROGRAM = lazy(
    r"(?:(?<![\w/.-])|(?<=bin/)|(?<=\./)|(?<=[^\x00-\x7f]))([A-Za-z0-9][\w-]*+)(?:\.exe)?(?= )", re.ASCII
)


def command_passwords(source: Source) -> Iterator[Span]:
    with_options = source.lines_matching(_OPTION())
    lines = source.lines_with(_WITHOUT_OPTIONS)
    lines |= {n for n in with_options if not _cues().isdisjoint(_LETTERS().findall(source.lines[n].lower()))}
    yield from source.search(lines, _in_arguments)
    yield from source.search(source.lines_with(_PIPED_CUES), _piped)
    yield from source.search(with_options, _without_program)


def _in_arguments(line: str) -> Iterator[Span]:
    rules = _rules_by_program()
    programs = [program for program in _PROGRAM().finditer(line) if program[1].lower() in rules]
    for index, program in enumerate(programs):
        # The limits keep the time linear on a line that is nothing but programs' names.
        end = min(
            program.end() + 1000, programs[index + 6].start() if index + 6 < len(programs) else len(line)
        )
        name, arguments = program[1].lower(), _ARGUMENTS().match(line, program.end(), end)
        if not arguments or (name in ("http", "https", "security") and "-" not in arguments[0]):
            continue
        for rule in rules[name]:
            for match in re.finditer(rule.pattern, arguments[0]):
                if span := _password(match, sure=rule.sure):
                    yield span.shifted(program.end())


def _piped(line: str) -> Iterator[Span]:
    if "|" in line:
        matches = (match for form in _PIPED for match in form().finditer(line))
        yield from filter(None, (_password(match, sure=True) for match in matches))


def _without_program(line: str) -> Iterator[Span]:
    for match in (_CONTINUED().match(line), _AFTER_USER().search(line)):
        if match and (span := _password(match, sure=False)) and not line[span.start : span.end].isdigit():
            yield span


def _password(match: re.Match[str], *, sure: bool) -> Span | None:
    groups = match.groupdict()
    group = next(name for name in _VALUE_GROUPS if groups.get(name))
    quoted = group not in ("bare", "word")
    value = match[group] if quoted else match[group].rstrip(".,;)")
    if len(value) < 3 or is_placeholder(value) or _NOT_A_PASSWORD().match(value):
        return None
    if not (quoted or is_mixed(value)):
        detached = match.string[match.start(group) - 1].isspace()
        if not sure or (detached and is_talk(value)):
            return None
    return Span(match.start(group), match.start(group) + len(value), "password in a command")
