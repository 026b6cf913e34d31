import logging
import os
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from memoryhub.agents.briefing import Budget, brief_folder
from memoryhub.agents.interface import Briefing, Opener, ProjectMemory
from memoryhub.core.errors import HubDownError
from memoryhub.folders.discovery import enclosing_project

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Target:
    """The project that a command was started for. It is looked up at each use, so it may not exist yet."""

    name: str | None
    open_memory: Opener

    def memory(self) -> AbstractContextManager[ProjectMemory]:
        return self.open_memory(self.name)

    @property
    def folder(self) -> Path | None:
        """The project's folder, found without the hub. A slug, which only the hub can place, has none."""
        path = self.name or "."
        return enclosing_project(Path(os.path.realpath(path))) if os.path.exists(path) else None

    def brief(self, max_tokens: int | None) -> Briefing:
        try:
            with self.memory() as memory:
                return memory.brief(max_tokens)
        except HubDownError as error:
            if not (folder := self.folder):
                raise
            logger.warning("Briefing from the folder alone: %r", str(error))
            return brief_folder(folder, Budget.of(max_tokens))
