"""Requests as they come in, mended where the SDK would refuse them before any tool is called."""

import json
import os
import re
from contextlib import suppress
from io import TextIOWrapper
from typing import Any

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def read_json(text: str) -> Any:
    """Parse JSON as a model writes it, or raise ValueError.

    Half an emoji becomes a replacement character, and a string may hold a raw line end or tab.
    """
    try:
        whole = json.dumps(json.loads(text, strict=False, object_pairs_hook=_keeping_all), ensure_ascii=False)
        return json.loads(_LONE_SURROGATE.sub("\ufffd", whole))
    except RecursionError:
        raise ValueError("nested too deeply") from None


def _keeping_all(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Keep both values of a repeated key. Names are compared without spaces, so the repeat is still seen."""
    kept: dict[str, Any] = {}
    for key, value in pairs:
        while key in kept:
            key += " "
        kept[key] = value
    return kept


def mend_request(line: str) -> str:
    with suppress(ValueError):
        message = read_json(line)
        match message:
            case {"method": "tools/call", "params": {"arguments": str() | list() as arguments} as params}:
                # Wrapped, they reach the tool, which reads them or says what to send.
                params["arguments"] = {"arguments": arguments} if arguments else {}
        return json.dumps(message) + "\n"
    return line


class MendedInput(TextIOWrapper):
    """Standard input, one mended request a line."""

    def __init__(self) -> None:
        super().__init__(os.fdopen(os.dup(0), "rb"), encoding="utf-8", errors="replace")
        # A child process, such as git, must not be able to read a request.
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        return mend_request(super().readline(size))
