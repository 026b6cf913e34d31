"""The address at which people reach a hub, written as their browsers will send it."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "[::1]")
_USUAL_PORTS = {"http": 80, "https": 443}


class PublicUrl(NamedTuple):
    origin: str
    host: str


def parse_public_url(text: str) -> PublicUrl:
    """Parse the hub's public address. The message of its ValueError follows the setting's name."""
    try:
        parts = urlsplit(text)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError as error:
        raise ValueError(f"is not an address ({error})") from error
    if parts.scheme not in _USUAL_PORTS or not re.fullmatch(r"\w[\w.-]*|[0-9a-f:]+", host):
        raise ValueError("must be one whole address, such as https://memory.example.org")
    if parts.path.strip("/") or parts.query or parts.fragment or "@" in parts.netloc:
        raise ValueError("must end after the host and port: the hub needs a host name of its own")
    host = f"[{host}]" if ":" in host else host.rstrip(".")
    origin = f"{parts.scheme}://{host}"
    return PublicUrl(origin if port in (None, _USUAL_PORTS[parts.scheme]) else f"{origin}:{port}", host)
