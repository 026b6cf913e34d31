"""opencode's database. Only its stamp is on an idle run's path, so the rest loads on demand."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from memoryhub.tools.conversations.base import Found, Shelf
from memoryhub.tools.conversations.listing import digest, state_of, under_home


class OpencodeShelf(Shelf):
    @staticmethod
    def usual_place(environment: Mapping[str, str]) -> Path:
        data = Path(environment.get("XDG_DATA_HOME") or under_home(environment, ".local/share"))
        return data / "opencode" / (environment.get("OPENCODE_DB") or "opencode.db")

    def stamp(self) -> str:
        path = os.path.realpath(self.place)
        return digest(state_of(path), state_of(path + "-wal"))

    def find(self) -> Iterator[Found]:
        from memoryhub.tools.conversations.opencode.sessions import conversations

        if os.path.exists(self.place):
            yield from conversations(self.place)

    @staticmethod
    def restored(path: str, data: Iterator[bytes]) -> Iterator[bytes]:
        from memoryhub.tools.conversations.opencode.restoring import importable

        return importable(data)
