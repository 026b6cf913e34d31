"""OpenClaw, which loads a workspace's files by name and needs no connecting."""

from memoryhub.tools import ANY_FILE_BYTES
from memoryhub.tools.base import Loader
from memoryhub.tools.loading import Limit, Load, Workspace

FILE = Limit(ANY_FILE_BYTES, "characters", tail_share=0.25)
_USER_FILE = Limit(4_000, "characters", tail_share=0.25)
_ALL_CHARACTERS = 60_000
# In the order in which they take the room.
_NAMES = ("AGENTS.md", "SOUL.md", "TOOLS.md", "IDENTITY.md", "USER.md", "HEARTBEAT.md", "MEMORY.md")


class OpenClaw(Loader):
    label = "OpenClaw"
    rule = f"Loads its start-up files, {FILE} of each and {_ALL_CHARACTERS:,} in all. It drops the middle."

    def loads(self, workspace: Workspace) -> list[Load]:
        loads, room = [], _ALL_CHARACTERS
        for name in _NAMES:
            if (load := workspace.load(workspace.start / name)) and (limit := self.limit_on(name)):
                cut = limit.cut(load.lines, room)
                loads.append(load._replace(cut=cut))
                room -= cut.taken
        return loads

    def limit_on(self, path: str) -> Limit | None:
        if path.lower() not in map(str.lower, _NAMES):
            return None
        return _USER_FILE if path.lower() == "user.md" else FILE
