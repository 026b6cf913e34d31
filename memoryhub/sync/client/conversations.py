"""Sends this machine's conversations about a synced project to its hub, once a person has asked for that."""

from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from memoryhub.core.packing import pack
from memoryhub.folders.conversations import Gathered, Name, Parcel, Shelves, folders_of, usual_places
from memoryhub.folders.disk import project_lock
from memoryhub.sync.client.connection import Connection
from memoryhub.sync.client.state import FolderState, remembered
from memoryhub.sync.conversations import OFFERS_A_REQUEST, Kept, Wanted


class _StoppedError(Exception):
    """The person has told the hub to take no more."""


@dataclass
class RemoteKeeping:
    """A team's hub, as the Destination of `folders/conversations.py`."""

    connection: Connection
    # The project's folders on this machine. The first speaks for them.
    states: Sequence[FolderState]
    is_asked: bool = False

    def wanted(self, signatures: Mapping[Name, str]) -> dict[Name, dict[str, str]]:
        offers = [name._asdict() | {"signature": signature} for name, signature in signatures.items()]
        wanted: dict[Name, dict[str, str]] = {}
        for start in range(0, len(offers) or 1, OFFERS_A_REQUEST):
            offer = {"conversations": offers[start : start + OFFERS_A_REQUEST], "is_asked": self.is_asked}
            answer = self.connection.post("sync/conversations", self.states[0].as_folder("") | offer, Wanted)
            if answer["is_stopped"]:
                raise _StoppedError
            wanted |= {Name(each["tool"], each["key"]): each["cursors"] for each in answer["conversations"]}
        return wanted

    def keep(self, parcels: Sequence[Parcel]) -> None:
        sent = [
            {
                **name._asdict(),
                "changed": changed,
                "signature": signature,
                "additions": [each._asdict() | {"data": _packed(each.data)} for each in additions],
            }
            for name, changed, additions, signature in parcels
        ]
        self.connection.post("sync/records", self.states[0].as_folder("") | {"parcels": sent}, Kept)

    def keep_personal(self, root: Path, files: Mapping[str, bytes | None]) -> None:
        folder = next(state for state in self.states if state.root == root).as_folder("")
        sent = {path: None if data is None else _packed(data) for path, data in files.items()}
        self.connection.post("sync/personal", folder | {"files": sent}, Kept)


@dataclass
class ConversationSender:
    """Sends for any number of folders, with one look at the tools' own."""

    connection: Connection
    # A hook tells no one of a problem, so that stays news for cron.
    tells: bool = True
    _shelves: dict[str, Shelves] = field(default_factory=dict, init=False)

    def send(
        self, root: Path, *, ask: bool = False, progress: Callable[[int, int], None] | None = None
    ) -> Gathered | None:
        """Send what is new for a folder's project. None if that was never asked for, or all is at rest."""
        hub = self.connection.url
        everywhere, project = remembered(), FolderState.load(hub, root).project
        own = [each for each in everywhere if (each.hub, each.project) == (hub, project) and each.checkout]
        # A folder that syncs with another hub is no part of a project around it.
        known = [each.root for each in everywhere if each.root.is_dir()]
        states = [each for each in own if each.root in known]
        asked = (each.conversation_places for each in own if each.conversation_places)
        if not states or not (places := usual_places() if ask else next(asked, None)):
            return None
        former = [path for each in everywhere for path in each.conversation_folders]
        shelves = self._shelves.setdefault(repr(places), Shelves(places, known, former))
        lead, roots = states[0], [each.root for each in states]
        if (stamp := shelves.stamp(roots)) == lead.conversation_stamp and not ask:
            return None
        folders = folders_of(roots, (path for each in own for path in each.conversation_folders))
        # In each, since the one in which the person asked may be a worktree that they remove.
        for each in states:
            self._remember(each.root, conversation_places=places, conversation_folders=folders)
        try:
            gathered = shelves.gather(roots, folders, RemoteKeeping(self.connection, states, ask), progress)
        except _StoppedError:
            for each in states:
                self._remember(each.root, conversation_places={})
            return None
        gathered.news = [each for each in gathered.problems if each not in lead.conversation_problems]
        stamp = "" if gathered.problems else stamp
        told = [each for each in gathered.problems if self.tells or each not in gathered.news]
        self._remember(lead.root, conversation_stamp=stamp, conversation_problems=told)
        return gathered

    def _remember(self, root: Path, **fields: object) -> None:
        if root.is_dir():
            with project_lock(root):
                FolderState.load(self.connection.url, root).model_copy(update=fields).save()


def _packed(data: bytes) -> str:
    return b64encode(pack(data)).decode()
