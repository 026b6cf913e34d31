"""A team's hub, as the archive that a folder's history is read into."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field

from pydantic import ValidationError

from memoryhub.core.errors import HubError
from memoryhub.folders.past_reading import Content, PastCommit
from memoryhub.sync.client.connection import first_problem
from memoryhub.sync.client.state import FolderState
from memoryhub.sync.client.uploading import Outgoing, Uploader
from memoryhub.sync.protocol import KnownCommits, PastOffer, PastReceipt, sendable


@dataclass
class RemotePast:
    uploader: Uploader
    state: FolderState
    _earlier: Mapping[str, Content] = field(default_factory=dict, init=False)

    def known(self) -> Mapping[str, int]:
        return self.uploader.connection.get("sync/commits", self.state.as_folder(""), KnownCommits)["changes"]

    def keep(self, commits: Sequence[PastCommit], contents: Mapping[str, Content]) -> None:
        if missing := self._offer(commits):
            self.uploader.upload(self.state.project, self._outgoing(set(missing), contents))
            if self._offer(commits):
                raise HubError("the hub did not confirm the history that was sent")
        self._earlier = contents

    def finish(self, gaps: Sequence[str], mainline: Collection[str] | None) -> None:
        self._offer([], gaps=list(map(sendable, gaps)), mainline=mainline)

    def _offer(self, commits: Sequence[PastCommit], **end: object) -> list[str]:
        try:
            offer = PastOffer.model_validate(
                {**self.state.as_folder(""), "commits": list(map(asdict, commits)), **end},
                strict=False,
            )
        except ValidationError as invalid:
            raise HubError(f"its history cannot be sent: {first_problem(invalid)}") from None
        return self.uploader.connection.post("sync/history", offer, PastReceipt)["missing"]

    def _outgoing(self, missing: set[str], contents: Mapping[str, Content]) -> Iterator[Outgoing]:
        at_hand = {**self._earlier, **contents}
        for digest, content in contents.items():
            if digest in missing:
                base = at_hand[content.former].data if content.former in at_hand else b""
                yield Outgoing(content.data, content.former, [(0, len(base))], base)
