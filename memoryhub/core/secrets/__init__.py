"""Find secrets in text, and mask them. Nothing here uses the network.

Kingfisher knows the keys of some 490 services, but takes a third of a second to load. So rules of
our own go first, for what people write in notes and what it passes over, and it is loaded only for
a line that still holds a random-looking word. Every search is linear in the text. A finding depends
on its line alone, or else on a table's header or a private key's first line.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from memoryhub.core.secrets.paths import mask_path
from memoryhub.core.secrets.source import MASK
from memoryhub.core.text import read_lines, split_lines

__all__ = [
    "MASK",
    "RULES_VERSION",
    "Secret",
    "find_secrets",
    "mask",
    "mask_path",
    "mask_text",
    "masked_diff",
    "masked_lines",
]

# Raise this whenever the rules change, so that stored contents are scanned again.
RULES_VERSION = 2


class Secret(NamedTuple):
    """The place of a secret: `lines[line - 1][start:end]`. A private key has one for each of its lines."""

    line: int
    start: int
    end: int
    kind: str


def find_secrets(lines: Sequence[str]) -> list[Secret]:
    """Find the secrets in these lines, in order and never overlapping. The lines come without their ends."""
    # Every command loads this package, and few of them read a new text.
    from memoryhub.core.secrets.scanning import scan

    return list(map(Secret._make, scan(lines)))


def mask(lines: Sequence[str], secrets: Iterable[Secret]) -> list[str]:
    """Mask the secrets in these lines, keeping the number of lines.

    `secrets` may be plain sequences, as they come back from JSON.
    """
    pieces: dict[int, list[str]] = {}
    copied: dict[int, int] = {}
    for number, start, end, _ in sorted(secrets):
        pieces.setdefault(number, []).extend((lines[number - 1][copied.get(number, 0) : start], MASK))
        copied[number] = end
    masked = list(lines)
    for number, parts in pieces.items():
        masked[number - 1] = "".join(parts) + lines[number - 1][copied[number] :]
    return masked


def mask_text(text: str) -> str:
    lines = split_lines(text)
    return "".join(mask(lines, find_secrets([line.rstrip("\r\n") for line in lines])))


def masked_lines(content: bytes | None) -> list[str]:
    """Read and mask the lines of a content that is not stored, so whose secrets have not been found yet."""
    lines = read_lines(content or b"")
    return mask(lines, find_secrets(lines))


def masked_diff(path: str, before: bytes | None, after: bytes | None) -> Iterator[str]:
    """A unified diff. Each side is masked whole and first: a prefix, or a hunk's edge, would hide a key."""
    from memoryhub.core.diff import unified_diff

    source = "/dev/null" if before is None else f"a/{path}"
    return unified_diff(masked_lines(before), masked_lines(after), source, f"b/{path}")
