"""Reads opencode's database without leaving a trace in its folder."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

from memoryhub.tools.conversations.base import ShelfError
from memoryhub.tools.conversations.listing import printable, state_of

# The later version's come last.
SESSION_TABLES = ("session", "session_v2")
MESSAGE_TABLES = ("message", "part", "session_message")
_WAIT_SECONDS = 0.25


@contextmanager
def snapshot(place: Path) -> Iterator[sqlite3.Connection]:
    """Open the database as it is now. What was read counts only if the block ends without a ShelfError.

    Even a read-only connection makes the `-wal` and `-shm` files, and writes to the second.
    """
    path = os.path.realpath(place)
    before, log = state_of(path), state_of(path + "-wal")
    try:
        if not os.path.isfile(path):
            raise OSError("not a plain file")
        if os.path.exists(path + "-journal") or (log and os.path.exists(path + "-shm")):
            options, takes_locks = "readonly_shm=1", True
        elif log and log[0]:
            # Only a connection that believes it is alone reads the log without a `-shm` file.
            _refuse_if_locked(path)
            options, takes_locks = "vfs=unix-none", False
        else:
            options, takes_locks = "immutable=1", False
        with closing(_connect(path, options)) as database:
            if not takes_locks:
                database.execute("PRAGMA locking_mode = EXCLUSIVE")
            database.execute("BEGIN")
            yield database
        if not takes_locks and (state_of(path) != before or (log and state_of(path + "-wal") != log)):
            raise OSError("it changed while it was being read")
    except (sqlite3.Error, OSError) as error:
        raise ShelfError(f"{printable(str(place))} cannot be read: {error}") from error


def _connect(path: str, options: str) -> sqlite3.Connection:
    address = f"file:{quote(os.fsencode(path))}?mode=ro&{options}"
    database = sqlite3.connect(address, uri=True, timeout=_WAIT_SECONDS, isolation_level=None)
    database.text_factory = lambda text: text.decode(errors="surrogateescape")
    database.row_factory = sqlite3.Row
    return database


def _refuse_if_locked(path: str) -> None:
    with closing(_connect(path, "readonly_shm=1")) as database:
        try:
            database.execute("PRAGMA schema_version")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise


def tables(database: sqlite3.Connection) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
