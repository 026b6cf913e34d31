"""Tells the person's own words from all else that Codex files under their name."""

import re
from typing import Any

from memoryhub.tools.conversations import folding
from memoryhub.tools.conversations.records import UnknownShapeError, list_at, parsed, text_at

_WRAPPED = re.compile(r"\s*<([a-z]+(?:_[a-z]+)+|skill|INSTRUCTIONS)\b[^>]*>.*</\1>\s*", re.DOTALL)
_MACHINE_STARTS = ("# AGENTS.md instructions", "Another language model started to solve this problem")
_AROUND_AN_IMAGE = re.compile(r"</?image(?: [^>]*)?>")
_EDITOR_STARTS = ("# Context from my IDE setup:", "# Files mentioned by the user:", "# In app browser:")
_REQUEST = re.compile(r"^## My request(?: for Codex)?:\s*", re.MULTILINE)
_REPLY = "send_user_message_question_reply"
_MACHINE_TAGS = ("<hook_prompt", "<heartbeat>", "<subagent_notification>", "<codex_delegation>")


def is_context(text: str) -> bool:
    """Tell whether a text that has no label of its kind is one that Codex gives the model of itself."""
    return text.startswith(_MACHINE_STARTS) or bool(_WRAPPED.fullmatch(text))


def own_words(text: str) -> str:
    """Take out what an editor put before the request."""
    if text.lstrip().startswith(_EDITOR_STARTS):
        text = _REQUEST.split(text, maxsplit=1)[-1]
    start = text.lstrip()
    if start.startswith(_MACHINE_TAGS) or _AROUND_AN_IMAGE.fullmatch(text):
        return ""
    if start.startswith(f"<{_REPLY}>"):
        replies = list_at(parsed(start.removeprefix(f"<{_REPLY}>").partition(f"</{_REPLY}>")[0]))
        return folding.answers([text_at(reply, "answer") for reply in replies]) or text
    return text


def texts_and_images(content: Any) -> tuple[list[str], int]:
    """Give the texts of a message, and count its images."""
    if isinstance(content, str):
        return [content], 0
    if not isinstance(content, list):
        raise UnknownShapeError
    texts = [
        block["text"] for block in content if isinstance(block, dict) and isinstance(block.get("text"), str)
    ]
    kinds = [text_at(block, "type").lower() for block in content]
    if not texts and any(not kind or kind.endswith("text") for kind in kinds):
        raise UnknownShapeError
    return texts, sum("image" in kind for kind in kinds)
