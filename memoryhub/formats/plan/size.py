"""How heavy the hot files are."""

from collections.abc import Iterable
from dataclasses import dataclass

import webencodings

from memoryhub.core.text import estimate_tokens
from memoryhub.formats.policy import Policy


@dataclass(frozen=True)
class Size:
    lines: int = 0
    bytes: int = 0

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.bytes)

    def __add__(self, other: "Size") -> "Size":
        return Size(self.lines + other.lines, self.bytes + other.bytes)

    def exceeds(self, policy: Policy, percent: int = 100) -> bool:
        return (
            self.lines * 100 > policy.max_hot_lines * percent
            or self.tokens * 100 > policy.max_hot_tokens * percent
        )

    def is_worth_cutting_from(self, before: "Size", policy: Policy) -> bool:
        """Whether a cut to this size gains enough. Else standing weight would cost a wave a session."""
        left = 100 - policy.min_cut_percent
        return (
            not self.exceeds(policy)
            or (before.lines > policy.max_hot_lines and self.lines * 100 <= before.lines * left)
            or (before.tokens > policy.max_hot_tokens and self.tokens * 100 <= before.tokens * left)
        )


def measure(contents: Iterable[bytes]) -> Size:
    """Count lines as `wc -l` does, and bytes as UTF-8 with plain line ends, however a file was saved."""
    lines = byte_count = 0
    for content in contents:
        text = webencodings.decode(content, "utf-8")[0].replace("\r\n", "\n")
        lines += text.count("\n") or text.count("\r")
        byte_count += len(text.encode())
    return Size(lines, byte_count)
