"""Turns the exported rows of a session into the file that `opencode import` takes."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from memoryhub.tools.conversations.opencode.exporting import KEPT
from memoryhub.tools.conversations.records import Record, list_at, parsed, record_at, text_at

# Where its file has each of a session's columns.
_FIELDS = {
    **{name: name for name in ("id", "slug", "directory", "path", "title", "version", "agent", "cost")},
    **{f"{name}_id": f"{name}ID" for name in ("project", "workspace", "parent")},
    **{f"summary_{name}": f"summary.{name}" for name in ("additions", "deletions", "files")},
    **{f"tokens_{name}": f"tokens.{name}" for name in ("input", "output", "reasoning")},
    **{f"tokens_cache_{name}": f"tokens.cache.{name}" for name in ("read", "write")},
    **{f"time_{name}": f"time.{name}" for name in ("created", "updated", "compacting", "archived")},
    "share_url": "share.url",
}
_JSON_FIELDS = {name: name for name in ("model", "metadata", "permission", "revert")} | {
    "summary_diffs": "summary.diffs"
}


def importable(data: Iterator[bytes]) -> Iterator[bytes]:
    rows = _latest_rows(data)
    is_version_2 = bool(rows["session_v2"] or (rows["session_message"] and not rows["message"]))
    session = next(iter((rows["session_v2"] or rows["session"]).values()), {})
    yield b'{"info":%b,"messages":[' % json.dumps(_info(session, is_version_2)).encode()
    for number, message in enumerate(_messages_2(rows) if is_version_2 else _messages_1(rows)):
        yield b",\n"[not number :] + json.dumps(message).encode()
    yield b"]}\n"


def _latest_rows(data: Iterator[bytes]) -> dict[str, dict[str, Record]]:
    rows: dict[str, dict[str, Record]] = defaultdict(dict)
    for line in _lines(data):
        record = record_at(parsed(line))
        table, row = text_at(record, "table"), record_at(record, "row")
        if table == KEPT:
            kept = set(list_at(row, "ids"))
            for name in ("message", "session_message"):
                rows[name] = {key: each for key, each in rows[name].items() if key in kept}
        elif row:
            content = record.get("data") or parsed(text_at(row, "data"))
            rows[table][text_at(row, "id")] = row | {"data": record_at(content)}
    return rows


def _lines(data: Iterator[bytes]) -> Iterator[bytes]:
    begun: list[bytes] = []
    for piece in data:
        *ends, rest = piece.split(b"\n")
        for end in ends:
            yield b"".join([*begun, end])
            begun = []
        begun.append(rest)


def _info(session: Record, is_version_2: bool) -> Record:
    values: dict[str, Any] = {path: session.get(column) for column, path in _FIELDS.items()}
    values |= {path: parsed(text_at(session, column)) for column, path in _JSON_FIELDS.items()}
    if is_version_2:
        values["location.directory"] = values.pop("directory")
    info: Record = {}
    for path, value in values.items():
        if value is not None:
            *parents, name = path.split(".")
            inside = info
            for parent in parents:
                inside = inside.setdefault(parent, {})
            inside[name] = value
    return info


def _messages_1(rows: dict[str, dict[str, Record]]) -> Iterator[Record]:
    parts = defaultdict(list)
    for key, part in sorted(rows["part"].items()):
        ids = {"id": key, "sessionID": part.get("session_id"), "messageID": part.get("message_id")}
        parts[ids["messageID"]].append(part["data"] | ids)
    for row in _in_order(rows["message"], "time_created"):
        info = row["data"] | {"id": row["id"], "sessionID": row.get("session_id")}
        yield {"info": info, "parts": parts[row["id"]]}


def _messages_2(rows: dict[str, dict[str, Record]]) -> Iterator[Record]:
    for row in _in_order(rows["session_message"], "seq"):
        yield row["data"] | {"id": row["id"], "type": row.get("type")}


def _in_order(rows: dict[str, Record], column: str) -> list[Record]:
    return sorted(
        rows.values(), key=lambda row: (isinstance(row.get(column), int) and row[column], row["id"])
    )
