"""When a file was made. Only that tells a conversation from its fork, once both have gone on."""

import ctypes
import os
import struct
from contextlib import suppress

# Python gives no time of birth on Linux. These are from its statx(2), and the same on every processor.
_statx = getattr(ctypes.CDLL(None), "statx", None)
_AT_FDCWD, _STATX_BTIME, _RESULT_BYTES = -100, 0x800, 256
_MASK_AND_BIRTH = struct.Struct("=I76xqI")


def begun(path: str, written: int) -> int:
    """Tell when a file was begun, in nanoseconds. A copy is born anew, but may keep when it was `written`."""
    result = ctypes.create_string_buffer(_RESULT_BYTES)
    if _statx and _statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, result) == 0:
        mask, seconds, nanoseconds = _MASK_AND_BIRTH.unpack_from(result)
        return min(written, int(seconds * 10**9 + nanoseconds)) if mask & _STATX_BTIME else written
    with suppress(OSError):
        return min(written, int(getattr(os.stat(path), "st_birthtime", written) * 1e9))
    return written
