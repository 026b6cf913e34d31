"""Requests to a hub. The token goes to the address that the user gave, and nowhere else."""

import ipaddress
import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from http.client import HTTPException
from typing import TypeVar
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from pydantic import BaseModel, TypeAdapter, ValidationError

from memoryhub import __version__
from memoryhub.agents.arguments import problems_in
from memoryhub.core.errors import ForbiddenError, HubDownError, HubError, NotFoundError, UsageError
from memoryhub.core.limits import MAX_REQUEST_BYTES

# Long enough for a hub to store and scan a project's first sync.
PATIENT_SECONDS = 300.0
REACH_SECONDS = 15.0

_REFUSALS = {400: UsageError, 403: ForbiddenError, 404: NotFoundError, 409: HubError, 500: HubError}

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
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Content-Type": "application/json",
            "User-Agent": f"memoryhub/{__version__}",
        }
        # A proxy would read a plain request, token and all.
        opener = build_opener(_NoRedirects, ProxyHandler(None if self.url.startswith("https:") else {}))
        try:
            try:
                with opener.open(
                    Request(f"{self.url}/api/v1/{route}", data, headers), None, self.timeout
                ) as got:
                    body = got.read(MAX_REQUEST_BYTES)
            except HTTPError as refusal:
                with refusal:
                    raise self._explain(refusal) from None
        except (OSError, HTTPException, UnicodeError) as error:
            raise HubDownError(f"{self.url} cannot be reached: {getattr(error, 'reason', error)}") from error
        try:
            return TypeAdapter(answer).validate_json(body)
        except ValidationError as invalid:
            raise HubDownError(
                f"{self.url} did not answer as a hub of this version does ({first_problem(invalid)})."
            ) from None

    def _explain(self, refusal: HTTPError) -> HubError:
        # With this, the hub knows the token and says what is wrong with it.
        if refusal.code == 401 and "invalid_token" not in refusal.headers.get("WWW-Authenticate", ""):
            return HubDownError(f"{self.url} does not accept the token in MEMORYHUB_TOKEN. Was it revoked?")
        if 300 <= refusal.code < 400:
            target = refusal.headers.get("Location", "").partition("/api/v1/")[0][:200]
            return HubDownError(
                f"{self.url} redirects to {target}, and a token never follows a redirect. "
                "If that is your hub, give that address."
            )
        try:
            message = str(json.loads(refusal.read(MAX_REQUEST_BYTES))["error"]["message"])[:2000]
        except (ValueError, LookupError, TypeError, RecursionError):
            if refusal.code == 413:
                return HubError(
                    f"The proxy before the hub must allow {MAX_REQUEST_BYTES >> 20} MiB a request."
                )
            return HubDownError(f"{self.url} answered with status {refusal.code}, and not as a hub does.")
        if refusal.code == 401:
            message = f"{self.url} does not accept the token in MEMORYHUB_TOKEN. {message}"
        return _REFUSALS.get(refusal.code, HubDownError)(message)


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


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *arguments: object) -> None:
        return None
