"""Reads a tool's file from where the last reading stopped, whether it has grown, moved or been compressed."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedIOBase
from stat import S_ISREG
from typing import NamedTuple
from zlib import crc32

from memoryhub.tools.conversations.base import PIECE_BYTES, GoneError, Piece, ShelfError
from memoryhub.tools.conversations.listing import printable

COMPRESSED = ".zst"
_EDGE_BYTES = 16 * 1024
_FIRST_GLANCE_BYTES = 8 * 1024
_LONGEST_FOLDER_BYTES = 8 * 1024
_FOLDER = rb'"cwd": ?("(?:[^"\\\n]|\\.)++")'


class _Cursor(NamedTuple):
    offset: int = 0
    # Of all the bytes before the offset, and of the first and the last of them.
    checksum: int = 0
    edges: int = 0
    # The file that they were read from, and when it had last been written.
    inode: int = 0
    written: int = 0


@contextmanager
def opened(path: str) -> Iterator[BufferedIOBase]:
    """Open a plain file, and unpack it if it is compressed. Any failure to read it is a ShelfError."""
    failures: tuple[type[Exception], ...] = (OSError, EOFError)
    try:
        with open(path, "rb", opener=_open_without_waiting) as file:
            if not S_ISREG(os.fstat(file.fileno()).st_mode):
                raise OSError("not a plain file")
            if not path.endswith(".jsonl" + COMPRESSED):
                yield file
                return
            from memoryhub.core.packing import zstd

            failures += (zstd.ZstdError,)
            with zstd.ZstdFile(file) as unpacked:
                yield unpacked
    except failures as error:
        reason = getattr(error, "strerror", None) or error
        failure = GoneError if isinstance(error, FileNotFoundError) else ShelfError
        raise failure(f"{printable(path)} cannot be read: {reason}") from error


def _open_without_waiting(path: str, flags: int) -> int:
    # It may have become a link or a pipe since it was listed.
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)


def read_file(path: str, cursor: str) -> Iterator[Piece]:
    """Yield what a file holds after a cursor, or all of it again if what came before has changed."""
    with opened(path) as file:
        status = os.fstat(file.fileno())
        is_plain = not path.endswith(COMPRESSED)
        at = _parsed(cursor)
        if at and is_plain and _has_only_grown(file.fileno(), status, at):
            file.seek(at.offset)
        elif at and _checksum(file, at.offset) != at.checksum:
            at = None
            file.seek(0)
        restarts = at is None
        offset, checksum = (at or _Cursor())[:2]
        while (data := file.read(PIECE_BYTES)) or restarts:
            offset, checksum = offset + len(data), crc32(data, checksum)
            source = (_edges(file.fileno(), offset), status.st_ino, status.st_mtime_ns) if is_plain else ()
            yield Piece(data, ":".join(map(str, _Cursor(offset, checksum, *source))), restarts)
            restarts = False


def _parsed(cursor: str) -> _Cursor | None:
    try:
        return _Cursor(*map(int, cursor.split(":"))) if cursor else _Cursor()
    except (TypeError, ValueError):
        return None


def _has_only_grown(descriptor: int, status: os.stat_result, at: _Cursor) -> bool:
    """Tell, without reading it all, that this is the same file and that any writing was at its end."""
    is_longer_or_untouched = status.st_size > at.offset or status.st_mtime_ns == at.written
    return status.st_ino == at.inode and is_longer_or_untouched and _edges(descriptor, at.offset) == at.edges


def _edges(descriptor: int, offset: int) -> int:
    size = min(offset, _EDGE_BYTES)
    return crc32(os.pread(descriptor, size, 0) + os.pread(descriptor, size, offset - size))


def _checksum(file: BufferedIOBase, size: int) -> int | None:
    checksum = 0
    while size > 0 and (data := file.read(min(size, PIECE_BYTES))):
        size, checksum = size - len(data), crc32(data, checksum)
    return None if size else checksum


def folders_named(file: BufferedIOBase) -> Iterator[str]:
    """Yield the working folders that records name from here on, reading only as far as is asked for."""
    size, kept = _FIRST_GLANCE_BYTES, b""
    while data := file.read(size):
        data, end = kept + data, 0
        for match in re.finditer(_FOLDER, data):
            end = match.end()
            with suppress(ValueError):
                folder = json.loads(match[1].decode(errors="surrogateescape"))
                if os.path.isabs(folder) and b"\0" not in os.fsencode(folder):
                    yield folder
        size, kept = min(size * 4, PIECE_BYTES), data[max(end, len(data) - _LONGEST_FOLDER_BYTES) :]
