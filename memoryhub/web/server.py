"""Waitress, with our loop and threads. It refuses under /api/ as the API does, and so that a sender hears."""

import re
import socket
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.db import connection
from waitress import wasyncore
from waitress.parser import HTTPRequestParser
from waitress.proxy_headers import MalformedProxyHeader, parse_proxy_headers
from waitress.server import create_server
from waitress.task import ErrorTask, ThreadedTaskDispatcher, WSGITask
from waitress.utilities import BadRequest, Error, RequestEntityTooLarge

from memoryhub.core.api_errors import TOO_LARGE, UNEXPECTED, error_body
from memoryhub.core.limits import MAX_REQUEST_BYTES
from memoryhub.web.connections import MOST_CONNECTIONS, Channel, Connections, connection_limit
from memoryhub.web.front import HEALTH_PATHS

# Each keeps a connection to the database.
THREADS = 8
# How long the rest of a refused request is read: in all, and since its last byte.
DRAIN_SECONDS, DRAIN_IDLE_SECONDS = 60, 5

_PROXY_HEADERS = {"x-forwarded-for", "x-forwarded-proto"}
# The hub speaks no TLS, so an https address means that a proxy is its only client. Waitress drops the
# headers that it is not told to trust. The default scheme spares a proxy that sends none a redirect loop.
_BEHIND_TLS_PROXY: dict[str, Any] = {
    "trusted_proxy": "*",
    "trusted_proxy_headers": _PROXY_HEADERS,
    "url_scheme": "https",
}
_API_REQUEST = re.compile(rb"\s*\S+ (?:https?://[^/ ]*)?/api/")
_MESSAGES = {413: TOO_LARGE, 431: "The address and the headers are too long.", 500: UNEXPECTED}


class Server:
    """`on_queue` is called for each request that finds a long queue."""

    def __init__(
        self, application: WSGIApplication, listener: socket.socket, on_queue: Callable[[], None]
    ) -> None:
        self._connections = Connections(connection_limit())
        self._threads = _Threads(on_queue)
        server: Any = create_server(
            application,
            map=self._connections,
            _dispatcher=self._threads,  # type: ignore[arg-type]
            sockets=[listener],
            connection_limit=self._connections.limit,
            backlog=MOST_CONNECTIONS,
            ident="",
            # Waitress counts the framing of chunks too. `_Parser` holds the body itself to the limit.
            max_request_body_size=2 * MAX_REQUEST_BYTES,
            **(_BEHIND_TLS_PROXY if settings.SECURE_SSL_REDIRECT else {}),
        )
        server.channel_class = _Channel
        if settings.SECURE_SSL_REDIRECT:
            server.application = _checking_proxy_headers(server.application)

    def run(self) -> None:
        """Serve until SystemExit or Ctrl-C, and then let the requests in hand finish."""
        connection.close()  # this thread makes no further query
        with suppress(SystemExit, KeyboardInterrupt):
            while True:
                self._connections.turn()
        self._threads.shutdown()


class _Threads:
    """Hands requests to threads. The health check has one of its own, so that it never queues."""

    def __init__(self, on_queue: Callable[[], None]) -> None:
        self._on_queue = on_queue
        self._usual, self._health = ThreadedTaskDispatcher(), ThreadedTaskDispatcher()
        self._usual.set_thread_count(THREADS)
        self._health.set_thread_count(1)

    def add_task(self, channel: Any) -> None:
        is_health = getattr(channel.requests[0], "path", "") in HEALTH_PATHS
        (self._health if is_health else self._usual).add_task(channel)
        if self.has_long_queue():
            self._on_queue()

    def has_long_queue(self) -> bool:
        return len(self._usual.queue) > THREADS

    def shutdown(self) -> None:
        self._usual.shutdown()
        self._health.shutdown()


class _ApiError(Error):
    """One of waitress's errors, in the API's form."""

    def __init__(self, error: Error) -> None:
        self.error = error if error.code in _MESSAGES else BadRequest(error.body)

    def to_response(self, ident: str | None = None) -> Any:
        code = self.error.code
        message = _MESSAGES.get(code) or f"The request is malformed: {self.error.body[:200]}"
        return (
            f"{code} {self.error.reason}",
            [("Content-Type", "application/json")],
            error_body(code, message),
        )


def _checking_proxy_headers(application: WSGIApplication) -> WSGIApplication:
    """Refuse a malformed proxy header before waitress does, which has no hook for its wording."""

    def checked(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        try:
            if environ["PATH_INFO"].startswith("/api/"):
                parse_proxy_headers(dict(environ), 1, _PROXY_HEADERS)
        except MalformedProxyHeader as malformed:
            status, headers, body = _ApiError(BadRequest(malformed.header)).to_response()
            start_response(status, headers)
            return [body]
        return application(environ, start_response)

    return checked


class _Parser(HTTPRequestParser):
    # Waitress keeps no path of a request whose head it refuses.
    opening = b""

    def received(self, data: bytes) -> int:
        self.opening += data[: 1024 - len(self.opening)]
        consumed = super().received(data)
        if max(self.content_length, len(self.body_rcv or ())) > MAX_REQUEST_BYTES:
            self.error, self.completed = RequestEntityTooLarge(TOO_LARGE), True
        if self.error:
            # Or waitress would ask for the body that it has just refused.
            self.expect_continue = False
            if _API_REQUEST.match(self.opening):
                self.error = _ApiError(self.error)
        return consumed


class _Refusal(ErrorTask):
    channel: "_Channel"

    def execute(self) -> None:
        self.channel.has_refused = True
        super().execute()


class _Answer(WSGITask):
    channel: Any

    def start(self) -> None:
        super().start()
        # A client that keeps its connection would never reach a process with a shorter queue.
        if self.channel.server.task_dispatcher.has_long_queue() and len(self.channel.requests) == 1:
            self.request.headers["CONNECTION"] = "close"


class _Channel(Channel):
    parser_class = _Parser
    task_class = _Answer
    error_task_class = _Refusal
    has_refused = False
    _map: Any

    def handle_close(self) -> None:
        if self.has_refused and self.connected and self.socket:
            with suppress(OSError):
                self.socket.shutdown(socket.SHUT_WR)
                _Drain(self.socket.dup(), self._map)
        super().handle_close()


class _Drain(wasyncore.dispatcher):
    """Discards the rest of a refused request. Closing on unread bytes would reset the answer away."""

    def __init__(self, connection: socket.socket, sockets: Any) -> None:
        super().__init__(connection, sockets)
        self.started = self.last_read = time.monotonic()

    def readable(self) -> bool:
        if time.monotonic() < min(self.started + DRAIN_SECONDS, self.last_read + DRAIN_IDLE_SECONDS):
            return True
        self.close()
        return False

    def writable(self) -> bool:
        return False

    def handle_read(self) -> None:
        self.last_read = time.monotonic()
        self.recv(1024 * 1024)

    def handle_close(self) -> None:
        self.close()
