"""Hands out a session's rows as JSON lines that only grow: a row that has changed is given again.

A line is `{"table": …, "row": {its columns}, "of": {…}, "data": its JSON as stored}`, where `of` repeats what
a reader must know of the row's message. When messages have been deleted, a line of the table `kept` lists
the others. Each round gives what changed since the round before, in the order of the conversation.
"""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from memoryhub.tools.conversations.base import PIECE_BYTES, Piece
from memoryhub.tools.conversations.listing import digest
from memoryhub.tools.conversations.opencode.database import MESSAGE_TABLES, SESSION_TABLES, snapshot, tables

KEPT = "kept"
_LISTS = {
    "message": "SELECT 2, time_created, id, 1, '', rowid, time_updated FROM message WHERE session_id = ?",
    # Before their message, whose row tells how it ended.
    "part": """SELECT 2, coalesce(message.time_created, part.time_created), message_id, 0, part.id,
        part.rowid, part.time_updated FROM part LEFT JOIN message ON message.id = message_id
        WHERE part.session_id = ?""",
    "session_message": """SELECT 3, seq, id, 0, '', rowid, time_updated FROM session_message
        WHERE session_id = ?""",
}
_OF_MESSAGE = """SELECT json_extract(data, '$.role') AS role,
    json_type(data, '$.summary') = 'true' AS summary,
    coalesce(json_extract(data, '$.time.created'), time_created) AS created,
    json_extract(data, '$.time.completed') AS completed FROM message WHERE id = ? AND json_valid(data)"""
_ENCODER = json.JSONEncoder(separators=(",", ":"), default=lambda blob: blob.decode(errors="surrogateescape"))


class _Row(NamedTuple):
    # Its place in a round.
    order: list[Any]
    table: str
    rowid: int = 0
    updated: int = 0


@dataclass
class _Cursor:
    # What the session was like when the last whole round began, and when the one under way did.
    since: dict[str, Any] = field(default_factory=dict)
    until: dict[str, Any] = field(default_factory=dict)
    # The place of the last whole line of this round, and the size and checksum of what was given of the next.
    after: list[Any] = field(default_factory=list)
    begun: tuple[int, int] = (0, 0)


def read_session(place: Path, session: str, cursor: str) -> Iterator[Piece]:
    try:
        at, restarts = _Cursor(**json.loads(cursor or "{}")), False
    except (TypeError, ValueError):
        at, restarts = _Cursor(), True
    # A round that was broken off is followed by another, for what has changed since it began.
    for _ in range(2 if at.until else 1):
        waiting = None
        while waiting is None or at.until:
            # No connection stays open while the caller works, so opencode can tidy its log.
            with snapshot(place) as database:
                export = _Export(database, session)
                if waiting is None:
                    waiting = export.begin(at)
                data = export.piece(waiting, at)
            if data:
                yield Piece(data, _ENCODER.encode(asdict(at)), restarts)
                restarts = False


