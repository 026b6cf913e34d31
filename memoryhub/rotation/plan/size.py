"""How heavy the hot files are."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import webencodings

from memoryhub.core.layout import MEASURED_KINDS, Tier, role_of
from memoryhub.core.text import estimate_tokens
from memoryhub.rotation.policy import Policy


@dataclass(frozen=True)
class Size:
    lines: int = 0
    bytes: int = 0

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.bytes)

    def exceeds(self, policy: Policy, percent: int = 100) -> bool:
        return (
            self.lines * 100 > policy.max_hot_lines * percent
            or self.tokens * 100 > policy.max_hot_tokens * percent
        )


def measure(contents: Iterable[bytes]) -> Size:
    """Lines as `wc -l` counts them, and bytes as UTF-8 with plain line ends, however a file was saved."""
    lines = byte_count = 0
    for content in contents:
        text = webencodings.decode(content, "utf-8")[0].replace("\r\n", "\n")
        lines += text.count("\n") or text.count("\r")
        byte_count += len(text.encode())
    return Size(lines, byte_count)


def is_measured(path: str) -> bool:
    role = role_of(path)
    return role is not None and role.kind in MEASURED_KINDS and role.tier is Tier.HOT


def measure_hot(files: Mapping[str, bytes]) -> Size:
    return measure(content for path, content in files.items() if is_measured(path))
