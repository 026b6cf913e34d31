from dataclasses import dataclass
from typing import Self

from memoryhub.core.errors import UsageError
from memoryhub.core.text import BYTES_PER_TOKEN

DEFAULT_TOKENS = 6_000
# Below, there is no room to say what was left out. Above, tools cut an MCP result short.
MIN_TOKENS, MAX_TOKENS = 200, 20_000
MIN_CHARACTERS, MAX_CHARACTERS = 700, 70_000


@dataclass(frozen=True)
class Budget:
    """The size that a briefing may have, in tokens or in characters.

    Tokens are estimated from bytes, so a budget of tokens is kept in bytes, which add up exactly.
    """

    limit: int
    tokens: int | None = None

    @classmethod
    def of(cls, max_tokens: int | None = None, max_characters: int | None = None) -> Self:
        if max_characters is None:
            tokens = DEFAULT_TOKENS if max_tokens is None else max_tokens
            if not MIN_TOKENS <= tokens <= MAX_TOKENS:
                raise UsageError(f"A briefing takes from {MIN_TOKENS} to {MAX_TOKENS:,} tokens.")
            return cls(int(tokens * BYTES_PER_TOKEN), tokens)
        if max_tokens is not None:
            raise UsageError("Give the budget in tokens or in characters, not both.")
        if not MIN_CHARACTERS <= max_characters <= MAX_CHARACTERS:
            raise UsageError(f"A briefing takes from {MIN_CHARACTERS} to {MAX_CHARACTERS:,} characters.")
        return cls(max_characters)

    def measure(self, text: str) -> int:
        if self.tokens:
            return len(text.encode())
        # As the tools count them, in JavaScript, where an emoji is two.
        return len(text.encode("utf-16-le")) // 2

    def clip(self, text: str, room: int) -> str:
        """Cut a text that takes more room than this, and mark the cut."""
        if self.measure(text) <= room:
            return text
        text = text[:room]
        while text and self.measure(f"{text}…") > room:
            text = text[:-1]
        return f"{text}…"
