"""Sends contents to a hub, each as its difference from a version that the hub holds, where there is one."""

from base64 import b64encode
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from urllib.parse import quote

from memoryhub.core.errors import HubError
from memoryhub.core.packing import pack
from memoryhub.core.text import sha256
from memoryhub.sync.client.connection import Connection
from memoryhub.sync.patching import Ranges
from memoryhub.sync.protocol import MAX_CONTENTS, Stored

# A larger file travels alone.
BATCH_BYTES = 2 * 1024 * 1024


@dataclass(frozen=True)
class Outgoing:
    """A content to send. `shared` holds the bytes of `ranges` of the content with the hash `base`."""

    content: bytes
    base: str | None = None
    ranges: Ranges = field(default_factory=list)
    shared: bytes = b""


@dataclass
class Uploader:
    connection: Connection
    contents: int = 0
    # As they travelled: compressed, and without what the hub had.
    sent_bytes: int = 0

    def upload(self, project: str, outgoing: Iterable[Outgoing]) -> None:
        for batch in _batches(outgoing):
            # Redaction may have taken a base from the hub.
            again = [Outgoing(one.content) for one in self._send(project, batch)]
            if again and self._send(project, again):
                raise HubError("the hub received other bytes than were sent")
            self.contents += len(batch)

    def _send(self, project: str, batch: list[Outgoing]) -> list[Outgoing]:
        """Send a batch, and return those of it that the hub did not get as they are."""
        packed = [pack(one.content, one.shared) for one in batch]
        self.sent_bytes += sum(map(len, packed))
        contents = [
            {"packed": b64encode(data).decode(), "base": one.base, "shared": one.ranges}
            for one, data in zip(batch, packed, strict=True)
        ]
        route = f"projects/{quote(project)}/sync/contents"
        hashes = dict(enumerate(self.connection.post(route, {"contents": contents}, Stored)["hashes"]))
        return [one for index, one in enumerate(batch) if hashes.get(index) != sha256(one.content)]


def _batches(outgoing: Iterable[Outgoing]) -> Iterator[list[Outgoing]]:
    batch: list[Outgoing] = []
    size = 0
    for one in outgoing:
        if batch and (size + len(one.content) > BATCH_BYTES or len(batch) == MAX_CONTENTS):
            yield batch
            batch, size = [], 0
        batch.append(one)
        size += len(one.content)
    if batch:
        yield batch
