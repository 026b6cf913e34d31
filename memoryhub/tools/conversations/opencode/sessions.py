"""Lists opencode's sessions. A subagent's session is a log of the one that started it."""

import os
import sqlite3
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from memoryhub.tools.conversations.base import MAIN_LOG, Found, Log, ShelfError
from memoryhub.tools.conversations.families import families
from memoryhub.tools.conversations.listing import digest, printable
from memoryhub.tools.conversations.opencode.database import MESSAGE_TABLES, SESSION_TABLES, snapshot, tables
from memoryhub.tools.conversations.opencode.exporting import read_session


@dataclass
class _Session:
    id: str
    parent: object = None
    folder: object = None
    created: float = 0
    updated: float = 0
    # What changes whenever one of its rows does.
    marks: list[object] = field(default_factory=list)


class _Conversation(Found):
    def __init__(self, place: Path, sessions: list[_Session]) -> None:
        self._place, self._sessions = place, sessions
        self.key = printable(sessions[0].id)
        self.signature = digest([session.marks for session in sessions])
        self.changed = max(session.updated for session in sessions) / 1e3

    def working_folder(self) -> str | None:
        folder = self._sessions[0].folder
        return folder if isinstance(folder, str) and os.path.isabs(folder) and "\0" not in folder else None

    def logs(self) -> list[Log]:
        return [
            Log(
                f"subagents/{printable(session.id)}" if number else MAIN_LOG,
                printable(session.id).replace("/", "%2F") + ".json",
                partial(read_session, self._place, session.id),
            )
            for number, session in enumerate(self._sessions)
        ]


def conversations(place: Path) -> list[Found]:
    with snapshot(place) as database:
        present = tables(database)
        if present and not (present.intersection(SESSION_TABLES) and present.intersection(MESSAGE_TABLES)):
            raise ShelfError(f"{place} is in a format that this version of memoryhub does not know")
        sessions = _sessions(database, present)
    in_order = sorted(sessions.values(), key=lambda session: (session.created, session.id))
    grouped = families({session.id: str(session.parent) for session in in_order})
    return [_Conversation(place, [sessions[key] for key in family]) for family in grouped]


def _sessions(database: sqlite3.Connection, present: set[str]) -> dict[str, _Session]:
    sessions: dict[str, _Session] = {}
    for table in filter(present.__contains__, SESSION_TABLES):
        for row in map(dict, database.execute(f"SELECT * FROM {table} WHERE typeof(id) = 'text'")):
            session = sessions.setdefault(row["id"], _Session(row["id"]))
            session.parent, session.folder = row.get("parent_id"), row.get("directory")
            session.created, session.updated = _time(row.get("time_created")), _time(row.get("time_updated"))
            session.marks.append(digest(row))
    # A session's own row is not touched when a message is. Where opencode counts a session's events, that
    # and an index tell of any change, without a pass over all the messages in the database.
    events = {}
    if "event_sequence" in present:
        events = dict(map(tuple, database.execute("SELECT aggregate_id, seq FROM event_sequence")))
    for session in sessions.values():
        session.marks.append(events.get(session.id))
        sums = "count(*), max(rowid)" + ("" if session.id in events else ", total(time_updated % 1000000007)")
        for table in filter(present.__contains__, MESSAGE_TABLES):
            query = f"SELECT {sums} FROM {table} WHERE session_id = ?"
            session.marks.append(tuple(database.execute(query, [session.id]).fetchone()))
    return sessions


def _time(value: object) -> float:
    return value if isinstance(value, int | float) else 0
