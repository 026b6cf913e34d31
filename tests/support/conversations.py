"""Conversations in the shapes that the tools write, in a home of the test's own.

    talk = ClaudeConversation(home, repo, at=last_week).person("Use tabs.").agent("I will.")
    talk.tool("Bash", {"command": "make"}, error="No rule to make target")

Each call writes at once and returns the conversation. Its time is `at`, or else a second after the last.
"""

import json
import os
import re
import sqlite3
import uuid
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

from memoryhub.tools.conversations.registry import SHELVES, reading_for

_numbers = count(1)


def compact_json(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def tool_environment(home):
    """The variables with which a process finds the conversations in this home."""
    return {
        "HOME": str(home),
        "CLAUDE_CONFIG_DIR": f"{home}/.claude",
        "CODEX_HOME": f"{home}/.codex",
        "OPENCODE_DB": f"{home}/.local/share/opencode/opencode.db",
    }


def shelf_in(home, tool):
    return SHELVES[tool](SHELVES[tool].usual_place({"HOME": str(home)}))


def contents_of(folder):
    """All that a reading must leave as it is."""
    paths = (path for path in Path(folder).rglob("*") if not path.is_symlink())
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in paths}


def bytes_of(log, cursor=""):
    return b"".join(piece.data for piece in log.read(cursor))


def read_lines(tool, data, seen=None):
    """The new turns in a main log, and its reading. The state goes through JSON after every line."""
    seen, turns, reading = set() if seen is None else seen, [], reading_for(tool, {})
    for line in data.split(b"\n")[:-1]:
        for turn in reading.turns(line + b"\n"):
            if turn.id not in seen:
                seen.add(turn.id)
                turns.append(turn)
        reading = reading_for(tool, json.loads(json.dumps(reading.state)))
    return turns, reading


def said_in(home, tool):
    """Each conversation's voices and texts, without the repeats, by its key."""
    seen = set()
    return {
        found.key: [
            (turn.voice.name.lower(), turn.text)
            for turn in read_lines(tool, bytes_of(found.logs()[0]), seen)[0]
        ]
        for found in shelf_in(home, tool).find()
    }


class Conversation:
    def __init__(self, home, cwd, key, at):
        self.home, self.cwd, self.key = Path(home), str(cwd), key
        self.at = at or datetime.now(UTC) - timedelta(hours=1)

    def tick(self, at=None):
        self.at = at or self.at + timedelta(seconds=1)
        return self.at.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def found(self):
        return next(each for each in shelf_in(self.home, self.tool_name).find() if each.key == self.key)

    def said(self):
        return said_in(self.home, self.tool_name)[self.key]

    def reading(self):
        return read_lines(self.tool_name, bytes_of(self.found().logs()[0]))[1]


