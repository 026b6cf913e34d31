"""Shortens tool calls and errors. Secrets are masked later, so no cut may leave one unrecognisable."""

import re
from typing import Any

from memoryhub.core.secrets import mask_text

IMAGE = "[Image]"
COMPACTED = "The conversation was compacted."
INTERRUPTED = "Interrupted."
REFUSED = "The tool call was refused."
REWOUND = "The conversation was taken back to an earlier point."

_MORE = "…"
_ACTION_CHARACTERS = 160
_ERROR_LINE_CHARACTERS = 400
# How many lines of a long error are kept, from its start and from its end.
_ERROR_LINES = 6
_MASKED_CHARACTERS = 2_000
_MAIN_ARGUMENTS = (
    *("command", "cmd", "pattern", "query", "url", "file_path", "filePath", "notebook_path", "path"),
    *("description", "skill", "subject", "title", "name", "question", "prompt", "message", "text"),
)
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)", re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_ROW = re.compile(r"[|│┃]|\S[,;\t]\S")
_UP_TO_A_SPACE = re.compile(r".*\s", re.DOTALL)


def is_ours(tool: str) -> bool:
    """Tell whether a tool is one of memoryhub's, whose answers only repeat the archive."""
    return "memoryhub_" in tool


def action(tool: str, arguments: Any) -> str:
    """Fold a tool call to its name and the start of its main argument."""
    argument = _main_argument(arguments).strip()
    if argument.startswith("*** Begin Patch"):
        argument = ", ".join(_PATCHED_FILE.findall(argument))
    lines = argument[: _MASKED_CHARACTERS + 1].splitlines() or [""]
    shown = shortened(lines[0], _ACTION_CHARACTERS)
    if len(lines) > 1 and not shown.endswith(_MORE):
        shown += f" {_MORE}"
    name = shortened(" ".join(tool.split()), _ACTION_CHARACTERS) or "Tool"
    return f"{name}: {shown}" if shown else name


def _main_argument(arguments: Any) -> str:
    if not isinstance(arguments, dict):
        return arguments if isinstance(arguments, str) else ""
    for name in _MAIN_ARGUMENTS:
        match arguments.get(name):
            case str(value) if value:
                return value
            case [_, "-c" | "-lc", str(script)]:
                return script
            case [*words] if words and all(isinstance(word, str) for word in words):
                return " ".join(words)
    # The name goes with the value, since it may be all that marks the value as a secret.
    for name, value in arguments.items():
        if isinstance(value, str) and value:
            return value if value.startswith("*** Begin Patch") else f"{name}={value}"
    return ""


def shortened(line: str, limit: int) -> str:
    """Cut a long line between two words, or else mask it first."""
    if len(line) <= limit:
        return line
    kept = _whole_words(line, limit)
    if not kept and len(line) <= _MASKED_CHARACTERS:
        # One long word, or a script without spaces.
        kept = mask_text(line)[:limit]
    elif kept.count('"') % 2 or kept.count("'") % 2:
        # A quoted secret may have spaces, and is known by both of its quotes.
        kept = _whole_words(mask_text(_whole_words(line, _MASKED_CHARACTERS)), limit)
    return f"{kept} {_MORE}".lstrip()


def _whole_words(line: str, limit: int) -> str:
    if len(line) <= limit:
        return line
    words = _UP_TO_A_SPACE.match(line, 0, limit + 1)
    return words[0].rstrip() if words else ""


def error(text: str) -> str:
    """Keep the first and the last lines of an error."""
    lines = _COLOUR.sub("", text).strip().splitlines()
    if len(lines) > 2 * _ERROR_LINES + 1:
        # A key's lines and a table's rows are known for secrets only by a line above, which may be cut.
        end = [] if "PRIVATE KEY" in text or "Private-Lines" in text else lines[-_ERROR_LINES:]
        lines = [*lines[:_ERROR_LINES], _MORE, *(line for line in end if not _ROW.search(line))]
    return "\n".join(shortened(line, _ERROR_LINE_CHARACTERS) for line in lines)


def questions(asked: list[Any]) -> str:
    """Write out the questions that an agent asked with a tool, and the choices that it offered."""
    lines = []
    for question in asked:
        if isinstance(question, dict):
            options = question.get("options")
            labels = [each.get("label") if isinstance(each, dict) else each for each in options or ()]
            lines.append(question.get("question") or question.get("title"))
            lines += [f"- {label}" for label in labels if isinstance(label, str)]
    return "\n".join(line for line in lines if isinstance(line, str))


def answers(given: list[Any]) -> str:
    """Write out the person's answers, of which each is a text or a list of choices."""
    choices = (answer if isinstance(answer, list) else [answer] for answer in given)
    return "\n".join(filter(None, (", ".join(c for c in each if isinstance(c, str)) for each in choices)))
