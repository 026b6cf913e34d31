"""Makes turns of Codex's records.

It stores most things twice: as an item that the model saw, and as an event that the person saw. Only the
events tell the talk from instructions and summaries, but the oldest logs have none.

Records have no ids that last, and a fork gives its copies new times. So each turn's id is made from the
one before it, starting afresh wherever Codex gives an id to a round of work.
"""

import re
from typing import Any

from memoryhub.tools.conversations import folding
from memoryhub.tools.conversations.base import Turn, Voice
from memoryhub.tools.conversations.codex import calls
from memoryhub.tools.conversations.codex.words import is_context, own_words, texts_and_images
from memoryhub.tools.conversations.listing import digest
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

Said = tuple[Voice, str]

_BOOKKEEPING = ("world_state", "token_usage_record", "inter_agent_communication")
_NO_TURN = re.compile(
    rb'\{"timestamp":"[^"]*",(?:"ordinal":\d+,)?"type":"(?:world_state|token_usage_record'
    rb'|\w+","payload":\{"type":"(?:token_count|reasoning|agent_reasoning|additional_tools|thread_settings))'
)
_QUIET_ITEMS = ("reasoning", "additional_tools", "agent_message", "compaction", "ghost_snapshot")
_SPEAKERS = {
    **dict.fromkeys(("user", "user_message", "UserMessage"), Voice.PERSON),
    **dict.fromkeys(("assistant", "agent_message", "AgentMessage"), Voice.AGENT),
}
# Early versions count a conversation's rounds from 0.
_SHORTEST_UNIQUE_ID = 20
_REMEMBERED = 30


