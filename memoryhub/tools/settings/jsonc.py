"""Edit JSON that people wrote, comments and trailing commas included, and move no other byte."""

import json
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from memoryhub.core.errors import HubError
from memoryhub.core.text import read_lines

Keys = Sequence[str | int]

_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?(?:\*/|\Z))", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*+[\]}}])")
_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class JsonDocument:
    def __init__(self, text: str, newline: str = "\n", *, strict: bool = False) -> None:
        """`strict` is for a tool that ignores a file with a comment or a trailing comma."""
        self.text = text if text.strip() else "{}" + newline
        self._newline = newline
        try:
            json.loads(self.text if strict else self._plain)
        except json.JSONDecodeError as error:
            raise HubError(f"line {error.lineno} is not valid JSON ({error.msg})") from error
        except (RecursionError, ValueError) as error:
            raise HubError("it holds a value that is too large or too deeply nested") from error

    def get(self, keys: Keys) -> Any:
        """Return the value at these keys, or None if there is none."""
        start, missing = self._find(keys)
        return None if missing else _DECODER.raw_decode(self._plain, start)[0]

    def set(self, keys: Keys, value: object) -> None:
        start, missing = self._find(keys)
        if not missing:
            end = _DECODER.raw_decode(self._plain, start)[1]
            self._splice(start, end, self._format(value, self._indent_at(start)))
            return
        for key in reversed(missing[1:]):
            value = {key: value}
        self._insert(start, f"{json.dumps(missing[0])}: ", value)

    def items(self, keys: Keys) -> list[Any]:
        """The list at that place; an absent one is empty."""
        value = self.get(keys)
        if not isinstance(value, list | None):
            raise HubError(f"{'.'.join(map(str, keys))} should be a list")
        return value or []

    def append(self, keys: Keys, value: object) -> None:
        if self.items(keys) or self.get(keys) == []:
            self._insert(self._find(keys)[0], "", value)
        else:
            self.set(keys, [value])

    def remove(self, keys: Keys, ignoring: Collection[str] = ()) -> None:
        """Remove a value, and each list or object above that then has nothing but the keys in `ignoring`."""
        plain = self._plain
        parent = self._find(keys[:-1])[0]
        starts = _members(plain, parent)
        if keys[1:] and not starts.keys() - {keys[-1], *ignoring}:
            return self.remove(keys[:-1], ignoring)
        start = starts[keys[-1]]
        ends = [_DECODER.raw_decode(plain, each)[1] for each in starts.values() if each < start]
        after_previous, end = max(ends, default=parent + 1), _DECODER.raw_decode(plain, start)[1]
        first = start - len(plain[after_previous:start].lstrip(", \t\r\n"))
        comma = re.match(r"\s*,", _blank(_COMMENT, self.text)[end:])
        if comma:
            self._splice(end + comma.end() - 1, end + comma.end(), "")
        before = self.text[:first].rstrip()
        # A comment before it must keep its line end.
        self._splice(len(before) if plain[len(before) - 1].strip() else first, end, "")
        if ends and not comma:
            at = plain.index(",", after_previous)
            self._splice(at, at + 1, "")
        return None

    @property
    def _plain(self) -> str:
        """Strict JSON in which everything is at the same offset."""
        return _blank(_TRAILING_COMMA, _blank(_COMMENT, self.text))

    def _find(self, keys: Keys) -> tuple[int, Keys]:
        """Where the deepest value that exists on this path starts, and the keys that are left."""
        plain = self._plain
        start = len(plain) - len(plain.lstrip())
        for depth, key in enumerate(keys):
            if plain[start] != ("[" if isinstance(key, int) else "{"):
                raise HubError(f"{'.'.join(map(str, keys[:depth])) or 'the top level'} should be an object")
            starts = _members(plain, start)
            if key not in starts:
                return start, keys[depth:]
            start = starts[key]
        return start, ()

    def _insert(self, start: int, label: str, value: object) -> None:
        """Insert a value as the last member of the object or list at `start`."""
        plain = self._plain
        close = _DECODER.raw_decode(plain, start)[1] - 1
        after_values = len(plain[:close].rstrip())
        after_comments = len(self.text[:close].rstrip())
        has_members = after_values > start + 1
        trailing_comma = "," if "," in _blank(_COMMENT, self.text)[after_values:close] else ""
        outer = self._indent_at(start)
        if has_members and "\n" not in self.text[start:close]:
            addition = f" {label}{json.dumps(value, ensure_ascii=False)}{trailing_comma}"
        else:
            indent = outer + self._indent_unit
            addition = f"{self._newline}{indent}{label}{self._format(value, indent)}{trailing_comma}"
            if "\n" not in self.text[after_comments:close]:
                addition += self._newline + outer
        self._splice(after_comments, after_comments, addition)
        if has_members and not trailing_comma:
            self._splice(after_values, after_values, ",")

    def _splice(self, start: int, end: int, text: str) -> None:
        self.text = self.text[:start] + text + self.text[end:]

    def _format(self, value: object, indent: str) -> str:
        text = json.dumps(value, indent=self._indent_unit, ensure_ascii=False)
        return text.replace("\n", self._newline + indent)

    def _indent_at(self, offset: int) -> str:
        line = self.text[self.text.rfind("\n", 0, offset) + 1 : offset]
        return line[: len(line) - len(line.lstrip(" \t"))]

    @property
    def _indent_unit(self) -> str:
        first = re.search(r'^([ \t]+)"', self.text, re.MULTILINE)
        return first[1] if first else "  "


def read_json(file: Path, *, strict: bool = False) -> JsonDocument:
    """Read a file of settings. A missing one is empty."""
    try:
        text = "\n".join(read_lines(file.read_bytes())) if file.is_file() else ""
        return JsonDocument(text, strict=strict)
    except (HubError, OSError) as error:
        raise HubError(f"{file}: {error}") from error


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: re.sub(r"[^\n]", " ", match[0]) if match[1] else match[0], text)


def _members(plain: str, start: int) -> dict[str | int, int]:
    """Where each value of an object or list starts. Of a repeated key, the last counts."""
    found: list[tuple[Any, int]] = []
    position = start + 1
    while (gap := _BETWEEN_VALUES.match(plain, position)) and plain[gap.end()] not in "]}":
        value, position = _DECODER.raw_decode(plain, gap.end())
        found.append((value, gap.end()))
    if plain[start] == "[":
        return {index: offset for index, (_, offset) in enumerate(found)}
    return {key: offset for (key, _), (_, offset) in zip(found[::2], found[1::2], strict=True)}
