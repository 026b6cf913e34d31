"""Names the cause of a failed request: the hub's own word, or whatever stands before the hub.

Only the hub's word gives a NotFoundError or a ForbiddenError, since callers drop state on those.
"""

import re

from memoryhub.core.api_errors import BAD_TOKEN, NO_TOKEN, hubs_message
from memoryhub.core.errors import ForbiddenError, HubDownError, HubError, NotFoundError, UsageError
from memoryhub.core.limits import MAX_REQUEST_BYTES
from memoryhub.sync.client.exchange import Reply

_REFUSALS = {400: UsageError, 403: ForbiddenError, 404: NotFoundError} | dict.fromkeys(
    (409, 413, 431, 500), HubError
)
_NO_HUB_BEHIND = "The hub behind it is down or starting."
_CAUSES = {
    401: "It wants a sign-in of its own, which must not cover /api/.",
    403: "It blocks the request: it must let this machine through to /api/.",
    404: "Check the address, and that /api/ is passed on to the hub.",
    407: "It wants this machine's proxy credentials: see HTTPS_PROXY and NO_PROXY.",
    413: f"It must allow {MAX_REQUEST_BYTES >> 20} MiB a request.",
    429: "It limits how often this machine may ask.",
    502: _NO_HUB_BEHIND,
    503: _NO_HUB_BEHIND,
    504: "It gave up waiting for the hub.",
    511: "This network wants a sign-in: open a browser.",
}
_TUNNEL = re.compile(r"Tunnel connection failed: ([0-9]{3})")


def explain_refusal(url: str, reply: Reply) -> HubError:
    status = reply.status
    if 300 <= status < 400:
        target = reply.headers.get("Location", "").partition("/api/v1/")[0].partition("?")[0][:200]
        return HubDownError(
            f"{url} redirects to {target}, and a token never follows a redirect. "
            "If that is your hub, give that address. If not, a proxy or this network wants a sign-in."
        )
    if (message := hubs_message(status, reply.body)) is None:
        # A smaller request, of another folder, may still pass.
        kind = HubError if status == 413 else HubDownError
        answered = f"A proxy or another server answered for {url} with status {status}, not the hub."
        return kind(f"{answered} {_CAUSES.get(status, '')}".rstrip())
    if message == NO_TOKEN:
        return HubDownError(f"The token did not reach {url}: a proxy must pass on the Authorization header.")
    if status == 401:
        why = "Was it revoked?" if message == BAD_TOKEN else message[:2000]
        return HubDownError(f"{url} does not accept the token in MEMORYHUB_TOKEN. {why}")
    return _REFUSALS.get(status, HubDownError)(message[:2000])


def tunnel_status(error: Exception) -> int | None:
    """Give the status with which this machine's proxy refused to connect, if that is the error."""
    return int(refused[1]) if (refused := _TUNNEL.search(str(error))) else None


def explain_unreachable(url: str, error: Exception) -> HubDownError:
    if status := tunnel_status(error):
        advice = _CAUSES[407] if status == 407 else "See HTTPS_PROXY and NO_PROXY."
        return HubDownError(f"This machine's proxy answered with status {status} for {url}. {advice}")
    return HubDownError(f"{url} cannot be reached: {getattr(error, 'reason', error)}")
