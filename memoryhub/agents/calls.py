"""Where the agent is when it calls an MCP tool. Only a hook is told, so it leaves word for the server.

It runs before every call: import nothing slow here, and nothing of Django.
"""

import json
import os
import sys
import time
import zlib
from contextlib import suppress
from pathlib import Path

from memoryhub.core.home import data_folder
from memoryhub.core.limits import MAX_REQUEST_BYTES

# A call that the person refuses never reaches the server.
_KEPT_SECONDS = 24 * 60 * 60


def record_call() -> None:
    """Record the folder of the call on standard input. Whatever goes wrong, the call must go ahead."""
    with suppress(Exception):
        event = {} if sys.stdin.isatty() else json.loads(sys.stdin.buffer.read(MAX_REQUEST_BYTES))
        record = _record_of(event["tool_use_id"])
        data_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        record.parent.mkdir(mode=0o700, exist_ok=True)
        record.write_bytes(os.fsencode(event["cwd"]))
        for other in record.parent.iterdir():
            if time.time() - other.stat().st_mtime > _KEPT_SECONDS:
                other.unlink()


def folder_of_call(call_id: object) -> Path | None:
    """Take the folder that was recorded for a call, if any."""
    with suppress(OSError):
        if call_id and (folder := (record := _record_of(call_id)).read_bytes()):
            record.unlink()
            return Path(os.path.realpath(os.fsdecode(folder)))
    return None


def _record_of(call_id: object) -> Path:
    return data_folder() / "calls" / f"{zlib.crc32(json.dumps(call_id).encode()):08x}"
