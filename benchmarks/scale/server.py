"""A real server on loopback, and a client that keeps its connection."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import urlencode

from benchmarks.scale.hubs import Hub

TIMEOUT_SECONDS = 30


class Client:
    def __init__(self, port: int, headers: dict[str, str], timeout: float) -> None:
        self._connection = HTTPConnection("127.0.0.1", port, timeout=timeout)
        self._headers = headers | {"Content-Type": "application/json"}

    def ask(self, address: str, body: dict[str, str] | None = None) -> tuple[float, bytes]:
        """Give the seconds to the answer's last byte, and the answer."""
        method, payload = ("POST", json.dumps(body)) if body else ("GET", None)
        start = time.perf_counter()
        try:
            self._connection.request(method, address, payload, self._headers)
            response = self._connection.getresponse()
            content = response.read()
        except (OSError, HTTPException):
            self.close()
            raise
        if response.status not in (200, 201):
            raise HTTPException(f"{address} answered {response.status}: {content[:200]!r}")
        return time.perf_counter() - start, content

    def close(self) -> None:
        self._connection.close()


@dataclass(frozen=True)
class Server:
    port: int
    headers: dict[str, str]
    log: Path
    process: int

    def client(self) -> closing[Client]:
        return closing(Client(self.port, self.headers, TIMEOUT_SECONDS))

    def ask(self, address: str) -> tuple[float, bytes]:
        """Ask on a new connection, and wait however long it takes."""
        with closing(Client(self.port, self.headers, 3600)) as client:
            return client.ask(address)

    def own_megabytes(self) -> float:
        """Measure the memory of its largest process, less what is shared or stands for a file."""
        sizes = []
        for status in Path("/proc").glob("[0-9]*/status"):
            with suppress(OSError):
                if re.search(rf"^P?Pid:\s*{self.process}$", text := status.read_text(), re.MULTILINE):
                    found = re.findall(r"^(?:RssAnon|VmSwap):\s*(\d+)", text, re.MULTILINE)
                    sizes.append(sum(map(int, found)))
        return max(sizes) * 1024 / 1e6

    def logged_errors(self) -> list[str]:
        return [line for line in self.log.read_text().splitlines() if re.search(r"\bERROR\b", line)]


@contextmanager
def serving(hub: Hub, *, with_worker: bool) -> Iterator[Server]:
    headers = hub.inside("prepare.headers")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    log = hub.home / "serve.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            _command(hub, port, with_worker),
            env=hub.environment,
            cwd=hub.version.tree,
            stdout=output,
            stderr=output,
            process_group=0,
        )
    server = Server(port, headers, log, process.pid)
    try:
        while not _is_up(server):
            if process.poll() is not None:
                sys.exit(f"The server did not start:\n{log.read_text()}")
            time.sleep(0.1)
        yield server
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _command(hub: Hub, port: int, with_worker: bool) -> list[str]:
    if with_worker:
        return hub.command("serve", "--port", port)
    if hub.has_option("serve", "--no-worker"):
        return hub.command("serve", "--port", port, "--no-worker")
    # What such a version's `serve` runs, less the threads that would rank the whole inbox meanwhile.
    options = [f"--listen=127.0.0.1:{port}", "--threads=8"]
    return [sys.executable, "-m", "waitress", *options, "memoryhub.wsgi:application"]


def _is_up(server: Server) -> bool:
    with suppress(ConnectionError):
        return bool(server.ask("/health"))
    return False


def search_address(question: str, mode: str) -> str:
    return f"/api/v1/search?{urlencode({'q': question, 'mode': mode, 'limit': 10})}"