class FileConversation(Conversation):
    def write(self, data):
        """Append bytes as they are."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            file.write(data)
        os.utime(self.path, (self.at.timestamp(),) * 2)
        return self

    def record(self, record):
        return self.write(compact_json(record).encode(errors="backslashreplace") + b"\n")

    def delete(self):
        self.path.unlink()


class ClaudeConversation(FileConversation):
    tool_name = "claude-code"

    def __init__(self, home, cwd, key=None, at=None):
        super().__init__(home, cwd, key or str(uuid.uuid4()), at)
        self.folder = self.home / ".claude/projects" / re.sub(r"[^a-zA-Z0-9]", "-", self.cwd)
        self.path = self.folder / f"{self.key}.jsonl"
        self.last = None
        if not self.path.exists():
            self.record({"type": "mode", "mode": "normal", "sessionId": self.key})

    def entry(self, kind, at=None, **fields):
        """Append a record that follows the last one."""
        parent, self.last = self.last, str(uuid.uuid4())
        start = {"parentUuid": parent, "isSidechain": False}
        end = {"timestamp": self.tick(at), "cwd": self.cwd, "sessionId": self.key, "version": "2.1.358"}
        first = {"attachment": fields.pop("attachment")} if "attachment" in fields else {}
        return self.record(start | first | {"type": kind} | fields | {"uuid": self.last} | end)

    def person(self, content, at=None, **fields):
        return self.entry("user", at, message={"role": "user", "content": content}, **fields)

    def agent(self, content, at=None, **fields):
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        message = {"id": f"msg_{next(_numbers)}", "role": "assistant", "model": "stand-in", "content": blocks}
        return self.entry("assistant", at, message=message, **fields)

    def tool(self, name="Bash", arguments=None, output="", error=None, at=None, details=None):
        call = f"toolu_{next(_numbers)}"
        self.agent([{"type": "tool_use", "id": call, "name": name, "input": arguments or {}}], at)
        result = {
            "tool_use_id": call,
            "type": "tool_result",
            "content": error or output,
            "is_error": bool(error),
        }
        return self.person([result], toolUseResult=details or {"stdout": output})

    def briefing(self, text):
        return self.entry("attachment", attachment={"type": "hook_success", "content": text})

    def compact(self, summary="What was said so far.", at=None):
        self.entry("system", at, subtype="compact_boundary", content="Conversation compacted")
        return self.person(summary, isCompactSummary=True)

    def title(self, title):
        return self.record({"type": "custom-title", "customTitle": title, "sessionId": self.key})

    def fork(self, key=None):
        copy = ClaudeConversation(self.home, self.cwd, key, self.at + timedelta(seconds=1))
        copy.last = self.last
        return copy.write(self.path.read_bytes().replace(self.key.encode(), copy.key.encode()))

    def side_file(self, name, text):
        """Write a file such as `subagents/agent-1.jsonl` or `tool-results/1.txt`."""
        return self._put(self.folder / self.key / name, text)

    def auto_memory(self, name, text):
        return self._put(self.folder / "memory" / name, text)

    def _put(self, path, text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return self


class CodexConversation(FileConversation):
    tool_name = "codex"

    def __init__(self, home, cwd, key=None, at=None, **meta):
        super().__init__(home, cwd, key or str(uuid.uuid4()), at)
        name = f"{self.at:%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S}-{self.key}.jsonl"
        self.path = self.home / ".codex/sessions" / name
        self.entry("session_meta", {"id": self.key, "cwd": self.cwd, "source": "cli"} | meta, self.at)

    def entry(self, kind, payload, at=None):
        return self.record({"timestamp": self.tick(at), "type": kind, "payload": payload})

    def event(self, kind, at=None, **fields):
        return self.entry("event_msg", {"type": kind} | fields, at)

    def item(self, kind, at=None, **fields):
        return self.entry("response_item", {"type": kind} | fields, at)

    def message(self, role, text, kind=None, at=None):
        """Append only the item that the model saw."""
        labels = (
            {"internal_chat_message_metadata_passthrough": {"content_item_kinds": [kind]}} if kind else {}
        )
        block = {"type": "output_text" if role == "assistant" else "input_text", "text": text}
        return self.item("message", at, role=role, content=[block], **labels)

    def person(self, text, at=None):
        self.event("task_started", at, turn_id=str(uuid.uuid4())).message("user", text, "user.text", self.at)
        item = {"type": "UserMessage", "content": [{"type": "text", "text": text}]}
        return self.event("item_completed", self.at, item=item)

    def agent(self, text, at=None):
        item = {"type": "AgentMessage", "content": [{"type": "Text", "text": text}]}
        return self.event("item_completed", at, item=item).message("assistant", text, "unknown", self.at)

    def tool(self, name="exec_command", arguments=None, output="", error=None, at=None):
        call = f"call_{next(_numbers)}"
        self.item("function_call", at, name=name, arguments=compact_json(arguments or {}), call_id=call)
        result = (
            f"Wall time: 0.1 seconds\nProcess exited with code {int(bool(error))}\nOutput:\n{error or output}"
        )
        return self.item("function_call_output", call_id=call, output=result)

    def briefing(self, text):
        return self.message("developer", text, "hooks.additional_context")

    def compact(self, summary="What was said so far.", at=None):
        return self.entry("compacted", {"message": summary, "replacement_history": []}, at)

    def title(self, title):
        return self.event("thread_name_updated", thread_name=title)

    def fork(self, key=None):
        """Copy the records with new times, as versions without shared history do."""
        later = self.at + timedelta(seconds=1)
        copy = CodexConversation(self.home, self.cwd, key, later, forked_from_id=self.key)
        for record in map(json.loads, self.path.read_bytes().splitlines()):
            copy.entry(record["type"], record["payload"], later)
        return copy


_ROW = "id text PRIMARY KEY, session_id text, time_created integer, time_updated integer, data text"
_SESSION = (
    "id text PRIMARY KEY, project_id text, parent_id text, slug text, directory text, title text,"
    " version text, time_created integer, time_updated integer"
)


class OpencodeConversation(Conversation):
    """In the tables of version 1."""

    tool_name = "opencode"
    session_table = "session"
    tables = {
        "session": _SESSION,
        "message": _ROW,
        "part": f"message_id text, {_ROW}",
        "session_message": f"type text, seq integer, {_ROW}",
    }

    def __init__(self, home, cwd, key=None, at=None, parent=None):
        super().__init__(home, cwd, key or f"ses_{uuid.uuid4().hex}", at)
        self.path = Path(tool_environment(home)["OPENCODE_DB"])
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.database() as database:
            database.execute("PRAGMA journal_mode = WAL")
            for table, columns in self.tables.items():
                database.execute(f"CREATE TABLE IF NOT EXISTS {table} ({columns})")
        title = f"New session - {self.tick(self.at)}"
        row = {"project_id": "global", "slug": "calm-river", "directory": self.cwd, "version": "1.19.5"}
        self.insert(self.session_table, id=self.key, parent_id=parent, title=title, **row)

    @contextmanager
    def database(self):
        with closing(sqlite3.connect(self.path)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            yield database

    def sql(self, query, *values):
        with self.database() as database:
            return database.execute(query, values).fetchall()

    def moment(self, at=None):
        """Move the clock on. Real messages never share their millisecond with another's of the same text."""
        self.tick(at)
        self.at = self.at.replace(microsecond=next(_numbers) % 1000 * 1000)
        return self.now

    @property
    def now(self):
        return round(self.at.timestamp() * 1000)

    def insert(self, table, **row):
        row = {
            "id": f"{table[:3]}_{next(_numbers):012}",
            "time_created": self.now,
            "time_updated": self.now,
        } | row
        self.sql(
            f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", *row.values()
        )
        self.sql(f"UPDATE {self.session_table} SET time_updated = ? WHERE id = ?", self.now, self.key)
        self.last = row["id"]
        return self.last

    def update(self, table, key, data):
        query = f"UPDATE {table} SET data = ?, time_updated = ? WHERE id = ?"
        self.sql(query, compact_json(data), self.moment(), key)
        return self

    def message(self, role, *parts, at=None, **fields):
        data = {"role": role, "time": {"created": self.moment(at)}} | fields
        self.last_message = self.insert("message", session_id=self.key, data=compact_json(data))
        for part in parts:
            self.insert("part", session_id=self.key, message_id=self.last_message, data=compact_json(part))
        return self

    def person(self, text, at=None):
        return self.message("user", {"type": "text", "text": text}, at=at)

    def agent(self, text, at=None):
        return self.message(
            "assistant", {"type": "text", "text": text, "time": {"start": 1, "end": 2}}, at=at
        )

    def tool(self, name="bash", arguments=None, output="", error=None, at=None, details=None):
        state = {"status": "error", "error": error} if error else {"status": "completed", "output": output}
        state |= {"input": arguments or {}, "metadata": details or {}}
        part = {"type": "tool", "tool": name, "callID": f"call_{next(_numbers)}", "state": state}
        return self.message("assistant", part, at=at)

    def compact(self, summary="What was said so far.", at=None):
        self.message("user", {"type": "compaction", "auto": True}, at=at)
        return self.message("assistant", {"type": "text", "text": summary}, summary=True)

    def title(self, title):
        self.sql(f"UPDATE {self.session_table} SET title = ? WHERE id = ?", title, self.key)
        return self

    def fork(self, key=None):
        copy = type(self)(self.home, self.cwd, key, self.at + timedelta(seconds=1))
        for table in self.tables.keys() - {self.session_table}:
            with self.database() as database:
                database.row_factory = sqlite3.Row
                rows = database.execute(f"SELECT * FROM {table} WHERE session_id = ?", [self.key]).fetchall()
            for row in map(dict, rows):
                ids = {name: f"{row[name]}-{copy.key}" for name in ("id", "message_id") if name in row}
                copy.insert(table, **row | ids | {"session_id": copy.key})
        return copy

    def delete(self):
        for table in self.tables:
            self.sql(
                f"DELETE FROM {table} WHERE {'id' if table == self.session_table else 'session_id'} = ?",
                self.key,
            )


