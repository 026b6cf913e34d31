"""Gives a conversation's exact records back, laid out as in its tool's folder."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Conversation
from memoryhub.conversations.records import load_chunks, unpacked
from memoryhub.conversations.sharing import keeper_of
from memoryhub.core.errors import HubError
from memoryhub.folders.disk.paths import explain_errors
from memoryhub.tools.conversations.registry import SHELVES


class RecordFile(NamedTuple):
    """`path` starts with the tool's name, and goes on as in that tool's folder."""

    path: str
    data: Iterator[bytes]


def record_files(actor: Actor, conversation: Conversation) -> list[RecordFile]:
    """List its files. Those that the tool later rewrote have their version after their name."""
    keeper_of(actor, conversation)
    logs = list(conversation.logs.order_by("version", "pk"))
    latest = {log.name: log for log in logs}
    files = []
    for log in logs:
        data = SHELVES[conversation.tool].restored(log.path, map(unpacked, load_chunks(log.chunks.all())))
        suffix = "" if log is latest[log.name] else f".{log.version}"
        files.append(RecordFile(f"{conversation.tool}/{log.path}{suffix}", data))
    return files


def restore_records(actor: Actor, conversations: Iterable[Conversation], folder: Path) -> list[Path]:
    """Write their files into a new or empty folder, for its owner's eyes alone."""
    with explain_errors(f"write {folder}"):
        if folder.exists() and any(folder.iterdir()):
            raise HubError(f"{folder} is not empty. Name a new folder, and copy from there what you need.")
        folder.mkdir(parents=True, exist_ok=True)
        written = []
        for conversation in conversations:
            (folder / conversation.tool).mkdir(mode=0o700, exist_ok=True)
            for path, data in record_files(actor, conversation):
                (file := folder / path).parent.mkdir(parents=True, exist_ok=True)
                with open(file, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as out:
                    out.writelines(data)
                written.append(file)
    return written
