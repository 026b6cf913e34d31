import errno
import gc
import os
import shlex
import shutil
import signal
import socket
import sys
from argparse import SUPPRESS
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.management.base import CommandParser

from memoryhub.accounts.links import owner_sign_in_path
from memoryhub.accounts.people import hub_owner
from memoryhub.archive.background import background
from memoryhub.archive.models import Project
from memoryhub.archive.projects import local_checkouts, select_checkouts
from memoryhub.core.errors import HubError, UsageError
from memoryhub.core.text import count
from memoryhub.demo import load_demo
from memoryhub.jobs.following import start_following
from memoryhub.management.base import HubCommand
from memoryhub.management.children import Child, answer_rings, ring
from memoryhub.management.ingesting import (
    ingest_with_progress,
    invitation_to_ask,
    register_bare_repositories,
    summary_line,
)
from memoryhub.management.terminal import progress_bar
from memoryhub.tools.launcher import Launcher

if TYPE_CHECKING:
    from memoryhub.web.server import Server


class Command(HubCommand):
    help = "Read your projects, serve the hub in a browser, and keep it current."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("paths", metavar="PATH", nargs="*", help="a project, or a folder of them")
        parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
        parser.add_argument("--port", type=int, default=8000, help="default: %(default)s; 0 for any free one")
        parser.add_argument("--demo", action="store_true", help="with no PATH, load a demo into a new hub")
        parser.add_argument(
            "--no-worker", action="store_true", help="leave the background work to `memoryhub worker`"
        )
        parser.add_argument(
            "--processes",
            type=int,
            default=2,
            metavar="N",
            help="serve with up to N processes once requests queue; default: %(default)s",
        )
        # The descriptors of the listener and, if there is a worker, of its bell.
        parser.add_argument("--of-serve", type=int, nargs="+", help=SUPPRESS)

    def handle(self, *, of_serve: list[int] | None, processes: int, **options: Any) -> None:
        # The server lets the requests in hand finish on SystemExit.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        if of_serve:
            answer_rings()
            _ready_server(socket.socket(fileno=of_serve[0]), of_serve[1:]).run()
        elif processes < 1:
            raise UsageError("--processes must be at least 1.")
        else:
            self._lead(processes if sys.platform != "win32" else 1, **options)

    def _lead(
        self, processes: int, *, paths: list[str], host: str, port: int, demo: bool, no_worker: bool, **_: Any
    ) -> None:
        # First, so that nobody waits for an ingest to learn that the port is taken.
        listener = _listen(host, port)
        workers = [] if no_worker else [Child(["worker", "--of-serve", "--", *paths])]
        bells = [worker.bell for worker in workers]
        shared = [listener.fileno(), *bells]
        servers = [Child(["serve", "--of-serve", *map(str, shared)], shared) for _ in range(processes - 1)]
        try:
            for worker in workers:
                worker.start()  # it loads meanwhile, and begins at the first ring
            if workers or paths or demo:
                self._ingest(paths, demo)
            for bell in bells:
                ring(bell)
            server = _ready_server(listener, bells, servers)
            if exposure := exposure_warning(listener.getsockname()[0]):
                self.warn(exposure)
            if demo and not shutil.which("memoryhub"):
                self.say(_how_to_get_the_command())
            self.say(_welcome(_address(listener)))
            self.stdout.flush()
            server.run()
        finally:
            for child in (*servers, *workers):
                child.ask_to_stop()
            for child in (*servers, *workers):
                child.await_end()

    def _ingest(self, paths: list[str], demo: bool) -> None:
        if demo and not paths:
            with progress_bar("Loading the demo") as progress:
                load_demo(progress)
        register_bare_repositories(paths)
        selection = select_checkouts(paths)
        for warning in selection.warnings:
            self.warn(warning)
        own = [checkout for checkout in local_checkouts() if not checkout.project.is_demo]
        for result in ingest_with_progress(own):
            self.say(summary_line(result))
        if words := invitation_to_ask({checkout.project for checkout in own}):
            self.say(words)
            if selection.bare:
                self.say(selection.passed_over)
        if invented := Project.objects.filter(is_demo=True).count():
            hint = "" if own else " Give a PATH to see your own projects."
            self.say(
                f"The demo has {count(invented, 'project')}; `memoryhub forget --demo` removes it.{hint}"
            )


def _ready_server(listener: socket.socket, bells: Sequence[int], reserves: Sequence[Child] = ()) -> "Server":
    from memoryhub.web.server import Server
    from memoryhub.wsgi import application

    def call_reserves() -> None:
        for reserve in reserves:
            with suppress(OSError):  # it will be tried again
                reserve.start()

    start_following()
    if bells:
        background.wake_worker = partial(ring, *bells)
    # What is loaded by now stays, and the collector need not go through it again.
    gc.freeze()
    server = Server(application, listener, call_reserves)
    background.is_crowded = server.is_crowded
    return server


def exposure_warning(listening_on: str) -> str | None:
    if ip_address(listening_on).is_loopback or settings.PUBLIC_URL.startswith("https:"):
        return None
    if settings.PUBLIC_URL:
        return "MEMORYHUB_URL is not https: passwords, tokens and memory cross the network in clear."
    return (
        "Other machines can connect, but the hub answers only to the name localhost. Set MEMORYHUB_URL to "
        "the address that people will open, such as https://memory.example.org."
    )


def _how_to_get_the_command() -> str:
    """Hints and pages name `memoryhub`, which scripts/start does not install."""
    alias = shlex.quote(shlex.join(map(os.path.normpath, Launcher.current().command)))
    return f"\nTo have the `memoryhub` command in another terminal:\nalias memoryhub={alias}"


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
