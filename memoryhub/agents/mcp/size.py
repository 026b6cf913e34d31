"""How large an answer may be, so that no agent tool cuts it."""

import json
from bisect import bisect_left
from collections.abc import Callable

from memoryhub.tools.registry import ANY_MCP_ANSWER

# A tenth is left for what a tool puts around the text.
MAX_ANSWER_BYTES = ANY_MCP_ANSWER.size * 9 // 10
MAX_ANSWER_LINES = (ANY_MCP_ANSWER.lines or MAX_ANSWER_BYTES) * 9 // 10


def fullness(text: str) -> float:
    """Give the share of an answer's room that a text takes. Codex counts it as JSON, escapes and all."""
    size = len(json.dumps(text, ensure_ascii=False).encode(errors="replace"))
    return max(size / MAX_ANSWER_BYTES, (text.count("\n") + 1) / MAX_ANSWER_LINES)


def fits(text: str) -> bool:
    return fullness(text) <= 1


def most_that_fit(total: int, write: Callable[[int], str]) -> int:
    """Give how many of `total` parts an answer can hold. `write` words the answer with that many."""
    # Tried apart, since the whole needs no words about what is missing.
    if fits(write(total)):
        return total
    return bisect_left(range(1, total), True, key=lambda number: not fits(write(number)))


def clipped(text: str) -> str:
    """Give a text as an answer can hold it: without its middle if need be, since advice comes last."""
    # A path that is not UTF-8 has surrogates, with which the SDK could not send the answer at all.
    text = text.encode(errors="replace").decode()

    def write(kept: int) -> str:
        head, tail = text[: kept - kept // 2], text[len(text) - kept // 2 :]
        return text if kept == len(text) else f"{head}\n[{len(text) - kept:,} characters left out]\n{tail}"

    return write(most_that_fit(len(text), write))
