"""Finds the documents that hold conversations' transcripts, and the conversation of a session."""

from collections import defaultdict
from collections.abc import Iterable

from memoryhub.archive.access import Actor
from memoryhub.archive.companions import documents_at, find_companion
from memoryhub.archive.models import Conversation, Document, Project
from memoryhub.core.errors import NotFoundError
from memoryhub.formats.conversation.transcript import part_path


def paths_of(conversation: Conversation) -> list[str]:
    """List the paths of its transcript's parts, in order."""
    return [part_path(conversation.path, part) for part in range(1, conversation.parts + 1)]


def holder_id(conversation: Conversation) -> int | None:
    """Give the person whose companion holds its transcript, or None for the shared one."""
    return None if conversation.is_shared else conversation.keeper.person_id


def documents_by_companion(conversations: Iterable[Conversation]) -> dict[Project, list[Document]]:
    paths: dict[tuple[Project, int | None], list[str]] = defaultdict(list)
    for each in conversations:
        paths[each.keeper.project, holder_id(each)] += paths_of(each)
    companions = {holder: find_companion(*holder) for holder in paths}
    return {each: documents_at(each, paths[holder]) for holder, each in companions.items() if each}


def find_conversation(actor: Actor, key: str) -> Conversation:
    """Find a conversation that the actor may read, by its session's key or by the tool's own id."""
    readable = actor.conversations().select_related("keeper__project", "keeper__person")
    tool, _, number = key.rpartition("-")
    found = None
    if number.isascii() and number.isdigit() and len(number) < 10 and tool.isprintable():
        found = readable.filter(tool=tool, pk=number).first()
    if not (found := found or (readable.filter(key=key).first() if key.isprintable() else None)):
        raise NotFoundError(f"There is no conversation {key}.")
    return found