class Opencode2Conversation(OpencodeConversation):
    """In the tables of version 2."""

    session_table = "session_v2"
    tables = {"session_v2": _SESSION, "session_message": f"type text, seq integer, {_ROW}"}

    def message(self, kind, at=None, **fields):
        data = compact_json({"time": {"created": self.moment(at)}} | fields)
        self.last_message = self.insert(
            "session_message", session_id=self.key, type=kind, seq=next(_numbers), data=data
        )
        return self

    def person(self, text, at=None):
        return self.message("user", at, text=text)

    def agent(self, text, at=None):
        return self.message("assistant", at, content=[{"type": "text", "text": text}], finish="stop")

    def tool(self, name="shell", arguments=None, output="", error=None, at=None, details=None):
        state = {"status": "completed", "content": [{"type": "text", "text": output}]}
        if error:
            state = {"status": "error", "error": {"type": "tool.execution", "message": error}}
        state |= {"input": arguments or {}, "metadata": details or {}}
        block = {"type": "tool", "name": name, "id": f"call_{next(_numbers)}", "state": state}
        return self.message("assistant", at, content=[block], finish="tool-calls")

    def compact(self, summary="What was said so far.", at=None):
        return self.message("compaction", at, status="completed", summary=summary)


BUILDERS = {
    "claude-code": ClaudeConversation,
    "codex": CodexConversation,
    "opencode": OpencodeConversation,
    "opencode-2": Opencode2Conversation,
}
