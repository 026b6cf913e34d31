"""Fit a conversation, or anything else that comes in whole items, into a token budget."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self, runtime_checkable

from memoryhub.core.errors import HubError
from memoryhub.core.text import estimate_tokens

Message = Mapping[str, Any]

# An image or a file costs by its size on the page, which its encoded bytes say nothing about.
MEDIA_TOKENS = 1_600
_MEDIA_TYPES = ("image", "image_url", "input_image", "input_audio", "document", "file", "input_file")


class InvalidWindowError(HubError, ValueError):
    """The messages or the budget are not of the documented shape."""


@dataclass(frozen=True)
class Fit:
    kept: frozenset[int]
    tokens: int
    over_budget: bool


def fit_budget(
    costs: Sequence[int], budget: int, *, required: Collection[int] = (), fill_gaps: bool = False
) -> Fit:
    """Choose among items, given by their costs from the most wanted to the least, and return their indexes.

    Required items are kept whatever they cost. The others are taken in order up to the first that
    does not fit or, with `fill_gaps`, past it.
    """
    kept = set(required)
    tokens = sum(costs[index] for index in kept)
    for index, cost in enumerate(costs):
        if index in kept:
            continue
        if tokens + cost <= budget:
            kept.add(index)
            tokens += cost
        elif not fill_gaps:
            break
    return Fit(frozenset(kept), tokens, over_budget=tokens > budget)


def count_tokens(text: str) -> int:
    """Estimate the tokens in a text. No text that says anything is free."""
    return max(estimate_tokens(len(text.encode(errors="replace"))), 1) if text else 0


@dataclass(frozen=True)
class WindowResult:
    """The caller's own messages, in their order. `over_budget`: what must be kept does not fit."""

    kept: list[Message]
    evicted: list[Message]
    tokens: int
    over_budget: bool


@runtime_checkable
class ContextWindowStrategy(Protocol):
    def apply(self, messages: Sequence[Message], max_tokens: int) -> WindowResult: ...


@dataclass(frozen=True)
class SlidingWindowStrategy:
    """Keeps the newest messages that fit, the latest from the user, and each tool call with its result."""

    preserve_developer_messages: bool = False
    token_counter: Callable[[str], int] = count_tokens

    @classmethod
    def preserving_developer_messages(cls, token_counter: Callable[[str], int] = count_tokens) -> Self:
        return cls(preserve_developer_messages=True, token_counter=token_counter)

    def apply(self, messages: Sequence[Message], max_tokens: int) -> WindowResult:
        _check(messages, max_tokens)
        groups = _group_tool_exchanges(messages)[::-1]
        pinned = self._pinned(messages)
        fit = fit_budget(
            [sum(self._cost(messages[index]) for index in group) for group in groups],
            max_tokens,
            required=[number for number, group in enumerate(groups) if not pinned.isdisjoint(group)],
        )
        kept = {index for number in fit.kept for index in groups[number]}
        return WindowResult(
            kept=[message for index, message in enumerate(messages) if index in kept],
            evicted=[message for index, message in enumerate(messages) if index not in kept],
            tokens=fit.tokens,
            over_budget=fit.over_budget,
        )

    def _pinned(self, messages: Sequence[Message]) -> set[int]:
        from_user = [index for index, message in enumerate(messages) if message.get("role") == "user"]
        spoken = [index for index in from_user if not _only_carries_results(messages[index])]
        pinned = set((spoken or from_user)[-1:])
        if self.preserve_developer_messages:
            for index, message in enumerate(messages):
                if message.get("role") not in ("developer", "system"):
                    break
                pinned.add(index)
        return pinned

    def _cost(self, message: Message) -> int:
        media = sum(piece is None for piece in _pieces(message))
        return self.token_counter(message_text(message)) + media * MEDIA_TOKENS


def message_text(message: Message) -> str:
    """What a message says, with its tool calls as JSON and without its images and files."""
    return "\n".join(piece for piece in _pieces(message) if piece)


def _pieces(part: object) -> Iterator[str | None]:
    """The texts in a message or a part of one, and None for each image or file."""
    if isinstance(part, str):
        yield part
    elif isinstance(part, list | tuple):
        for item in part:
            yield from _pieces(item)
    elif not isinstance(part, Mapping):
        yield "" if part is None else str(part)
    elif part.get("type") in _MEDIA_TYPES:
        source = part.get("source")
        yield source.get("data") if isinstance(source, Mapping) and source.get("type") == "text" else None
    elif "role" in part or part.get("type") in ("tool_result", "function_call_output"):
        for key in ("content", "output", "tool_calls", "function_call"):
            yield from _pieces(part.get(key))
    elif isinstance(part.get("text"), str):
        yield part["text"]
    else:
        yield json.dumps(part, ensure_ascii=False, default=str)


def _check(messages: Sequence[Message], max_tokens: int) -> None:
    if max_tokens < 0:
        raise InvalidWindowError(f"max_tokens is {max_tokens}; it must be 0 or more")
    for index, message in enumerate(messages):
        if not isinstance(message, Mapping) or not isinstance(message.get("role", message.get("type")), str):
            raise InvalidWindowError(f"messages[{index}] is not a dict with a role")


def _group_tool_exchanges(messages: Sequence[Message]) -> list[range]:
    """Runs of indexes that stay or go as one: from a call to its last result, and what lies between."""
    starts: list[int] = []
    callers: dict[str, int] = {}
    for index, message in enumerate(messages):
        # A result that names no known call answers the message before it.
        start = min((callers.get(call, max(index - 1, 0)) for call in _answered(message)), default=index)
        while starts and starts[-1] > start:
            starts.pop()
        if start == index:
            starts.append(index)
        callers.update(dict.fromkeys(_called(message), index))
    return [range(start, end) for start, end in zip(starts, [*starts[1:], len(messages)], strict=False)]


def _called(message: Message) -> list[str]:
    calls = [*_dicts(message.get("tool_calls")), *_blocks(message, "tool_use")]
    ids = [call.get("id") for call in calls]
    if message.get("type") == "function_call":
        ids.append(message.get("call_id"))
    return [str(call) for call in ids if call]


def _answered(message: Message) -> list[str]:
    if message.get("role") in ("tool", "function") or message.get("type") == "function_call_output":
        return [str(message.get("tool_call_id") or message.get("call_id"))]
    return [str(block.get("tool_use_id")) for block in _blocks(message, "tool_result")]


def _only_carries_results(message: Message) -> bool:
    """Tell whether a message holds nothing but tool results.

    Anthropic's API sends tool results in the user's role, though no person wrote them.
    """
    results = _blocks(message, "tool_result")
    return bool(results) and len(results) == len(message["content"])


def _blocks(message: Message, kind: str) -> list[Message]:
    return [block for block in _dicts(message.get("content")) if block.get("type") == kind]


def _dicts(value: object) -> list[Message]:
    return [item for item in value if isinstance(item, Mapping)] if isinstance(value, list | tuple) else []
