"""Finds a text that nobody keeps any more, by the traces that it left, and puts a marker in its place."""

import hashlib
import json
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote

from memoryhub.core.errors import HubError, UsageError
from memoryhub.core.memory_block import exported_block, find_block
from memoryhub.core.memory_items import one_line
from memoryhub.core.secrets import MASK
from memoryhub.core.statements.asciidoc import write_asciidoc
from memoryhub.core.statements.markdown import write_markdown
from memoryhub.core.text import EditableText, sha256

MIN_CHARACTERS = 8
MAX_CHARACTERS = 20_000

_UTF16 = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}
# Gives each byte a 16-bit weight. Stored traces depend on it.
_WEIGHTS = hashlib.shake_128(b"memoryhub").digest(512)
_MARKUP = re.compile(r"[\\`*_]")
_DIGEST = re.compile(rb"\b[0-9a-f]{64}\b")


class Trace(NamedTuple):
    """What is kept of some bytes. The sum of their weights finds candidates, and the hash decides."""

    length: int
    weight: int
    salt: str
    digest: str

    @classmethod
    def of(cls, data: bytes) -> "Trace":
        salt = os.urandom(16).hex()
        weight = sum(int.from_bytes(_WEIGHTS[2 * byte : 2 * byte + 2], "little") for byte in data)
        return cls(len(data), weight % 2**16, salt, _salted(salt, data))


def lines_to_redact(typed: str) -> tuple[list[str], int]:
    """Give the lines of a typed text that are removed, each by itself, and how many are too short for that.

    A key's BEGIN and END lines stay: they are no secret, and give other keys away to the scanner.
    """
    if len(typed) > MAX_CHARACTERS:
        raise UsageError(f"That is over {MAX_CHARACTERS:,} characters. Give the secret alone.")
    if MASK in typed:
        raise UsageError(f"{MASK} is the marker, not the secret. Copy the secret from the file itself.")
    lines = [line for line in map(str.strip, re.split(r"[\r\n]", typed)) if line]
    lines = [line for line in dict.fromkeys(lines) if not re.fullmatch(r"-----[A-Z0-9 ]+-----", line)]
    if not (long := [line for line in lines if len(line) >= MIN_CHARACTERS and line not in MASK]):
        raise UsageError(
            f"That is too short to be told from ordinary text: give at least {MIN_CHARACTERS} characters. "
            "For a short password, give it with the word before it."
        )
    return long, len(lines) - len(long)


def traces_of(lines: Iterable[str]) -> list[Trace]:
    """Take the traces of some lines, in each form in which a file may hold them."""
    forms: set[bytes] = set()
    for line in lines:
        spellings = {line, *(unicodedata.normalize(form, line) for form in ("NFC", "NFD"))}
        # A tool call's arguments are JSON within JSON.
        for _ in range(2):
            spellings |= {
                json.dumps(one, ensure_ascii=way)[1:-1] for one in spellings for way in (True, False)
            }
        spellings |= {quote(line, safe=""), _MARKUP.sub(r"\\\g<0>", line)}
        # As a memory block escapes it.
        escaped = (write(one_line(line)).strip("+") for write in (write_markdown, write_asciidoc))
        spellings.update(form for form in escaped if len(form) >= len(line))
        forms.update(map(str.encode, spellings))
        with suppress(UnicodeEncodeError):
            forms.add(line.encode("cp1252"))
    return [Trace.of(form) for form in sorted(forms)]


class Scrubber:
    """Replaces what left these traces by the marker. No line is added or removed."""

    def __init__(self, traces: Iterable[Trace]) -> None:
        self.traces = list(traces)

    def __bool__(self) -> bool:
        return bool(self.traces)

    def content(self, data: bytes) -> bytes:
        """Scrub a file. A memory block that was as a hub wrote it stays so."""
        if not self.traces:
            return data
        codec, plain = _UTF16.get(data[:2]), data
        if codec:
            odd = len(data) % 2
            plain = data[: len(data) - odd].decode(codec, "surrogatepass").encode("utf-8", "surrogatepass")
        if (scrubbed := self._scrub(plain)) == plain:
            return data
        if b"memoryhub:begin" in plain:
            scrubbed = _signed_again(plain, scrubbed)
        if codec:
            return scrubbed.decode("utf-8", "surrogatepass").encode(codec, "surrogatepass")
        return scrubbed

    def text(self, text: str) -> str:
        if not self.traces:
            return text
        return self._scrub(text.encode("utf-8", "surrogateescape")).decode("utf-8", "surrogateescape")

    def _scrub(self, data: bytes) -> bytes:
        pieces, copied = [], 0
        for start, end in sorted(self._spans(data)):
            if start >= copied:
                pieces += [data[copied:start], MASK.encode()]
            copied = max(copied, end)
        return b"".join([*pieces, data[copied:]]) if pieces else data

    def _spans(self, data: bytes) -> Iterator[tuple[int, int]]:
        if not (traces := [trace for trace in self.traces if trace.length <= len(data)]):
            return
        import numpy as np

        sums = np.zeros(len(data) + 1, np.uint16)
        np.cumsum(
            np.frombuffer(_WEIGHTS, "<u2")[np.frombuffer(data, np.uint8)], dtype=np.uint16, out=sums[1:]
        )
        for length, weight, salt, digest in traces:
            for start in np.flatnonzero(sums[length:] - sums[:-length] == weight).tolist():
                if _salted(salt, data[start : start + length]) == digest:
                    yield start, start + length


def numbered_apart(masked: str, real: str) -> str:
    """Add a few digits of a name's hash to its marker, so that it takes no other file's name."""
    return masked.replace(MASK, f"{MASK}{sha256(real.encode())[:4]}", 1)


def with_new_checksums(listing: bytes, replaced: Mapping[str, str]) -> bytes:
    """Bring a wave's SHA256SUMS in line with contents that were replaced."""
    return _DIGEST.sub(lambda found: replaced.get(old := found[0].decode(), old).encode(), listing)


def _signed_again(before: bytes, after: bytes) -> bytes:
    with suppress(HubError):
        if exported_block(EditableText.parse(before).lines) and (
            block := find_block(EditableText.parse(after).lines)
        ):
            return after.replace(f"hash={block.signed_hash}".encode(), f"hash={block.actual_hash}".encode())
    return after


def _salted(salt: str, data: bytes) -> str:
    return hashlib.sha256(salt.encode() + data).hexdigest()
