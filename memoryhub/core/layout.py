"""What a path means in a project: whether it is memory, of what kind, and in which tier.

Paths are relative to the project root and use forward slashes. Letter case never matters.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum
from functools import lru_cache

AGENTS_FOLDER = ".agents"
WAVES_FOLDER = "backup"
# Folders in a project's root that exist to hold memory.
MEMORY_FOLDERS = frozenset({AGENTS_FOLDER, "memory", "memory-bank"})
CHECKSUMS_FILE = "SHA256SUMS"
# Starts the name of everything temporary that the hub puts in a project. Ingest passes over it.
SCRATCH_PREFIX = ".memoryhub"
# A folder that holds this file is a thawed or restored copy, not new work.
COPY_MARKER = ".memoryhub-copy"
WAVES_PATH = f"{AGENTS_FOLDER}/{WAVES_FOLDER}"

# Other tools keep these in .agents/.
FOREIGN_FOLDERS = frozenset({"skills", "plugins", "worktrees", "node_modules", "scripts"})


class Markup(StrEnum):
    ASCIIDOC = "asciidoc"
    MARKDOWN = "markdown"
    PLAIN = "plain"


class Tier(StrEnum):
    HOT = "hot"
    WARM = "warm"
    COLD = "cold"


class Kind(StrEnum):
    INDEX = "index"
    HISTORY = "history"
    TASKS = "tasks"
    HANDOFF = "handoff"
    INSTRUCTIONS = "instructions"
    MEMORY = "memory"
    WORKING = "working"
    SESSION = "session"
    LOG = "log"
    REFERENCE = "reference"
    ATTACHMENT = "attachment"  # in a wave, and not a memory document: checksums, images, scripts


LEDGER_KINDS = frozenset({Kind.INDEX, Kind.HISTORY, Kind.TASKS})
# The files whose size is held against the limits.
MEASURED_KINDS = frozenset({Kind.INDEX, Kind.TASKS, Kind.HANDOFF})
# All that a rotation plan reads.
ROTATABLE_KINDS = LEDGER_KINDS | {Kind.HANDOFF, Kind.SESSION}
_HOT_KINDS = MEASURED_KINDS | {Kind.INSTRUCTIONS, Kind.MEMORY, Kind.WORKING}


@dataclass(frozen=True)
class SessionLabel:
    """`13bis` is number 13 with the suffix `bis`. `written` keeps its leading zeros."""

    number: int
    suffix: str
    written: str


@dataclass(frozen=True)
class Role:
    """A log's tier is given as warm: only a calendar knows which logs are hot."""

    kind: Kind
    tier: Tier
    wave: str = ""
    label: SessionLabel | None = None
    day: date | None = None


_MARKUP_BY_EXTENSION = {
    "adoc": Markup.ASCIIDOC,
    "asciidoc": Markup.ASCIIDOC,
    "md": Markup.MARKDOWN,
    "markdown": Markup.MARKDOWN,
}
_DOCS_BANK = ["docs", "memory-bank"]
_PLAIN_EXTENSIONS = frozenset({"txt", "log"})

_LEDGER_STEMS = {
    Kind.INDEX: re.compile(r"index"),
    Kind.HISTORY: re.compile(r"sessions?[_-]history"),
    Kind.TASKS: re.compile(r"completed[_-]tasks[_-]archive.*"),
}
_START_UP_STEMS = {
    Kind.HANDOFF: re.compile(r"prompt[_-]reprise"),
    Kind.INSTRUCTIONS: re.compile(r"agents?|soul|user|identity|tools|.+[_-]essentials"),
    Kind.MEMORY: re.compile(r"memory"),
    Kind.WORKING: re.compile(r"working[_ -]memory.*"),
}

_DAY = re.compile(r"(?:[a-z]+[-_ ])?((?:19|20)\d\d)(?:[-_. ](\d\d?)[-_. ](\d\d?)|(\d\d)(\d\d))(?!\d)")
_DAY_LAST = re.compile(r"(?:[a-z]+[-_ ])?(\d\d?)[-_.](\d\d?)[-_.](20\d\d)(?!\d)")
_OTHER_DATE = re.compile(r"(?:[a-z]+[-_ ])?(?:\d\d?[-_.]\d\d?[-_.]20\d\d(?!\d)|20\d\d(?:[-_.]w?\d|$))")
_LABEL = re.compile(r"(?:session[-_ ]?)?((neg|-)?([0-9]{1,5})(bis|ter|quater|[a-z])?)(?![^\W_])")


def lies_within(path: str, places: Iterable[str]) -> bool:
    """Whether the path is one of these files, or is below one of these folders."""
    return any(f"{path}/".startswith(f"{place}/") for place in places)


def markup_of(path: str) -> Markup:
    return _MARKUP_BY_EXTENSION.get(path.rpartition(".")[2].lower(), Markup.PLAIN)


def day_in_name(name: str) -> date | None:
    if match := _DAY.match(name.lower()):
        return _day(*(int(part) for part in match.groups() if part))
    days = _readings(match) if (match := _DAY_LAST.match(name.lower())) else set()
    return days.pop() if len(days) == 1 else None


def _readings(match: re.Match[str]) -> set[date]:
    first, second, year = map(int, match.groups())
    return {day for day in (_day(year, first, second), _day(year, second, first)) if day}


