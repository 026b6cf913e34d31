"""A project's memory for an agent whose hub is on another machine. Writes go to the folder first."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from urllib.parse import quote
from zoneinfo import ZoneInfo

from memoryhub.agents.briefing import Budget, brief_folder
from memoryhub.agents.interface import (
    A_PERSON,
    Briefing,
    Citation,
    Excerpt,
    Findings,
    Listener,
    Proposal,
    Written,
)
from memoryhub.agents.notes import write_checkpoint, write_note
from memoryhub.core.errors import ForbiddenError, HubDownError, HubError, NotFoundError
from memoryhub.core.git import read_git_state
from memoryhub.folders.discovery import enclosing_project
from memoryhub.folders.disk import project_lock
from memoryhub.sync.client.connection import Connection, check_address
from memoryhub.sync.client.push import Pusher, publication_in
from memoryhub.sync.client.state import FolderState, remembered
from memoryhub.sync.client.uploading import Uploader
from memoryhub.sync.protocol import SharedProject

# An agent is waiting. For a briefing, the folder alone is better than a wait.
BRIEF_SECONDS, PUSH_SECONDS, ANSWER_SECONDS = 1.5, 10.0, 60.0
FOLDER_WAIT_SECONDS = 0.5


def open_remote(hub: str, name: str | None, *, push_notes: bool = True) -> "RemoteMemory":
    """Open a project's memory on a team's hub.

    `name` is a slug or a path; by default, the working directory. The hub is not asked yet.
    """
    hub = check_address(hub)
    if name is None or os.path.exists(name):
        if root := enclosing_project(Path(os.path.realpath(name or "."))):
            return RemoteMemory(hub, root, "", push_notes)
        raise NotFoundError(f"{os.path.realpath(name or '.')} is in no project that has memory.")
    roots = [state.root for state in remembered(hub) if state.project == name and state.root.exists()]
    return RemoteMemory(hub, next(iter(roots), None), name, push_notes)


@dataclass
class RemoteMemory:
    """A ProjectMemory whose hub is on another machine.

    It never starts a project: a folder that no one chose to share stays where it is.
    """

    hub: str
    root: Path | None
    named: str = ""
    push_notes: bool = True

    @cached_property
    def slug(self) -> str:
        return self.named or self._state().project or self._shared_project(ANSWER_SECONDS)["project"]

    def search(self, query: str, limit: int, min_score: float) -> Findings:
        notices = self.catch_up()
        given = {"q": query, "project": self.slug, "limit": limit, "min_score": max(min_score, 0)}
        found = self._connect(ANSWER_SECONDS).get("search", given, Findings)
        return {**found, "notices": [*found["notices"], *notices]}

    def get(self, path: str, start: int, lines: int, column: int = 1) -> Excerpt:
        notices = self.catch_up()
        given = {
            **self._own_copy(path),
            "from": start,
            "lines": lines,
            "column": column if column > 1 else None,
        }
        excerpt = self._connect(ANSWER_SECONDS).get(self._route("file"), given, Excerpt)
        return {**excerpt, "notices": [*excerpt["notices"], *notices]}

    def brief(
        self, max_tokens: int | None = None, max_characters: int | None = None, listener: Listener = A_PERSON
    ) -> Briefing:
        """Compose the briefing from the folder, which is fresher than the hub, with the hub's entries."""
        if not self.root:
            given = {
                "max_tokens": max_tokens,
                "max_characters": max_characters,
                "tool": listener.tool or None,
            }
            return self._connect(ANSWER_SECONDS).get(self._route("brief"), given, Briefing)
        budget = Budget.of(max_tokens, max_characters)
        try:
            shared = self._shared_project(BRIEF_SECONDS, listener.tool)
        except HubError as error:
            raise HubDownError(str(error)) from error
        today, memory = _now_in(shared["time_zone"]).date(), publication_in(shared["memory"])
        return brief_folder(
            self.root,
            budget,
            project=shared["project"],
            today=today,
            memory=memory,
            listener=listener,
            logbooks=self._state().logbooks_to_read(),
        )

    def note(self, text: str, title: str = "") -> Written:
        written = write_note(self.folder(), self.now(), text, title)
        return self._synced(written) if self.push_notes else written

    def checkpoint(self, sections: Mapping[str, str], append: bool) -> Written:
        # Before as well, so that the archive keeps what is replaced.
        notices = self.catch_up()
        written = write_checkpoint(self.folder(), sections, append)
        return {**written, "notices": written["notices"] + notices} if notices else self._synced(written)

    def propose(self, text: str, kind: str, team: bool, source: Citation | None) -> Proposal:
        body: dict[str, object] = {"text": text, "kind": kind, "team": team}
        # Also brings the project's present name.
        self.catch_up()
        if source:
            body |= {**source, **self._own_copy(source["path"])}
        return self._connect(ANSWER_SECONDS).post(self._route("proposals"), body, Proposal)

    def refresh(self) -> None:
        with project_lock(self.folder(), FOLDER_WAIT_SECONDS):
            Pusher(Uploader(self._connect(PUSH_SECONDS)), self._state()).push()

    def keep_conversations(self) -> None:
        from memoryhub.sync.client.conversations import ConversationSender

        ConversationSender(self._connect(ANSWER_SECONDS), tells=False).send(self.folder())

    def catch_up(self) -> list[str]:
        """Sync the folder, and give a notice if the hub may lack its latest.

        A reader never uploads, and needs none.
        """
        try:
            with suppress(ForbiddenError):
                if self.root:
                    self.refresh()
        except HubError as error:
            return [_not_synced(error)]
        return []

    def folder(self) -> Path:
        if not self.root:
            raise NotFoundError(f"{self.named} is neither a folder nor a project synced from this machine.")
        return self.root

    def now(self) -> datetime:
        """Give the time now, in the project's time zone as of the last sync."""
        return _now_in(self._state().time_zone)

    def _synced(self, written: Written) -> Written:
        try:
            self.refresh()
        except HubError as error:
            written["notices"].append(_not_synced(error))
        return written

    def _shared_project(self, seconds: float, briefing: str = "") -> SharedProject:
        state = self._state()
        given = state.as_folder(read_git_state(state.root).identity)
        return self._connect(seconds).get("sync/project", {**given, "tool": briefing or None}, SharedProject)

    def _connect(self, seconds: float) -> Connection:
        return replace(Connection.to(self.hub), timeout=seconds)

    def _route(self, end: str) -> str:
        return f"projects/{quote(self.slug, safe='', errors='replace')}/{end}"

    def _own_copy(self, path: str) -> dict[str, object]:
        """Name a file as this folder has it, since another checkout's may have other lines."""
        if not self.root:
            return {"path": path}
        return {"path": path.removeprefix(f"{self.root}/"), "checkout": self._state().checkout}

    def _state(self) -> FolderState:
        return FolderState.load(self.hub, self.folder())


def _not_synced(error: HubError) -> str:
    return f"The hub lacks the folder's latest changes, which are safe there: {error}"


def _now_in(zone: str) -> datetime:
    try:
        return datetime.now(ZoneInfo(zone))
    except (LookupError, ValueError, OSError):
        return datetime.now().astimezone()