class _Export:
    def __init__(self, database: sqlite3.Connection, session: str) -> None:
        self.database, self.session, self.tables = database, session, tables(database)
        self.messages: dict[str, dict[str, Any]] = {}

    def begin(self, at: _Cursor) -> list[_Row]:
        """List the rows that this round has yet to give, the next one last."""
        rows, since = self._rows(), at.since
        at.until = at.until or self._marks(rows)
        newest = since.get("updated", -1)
        # Another change may have been made in the same millisecond as the newest.
        newest -= since.get("newest") != self._newest(rows, newest)
        changed = [row for row in rows if row.updated > newest or row.rowid > since.get(row.table, 0)]
        if since.get("sessions") != at.until["sessions"]:
            changed += [_Row([0, number], table) for number, table in enumerate(SESSION_TABLES)]
        if since and since.get("messages") != _messages(rows, since.get("last", [])):
            changed.append(_Row([1], KEPT))
        return sorted((row for row in changed if row.order > at.after), reverse=True)

    def piece(self, waiting: list[_Row], at: _Cursor) -> bytes:
        """Take lines until a piece is full, and move the cursor past them."""
        data = bytearray()
        while waiting and len(data) < PIECE_BYTES:
            line = memoryview(self._line(waiting[-1]))
            start, checksum = at.begun
            if crc32(line[:start]) != checksum:
                # The row has changed since a part of it was given, so that line is ended as it is.
                data += b"\n"
                start = 0
            end = start + PIECE_BYTES - len(data)
            data += line[start:end]
            at.begun = (end, crc32(line[:end])) if end < len(line) else (0, 0)
            if end >= len(line):
                at.after = waiting.pop().order
        if not waiting:
            data += b"\n" * bool(at.begun[0])
            at.since, at.until, at.after, at.begun = at.until, {}, [], (0, 0)
        return bytes(data)

    def _rows(self) -> list[_Row]:
        return [
            _Row([rank, _number(time), str(message), last, str(part)], table, rowid, _number(updated))
            for table in MESSAGE_TABLES
            if table in self.tables
            for rank, time, message, last, part, rowid, updated in self._select(_LISTS[table], self.session)
        ]

    def _marks(self, rows: list[_Row]) -> dict[str, Any]:
        updated = max((row.updated for row in rows), default=-1)
        last = max((row.order for row in rows if row.table != "part"), default=[])
        # An imported row keeps its old times, but has a new rowid.
        rowids = {row.table: row.rowid for row in sorted(rows, key=lambda row: row.rowid)}
        return rowids | {
            "updated": updated,
            "newest": self._newest(rows, updated),
            "last": last,
            "messages": _messages(rows, last),
            "sessions": digest([self._line(_Row([], table)) for table in SESSION_TABLES]),
        }

    def _newest(self, rows: list[_Row], updated: int) -> str:
        return digest([crc32(self._line(row)) for row in sorted(rows) if row.updated == updated])

    def _line(self, row: _Row) -> bytes:
        if row.table == KEPT:
            ids = [each.order[2] for each in self._rows() if each.table != "part"]
            return _json({"table": KEPT, "row": {"session_id": self.session, "ids": ids}}) + b"\n"
        if row.table not in self.tables:
            return b""
        if row.table in SESSION_TABLES:
            found = self._select(f"SELECT * FROM {row.table} WHERE id = ?", self.session).fetchone()
            return _json({"table": row.table, "row": dict(found)}) + b"\n" if found else b""
        query = f"SELECT *, json_valid(data) AS _is_json FROM {row.table} WHERE id = ?"
        if not (found := self._select(query, row.order[4 if row.table == "part" else 2]).fetchone()):
            return b""
        columns = dict(found)
        line = {"table": row.table, "row": columns, "of": self._message_of(row)}
        data = columns["data"]
        if not (columns.pop("_is_json") and isinstance(data, str)) or "\n" in data or "\0" in data:
            return _json(line) + b"\n"
        del columns["data"]
        return b'%b,"data":%b}\n' % (_json(line)[:-1], data.encode(errors="surrogateescape"))

    def _message_of(self, row: _Row) -> dict[str, Any]:
        """Describe the message of version 1 that a part is of, or that a row of version 2 was made from."""
        message = row.order[2]
        if row.table == "message" or "message" not in self.tables:
            return {}
        if message not in self.messages:
            self.messages[message] = dict(self._select(_OF_MESSAGE, message).fetchone() or {})
        return self.messages[message]

    def _select(self, query: str, value: object) -> sqlite3.Cursor:
        return self.database.execute(query, [value])


def _messages(rows: list[_Row], last: list[Any]) -> str:
    """Sum up which messages there are, as far as the one that was last."""
    return digest(sorted(row.order[2] for row in rows if row.table != "part" and row.order <= last))


def _number(value: object) -> int:
    return int(value) if isinstance(value, int) else 0


def _json(value: object) -> bytes:
    return _ENCODER.encode(value).encode()
