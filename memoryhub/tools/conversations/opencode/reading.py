"""Makes turns of opencode's exported rows.

A row comes again whenever it changes, so words are given only once they are final. A fork gives its copies
new ids but keeps their times, so a turn's id is made from its message's time and its own text.
"""

import re
from collections.abc import Iterator
from typing import Any

from memoryhub.tools.conversations import folding
from memoryhub.tools.conversations.base import Turn, Voice
from memoryhub.tools.conversations.records import (
    JsonReading,
    Record,
    UnknownShapeError,
    list_at,
    parsed,
    record_at,
    text_at,
    text_of,
    turn,
)

# With what tells it from others of the same message, where its text does not.
Said = tuple[Voice, str, object]

_UNTITLED = re.compile(r"(?:New|Child) session - \d{4}-")
_QUIET_PARTS = ("reasoning", "step-start", "step-finish", "snapshot", "patch", "agent", "retry")
_QUIET_MESSAGES = ("synthetic", "system", "skill", "idle")
_REFUSAL = "The user rejected permission to use this specific tool call"
_FEEDBACK = "with the following feedback: "


class OpencodeReading(JsonReading):
    record_start = b'{"table":'

    def read(self, record: Record) -> list[Turn] | None:
        table, row, message = text_at(record, "table"), record_at(record, "row"), record_at(record, "of")
        if table in ("session", "session_v2"):
            self.state["is_subagent"] = bool(row.get("parent_id"))
            if not _UNTITLED.match(title := text_at(row, "title")):
                self.entitle(title)
            return []
        if self.state.get("is_subagent"):
            return []
        if table == "kept":
            return [turn((row, self.state.get("at")), Voice.EVENT, folding.REWOUND, None)]
        data = record_at(record.get("data") or parsed(text_at(row, "data")))
        if not data and table in ("part", "session_message"):
            raise UnknownShapeError
        at = message.get("created") or record_at(data, "time").get("created") or row.get("time_created")
        said: Iterator[Said] | list[Said] | None = None
        if table == "part":
            said = _part(data, message)
        elif table == "message":
            said = _ending(data)
        elif table == "session_message":
            # The upgrade to version 2 copies the earlier messages.
            said = [] if message else _message(text_at(row, "type"), data)
        if said is None:
            return None
        self.state["at"] = at if isinstance(at, int) else None
        return [turn((at, voice.name, mark or text), voice, text, at) for voice, text, mark in said]


def _part(part: Record, message: Record) -> Iterator[Said] | list[Said] | None:
    """Read a part of a message of version 1."""
    kind, role = text_at(part, "type"), message.get("role")
    if kind in _QUIET_PARTS or message.get("summary") or part.get("synthetic") or part.get("ignored"):
        return []
    match kind:
        case "text" if role == "user":
            return [(Voice.PERSON, _unquoted(_text(part)), None)]
        case "text" if role == "assistant":
            times = record_at(part, "time")
            is_final = not times or times.get("end") or message.get("completed")
            return [(Voice.AGENT, _text(part), None)] if is_final else []
        case "text":
            raise UnknownShapeError
        case "file":
            return [(Voice.PERSON, folding.IMAGE, None)] if role == "user" and _is_image(part) else []
        case "tool":
            return _tool(text_at(part, "tool"), text_at(part, "callID"), record_at(part, "state"))
        case "subtask":
            return [(Voice.ACTION, folding.action("task", part), None)]
        case "compaction":
            return [(Voice.EVENT, folding.COMPACTED, None)]
    return None if "text" in part or "content" in part else []


def _message(kind: str, message: Record) -> Iterator[Said] | list[Said] | None:
    """Read a message of version 2."""
    match kind:
        case "user":
            images = [folding.IMAGE for file in list_at(message, "files") if _is_image(file)]
            return [(Voice.PERSON, "\n\n".join([*images, _unquoted(_text(message))]), None)]
        case "assistant":
            return _reply(message)
        case "shell":
            return [(Voice.ACTION, folding.action("Shell", message), None)]
        case "compaction":
            is_done = message.get("status") in (None, "completed")
            return [(Voice.EVENT, folding.COMPACTED, None)] if is_done else _ending(message)
    return [] if kind in _QUIET_MESSAGES or kind.endswith("-switched") else None


def _reply(message: Record) -> Iterator[Said]:
    if not isinstance(content := message.get("content"), list):
        raise UnknownShapeError
    is_over = record_at(message, "time").get("completed") or message.get("finish") or message.get("error")
    for number, block in enumerate(content, 1):
        if text_at(block, "type") == "text" and (is_over or number < len(content)):
            yield Voice.AGENT, _text(block), None
        elif text_at(block, "type") == "tool":
            yield from _tool(text_at(block, "name"), text_at(block, "id"), record_at(block, "state"))
    yield from _ending(message)


def _ending(message: Record) -> list[Said]:
    failure = record_at(message, "error")
    kind = text_at(failure, "name") or text_at(failure, "type")
    if "abort" in kind.lower():
        return [(Voice.EVENT, folding.INTERRUPTED, None)]
    reason = text_at(failure, "data", "message") or text_at(failure, "message") or kind
    return [(Voice.ERROR, folding.error(reason), None)]


def _tool(name: str, call: str, state: Record) -> Iterator[Said]:
    if state.get("status") in ("pending", "streaming"):
        return
    if name == "question" and (asked := list_at(state, "input", "questions")):
        yield Voice.AGENT, folding.questions(asked), call
        yield Voice.PERSON, folding.answers(list_at(state, "metadata", "answers")), call
    else:
        yield Voice.ACTION, folding.action(name, state.get("input")), call
    failure = text_at(state, "error") or text_at(state, "error", "message")
    status = record_at(state, "metadata").get("exit")
    if failure.removeprefix("Error: ").startswith(_REFUSAL):
        yield Voice.EVENT, folding.REFUSED, call
        yield Voice.PERSON, failure.partition(_FEEDBACK)[2], call
    elif folding.is_ours(name):
        return
    elif failure:
        yield Voice.ERROR, folding.error(failure), call
    elif state.get("status") == "completed" and isinstance(status, int) and status:
        output = text_at(state, "output") or text_of(state.get("content"))
        yield Voice.ERROR, folding.error(f"Exit code {status}\n{output}"), call


def _text(record: Record) -> str:
    if not isinstance(text := record.get("text"), str):
        raise UnknownShapeError
    return text


def _unquoted(text: str) -> str:
    """Take off the quotes that `opencode run` puts around an argument with a space."""
    inner = text[1:-1]
    is_quoted = text[:1] == text[-1:] == '"' and " " in inner and '"' not in inner.replace('\\"', "")
    return inner.replace('\\"', '"') if is_quoted else text


def _is_image(file: Any) -> bool:
    return text_at(file, "mime").startswith("image/")
