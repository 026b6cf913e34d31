import errno
import os
import signal
import socket
import sys
from ipaddress import ip_address
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from memoryhub.accounts.links import owner_sign_in_path
from memoryhub.accounts.people import hub_owner
from memoryhub.archive.models import Project
from memoryhub.archive.projects import local_checkouts, select_checkouts
from memoryhub.core.errors import HubError
from memoryhub.core.text import count
from memoryhub.demo import load_demo
from memoryhub.management.base import HubCommand
from memoryhub.management.ingesting import ingest_with_progress, summary_line
from memoryhub.management.terminal import progress_bar
from memoryhub.management.watching import start_watching


class Command(HubCommand):
    help = "Ingest, serve the hub in a browser, and keep ingesting."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("paths", metavar="PATH", nargs="*", help="where to look for memory folders")
        parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
        parser.add_argument("--port", type=int, default=8000, help="default: %(default)s; 0 for any free one")
        parser.add_argument("--demo", action="store_true", help="with no PATH, load a demo into a new hub")

    def handle(self, *, paths: list[str], host: str, port: int, demo: bool, **options: Any) -> None:
        from memoryhub.web.server import make_server
        from memoryhub.wsgi import application

        # First, so that nobody waits for an ingest to learn that the port is taken.
        listener = _listen(host, port)
        self._ingest(paths, demo)
        server = make_server(application, listener)
        # The model is fetched in the background, and its bars would bury the sign-in link.
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
        start_watching(paths)
        # Waitress lets the requests in hand finish on SystemExit.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        if exposure := exposure_warning(listener.getsockname()[0]):
            self.warn(exposure)
        self.say(_welcome(_address(listener)))
        self.stdout.flush()
        server.run()

    def _ingest(self, paths: list[str], demo: bool) -> None:
        if demo and not paths:
            with progress_bar("Loading the demo") as progress:
                load_demo(progress)
        for warning in select_checkouts(paths).warnings:
            self.warn(warning)
        own = [checkout for checkout in local_checkouts() if not checkout.project.is_demo]
        for result in ingest_with_progress(own):
            self.say(summary_line(result))
        if invented := Project.objects.filter(is_demo=True).count():
            hint = "" if own else " Give a PATH to see your own memory."
            self.say(
                f"The demo has {count(invented, 'project')}; `memoryhub forget --demo` removes it.{hint}"
            )


def exposure_warning(listening_on: str) -> str | None:
    if ip_address(listening_on).is_loopback or settings.PUBLIC_URL.startswith("https:"):
        return None
    if settings.PUBLIC_URL:
        return "MEMORYHUB_URL is not https: passwords, tokens and memory cross the network in clear."
    return (
        "Other machines can connect, but the hub answers only to the name localhost. Set MEMORYHUB_URL to "
        "the address that people will open, such as https://memory.example.org."
    )


def _welcome(address: str) -> str:
    public = settings.PUBLIC_URL
    serving = f"Serving {public} on {address}" if public else f"Serving on {address}"
    if hub_owner().has_usable_password():
        return f"\n{serving}"
    if public and not sys.stdout.isatty():
        # A service's output is kept in a journal, which is no place for a way in.
        return (
            f"\n{serving}\nThe owner has no password yet. `memoryhub account reset` prints a link to set it."
        )
    return f"\nSign in with this one-time link:\n{public or address}{owner_sign_in_path()}"


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            raise HubError(
                f"Port {port} is in use: is the hub running already? Choose another with --port."
            ) from error
        raise HubError(
            f"Cannot listen on {host}, port {port}: {error}. Choose with --host or --port."
        ) from error


def _address(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
