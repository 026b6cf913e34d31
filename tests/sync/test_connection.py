"""What stands between a client and its hub, played by sockets on loopback."""

import re
import socketserver
import threading
import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from memoryhub.core.api_errors import BAD_TOKEN, NO_TOKEN, error_body
from memoryhub.core.errors import HubDownError, HubError, NotFoundError
from memoryhub.sync.client import connection
from memoryhub.sync.client.connection import PAUSES, Connection
from memoryhub.sync.client.memory import BRIEF_SECONDS
from memoryhub.sync.client.state import FolderState, is_remembered
from memoryhub.sync.client.upkeep import SyncRequest, sync_folders

PAGE = b"<html>Sign in</html>"
JSON = "Content-Type: application/json"


def answer(status, body=PAGE, *headers):
    head = [f"HTTP/1.1 {status} X", f"Content-Length: {len(body)}", *headers]
    return "\r\n".join(head).encode() + b"\r\n\r\n" + body


def from_hub(status, message):
    return answer(status, error_body(status, message), JSON)


FINE = answer(200, b'{"fine": true}', JSON)
CUT_OFF = [
    b"",
    FINE[:-3],
    FINE[:20],
    from_hub(404, "No such project.")[:-3],
    b'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\ne\r\n{"fi',
    b'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\n{"fi\r\n',
    b'HTTP/1.0 200 OK\r\n\r\n{"fine": tr',
]


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The client's pauses, which only move its clock."""
    taken = []
    clock = SimpleNamespace(sleep=taken.append, monotonic=lambda: sum(taken), time=time.time)
    monkeypatch.setattr(connection, "time", clock)
    return taken


@pytest.fixture
def scripted():
    """Starts a server that gives these bytes in turn, and then the last again. It reads no large body."""
    servers = []

    def start(*answers):
        heard = []

        class Handler(socketserver.StreamRequestHandler):
            def handle(self):
                heard.append(head := b"".join(iter(self.rfile.readline, b"\r\n")))
                if length := re.search(rb"Content-Length: (\d+)", head):
                    self.rfile.read(min(int(length[1]), 10_000))
                self.wfile.write(answers[min(len(heard), len(answers)) - 1])

        servers.append(server := socketserver.TCPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return Connection(f"http://127.0.0.1:{server.server_address[1]}", "secret"), heard

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.mark.parametrize("fault", [*map(answer, (429, 502, 503, 504)), from_hub(503, "Busy."), *CUT_OFF])
def test_a_passing_fault_is_outlasted(scripted, fault):
    hub, _ = scripted(fault, fault, FINE, fault, FINE)
    assert hub.get("search", {}, dict) == hub.post("sync/offer", {}, dict) == {"fine": True}


@pytest.mark.parametrize("fault", CUT_OFF)
def test_an_answer_that_stays_cut_off_is_called_so(scripted, pauses, fault):
    with pytest.raises(HubDownError, match="was cut off"):
        scripted(fault)[0].get("search", {}, dict)
    assert pauses == list(PAUSES)


@pytest.mark.parametrize("route", ["projects/sync/proposals", "sync/report"])
def test_what_may_have_been_carried_out_is_not_repeated(scripted, route):
    for fault in (answer(502), answer(504), FINE[:-3]):
        hub, heard = scripted(fault, FINE)
        with pytest.raises(HubDownError):
            hub.post(route, {}, dict)
        assert len(heard) == 1
    assert scripted(answer(429), answer(503), FINE)[0].post(route, {}, dict) == {"fine": True}


def test_retry_after_is_obeyed(scripted, pauses):
    waits = ["4", formatdate(time.time() + 25, usegmt=True), "soon"]
    scripted(*(answer(503, PAGE, f"Retry-After: {wait}") for wait in waits), FINE)[0].get("search", {}, dict)
    assert (pauses[0], PAUSES[1] < pauses[1] <= 25, pauses[2]) == (4, True, PAUSES[2])


@pytest.mark.parametrize(("timeout", "wait"), [(BRIEF_SECONDS, 0), (BRIEF_SECONDS, 2), (10, 6), (300, 120)])
def test_no_pause_passes_the_time_limit(scripted, pauses, timeout, wait):
    url = scripted(answer(503, PAGE, f"Retry-After: {wait}"))[0].url
    with pytest.raises(HubDownError, match=f"a wait of {wait} s" if wait else "down or starting"):
        Connection(url, "secret", timeout).get("search", {}, dict)
    assert sum(pauses) < min(timeout, 30)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (answer(200), "A web page answered"),
        (answer(401, PAGE, 'WWW-Authenticate: Basic realm="x"'), "401, not the hub. It wants a sign-in"),
        (answer(401, b"", "WWW-Authenticate: Bearer"), "401, not the hub"),
        (answer(403), "403, not the hub. It blocks"),
        (answer(404), "404, not the hub. Check the address"),
        (answer(404, b'{"error": {"code": 404, "message": "No route"}}', JSON), "404, not the hub"),
        (answer(407), "proxy credentials"),
        (answer(511), "network wants a sign-in"),
        (answer(302, b"", "Location: http://portal.example/in?x=1"), "portal.example/in, and a token"),
        (from_hub(401, NO_TOKEN), "must pass on the Authorization header"),
        (from_hub(401, BAD_TOKEN), "Was it revoked?"),
        (from_hub(401, "It expired on Monday."), "MEMORYHUB_TOKEN. It expired on Monday."),
    ],
)
def test_the_cause_is_named(scripted, given, cause):
    hub, heard = scripted(given)
    with pytest.raises(HubDownError, match=re.escape(cause)):
        hub.get("search", {}, dict)
    assert len(heard) == 1


def test_the_hubs_own_refusal_keeps_its_kind(scripted):
    with pytest.raises(NotFoundError, match=r"^No such project\.$"):
        scripted(from_hub(404, "No such project."))[0].get("search", {}, dict)


@pytest.mark.parametrize(
    ("given", "cause"), [(answer(413), "must allow 16 MiB"), (from_hub(413, "At most 1 MiB."), "At most 1")]
)
def test_a_refusal_is_heard_though_the_body_was_not_read(scripted, given, cause):
    with pytest.raises(HubError, match=cause) as refusal:
        scripted(given)[0].post("sync/offer", {"a": "x" * 15_000_000}, dict)
    assert not isinstance(refusal.value, HubDownError)


def test_this_machines_proxy_is_named_and_hears_no_token(scripted, monkeypatch):
    proxy, heard = scripted(answer(503), answer(407))
    for name, value in {"https_proxy": proxy.url, "no_proxy": ""}.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(HubDownError, match=r"machine's proxy answered with status 407.*credentials"):
        Connection(proxy.url.replace("http", "https"), "secret").get("search", {}, dict)
    assert [head.startswith(b"CONNECT") and b"secret" not in head for head in heard] == [True, True]


@pytest.mark.parametrize(
    ("given", "is_kept"),
    [
        (answer(404), True),
        (answer(403, b'{"error": {"code": "Forbidden", "message": "Blocked."}}', JSON), True),
        (from_hub(404, "No such project."), False),
    ],
)
def test_only_the_hub_makes_a_machine_forget_a_folder(scripted, tmp_path, given, is_kept):
    hub, heard = scripted(FINE, given)
    state = FolderState.load(hub.url, tmp_path / "gone")
    state.project = "shop"
    state.save()
    [result] = sync_folders(hub, [SyncRequest(state.root)])
    assert b"sync/report" in heard[-1]
    assert is_remembered(hub.url, state.root) == bool(result.error) == is_kept