def _day(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None


def looks_dated(name: str) -> bool:
    """True for `2026-05` or `03-04-2026` too, which name no one day, and no session either."""
    return bool(_DAY.match(name.lower()) or _OTHER_DATE.match(name.lower().rpartition(".")[0] or name))


def label_in_name(name: str) -> SessionLabel | None:
    if looks_dated(name) or not (match := _LABEL.match(name.lower())):
        return None
    written, minus, digits, suffix = match.groups()
    return SessionLabel(-int(digits) if minus else int(digits), suffix or "", written)


def session_name(path: str) -> str:
    """The name that numbers a session file: its own, or that of its folder in `sessions/`."""
    _, found, rest = f"/{path.lower()}".rpartition("/sessions/")
    names = rest.split("/")
    return names[0] if found and label_in_name(names[0]) else names[-1]


def unread_date_warning(path: str) -> str | None:
    """For a file among logs whose name, like `03-04-2026.md`, can be read as two different days."""
    match = _DAY_LAST.match(path.rpartition("/")[2].lower())
    if match and len(_readings(match)) > 1 and (role := role_of(path)) and not role.wave:
        return f"{path} is not read as a daily log: its name can mean two days. Name it YYYY-MM-DD"
    return None


def may_hold_memory(folder: str) -> bool:
    parts = folder.lower().split("/")
    if parts[-1].startswith(SCRATCH_PREFIX):
        return False
    if parts[:2] == [AGENTS_FOLDER, WAVES_FOLDER] or parts == ["docs"] or parts[:2] == _DOCS_BANK:
        return True
    if parts[0] == AGENTS_FOLDER and len(parts) > 1 and parts[1] in FOREIGN_FOLDERS:
        return False
    return parts[0] in MEMORY_FOLDERS and parts[-1] not in (".git", "node_modules")


def is_memory(path: str) -> bool:
    """Whether it has a role. Most files of an old project are in waves, where that is quickly told."""
    lowered = path.lower()
    is_in_wave = lowered.startswith(f"{WAVES_PATH}/") and SCRATCH_PREFIX not in lowered
    return is_in_wave or role_of(path) is not None


# A server asks about the same few thousand live files at every look.
@lru_cache(maxsize=20_000)
def role_of(path: str) -> Role | None:
    """None for a file that is not memory."""
    *folders, name = path.lower().split("/")
    if any(part.startswith(SCRATCH_PREFIX) for part in (*folders, name)):
        return None
    if folders[:2] == [AGENTS_FOLDER, WAVES_FOLDER]:
        return _role_in_backup(path.split("/")[2:])
    if name.startswith(".") or not is_document(name):
        return None
    if folders[:1] == [AGENTS_FOLDER]:
        return _role_in_agents(folders[1:], name)
    if markup_of(name) is Markup.PLAIN:
        return None
    if not folders:
        return _live(kind) if (kind := _kind_of(name, _START_UP_STEMS)) else None
    if folders == ["docs"]:
        return _live(Kind.WORKING) if _kind_of(name, _START_UP_STEMS) is Kind.WORKING else None
    if folders[0] == "memory":
        return _log(name) or _log_in_folders(folders[1:], name) or _live(Kind.REFERENCE)
    return _live(Kind.WORKING) if folders[0] == "memory-bank" or folders[:2] == _DOCS_BANK else None


def _role_in_agents(folders: list[str], name: str) -> Role | None:
    if folders and folders[0] in FOREIGN_FOLDERS:
        return None
    if folders[:1] in (["sessions"], ["memory"]) and (log := _log(name)):
        return log
    if folders[:1] == ["sessions"]:
        label = label_in_name([*folders, name][1])
        return Role(Kind.SESSION, Tier.WARM, label=label) if label else _live(Kind.REFERENCE)
    if markup_of(name) is Markup.PLAIN:
        return _live(Kind.REFERENCE) if name.endswith(".txt") else None
    if not folders:
        return _live(_kind_of(name, _LEDGER_STEMS | _START_UP_STEMS) or Kind.REFERENCE)
    if folders == ["archives"] and _kind_of(name, _LEDGER_STEMS) is Kind.TASKS:
        return _live(Kind.TASKS)
    return Role(Kind.REFERENCE, Tier.COLD if folders[0] == "encyclopedies" else Tier.WARM)


def _role_in_backup(parts: list[str]) -> Role:
    """Hand-made waves are often flat, so in a wave the name alone tells the kind."""
    name = parts[-1].lower()
    if not is_document(name):
        role = _live(Kind.ATTACHMENT)
    elif label := label_in_name(session_name("/".join(parts[1:]) or name)):
        role = Role(Kind.SESSION, Tier.COLD, label=label)
    else:
        role = _log(name) or _live(_kind_of(name, _LEDGER_STEMS | _START_UP_STEMS) or Kind.REFERENCE)
    return replace(role, tier=Tier.COLD, wave=parts[0] if len(parts) > 1 else "")


def is_document(name: str) -> bool:
    """Whether a file's name is that of AsciiDoc, Markdown or plain text."""
    return markup_of(name) is not Markup.PLAIN or name.rpartition(".")[2] in _PLAIN_EXTENSIONS


def _kind_of(name: str, stems: dict[Kind, re.Pattern[str]]) -> Kind | None:
    stem = name.rpartition(".")[0]
    return next((kind for kind, pattern in stems.items() if pattern.fullmatch(stem)), None)


def _log(name: str) -> Role | None:
    return Role(Kind.LOG, Tier.WARM, day=day) if (day := day_in_name(name)) else None


def _log_in_folders(folders: list[str], name: str) -> Role | None:
    """`2026/03/13.md` or `2026-03/13.md`."""
    return _log("-".join([*folders, name])) if name.partition(".")[0].isdigit() else None


def _live(kind: Kind) -> Role:
    return Role(kind, Tier.HOT if kind in _HOT_KINDS else Tier.WARM)
