"""The server's loop over its sockets, in which an idle or slow client costs nothing and keeps nobody out.

Waitress's own loop asks every socket at every turn, and stops accepting when it has too many.
"""

import heapq
import selectors
import sys
import time
from contextlib import suppress
from typing import Any

from waitress import wasyncore
from waitress.channel import HTTPChannel

MOST_CONNECTIONS = 4_000
# For the database, the index's files and the rest of the process.
_OTHER_DESCRIPTORS = 200
# A client has so long to send a request before it may have to make room.
_GRACE_SECONDS = 1


def connection_limit() -> int:
    """Raise the limit on descriptors as far as is useful, and give how many connections that allows."""
    if sys.platform == "win32":
        return 500  # select takes 512
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # A connection may hold a temporary file too.
    wanted = 2 * MOST_CONNECTIONS + _OTHER_DESCRIPTORS
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if soft != resource.RLIM_INFINITY and soft < allowed:
        try:
            resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
        except (OSError, ValueError):
            allowed = soft
    return max(allowed - _OTHER_DESCRIPTORS, allowed // 2) // 2


class Channel(HTTPChannel):
    # When it last had a request served. Bytes that trickle in do not count.
    served_at = 0.0

    def service(self) -> None:
        super().service()
        self.served_at = time.time()

    @property
    def waiting_since(self) -> float:
        return max(self.creation_time, self.served_at)


class Connections(dict[int, Any]):
    """Waitress's map of descriptors to what handles each."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._selector = selectors.DefaultSelector()
        self._registered: dict[int, int] = {}
        # Those whose wishes may have changed since they were last asked.
        self._active: set[int] = set()
        self._swept_at = 0.0

    def __setitem__(self, descriptor: int, handler: Any) -> None:
        super().__setitem__(descriptor, handler)
        self._active.add(descriptor)

    def __delitem__(self, descriptor: int) -> None:
        super().__delitem__(descriptor)
        self._register(descriptor, 0)

    def turn(self) -> None:
        """Wait up to a second for sockets to be ready, and handle those that are."""
        if len(self) >= self.limit:
            self._make_room()
        if time.monotonic() > self._swept_at + 1:  # for those that waitress has timed out
            self._swept_at = time.monotonic()
            self._active.update(self)
        for descriptor in list(self._active):
            handler = self.get(descriptor)
            # Asked first: a thread may finish the request at any moment.
            if handler is None or (isinstance(handler, Channel) and not handler.requests):
                self._active.discard(descriptor)
            # What it no longer wants is dropped only if that happens, which saves two calls a request.
            if handler is not None and (wanted := _wishes(handler)) & ~self._registered.get(descriptor, 0):
                self._register(descriptor, wanted)
        ready = [(key.fd, self.get(key.fd), events) for key, events in self._selector.select(1)]
        for descriptor, handler, events in ready:
            if handler is not None and self.get(descriptor) is handler:
                self._handle(descriptor, handler, events)

    def _handle(self, descriptor: int, handler: Any, events: int) -> None:
        self._active.add(descriptor)
        wanted = _wishes(handler)
        if events & ~wanted and descriptor in self:
            self._register(descriptor, wanted)
        if events & wanted & selectors.EVENT_READ:
            wasyncore.read(handler)
        if events & wanted & selectors.EVENT_WRITE and descriptor in self:
            wasyncore.write(handler)

    def _register(self, descriptor: int, events: int) -> None:
        if self._registered.pop(descriptor, 0):
            with suppress(KeyError):
                self._selector.unregister(descriptor)
        if events:
            self._selector.register(descriptor, events)
            self._registered[descriptor] = events

    def _make_room(self) -> None:
        """Close the twentieth of the connections that have gone longest without a whole request."""
        cutoff = time.time() - _GRACE_SECONDS
        channels = (each for each in list(self.values()) if isinstance(each, Channel) and not each.requests)
        spare = (channel for channel in channels if channel.waiting_since < cutoff)
        for channel in heapq.nsmallest(self.limit // 20 + 1, spare, lambda each: each.waiting_since):
            channel.handle_close()


def _wishes(handler: Any) -> int:
    reads = selectors.EVENT_READ if handler.readable() else 0
    return reads | (selectors.EVENT_WRITE if handler.writable() else 0)
