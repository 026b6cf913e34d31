"""One HTTP request and whatever answers it. The token follows no redirect, and passes no proxy in plain."""

import json
import ssl
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.client import HTTPConnection, HTTPResponse, IncompleteRead
from typing import Any
from urllib.request import (
    AbstractHTTPHandler,
    HTTPHandler,
    HTTPSHandler,
    OpenerDirector,
    ProxyHandler,
    Request,
)

from memoryhub.core.limits import MAX_REQUEST_BYTES

_HANG_UPS = (BrokenPipeError, ConnectionResetError, ssl.SSLEOFError)


class CutOffError(Exception):
    """The connection ended after the request was begun, and before the answer was whole."""


@dataclass(frozen=True)
class Reply:
    """An answer. A `body` longer than the limit for a request is not whole."""

    status: int
    headers: Message
    body: bytes


def exchange(request: Request, timeout: float) -> Reply:
    # Without the handlers for redirects and errors, every status comes back as an answer.
    opener = OpenerDirector()
    for handler in (ProxyHandler(), _Https()) if request.type == "https" else (_Http(),):
        opener.add_handler(handler)
    try:
        with opener.open(request, None, timeout) as answer:
            return Reply(answer.status, answer.headers, _read(answer))
    except _HANG_UPS as error:
        raise CutOffError from error


def _read(answer: HTTPResponse) -> bytes:
    try:
        body = answer.read(MAX_REQUEST_BYTES + 1)
        # Given a size, `read` does not say that it got less than was promised.
        is_short = bool(answer.length) or (
            answer.length is None and not answer.chunked and _stops_early(body)
        )
    except (IncompleteRead, *_HANG_UPS):
        body, is_short = b"", True
    # Of a proxy's refusal, the status says enough.
    may_be_hubs = answer.status < 300 or answer.headers.get_content_type() == "application/json"
    if is_short and may_be_hubs and len(body) <= MAX_REQUEST_BYTES:
        raise CutOffError
    return body


def _stops_early(body: bytes) -> bool:
    """Tell whether a body with no stated length is only the start of a JSON object."""
    try:
        json.loads(body)
    except (ValueError, RecursionError):
        return body[:1] in (b"", b"{")
    return False


class _HearsEarlyAnswers(AbstractHTTPHandler):
    """Reads the answer of a server that refused a body and hung up while it was being sent."""

    def do_open(self, http_class: Any, req: Request, **options: Any) -> HTTPResponse:
        class Listening(http_class):  # type: ignore[misc]
            def request(self: HTTPConnection, *arguments: Any, **named: Any) -> None:
                self.connect()
                with suppress(*_HANG_UPS):
                    http_class.request(self, *arguments, **named)

        return super().do_open(Listening, req, **options)


class _Http(_HearsEarlyAnswers, HTTPHandler):
    pass


class _Https(_HearsEarlyAnswers, HTTPSHandler):
    pass
