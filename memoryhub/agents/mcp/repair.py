"""Repairs the slips in a tool's arguments that have one meaning. The rest is left for validation to name."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Literal, get_origin

from pydantic.fields import FieldInfo

from memoryhub.agents.arguments import Arguments
from memoryhub.agents.mcp.requests import read_json
from memoryhub.core.errors import UsageError
from memoryhub.core.text import fold_name

# By a field's own name. Where a tool has an argument of the same name, that wins.
_SYNONYMS = {
    "query": "q question search search_query keywords text",
    "limit": "max max_result num_results n_results results count top_k k n",
    "min_score": "threshold score_threshold",
    "path": "file file_path file_name",
    "start": "start_line from_line first_line line_start line offset",
    "lines": "limit count max_lines num_lines line_count",
    "start_line": "from start from_line line_start line",
    "end_line": "to end to_line line_end last_line",
    "max_tokens": "tokens budget token_budget limit",
    "text": "content body note message statement",
    "title": "heading subject",
    "kind": "type category",
    "used_percentage": "percentage percent used used_percent",
}
_LAST_LINE = {fold_name(name) for name in ("end_line", *_SYNONYMS["end_line"].split())}
_WRAPPERS = ("arguments", "args", "input", "params", "parameters")
_NOTHING = ("", "null", "none", "undefined")
_RANGE = re.compile(r" *([0-9]{1,9}) *- *([0-9]{1,9}) *")


def repair(kind: type[Arguments], given: Mapping[str, Any]) -> dict[str, Any]:
    """Give arguments the names and the types that `kind` has for them."""
    fields = {field.alias or name: (name, field) for name, field in kind.model_fields.items()}
    names = {
        fold_name(synonym): public
        for public, (name, _) in fields.items()
        for synonym in _SYNONYMS.get(name, "").split()
    }
    names |= {fold_name(each): public for public, (name, _) in fields.items() for each in (name, public)}

    repaired: dict[str, Any] = {}
    for sent, value in _unwrapped(given).items():
        name = names.get(fold_name(sent), sent)
        if name in fields and (value := _as_type(value, *fields[name])) is None:
            continue
        if repaired.setdefault(name, value) != value:
            raise UsageError(f"`{name}` was given twice, the second time as `{sent[:100]}`. Send it once.")
    return repaired


def parsed(value: Any) -> Any:
    """Give the object or the list that a JSON string holds, or else the value as it is."""
    with suppress(ValueError):
        if isinstance(value, str) and isinstance(inner := parsed(read_json(value)), dict | list):
            return inner
    return value


def as_text(value: Any) -> Any:
    """Give a number or a list of lines as text, and any other value as it is."""
    if isinstance(value, list) and all(type(line) in (str, int, float) for line in value):
        return "\n".join(map(str, value))
    return str(value) if type(value) in (int, float) else value


def with_line_count(given: dict[str, Any]) -> dict[str, Any]:
    """Turn a range or a last line into `from` and `lines`."""
    given = dict(given)
    if isinstance(lines := given.get("lines"), str) and (span := _RANGE.fullmatch(lines)):
        first, last = map(int, span.groups())
        if _number(given.setdefault("from", first)) == first:
            given["lines"] = last - max(first, 1) + 1
    if _number(given.get("from")) == 0:
        given["from"] = 1
    for name in [name for name in given if fold_name(name) in _LAST_LINE]:
        start, end = _number(given.get("from", 1)), _number(given[name])
        if start and end and end >= start:
            if _number(given.setdefault("lines", end - start + 1)) == end - start + 1:
                del given[name]
        elif given[name] is None:
            del given[name]
    return given


def _number(value: Any) -> int | None:
    return int(value) if re.fullmatch("[0-9]{1,9}", str(value)) else None


def _unwrapped(given: Mapping[str, Any]) -> Mapping[str, Any]:
    if len(given) == 1 and (name := next(iter(given))) in _WRAPPERS:
        if not isinstance(inner := parsed(given[name]), dict):
            raise UsageError("Send the arguments as one JSON object, each under its name.")
        return inner
    return given


def _as_type(value: Any, name: str, field: FieldInfo) -> Any:
    """Bring a value to its field's type. None stands for an argument that was not given."""
    if isinstance(value, list) and len(value) == 1 and not isinstance(value[0], dict | list):
        value = value[0]
    if field.annotation is str:
        # Two paths are two requests.
        return value if name == "path" else as_text(value)
    if not isinstance(value, str) or get_origin(field.annotation) is dict:
        return value
    if (word := value.strip().casefold()) in _NOTHING:
        return None
    # Validation itself reads numbers and booleans from strings.
    is_choice = get_origin(field.annotation) is Literal
    return word.removesuffix("%") if name == "used_percentage" else word if is_choice else value.strip()
