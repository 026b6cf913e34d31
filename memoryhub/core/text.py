"""Bytes to lines and back. Line numbers start at 1 everywhere, and ranges include both ends."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass

import webencodings

from memoryhub.core.errors import HubError

# Counting characters would halve the figure for Chinese and Japanese, and a tokenizer fits one model.
BYTES_PER_TOKEN = 3.5

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_CARRIAGE_RETURN_LINE = re.compile(r"[^\r]*\r|[^\r]+")
# Pasted from a terminal. Left in, it would join the next word: `31mFAILED`.
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]{0,40}[mK]")
# A picture pasted into the text. As words it would fill hundreds of passages, and a whole briefing.
_INLINE_DATA = re.compile(r"(?<=;base64,)[A-Za-z0-9+/]{200,}+={0,2}")
_UNDECODABLE = re.compile("[\udc80-\udcff]")


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def estimate_tokens(byte_count: int) -> int:
    return round(byte_count / BYTES_PER_TOKEN)


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def split_lines(text: str) -> list[str]:
    """Lines with their ends, numbered as `grep -n` would. `str.splitlines` also cuts at form feeds."""
    return (_LINE if "\n" in text else _CARRIAGE_RETURN_LINE).findall(text)


def read_lines(data: bytes) -> list[str]:
    """Decode a content into lines to read, without their ends.

    What cannot be decoded, or stored as text, becomes U+FFFD. A data URL's payload gives way to its size.
    No encoding is guessed, because a wrong guess is silent.
    """
    text, _ = webencodings.decode(data, "utf-8")
    if ";base64," in text:
        text = _INLINE_DATA.sub(lambda found: f"[{len(found[0]) * 3 // 4:,}-bytes-of-data]", text)
    text = text.replace("\0", "\ufffd")
    if "\r" in text or not text:
        lines = [line.rstrip("\r\n") for line in split_lines(text)]
    else:
        lines = text.removesuffix("\n").split("\n")
    return [_COLOUR_CODE.sub("", line) for line in lines] if "\x1b" in text else lines


def first_undecodable_line(data: bytes) -> int | None:
    """Find the number of the first line that cannot be decoded.

    NUL counts too: it is what a crash leaves, and every other byte of UTF-16 with no mark.
    """
    try:
        text, _ = webencodings.decode(data, "utf-8", errors="strict")
    except UnicodeDecodeError as error:
        return error.object.count(b"\n", 0, error.start) + 1
    return text.count("\n", 0, text.index("\0")) + 1 if "\0" in text else None


def is_text_but_for_nul(data: bytes) -> bool:
    """Tell whether NUL is all that is wrong with a content. After every other byte, it is UTF-16 instead."""
    text, _ = webencodings.decode(data, "utf-8")
    return "\ufffd" not in text and not re.search(r"(?:[^\0]\0){8}", text)


def holds_every_line(later: bytes, earlier: bytes) -> bool:
    """Tell whether a version lacks nothing that an earlier one said."""
    if later.startswith(earlier) or later.endswith(earlier):
        return True
    return {b"", *later.split(b"\n")}.issuperset(earlier.split(b"\n"))


@dataclass(frozen=True)
class EditableText:
    """A file's lines, with their ends, in a form that encodes back to the very same bytes."""

    lines: list[str]
    codec: str
    byte_order_mark: bytes

    @classmethod
    def parse(cls, data: bytes) -> "EditableText":
        try:
            text, encoding = webencodings.decode(data, "utf-8", errors="surrogateescape")
            body = text.encode(encoding.codec_info.name, "surrogateescape")
        except UnicodeError as error:
            raise HubError("it is damaged UTF-16; save it again as UTF-8") from error
        return cls(split_lines(text), encoding.codec_info.name, data[: len(data) - len(body)])

    @property
    def newline(self) -> str:
        """The end of the first line, for the lines that we add."""
        first = self.lines[0] if self.lines else ""
        return next((end for end in ("\r\n", "\r") if first.endswith(end)), "\n")

    @property
    def first_undecodable_line(self) -> int | None:
        return next((n for n, line in enumerate(self.lines, 1) if _UNDECODABLE.search(line)), None)

    def encode(self, lines: Iterable[str]) -> bytes:
        return self.byte_order_mark + "".join(lines).encode(self.codec, "surrogateescape")


def fold_name(name: str) -> str:
    """Give one spelling for `Open questions:`, `open_questions` and `openQuestions`."""
    return re.sub(r"[\s_-]", "", name).rstrip(":").casefold()


def name_as_words(name: str) -> str:
    """Turn `next_steps` or `nextSteps` into `Next steps`."""
    return re.sub(r"[_-]|(?<=[a-z])(?=[A-Z])", " ", name).capitalize()
