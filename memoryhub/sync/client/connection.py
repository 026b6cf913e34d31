"""Requests to a hub. The token goes to the address that the user gave, and nowhere else."""

import ipaddress
import json
import math
import os
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from email.utils import mktime_tz, parsedate_tz
from http.client import HTTPException
from typing import TypeVar
from urllib.parse import urlencode, urlsplit
from urllib.request import Request

from pydantic import BaseModel, TypeAdapter, ValidationError

from memoryhub import __version__
from memoryhub.agents.arguments import problems_in
from memoryhub.core.errors import HubDownError, HubError, UsageError
from memoryhub.core.limits import MAX_REQUEST_BYTES
from memoryhub.sync.client.exchange import CutOffError, Reply, exchange
from memoryhub.sync.client.refusals import explain_refusal, explain_unreachable, tunnel_status

# Long enough for a hub to store and scan a project's first sync.
PATIENT_SECONDS = 300.0
REACH_SECONDS = 15.0
# Before each further try, unless the answer asks for longer.
PAUSES = (0.25, 0.75, 1.5)
# A folder may be locked meanwhile.
MAX_PAUSE_SECONDS = 30.0

# A try needs some of the time limit for itself.
_SHARE_FOR_PAUSES = 0.8
_NOT_CARRIED_OUT = (429, 503)
_PERHAPS_CARRIED_OUT = (502, 504)
# These send a state, which the hub takes twice as it does once.
_REPEATABLE = ("sync/offer", "sync/contents", "sync/history")

T = TypeVar("T")


@dataclass(frozen=True)
class Connection:
    url: str
    token: str = field(repr=False)
    timeout: float = PATIENT_SECONDS

    @classmethod
    def to(cls, url: str) -> "Connection":
        url, token = check_address(url), os.environ.get("MEMORYHUB_TOKEN", "").strip()
        if not re.fullmatch(r"[!-~]+", token):
            raise UsageError(f"Put a token in MEMORYHUB_TOKEN. You can make one at {url}, once signed in.")
        is_exposed = url.startswith("http:") and not _is_this_machine(url)
        if is_exposed and os.environ.get("MEMORYHUB_ALLOW_HTTP") != "1":
            raise UsageError(
                f"Nothing was sent: your token and your files would travel to {url} unencrypted. "
                "Use https, or set MEMORYHUB_ALLOW_HTTP=1 if the network itself is encrypted, as a VPN is."
            )
        return cls(url, token)

    def reach(self) -> None:
        """Check that the hub answers.

        It fails soon if the hub is away, where a patient request would keep a folder locked for minutes.
        """
        replace(self, timeout=REACH_SECONDS).get("projects", {"limit": 1}, dict)

    def get(self, route: str, query: Mapping[str, object], answer: type[T]) -> T:
        given = {name: value for name, value in query.items() if value is not None}
        return self._ask(f"{route}?{urlencode(given, doseq=True, errors='replace')}", None, answer)

    def post(self, route: str, body: BaseModel | Mapping[str, object], answer: type[T]) -> T:
        data = (body.model_dump_json() if isinstance(body, BaseModel) else json.dumps(body)).encode()
        if len(data) > MAX_REQUEST_BYTES:
            raise HubError(f"That is over the limit of {MAX_REQUEST_BYTES >> 20} MiB for one request.")
        return self._ask(route, data, answer)

    def _ask(self, route: str, data: bytes | None, answer: type[T]) -> T:
        body = self._fetch(route, data)
        if len(body) > MAX_REQUEST_BYTES:
            raise HubError(f"The answer of {self.url} is over the limit of {MAX_REQUEST_BYTES >> 20} MiB.")
        try:
            return TypeAdapter(answer).validate_json(body)
        except ValidationError as invalid:
            if invalid.errors()[0]["type"] == "json_invalid":
                raise HubDownError(
                    f"A web page answered for {self.url}, not the hub. Check the address, and whether a "
                    "proxy or this network wants a sign-in."
                ) from None
            raise HubDownError(
                f"{self.url} did not answer as a hub of this version does ({first_problem(invalid)}). "
                "It is another version, or another server."
            ) from None

    def _fetch(self, route: str, data: bytes | None) -> bytes:
        """Give an answer's body. After a passing fault, ask again if that is safe and there is time."""
        started, pauses = time.monotonic(), iter(PAUSES)
        while True:
            try:
                return self._try(route, data, self.timeout - (time.monotonic() - started))
            except _PassingFaultError as fault:
                pause = max(next(pauses, math.inf), fault.wait)
                in_time = time.monotonic() - started + pause < self.timeout * _SHARE_FOR_PAUSES
                if not in_time or pause > MAX_PAUSE_SECONDS:
                    asked = f" It asks for a wait of {fault.wait:,.0f} s." if fault.wait > 1 else ""
                    raise HubDownError(f"{fault}{asked}") from None
                time.sleep(pause)

    def _try(self, route: str, data: bytes | None, timeout: float) -> bytes:
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": f"memoryhub/{__version__}",
        }
        may_repeat = data is None or route.endswith(_REPEATABLE)
        try:
            reply = exchange(Request(f"{self.url}/api/v1/{route}", data, headers), max(timeout, 0.001))
        except CutOffError:
            cut = f"The answer of {self.url} was cut off: the network, a proxy or the hub hung up."
            if may_repeat:
                raise _PassingFaultError(cut) from None
            raise HubDownError(f"{cut} The request may have been carried out.") from None
        except (OSError, HTTPException, UnicodeError) as error:
            unreachable = explain_unreachable(self.url, error)
            if tunnel_status(error) in (*_NOT_CARRIED_OUT, *_PERHAPS_CARRIED_OUT):
                raise _PassingFaultError(str(unreachable)) from error
            raise unreachable from error
        if reply.status < 300:
            return reply.body
        refusal = explain_refusal(self.url, reply)
        if reply.status in _NOT_CARRIED_OUT or (may_repeat and reply.status in _PERHAPS_CARRIED_OUT):
            raise _PassingFaultError(str(refusal), _wait_asked(reply))
        raise refusal


class _PassingFaultError(Exception):
    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message)
        self.wait = wait


def _wait_asked(reply: Reply) -> float:
    """Read Retry-After, which is a number of seconds or a date."""
    asked = reply.headers.get("Retry-After", "").strip()
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", asked):
        return float(asked)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(asked):
            return mktime_tz(date) - time.time()
    return 0


def check_address(url: str) -> str:
    """Check a hub's address, and return it in one spelling: what is remembered of a folder goes by it."""
    try:
        parts = urlsplit(url.strip())
        is_plain = parts.hostname and parts.port != 0 and not (parts.query or parts.fragment)
        if is_plain and parts.scheme in ("http", "https") and "@" not in parts.netloc:
            return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"
    except ValueError:
        pass
    raise UsageError("Give the hub's address as https://hub.example.org, with no password and no query.")


def first_problem(invalid: ValidationError) -> str:
    return problems_in(invalid)[0]


def _is_this_machine(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
