"""Recognises a project's folder under a new path, from the files that were last seen in it."""

import os
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from memoryhub.core.disk.system import digest
from memoryhub.core.layout import Kind, role_of
from memoryhub.core.snapshot import SeenFile, signature_of

_FILES_TRIED = 50
# What agents wrote. Instructions and empty ledgers may come from a template that other projects share.
_TELLING_KINDS = {Kind.SESSION, Kind.LOG, Kind.WORKING}


def is_same_folder(known: Mapping[str, SeenFile], root: Path) -> bool:
    """Whether one of the very same files is there, as after a rename. A copy never passes."""
    for path, seen in islice(known.items(), _FILES_TRIED):
        with suppress(OSError):
            if seen.signature == signature_of(os.stat(root / path)):
                return True
    return False


def holds_same_past(known: Mapping[str, SeenFile], root: Path) -> bool:
    """Whether most of the same sessions are there, as after a move to another disk. One proves nothing."""
    telling = (path for path in known if (role := role_of(path)) and role.kind in _TELLING_KINDS)
    tried = list(islice(telling, _FILES_TRIED))
    same = 0
    for path in tried:
        with suppress(OSError):
            same += digest(root / path) == known[path].sha256
    return same > max(1, len(tried) / 2)


def find_renamed(known: Mapping[str, SeenFile], gone: Path) -> Path | None:
    """The folder beside a vanished one that is the same under another name."""
    with suppress(OSError):
        folders = (path for path in sorted(gone.parent.iterdir()) if not path.is_symlink())
        return next((path for path in folders if os.path.isdir(path) and is_same_folder(known, path)), None)
    return None