class CodexReading(JsonReading):
    record_start = b'{"timestamp":'

    def can_skip(self, line: bytes) -> bool:
        if self.state.get("is_subagent"):
            return True
        # After a crash, the next record goes on the same line.
        return bool(_NO_TURN.match(line)) and line.find(self.record_start, 1) < 0

    def read(self, record: Record) -> list[Turn] | None:
        kind, payload = text_at(record, "type"), record_at(record, "payload")
        said: list[Said] | None = []
        if kind == "session_meta" or (not kind and "id" in record and "instructions" in record):
            self._begin(payload or record)
        elif kind == "turn_context":
            self._begin_round(payload)
        elif kind == "compacted":
            said = [(Voice.EVENT, folding.COMPACTED)]
        elif kind == "event_msg":
            said = self._event(payload)
        elif not kind.startswith(_BOOKKEEPING):
            # The oldest logs hold bare items.
            said = self._item(payload if kind == "response_item" else record, record_at(record, "metadata"))
        if said is None:
            return None
        turns = []
        for voice, text in said:
            if text.strip():
                turns.append(turn((self.state.get("last"), text), voice, text, record.get("timestamp")))
                self.state["last"] = turns[-1].id
        return turns

    def _begin(self, meta: Record) -> None:
        # A fork's own record comes first, and then those of its originals.
        if "last" not in self.state:
            is_subagent = "subagent" in record_at(meta, "source") or meta.get("thread_source") == "subagent"
            self.state["is_subagent"] = is_subagent or "internal" in record_at(meta, "source")
        if not self.state.get("understood"):
            self.state["last"] = digest(
                meta.get("forked_from_id") or meta.get("id") or meta.get("session_id")
            )

    def _begin_round(self, payload: Record) -> None:
        given = text_at(payload, "turn_id")
        if len(given) >= _SHORTEST_UNIQUE_ID and self.state.get("round") != digest(given):
            self.state["round"] = self.state["last"] = digest(given)

    def _is_second(self, source: str, voice: Voice, text: str) -> bool:
        """Tell whether the other of the two sources has just said this. Each answers for one copy."""
        mark = digest(voice.name, text.strip())[:10]
        waiting = self.state.get("waiting", [])
        if (twin := ("item" if source == "event" else "event") + mark) in waiting:
            waiting.remove(twin)
            return True
        self.remember("waiting", source + mark, _REMEMBERED)
        return False

    def _message(self, source: str, voice: Voice, texts: list[str], images: int) -> list[Said]:
        words = list(filter(str.strip, map(own_words, texts) if voice is Voice.PERSON else texts))
        if not (words or images) or self._is_second(source, voice, "".join("".join(words).split())):
            return []
        return [(voice, "\n\n".join([*[folding.IMAGE] * images, *words]))]

    def _errors(self, source: str, errors: list[str]) -> list[Said]:
        new = (text for text in errors if text and not self._is_second(source, Voice.ERROR, text))
        return [(Voice.ERROR, text) for text in new]

    def _event(self, event: Record) -> list[Said] | None:
        item = record_at(event, "item") if event.get("type") == "item_completed" else event
        match kind := text_at(item, "type"):
            case "task_started":
                self._begin_round(event)
            case "user_message" | "agent_message" | "UserMessage" | "AgentMessage":
                texts, images = texts_and_images(item.get("message", item.get("content")))
                if item.get("kind") in ("environment_context", "user_instructions"):
                    return []
                self.state[f"has_events_of_{_SPEAKERS[kind].name}"] = True
                images += len(list_at(item, "images")) + len(list_at(item, "local_images"))
                return self._message("event", _SPEAKERS[kind], texts, images)
            case "Plan":
                return [(Voice.AGENT, text_at(item, "text"))]
            case "CommandExecution" | "exec_command_end":
                output = text_at(item, "aggregated_output")
                return self._errors("event", [calls.failed_command(item.get("exit_code"), output)])
            case "McpToolCall" if text_at(item, "server") != "memoryhub" and item.get("status") == "failed":
                reason = text_at(item, "error", "message") or text_of(
                    record_at(item, "result").get("content")
                )
                return [(Voice.ERROR, folding.error(reason))]
            case "error":
                self.state["failure"] = digest(text_at(item, "message"))
                return [(Voice.ERROR, folding.error(text_at(item, "message")))]
            case "task_complete":
                reason = text_at(item, "error", "message")
                if self.state.pop("failure", "") != digest(reason):
                    return [(Voice.ERROR, folding.error(reason))]
            case "turn_aborted":
                return [(Voice.EVENT, folding.INTERRUPTED)]
            case "thread_rolled_back":
                return [(Voice.EVENT, folding.REWOUND)]
            case "thread_name_updated":
                self.entitle(text_at(item, "thread_name"))
            case "":
                return None
        return []

    def _item(self, item: Record, metadata: Record) -> list[Said] | None:
        kind = text_at(item, "type")
        if kind == "message" or (not kind and "role" in item):
            return [] if metadata.get("compaction_output") else self._spoken_item(item)
        call = digest(item.get("call_id"))[:8]
        if kind.endswith("_call"):
            return self._call(call, *calls.name_and_arguments(item))
        if kind.endswith("_output"):
            return self._result(call, item.get("output"))
        return [] if kind in _QUIET_ITEMS else None

    def _spoken_item(self, item: Record) -> list[Said]:
        role, content = text_at(item, "role"), item.get("content")
        if role in ("developer", "system"):
            return []
        if role not in _SPEAKERS:
            raise UnknownShapeError
        kinds = list_at(item, "internal_chat_message_metadata_passthrough", "content_item_kinds")
        if role == "user" and kinds and isinstance(content, list):
            own = [
                block
                for block, kind in zip(content, kinds, strict=False)
                if kind in ("user.text", "user.image")
            ]
            return self._message("item", Voice.PERSON, *texts_and_images(own))
        if self.state.get(f"has_events_of_{_SPEAKERS[role].name}"):
            return []
        texts, images = texts_and_images(content)
        texts = [text for text in texts if role == "assistant" or not is_context(text)]
        return self._message("item", _SPEAKERS[role], texts, images)

    def _call(self, call: str, name: str, arguments: Any) -> list[Said]:
        if folding.is_ours(name):
            self.remember("ours", call, _REMEMBERED)
        if name.startswith("request_user_input") and (asked := list_at(arguments, "questions")):
            self.remember("questions", call, _REMEMBERED)
            return [(Voice.AGENT, folding.questions(asked))]
        return [(Voice.ACTION, folding.action(name, arguments))]

    def _result(self, call: str, output: Any) -> list[Said]:
        if call in self.state.get("questions", ()):
            given = record_at(parsed(text_of(output)), "answers").values()
            return [(Voice.PERSON, folding.answers([list_at(answer, "answers") for answer in given]))]
        if call in self.state.get("ours", ()):
            return []
        if isinstance(output, str) and len(output) < 200 and output.endswith("rejected by user"):
            return [(Voice.EVENT, folding.REFUSED)]
        return self._errors("item", calls.failures(output))
