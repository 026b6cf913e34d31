from collections.abc import Iterator, Sequence

from memoryhub.formats.base import Format, SessionText
from memoryhub.formats.kinds import Kind, MemoryFile, Sessions

CONVERSATION = Kind(
    "conversation", "Conversation", "Conversations", sessions=Sessions.ONE, is_conversation=True
)
# What a tool keeps for one person: its auto memory, and their own instructions.
PERSONAL = Kind("personal", "Personal memory", "Personal memory")


class Conversations(Format):
    """Transcripts and personal files. They lie in no project's folder, so it claims no path."""

    kinds = (CONVERSATION, PERSONAL)

    def sessions(self, path: str, file: MemoryFile, lines: Sequence[str]) -> Iterator[SessionText]:
        from memoryhub.formats.conversation.transcript import read_heading, session_key
        from memoryhub.formats.facts import Facts

        if file.kind is CONVERSATION and (heading := read_heading(lines)):
            facts = Facts(heading.started.date(), CONVERSATION.label, heading.title)
            position = f"{heading.started:%F %R}"
            yield SessionText(session_key(path), heading.tool, 1, len(lines), facts, position=position)
