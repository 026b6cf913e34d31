"""Seeded conversations, with the records that the tools write and about their sizes.

Tool results are pieces of Python's own library, the talk is the scale benchmark's prose, and signatures,
encrypted reasoning and images are random. So the whole compresses as real conversations do.
"""

import base64
import json
import sqlite3
import sysconfig
import uuid
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.scale.prose import Prose
from memoryhub.tools.conversations.claude_code.folder_names import folder_name

Record = dict[str, Any]

_DAYS = 90
_MEAN_CALLS = 8
_FAILING_SHARE, _REMARK_SHARE, _THINKING_SHARE, _IMAGE_SHARE = 0.06, 0.35, 0.4, 0.02
_CORRECTIONS = ("No, don't do that.", "Always run the tests first.", "Let's keep it as it is.", "", "", "")
_TABLES = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS session (id text PRIMARY KEY, directory, title, time_created, time_updated);
CREATE TABLE IF NOT EXISTS message (id text PRIMARY KEY, session_id, time_created, time_updated, data);
CREATE TABLE IF NOT EXISTS part (
    id text PRIMARY KEY, message_id, session_id, time_created, time_updated, data
);
CREATE INDEX IF NOT EXISTS message_session ON message (session_id);
CREATE INDEX IF NOT EXISTS part_session ON part (session_id);
"""


class Call(NamedTuple):
    remark: str
    name: str
    arguments: dict[str, str]
    output: str
    has_failed: bool


@cache
def _sources() -> list[str]:
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    return [file.read_text(encoding="utf-8") for file in files if file.stat().st_size > 20_000]


class Writer:
    def __init__(self, home: Path, project: Path, seed: str) -> None:
        self.home, self.project = home, project
        self.prose = Prose(seed)
        self.random = self.prose.random
        self.at = datetime.now(UTC)

    def claude_code(self, size: int, *, path: Path | None = None, is_bare: bool = False) -> Path:
        """Write at least so many bytes, at the end of `path` if it is given."""
        key, start = self._start(), [] if path or is_bare else [2_000, 14_000, 8_000, 39_000, 58_000]
        path = path or self.home / ".claude/projects" / folder_name(str(self.project)) / f"{key}.jsonl"
        return _append(path, self._claude_code(path.stem, start, has_calls=not is_bare), size)

    def codex(self, size: int) -> Path:
        key = self._start()
        name = f"{self.at:%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S}-{key}.jsonl"
        return _append(self.home / ".codex/sessions" / name, self._codex(key), size)

    def opencode(self, size: int) -> None:
        key, path = f"ses_{self._start()}", self.home / ".local/share/opencode/opencode.db"
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path)) as database, database:
            database.executescript(_TABLES)
            began = self._milliseconds()
            while size > 0:
                for message, parts in self._opencode():
                    at, parent = self._milliseconds(), f"msg_{self._id()}"
                    data = _json(message | {"time": {"created": at, "completed": at}})
                    database.execute("INSERT INTO message VALUES (?,?,?,?,?)", [parent, key, at, at, data])
                    rows = [(f"prt_{n}{parent}", parent, key, at, at, _json(p)) for n, p in enumerate(parts)]
                    database.executemany("INSERT INTO part VALUES (?,?,?,?,?,?)", rows)
                    size -= len(data) + sum(len(row[-1]) for row in rows)
            row = [key, str(self.project), self.prose.say("question"), began, self._milliseconds()]
            database.execute("INSERT INTO session VALUES (?,?,?,?,?)", row)

    def _claude_code(self, key: str, start: list[int], has_calls: bool) -> Iterator[list[Record]]:
        last = None

        def entry(kind: str, **fields: Any) -> Record:
            nonlocal last
            parent, last = last, self._id()
            where = {"cwd": str(self.project), "sessionId": key, "version": "2.1.358", "gitBranch": "main"}
            own = {"type": kind, "uuid": last, "timestamp": self._time(), "userType": "external"}
            return {"parentUuid": parent, "isSidechain": False} | fields | own | where

        def reply(block: Record) -> Record:
            message = {"id": f"msg_{self._noise(18)}", "role": "assistant", "content": [block]}
            return entry("assistant", message=message | {"usage": self._usage()}, requestRef=self._id())

        while True:
            content: list[Record] = [{"type": "text", "text": self._prompt()}]
            if has_calls and self.random.random() < _IMAGE_SHARE:
                content.append({"type": "image", "source": {"type": "base64", "data": self._noise(120_000)}})
            records = [entry("user", message={"role": "user", "content": content})]
            records += [
                entry("attachment", attachment={"type": "prompt_snapshot", "text": _sources()[n][:size]})
                for n, size in enumerate(start)
            ]
            start = []
            for call in self._calls() if has_calls else ():
                hashes = [self.random.randbytes(32).hex() for _ in range(2)]
                records.append({"type": "api-request", "id": self._id(), "blobs": hashes} | self._usage())
                if self.random.random() < _THINKING_SHARE:
                    thought = {"thinking": self._talk(3), "signature": self._noise(600)}
                    records.append(reply({"type": "thinking"} | thought))
                if call.remark:
                    records.append(reply({"type": "text", "text": call.remark}))
                used = f"toolu_{self._noise(18)}"
                use = {"type": "tool_use", "id": used, "name": call.name, "input": call.arguments}
                result = {"tool_use_id": used, "type": "tool_result", "content": call.output}
                message = {"role": "user", "content": [result | {"is_error": call.has_failed}]}
                records += [reply(use), entry("user", message=message, toolUseResult={"stdout": call.output})]
            yield [*records, reply({"type": "text", "text": self._talk(10)})]

    def _codex(self, key: str) -> Iterator[list[Record]]:
        def entry(kind: str, **payload: Any) -> Record:
            return {"timestamp": self._time(), "type": kind, "payload": payload}

        def said(role: str, kind: str, text: str) -> list[Record]:
            content = [{"type": "text", "text": text}]
            return [
                entry("response_item", type="message", id=f"msg_{self._id()}", role=role, content=content),
                entry("event_msg", type="item_completed", item={"type": kind, "content": content}),
            ]

        rules = _sources()[0][:19_000]
        records = [entry("session_meta", id=key, cwd=str(self.project), base_instructions={"text": rules})]
        while True:
            records.append(entry("turn_context", turn_id=self._id(), instructions=rules[:2_000]))
            records += said("user", "UserMessage", self._prompt())
            for call in self._calls():
                if self.random.random() < _THINKING_SHARE:
                    records.append(
                        entry("response_item", type="reasoning", encrypted_content=self._noise(900))
                    )
                if call.remark:
                    records += said("assistant", "AgentMessage", call.remark)
                used, status = f"call_{self._noise(18)}", int(call.has_failed)
                use = {"name": call.name, "arguments": _json(call.arguments), "call_id": used}
                output = f"Process exited with code {status}\nOutput:\n{call.output}"
                run = {"type": "CommandExecution", "aggregated_output": call.output, "exit_code": status}
                records += [
                    entry("response_item", type="function_call", **use),
                    entry("event_msg", type="item_completed", item=run),
                    entry("response_item", type="function_call_output", call_id=used, output=output),
                    entry("event_msg", type="token_count", total=self._usage(), last=self._usage()),
                ]
            yield records + said("assistant", "AgentMessage", self._talk(10))
            records = []

    def _opencode(self) -> Iterator[tuple[Record, list[Record]]]:
        yield {"role": "user"}, [{"type": "text", "text": self._prompt()}]
        for call in self._calls():
            details = {"output": call.output, "exit": int(call.has_failed)}
            state = {
                "status": "completed",
                "input": call.arguments,
                "output": call.output,
                "metadata": details,
            }
            step = {"snapshot": self.random.randbytes(20).hex()}
            parts: list[Record] = [
                {"type": "step-start"} | step,
                *([{"type": "text", "text": call.remark}] if call.remark else []),
                {"type": "tool", "tool": call.name, "callID": self._noise(18), "state": state},
                {"type": "step-finish", "tokens": self._usage()} | step,
            ]
            yield {"role": "assistant", "tokens": self._usage()}, parts
        yield {"role": "assistant"}, [{"type": "text", "text": self._talk(10)}]

    def _calls(self) -> Iterator[Call]:
        for _ in range(int(self.random.expovariate(1 / _MEAN_CALLS))):
            file, name = f"{self.project}/{self.prose.say('file')}", self.prose.say("name")
            edit = {"file_path": file, "old_string": self._code(300), "new_string": self._code(450)}
            commands = [f"pytest -q -k {name} 2>&1 | tail -30", f'git commit -am "{self._talk(2)}"']
            tool, arguments, size = self.random.choice(
                [
                    ("Read", {"file_path": file}, 3_500),
                    ("Edit", edit, 700),
                    ("Grep", {"pattern": name}, 700),
                    *(("Bash", {"command": command}, 900) for command in commands),
                ]
            )
            remark = self._talk(2) if self.random.random() < _REMARK_SHARE else ""
            yield Call(remark, tool, arguments, self._code(size), self.random.random() < _FAILING_SHARE)

    def _code(self, median: int) -> str:
        source = self.random.choice(_sources())
        start = source.find("\n", self.random.randrange(len(source) - 5_000)) + 1
        return source[start : start + min(30_000, int(median * self.random.lognormvariate(0, 1)))]

    def _prompt(self) -> str:
        self.prose.change_subject()
        return f"{self.random.choice(_CORRECTIONS)} {self._talk(3)}".strip()

    def _talk(self, most: int) -> str:
        return " ".join(self.prose.sentence() for _ in range(self.random.randint(1, most)))

    def _usage(self) -> Record:
        kinds = ("input", "output", "cache_read_input", "cache_creation_input", "ephemeral_5m_input")
        return {f"{kind}_tokens": self.random.randrange(90_000) for kind in kinds} | {"tier": "standard"}

    def _noise(self, size: int) -> str:
        return base64.b64encode(self.random.randbytes(size)).decode()

    def _id(self) -> str:
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def _start(self) -> str:
        self.at = datetime.now(UTC) - timedelta(days=self.random.uniform(2, _DAYS))
        return self._id()

    def _time(self) -> str:
        self._milliseconds()
        return self.at.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def _milliseconds(self) -> int:
        self.at += timedelta(milliseconds=self.random.randint(1, 2_000))
        return int(self.at.timestamp() * 1000)


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _append(path: Path, rounds: Iterator[list[Record]], size: int) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        while size > 0:
            size -= file.write("".join(_json(record) + "\n" for record in next(rounds)).encode())
    return path
