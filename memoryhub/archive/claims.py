"""Claims on work, so that no two processes do the same. A claim ends with the process that holds it."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import Error, connection

# Else the claims of a machine that lost its power would last the two hours that TCP waits.
_NOTICE_DEAD_CLIENTS = "set_config('tcp_keepalives_idle', '30', false), " + (
    "set_config('tcp_keepalives_interval', '10', false), set_config('tcp_keepalives_count', '3', false)"
)


@contextmanager
def claim(name: str) -> Iterator[bool]:
    """Try to claim some work, without waiting. Gives whether that succeeded."""
    with _advisory_lock(name) if connection.vendor == "postgresql" else _file_lock(name) as is_ours:
        yield is_ours


@contextmanager
def _advisory_lock(name: str) -> Iterator[bool]:
    key = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT pg_try_advisory_lock(%s), {_NOTICE_DEAD_CLIENTS}", [key])
        is_ours = cursor.fetchone()[0]
    try:
        yield is_ours
    finally:
        if is_ours:
            # A connection that has failed has lost its locks.
            with suppress(Error), connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [key])


@contextmanager
def _file_lock(name: str) -> Iterator[bool]:
    from filelock import FileLock, Timeout

    lock = FileLock(settings.DATA_FOLDER / "claims" / name, blocking=False)
    with suppress(Timeout):
        lock.acquire()
    try:
        yield lock.is_locked
    finally:
        lock.release()
