"""A demo project as a file in talks/ tells it: the `files` of its folder, and its `conversations`.

Each turn is what the `person` or the `agent` said, or a `tool` with its `input` and perhaps an `error`. They
become records in Claude Code's format, in memory: no tool's folder is read or written.
"""

import json
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from uuid import uuid4

from memoryhub.folders.conversations import Addition, Name, Parcel
from memoryhub.tools.conversations.base import MAIN_LOG

TALKS = Path(__file__).with_name("talks")
_BETWEEN_RECORDS = timedelta(seconds=40)


@dataclass(frozen=True)
class Talks:
    name: str
    files: dict[str, str]
    conversations: list[dict[str, Any]]

    def parcels(self, root: Path, now: datetime) -> Iterator[Parcel]:
        for conversation in self.conversations:
            key, at = str(uuid4()), now - timedelta(days=conversation["days_ago"])
            records = _records(conversation, at, {"sessionId": key, "cwd": str(root)})
            data = "".join(json.dumps(each, separators=(",", ":")) + "\n" for each in records).encode()
            log = Addition(MAIN_LOG, f"projects/{self.name}/{key}.jsonl", "", "end", False, data)
            yield Parcel(Name("claude-code", key), at.timestamp(), [log], signature="demo")


def read_talks() -> list[Talks]:
    return [
        Talks(file.stem, **tomllib.loads(file.read_text("utf-8"))) for file in sorted(TALKS.glob("*.toml"))
    ]


def _records(conversation: dict[str, Any], at: datetime, common: dict[str, str]) -> Iterator[dict[str, Any]]:
    parent = None
    for turn in conversation["turns"]:
        for role, block in _messages(turn):
            key, at = str(uuid4()), at + _BETWEEN_RECORDS
            place = {"uuid": key, "parentUuid": parent, "timestamp": at.isoformat()}
            yield {"type": role, "message": {"role": role, "content": [block]}, **place, **common}
            parent = key
    yield {"type": "custom-title", "customTitle": conversation["title"], **common}


def _messages(turn: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    if "person" in turn:
        yield "user", {"type": "text", "text": turn["person"]}
    elif "agent" in turn:
        yield "assistant", {"type": "text", "text": turn["agent"]}
    else:
        call, error = str(uuid4()), turn.get("error", "")
        yield "assistant", {"type": "tool_use", "id": call, "name": turn["tool"], "input": turn["input"]}
        yield "user", {"type": "tool_result", "tool_use_id": call, "content": error, "is_error": bool(error)}
