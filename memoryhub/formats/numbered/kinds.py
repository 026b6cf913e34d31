"""The files of a `.agents` folder, and the paths at which they lie."""

import re
from collections.abc import Sequence

from memoryhub.core.layout import AGENTS_FOLDER, Markup, Tier, markup_of, stem_of
from memoryhub.formats.common import REFERENCE
from memoryhub.formats.kinds import Kind, MemoryFile, Sessions
from memoryhub.formats.names import day_in_name, label_in_name

SESSION = Kind(
    "session",
    "Session file",
    "Session files",
    sessions=Sessions.ONE,
    authority=2,
    grows=True,
    leaves_whole=True,
)
INDEX = Kind(
    "index",
    "Index",
    "Index",
    load_order=5,
    tier=Tier.HOT,
    sessions=Sessions.MANY,
    grows=True,
    is_measured=True,
)
HISTORY = Kind("history", "History", "Session history", sessions=Sessions.MANY, authority=1, grows=True)
# Sessions that someone moved out of the history by hand. They have pages, and never rotate.
OLD_HISTORY = Kind("old-history", "Earlier history", "Earlier histories", sessions=Sessions.MANY, authority=1)
TASKS = Kind(
    "tasks",
    "Task archive",
    "Task archives",
    load_order=6,
    tier=Tier.HOT,
    sessions=Sessions.MANY,
    authority=4,
    grows=True,
    is_measured=True,
    leaves_whole=True,
)
HANDOFF = Kind(
    "handoff",
    "Next session's brief",
    "Hand-off briefs",
    load_order=3,
    tier=Tier.HOT,
    is_handoff=True,
    is_measured=True,
)
LEDGERS = (INDEX, HISTORY, TASKS)

_STEMS = {
    INDEX: re.compile(r"index"),
    HISTORY: re.compile(r"sessions?[_-]history"),
    OLD_HISTORY: re.compile(r"sessions?[_-]history[-_. ].+"),
    TASKS: re.compile(r"completed[_-]tasks[_-]archive.*"),
    HANDOFF: re.compile(r"prompt[_-]reprise"),
}


def classify_path(path: str) -> MemoryFile | None:
    *folders, name = path.lower().split("/")
    return classify(folders, name)


def classify(folders: Sequence[str], name: str) -> MemoryFile | None:
    match folders:
        case [".agents", "sessions", *below] if not day_in_name(name):
            return _session_file([*below, name][0], name) or MemoryFile.of(REFERENCE)
        case _ if markup_of(name) is Markup.PLAIN:
            return None
        case [".agents"] if kind := _kind_named(name):
            return MemoryFile.of(kind)
        case [".agents", "archives"] if (kind := _kind_named(name)) in (TASKS, HISTORY, OLD_HISTORY):
            return MemoryFile.of(TASKS if kind is TASKS else OLD_HISTORY)
        case [".agents", "encyclopedies", *_]:
            return MemoryFile(REFERENCE, Tier.COLD)
        case [] if _kind_named(name) is HANDOFF:
            return MemoryFile.of(HANDOFF)
    return None


def classify_sealed(path: str) -> MemoryFile | None:
    _, found, rest = f"/{path}".rpartition("/sessions/")
    names = rest.split("/")
    name = names[-1]
    if session := (found and _session_file(names[0], name)) or _session_file(name, name):
        return session
    return MemoryFile.of(kind) if not day_in_name(name) and (kind := _kind_named(name)) else None


def is_rotating_folder(path: str) -> bool:
    return path.lower() in (AGENTS_FOLDER, f"{AGENTS_FOLDER}/archives", f"{AGENTS_FOLDER}/sessions")


def _session_file(numbered: str, name: str) -> MemoryFile | None:
    """Classify a file as a session's own, if it is numbered.

    `numbered` is the file's own name, or that of its folder in `sessions/`.
    """
    if not (label := label_in_name(numbered)):
        return None
    topic = "" if markup_of(name) is Markup.PLAIN else (stem_of(numbered) or numbered).lstrip("0") or "0"
    return MemoryFile(SESSION, Tier.WARM, label=label, topic=topic)


def _kind_named(name: str) -> Kind | None:
    return next((kind for kind, pattern in _STEMS.items() if pattern.fullmatch(stem_of(name))), None)
