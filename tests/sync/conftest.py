"""A hub on a live server, and teammates' machines that reach it over loopback."""

import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from memoryhub.accounts.models import User
from memoryhub.accounts.tokens import create_token
from memoryhub.archive.models import Project
from memoryhub.rotation.result import Request
from memoryhub.sync.client.connection import Connection
from memoryhub.sync.client.upkeep import SyncRequest, sync_folders
from tests.projects import git, write
from tests.support.commands import Hub

REMOTE = '[remote "origin"]\n\turl = git@example.org:team/shop.git\n'


@dataclass
class Laptop:
    user: User
    connection: Connection
    home: Path

    def clone(self, files, name="shop", branch="main"):
        """A repository with the team's remote, and no commit yet."""
        root = write(self.home / name, files)
        root.mkdir(exist_ok=True)
        git(root, "init", "-q")
        return write(root, {".git/config": REMOTE, ".git/HEAD": f"ref: refs/heads/{branch}"})

    def sync(self, root, *, fails=False, may_create=True, project=None, include=(), rotate=False, **job):
        request = SyncRequest(root, Request(rotate=rotate, **job), may_create, project, include)
        [result] = sync_folders(self.connection, [request])
        assert bool(result.error) == fails, result.error
        return result

    def join(self, role, slug="shop"):
        Project.objects.get(slug=slug).memberships.create(user=self.user, role=role)
        return self

    @property
    def shell(self):
        """Runs commands as on that laptop, with a data folder of its own."""
        settings = [f"MEMORYHUB_HUB={self.connection.url}", f"MEMORYHUB_TOKEN={self.connection.token}"]
        return Hub(self.home / "data", program=("env", *settings, *Hub.program))


@pytest.fixture
def laptop(live_server, transactional_db, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMORYHUB_MACHINE", "laptop")
    monkeypatch.setenv("MEMORYHUB_EMBEDDING_MODEL", "none")

    def laptop(name, can_write=True, all_projects=True):
        user = User.objects.create(username=name)
        _, secret = create_token(user, "laptop", can_write=can_write, all_projects=all_projects)
        (home := tmp_path / name).mkdir()
        return Laptop(user, Connection(live_server.url, secret), home)

    return laptop


@pytest.fixture
def ana(laptop):
    return laptop("ana")


@pytest.fixture
def ben(laptop):
    return laptop("ben")


@pytest.fixture
def impostor():
    """Starts a loopback server with one answer for every request. Gives its address, and what it heard."""
    servers = []

    def start(status, body=b"", headers=None):
        heard = []

        class Handler(BaseHTTPRequestHandler):
            def answer(self):
                heard.append(self.rfile.read(int(self.headers.get("Content-Length", 0))))
                self.send_response(status)
                for name, value in (headers or {}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            do_GET = do_POST = answer

            def log_message(self, *arguments):
                pass

        servers.append(server := HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}", heard

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
