"""Which files are taken for logbooks without anyone saying so."""

import re
from collections.abc import Sequence

from memoryhub.core.layout import is_document

FEWEST_ENTRIES = 3
DEEPEST_FOLDER = 3
# What they hold is old, made up, generated or someone else's.
PASSED_OVER = frozenset(
    {
        "archive",
        "archives",
        "archived",
        "old",
        "backup",
        "backups",
        "examples",
        "fixtures",
        "testdata",
        "templates",
    }
    | {"build", "dist", "target", "vendor", "third_party", "skills", "plugins"}
)
# With a word or two before it, as in claude-progress.txt.
_USUAL_NAME = re.compile(
    r"(?!.*change[-_. ]?log)(?:[^\W_]+[-_. ]){0,2}"
    r"(?:progress|(?:dev(?:elopment)?|work|sessions?|decisions?)[-_. ]?log"
    r"|journal|lessons|learnings|decisions|hand[-_. ]?off)"
    r"(?:[-_. ]?(?:learned|log|notes))?\.[a-z]+"
)


def is_usual_path(path: str) -> bool:
    *folders, name = path.lower().split("/")
    is_named = bool(_USUAL_NAME.fullmatch(name)) and is_document(name) and not name.endswith(".log")
    return is_named and len(folders) <= DEEPEST_FOLDER and PASSED_OVER.isdisjoint(folders)


def holds_entries(path: str, lines: Sequence[str]) -> bool:
    """Whether it has enough entries to be taken for a logbook, or has been rotated as one."""
    from memoryhub.formats.logbook.scan import scan_logbook

    book = scan_logbook(path, lines)
    return len(book.entries) >= FEWEST_ENTRIES or bool(book.pointers)
