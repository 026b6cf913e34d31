"""Reads Codex's tool calls, and finds the failures among their results."""

import re
from typing import Any

from memoryhub.tools.conversations import folding
from memoryhub.tools.conversations.records import Record, parsed, record_at, text_at, text_of

_SCRIPT_CALL = re.compile(r"\btools\.(\w+)\(")
_SCRIPT_ARGUMENT = re.compile(r'\b(?:cmd|command|query|path)"?\s*:\s*("(?:[^"\\\n]|\\.)*+")')
_SCRIPT_PATCH = re.compile(r'"\*\*\* Begin Patch(?:[^"\\\n]|\\.)*+"')
_EXIT = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,9})$", re.MULTILINE)
_FAILURES = (
    *("apply_patch verification failed", "failed to parse function arguments", "unsupported call", "error:"),
    *("exec_command failed", "write_stdin failed", "execution error", "failed in sandbox", "tool call error"),
)


def name_and_arguments(call: Record) -> tuple[str, Any]:
    """Tell what was called. For a script, that is the first tool which the script calls."""
    name = text_at(call, "namespace") + "__" if text_at(call, "namespace").startswith("mcp") else ""
    name += text_at(call, "name") or text_at(call, "type").removesuffix("_call")
    given = call.get("arguments") or call.get("input") or call.get("action")
    if not isinstance(given, str):
        return name, given
    if name == "exec" and (inner := _SCRIPT_CALL.search(given)):
        if patch := _SCRIPT_PATCH.search(given):
            return "apply_patch", parsed(patch[0])
        argument = _SCRIPT_ARGUMENT.search(given, inner.end())
        return inner[1], (argument and parsed(argument[1])) or ""
    return name, record_at(parsed(given)) or given


def failed_command(status: Any, output: str) -> str:
    is_failure = isinstance(status, int) and status != 0
    return folding.error(f"Exit code {status}\n{output}") if is_failure else ""


def failures(output: Any) -> list[str]:
    """Give the errors in a tool's result."""
    text = text_of(output)
    if text.startswith("Script failed"):
        return [folding.error(text.partition("Output:\n")[2] or text)]
    if text.startswith("Script ") and isinstance(output, list):
        return [failure for block in output[1:] if (failure := _failed_as_json(text_at(block, "text")))]
    if text.startswith(_FAILURES):
        return [folding.error(text)]
    header, _, rest = text.partition("\nOutput:\n")
    if len(header) < 400 and (status := _EXIT.search(header)):
        return [failed_command(int(status[1]), rest)]
    return [_failed_as_json(text)]


def _failed_as_json(text: str) -> str:
    if not text.startswith("{") or '"exit_code"' not in text:
        return ""
    result = record_at(parsed(text))
    status = result.get("exit_code", record_at(result, "metadata").get("exit_code"))
    return failed_command(status, text_at(result, "output"))
