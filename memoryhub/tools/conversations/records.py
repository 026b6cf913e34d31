"""What the readings of JSON lines share: parsing that never fails, and noticing a format that has changed."""

import json
import re
from abc import abstractmethod
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from memoryhub.tools.conversations.base import Reading, Turn, Voice
from memoryhub.tools.conversations.folding import shortened
from memoryhub.tools.conversations.listing import digest

Record = dict[str, Any]

_TITLE_CHARACTERS = 200
# A line above this size has its longest strings cut before it is parsed: as text it may take four times more.
_LONG_LINE_BYTES = 8 * 1024 * 1024
_LONG_STRING_BYTES = 2 * 1024 * 1024
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_SPEAKER = re.compile(
    rb'"(?:role|type|kind|speaker|author|sender|from)": ?"(?:user|human|assistant)(?:.message)?"'
)
_WORDS = re.compile(rb'"(?:text|content|message|prompt|body|parts)": ?["\[{]|: ?"\w+ \w+ \w')
_GLANCE_BYTES = 4096
_decode = json.JSONDecoder(strict=False).decode


class UnknownShapeError(Exception):
    """A record should hold what somebody said, but not in a way that we know."""


def parsed(text: str | bytes) -> Any:
    """Parse JSON, or give None."""
    try:
        return _decode(text if isinstance(text, str) else text.decode(errors="replace"))
    except (ValueError, RecursionError):
        return None


def text_at(value: Any, *keys: str) -> str:
    found = _at(value, keys)
    return found if isinstance(found, str) else ""


def record_at(value: Any, *keys: str) -> Record:
    found = _at(value, keys)
    return found if isinstance(found, dict) else {}


def list_at(value: Any, *keys: str) -> list[Any]:
    found = _at(value, keys)
    return found if isinstance(found, list) else []


def _at(value: Any, keys: Iterable[str]) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_of(content: Any) -> str:
    """Give a text, or join those of a list of blocks."""
    if isinstance(content, list):
        return "\n".join(filter(None, (text_at(block, "text") for block in content)))
    return content if isinstance(content, str) else text_at(content, "text")


def moment(value: Any) -> datetime | None:
    """Read a time in ISO form, or in milliseconds since 1970."""
    try:
        at = (
            datetime.fromisoformat(value)
            if isinstance(value, str)
            else datetime.fromtimestamp(value / 1e3, UTC)
        )
        at = at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
    except (TypeError, ValueError, OverflowError, OSError):
        return None
    return at if 2000 <= at.year < 3000 else None


def storable(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text) if "\0" in text or not text.isascii() else text


def turn(identity: object, voice: Voice, text: str, at: Any) -> Turn:
    return Turn(digest(identity), voice, storable(text.rstrip().lstrip("\r\n")), moment(at))


def _cut_if_long(string: re.Match[bytes]) -> bytes:
    start, end = string.span()
    if end - start <= _LONG_STRING_BYTES:
        return string[0]
    space = string.string.rfind(b" ", start, start + _LONG_STRING_BYTES)
    return string.string[start : max(space, start + 1)] + b' [The rest is too long to show.]"'


class JsonReading(Reading):
    """Reads a record from each line. Its state counts what it understood, and what it did not."""

    # How each record that can hold a turn starts.
    record_start = b""

    def turns(self, line: bytes) -> list[Turn]:
        if self.can_skip(line):
            return []
        if len(line) > _LONG_LINE_BYTES:
            line = _STRING.sub(_cut_if_long, line)
        record = parsed(line)
        if not isinstance(record, dict) and not (record := self._after_damage(line)):
            if line.strip(b"\0 \t\r\n"):
                self._count("damaged")
            return []
        try:
            turns = self.read(record)
        except (UnknownShapeError, TypeError, ValueError, RecursionError):
            self._count("misshapen")
            return []
        if turns is None:
            if _SPEAKER.search(line, 0, _GLANCE_BYTES):
                self._count("misshapen")
            elif _WORDS.search(line, 0, _GLANCE_BYTES):
                self._count("unknown")
            return []
        if turns := [each for each in turns if each.text]:
            self._count("understood")
        return turns

    def can_skip(self, line: bytes) -> bool:
        """Tell from a look at its bytes that a line holds no turn."""
        return False

    @abstractmethod
    def read(self, record: Record) -> list[Turn] | None:
        """Give a record's turns, or None if its type is unknown. Raises UnknownShapeError."""

    def _after_damage(self, line: bytes) -> Record:
        """Find the record that follows a byte order mark, or what a crash left of the one before."""
        starts = {line.find(b"{"), line.rfind(self.record_start)}
        return next(filter(None, (record_at(parsed(line[start:])) for start in starts if start > 0)), {})

    def _count(self, name: str) -> None:
        self.state[name] = self.state.get(name, 0) + 1

    def remember(self, name: str, value: Any, most: int) -> None:
        """Add to a list in the state, which keeps only the latest."""
        self.state[name] = [*self.state.get(name, ())[1 - most :], value]

    def entitle(self, title: str) -> None:
        if title := " ".join(title.split()):
            self.state["title"] = storable(shortened(title, _TITLE_CHARACTERS))

    @property
    def title(self) -> str:
        return str(self.state.get("title", ""))

    @property
    def problem(self) -> str:
        understood, misshapen, unknown, damaged = (
            self.state.get(name, 0) for name in ("understood", "misshapen", "unknown", "damaged")
        )
        if not understood and (misshapen or unknown or damaged):
            return "its records are in a format that this version of memoryhub does not know"
        if misshapen:
            return "some of its messages are in a format that this version of memoryhub does not know"
        return "many of its lines are not JSON records" if damaged > max(understood, 10) else ""
