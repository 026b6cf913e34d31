"""Makes turns of Claude Code's records. A copy of a record keeps its `uuid`, so the ids come from that."""

import re
from collections.abc import Iterator
from typing import Any

from memoryhub.tools.conversations import folding
from memoryhub.tools.conversations.base import Turn, Voice
from memoryhub.tools.conversations.claude_code.words import own_words, tagged, words_of_refusal
from memoryhub.tools.conversations.listing import digest
from memoryhub.tools.conversations.records import (
    JsonReading,
    Record,
    UnknownShapeError,
    list_at,
    record_at,
    text_at,
    text_of,
    turn,
)

Said = tuple[Voice, str]

# Some of these repeat the talk.
_BOOKKEEPING = (
    *("api-request", "file-history", "queue-operation", "last-prompt", "progress", "agent-", "pr-link"),
    "content-replacement",
)
_NO_TURN = re.compile(
    rb'\{"type":"(?:%b)|\{"parentUuid":[^,]*,"isSidechain":(?:true|false,"attachment":\{"type":"(?!queued_command))'
    % "|".join(_BOOKKEEPING).encode()
)
_LONG_RESULT_BYTES = 16 * 1024
_RESULT = re.compile(rb'"message":\{"role":"user","content":\[\{"tool_use_id":"[^"]*","type":"tool_result"')
_BESIDE_A_RESULT = (b'"is_error":true', b'},{"type":"text"', b'"answers":')
# Each with its rank: the person's own title is not replaced by the tool's.
_TITLES = {"summary": ("summary", 0), "ai-title": ("aiTitle", 1), "custom-title": ("customTitle", 2)}
_PEOPLE = ("", "human", "user", "cli")
_ATTACHED = {"image": folding.IMAGE, "document": "[Document]"}
_QUIET_BLOCKS = ("thinking", "tool_result", "compaction")
_REMEMBERED_PROMPTS = 50
_REMEMBERED_CALLS = 30


class ClaudeCodeReading(JsonReading):
    record_start = b'{"parentUuid":'

    def can_skip(self, line: bytes) -> bool:
        if _NO_TURN.match(line):
            # After a crash, the next record goes on the same line.
            return line.find(self.record_start, 1) < 0
        is_long_result = len(line) > _LONG_RESULT_BYTES and _RESULT.search(line, 0, 400)
        return bool(is_long_result) and not any(mark in line for mark in _BESIDE_A_RESULT)

    def read(self, record: Record) -> list[Turn] | None:
        kind = text_at(record, "type")
        if record.get("isSidechain") is True or kind.startswith(_BOOKKEEPING):
            return []
        if kind in _TITLES:
            field, rank = _TITLES[kind]
            if rank >= self.state.get("title_rank", 0):
                self.state["title_rank"] = rank
                self.entitle(text_at(record, field))
            return []
        readers = {"user": self._user, "assistant": self._assistant, "attachment": _queued, "system": _system}
        if kind not in readers:
            return None
        at = record.get("timestamp")
        said = [(voice, text) for voice, text in readers[kind](record) if text.strip()]
        identity = text_at(record, "uuid") or (record.get("sessionId"), at, said)
        turns = [turn((identity, number), *each, at) for number, each in enumerate(said)]
        if kind == "assistant":
            self.state["reply"] = _mark(record.get("uuid"))
        elif record.get("subtype") == "compact_boundary":
            self.state["prompts"] = []
        elif kind == "user" and said and said[0][0] is Voice.PERSON and self._takes_anothers_place(record):
            turns.insert(0, turn((identity, "rewound"), Voice.EVENT, folding.REWOUND, at))
        return turns

    def _takes_anothers_place(self, record: Record) -> bool:
        """Tell whether a prompt follows the record or reply that an earlier one did, as after a rewind."""
        if not record.get("parentUuid") or "toolUseResult" in record:
            return False
        own, parent = _mark(record.get("uuid")), _mark(record["parentUuid"])
        earlier = [each.split() for each in self.state.get("prompts", ())]
        if any(own == prompt for prompt, *_ in earlier):
            return False
        self.remember("prompts", f"{own} {parent} {self.state.get('reply', '')}", _REMEMBERED_PROMPTS)
        return any(parent in followed for _, *followed in earlier)

    def _user(self, record: Record) -> Iterator[Said]:
        blocks = _blocks(record_at(record, "message").get("content"))
        results = [block for block in blocks if block.get("type") == "tool_result"]
        for result in results:
            yield from self._result(result, record)
        if _is_the_persons(record):
            # Beside a result there may be a comment of the person's, but an image there is the tool's.
            yield from _prompt([block for block in blocks if not results or block.get("type") == "text"])

    def _result(self, result: Record, record: Record) -> Iterator[Said]:
        call = _mark(result.get("tool_use_id"))
        if result.get("is_error") is not True:
            if call in self.state.get("questions", ()):
                yield Voice.PERSON, _answers(record_at(record, "toolUseResult"))
            return
        text = (
            text_of(result.get("content")).removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
        )
        if (words := words_of_refusal(text)) is not None:
            yield Voice.EVENT, folding.REFUSED
            yield Voice.PERSON, words
        elif text.startswith("[Request interrupted"):
            yield Voice.EVENT, folding.INTERRUPTED
        elif call not in self.state.get("ours", ()):
            yield Voice.ERROR, folding.error(own_words(text))

    def _assistant(self, record: Record) -> Iterator[Said]:
        blocks = _blocks(record_at(record, "message").get("content"))
        if record.get("isApiErrorMessage"):
            yield Voice.ERROR, folding.error(text_of(blocks))
        elif text_at(record, "message", "model") != "<synthetic>":
            for block in blocks:
                kind = text_at(block, "type")
                if kind.endswith("tool_use"):
                    yield from self._call(block)
                elif kind.endswith("text"):
                    yield Voice.AGENT, block["text"].removeprefix("(no content)")

    def _call(self, block: Record) -> Iterator[Said]:
        name, call = text_at(block, "name"), _mark(block.get("id"))
        if folding.is_ours(name):
            self.remember("ours", call, _REMEMBERED_CALLS)
        if name == "AskUserQuestion":
            self.remember("questions", call, _REMEMBERED_CALLS)
            yield Voice.AGENT, folding.questions(list_at(block, "input", "questions"))
        elif name == "ExitPlanMode" and (plan := text_at(block, "input", "plan")):
            yield Voice.AGENT, plan
        else:
            yield Voice.ACTION, folding.action(name, block.get("input"))


