import logging
import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from memoryhub.agents.briefing import Budget, brief_folder
from memoryhub.agents.interface import A_PERSON, Briefing, Opener, ProjectMemory
from memoryhub.agents.listener import find_listener, told_why
from memoryhub.core.errors import HubDownError
from memoryhub.core.git.state import in_main_worktree
from memoryhub.folders.discovery import enclosing_project
from memoryhub.tools.loading import Load

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Target:
    """The project that a command was started for. It is looked up at each use, so it may not exist yet."""

    name: str | None
    open_memory: Opener
    # What the agent's tool loaded when it started, which the files may no longer say. None for a person.
    given: Sequence[Load] | None = None
    # The same project's folder in another worktree, to which the agent has moved since.
    moved_to: Path | None = None

    def memory(self) -> AbstractContextManager[ProjectMemory]:
        return self.open_memory(str(self.moved_to) if self.moved_to else self.name)

    def following(self, agents_folder: Path | None) -> "Target":
        """Follow an agent to another worktree of this project, and nowhere else."""
        if not agents_folder:
            return self
        here, there = self.folder, enclosing_project(agents_folder)
        if here and there and here != there and in_main_worktree(here) == in_main_worktree(there):
            return replace(self, moved_to=there)
        return self

    @property
    def folder(self) -> Path | None:
        """The project's folder, found without the hub. A slug, which only the hub can place, has none."""
        path = self.name or "."
        return enclosing_project(Path(os.path.realpath(path))) if os.path.exists(path) else None

    def brief(self, max_tokens: int | None) -> Briefing:
        folder = self.moved_to or self.folder
        listener = A_PERSON if self.given is None else find_listener(folder, self.given)
        try:
            with self.memory() as memory:
                return memory.brief(max_tokens, None, listener)
        except HubDownError as error:
            if not folder:
                raise
            logger.warning("Briefing from the folder alone: %r", str(error))
            return brief_folder(folder, Budget.of(max_tokens), listener=told_why(listener, error))
