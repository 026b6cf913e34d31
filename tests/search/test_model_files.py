"""The model's download, from a stand-in for Hugging Face on loopback."""

import hashlib
import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from memoryhub.search.model_files import DEFAULT_COMMIT, DEFAULT_MODEL, POOLING_FILE, TOKENIZER_FILE

OLD, NEW = "a" * 40, "b" * 40
OWN = "team/model"
FILES = [POOLING_FILE, "onnx/model.onnx", TOKENIZER_FILE]
FIND = "from memoryhub.search.model_files import find_model; print(find_model({!r}, {}))"
# As the first release did it.
SNAPSHOT = "from huggingface_hub import snapshot_download; snapshot_download({!r}, allow_patterns={})"
ONE_BY_ONE = "from huggingface_hub import hf_hub_download; [hf_hub_download({!r}, file) for file in {}]"


class StandIn(BaseHTTPRequestHandler):
    """Every model has every commit, and each file holds its commit and its name."""

    def do_GET(self):
        hub, path = self.server, urlsplit(self.path).path
        hub.heard.append((path, self.headers.get("Authorization")))
        asked = re.search(r"/(revision|tree|resolve)/([^/]+)/?(.*)", path)
        route, revision, file = asked.groups() if asked else ("revision", "main", "")
        commit = hub.main if revision == "main" else revision
        listed = [{"type": "file", "path": name, "rfilename": name, "size": 1, "oid": name} for name in FILES]
        bodies = {"revision": {"id": OWN, "sha": commit, "siblings": listed}, "tree": listed}
        body = json.dumps(bodies[route]).encode() if route in bodies else f"{commit} {file}".encode()
        self.send_response(403 if file in hub.withheld else 200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def models(tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), StandIn)
    server.heard, server.main, server.withheld = [], OLD, []
    settings = {"HOME": str(tmp_path), "PATH": os.defpath, "HF_TOKEN": "hf_login"}
    settings["HF_ENDPOINT"] = f"http://127.0.0.1:{server.server_port}"

    def run(code, **more):
        return subprocess.run(
            [sys.executable, "-c", code],
            env=settings | more,
            cwd=Path(__file__).parents[2],
            capture_output=True,
            text=True,
            timeout=120,
        )

    def find(setting, download=True, **more):
        """The commits of the files found, or the error."""
        done = run(FIND.format(setting, download), **more)
        if done.returncode:
            return done.stderr.strip().rpartition("\n")[2]
        files = (Path(done.stdout.strip(), name) for name in FILES)
        return {file.read_text().split()[0] if file.exists() else None for file in files}

    server.run, server.find = run, find
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_the_default_is_pinned_and_gets_no_token(models):
    assert models.find(DEFAULT_MODEL, MEMORYHUB_EMBEDDING_TOKEN="hf_given") == {DEFAULT_COMMIT}
    assert all(DEFAULT_COMMIT in path for path, _ in models.heard if DEFAULT_MODEL in path)
    assert {token for _, token in models.heard} == {None}


@pytest.mark.parametrize(("given", "sent"), [("", None), ("hf_given", "Bearer hf_given")])
def test_another_model_gets_only_the_token_given_for_it(models, given, sent):
    assert models.find(OWN, MEMORYHUB_EMBEDDING_TOKEN=given) == {OLD}
    assert {token for path, token in models.heard if OWN in path} == {sent}


def test_a_model_stays_at_its_commit_until_another_is_named(models):
    assert models.find(OWN) == {OLD}
    models.main = NEW
    assert models.run(ONE_BY_ONE.format(OWN, FILES[1:])).returncode == 0
    models.heard.clear()
    assert (models.find(OWN), models.heard) == ({OLD}, [])
    assert models.find(f"{OWN}@{NEW}") == {NEW}


@pytest.mark.parametrize("file", FILES)
def test_an_interrupted_download_is_no_model(models, file):
    models.withheld = [file]
    assert "could not be downloaded" in models.find(OWN)
    assert "not downloaded yet" in models.find(OWN, download=False)
    models.withheld, models.main = [], NEW
    assert models.find(OWN) == {NEW}


@pytest.mark.parametrize("name", [DEFAULT_MODEL, OWN])
def test_what_the_release_downloaded_works_offline(models, name):
    assert models.run(SNAPSHOT.format(name, FILES)).returncode == 0
    models.heard.clear()
    assert (models.find(name, download=False), models.heard) == ({OLD}, [])
    assert models.find(name, HF_HUB_OFFLINE="1") == {OLD}


def test_a_copy_that_is_known_to_lack_its_pooling_is_no_model(models):
    assert models.run(SNAPSHOT.format(OWN, FILES[1:])).returncode == 0
    assert "not downloaded yet" in models.find(OWN, download=False)
    assert models.find(OWN) == {OLD}


def test_one_that_may_lack_it_is_completed_at_its_own_commit(models):
    assert models.run(ONE_BY_ONE.format(OWN, FILES[1:])).returncode == 0
    models.main = NEW
    assert models.find(OWN) == {OLD}
