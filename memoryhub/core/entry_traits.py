"""What kind of statement an entry is, and which file it goes to."""

from enum import StrEnum


class EntryKind(StrEnum):
    RULE = "rule"
    LESSON = "lesson"
    DECISION = "decision"
    FACT = "fact"
    TOOL = "tool"
    IDENTITY = "identity"

    @property
    def label(self) -> str:
        return "Tool note" if self is EntryKind.TOOL else self.capitalize()


class Route(StrEnum):
    MEMORY = "memory"
    TOOLS = "tools"
    AGENTS = "agents"

    @property
    def label(self) -> str:
        return "MEMORY" if self is Route.MEMORY else f"{self.upper()}.md"