def _mark(identity: object) -> str:
    return digest(identity)[:10]


def _blocks(content: Any) -> list[Record]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    if not isinstance(content, list):
        raise UnknownShapeError
    blocks = [block for block in content if _is_known(block)]
    if not blocks and any(_may_hold_words(block) for block in content):
        raise UnknownShapeError
    return blocks


def _is_known(block: Any) -> bool:
    kind = text_at(block, "type")
    has_text = kind.endswith("text") and isinstance(block.get("text"), str)
    return has_text or kind in _ATTACHED or kind == "tool_result" or kind.endswith("tool_use")


def _may_hold_words(block: Any) -> bool:
    if not isinstance(block, dict):
        return True
    kind = text_at(block, "type")
    has_prose = any(isinstance(value, str) and " " in value for value in block.values())
    return kind == "text" or (has_prose and not kind.endswith(_QUIET_BLOCKS))


def _is_the_persons(record: Record) -> bool:
    is_marked = any(record.get(mark) for mark in ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly"))
    return not is_marked and text_at(record, "origin", "kind") in _PEOPLE


def _prompt(blocks: list[Record]) -> Iterator[Said]:
    parts = []
    for block in blocks:
        text = _ATTACHED.get(block["type"]) or own_words(text_at(block, "text"))
        if text.startswith("[Request interrupted by user"):
            yield Voice.EVENT, folding.INTERRUPTED
        elif text.lstrip().startswith(("<command-name>", "<command-message>")):
            name, words = tagged(text, "command-name"), tagged(text, "command-args")
            yield (Voice.PERSON, f"{name} {words}") if words else (Voice.ACTION, folding.action(name, ""))
        elif text.startswith("<bash-input>"):
            yield Voice.ACTION, folding.action("Shell", tagged(text, "bash-input"))
        elif text.strip():
            parts.append(
                tagged(text, "user-memory-input") if text.startswith("<user-memory-input>") else text
            )
    yield Voice.PERSON, "\n\n".join(parts)


def _answers(result: Record) -> str:
    notes = [text_at(note, "notes") for note in record_at(result, "annotations").values()]
    return folding.answers([*record_at(result, "answers").values(), *notes])


def _queued(record: Record) -> Iterator[Said]:
    """Read what the person typed while the agent worked."""
    attachment = record_at(record, "attachment")
    is_prompt = attachment.get("type") == "queued_command" and attachment.get("commandMode") in (
        None,
        "prompt",
    )
    if is_prompt and _is_the_persons(attachment):
        yield from _prompt(_blocks(attachment.get("prompt")))


def _system(record: Record) -> Iterator[Said]:
    match record.get("subtype"):
        case "compact_boundary":
            yield Voice.EVENT, folding.COMPACTED
        case "local_command" if (text := text_at(record, "content")).startswith("<command-"):
            yield from _prompt(_blocks(text))
        # It tries up to ten times, and records each.
        case "api_error" if record.get("retryAttempt") in (None, 0, 1):
            failure = record_at(record, "error")
            reason = text_at(failure, "formatted") or text_at(failure, "message")
            reason = reason or text_at(failure, "error", "error", "message")
            yield Voice.ERROR, folding.error(f"API error: {reason}" if reason else "API error")
