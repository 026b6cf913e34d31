"""Idle clients, slow ones and busy threads keep nobody from the server."""

import resource
import socket
import sqlite3
from contextlib import ExitStack, closing
from dataclasses import replace
from http.client import HTTPConnection, HTTPResponse
from urllib.parse import urlsplit

import pytest

from memoryhub.web.server import THREADS

HEALTH = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"
PAGE = b"GET /sign-in/ HTTP/1.1\r\nHost: localhost\r\n\r\n"
OPENINGS = [b"", HEALTH, HEALTH[:20], b"POST /sign-in/ HTTP/1.1\r\nContent-Length: 99\r\n\r\nname="]
WITH_FEW_DESCRIPTORS = ("sh", "-c", 'ulimit -n 256; exec "$@"', "sh")


def status(port, path):
    with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as link:
        link.request("GET", path)
        return link.getresponse().status


def connect(stack, port, opening):
    client = stack.enter_context(socket.create_connection(("127.0.0.1", port), timeout=30))
    client.sendall(opening)
    return client


@pytest.fixture
def many_descriptors():
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= hard < 4_000:
        pytest.skip("too few descriptors are allowed here")
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4_000), hard))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


def test_more_clients_than_select_takes_stay_connected(make_hub, many_descriptors):
    with make_hub("sqlite").serving("--no-worker") as link, ExitStack() as stack:
        port = urlsplit(link).port
        clients = [connect(stack, port, OPENINGS[n % 4]) for n in range(1_200)]
        assert (status(port, "/health"), status(port, "/sign-in/")) == (200, 200)
        for slow in (clients[2], clients[-2]):
            slow.sendall(HEALTH[20:])
            assert slow.recv(15) == b"HTTP/1.1 200 OK"


def test_at_the_limit_the_longest_idle_make_room(make_hub):
    hub = make_hub("sqlite")
    hub = replace(hub, program=(*WITH_FEW_DESCRIPTORS, *hub.program))
    with hub.serving("--no-worker") as link, ExitStack() as stack:
        port = urlsplit(link).port
        clients = [connect(stack, port, OPENINGS[n % 4]) for n in range(300)]
        assert (status(port, "/health"), status(port, "/sign-in/")) == (200, 200)
        assert clients[0].recv(1) == b""


def signing_in(number):
    """A request that has to write."""
    token = "a" * 32
    body = f"csrfmiddlewaretoken={token}&name=ada{number}&password=wrong"
    head = f"POST /sign-in/ HTTP/1.1\r\nHost: localhost\r\nCookie: memoryhub_csrf={token}\r\n"
    head += f"Content-Type: application/x-www-form-urlencoded\r\nContent-Length: {len(body)}\r\n\r\n"
    return f"{head}{body}".encode()


def is_told_to_leave(client):
    answer = HTTPResponse(client)
    answer.begin()
    answer.read()
    return answer.will_close


def test_health_answers_while_every_thread_is_busy(make_hub):
    hub = make_hub("sqlite")
    with hub.serving("--no-worker", "--processes", "1") as link, ExitStack() as stack:
        port = urlsplit(link).port
        with closing(sqlite3.connect(hub.home / "hub.sqlite3")) as writer:
            writer.execute("BEGIN IMMEDIATE")
            stuck = [connect(stack, port, signing_in(n)) for n in range(THREADS + 2)]
            assert status(port, "/health") == 200
            page = connect(stack, port, PAGE)
            page.settimeout(0.5)
            with pytest.raises(TimeoutError):
                page.recv(1)
        assert all(client.recv(8) == b"HTTP/1.1" for client in stuck)


def test_a_long_queue_sends_clients_away_to_connect_again_and_a_short_one_keeps_them(make_hub):
    hub = make_hub("sqlite")
    with hub.serving("--no-worker", "--processes", "1") as link, ExitStack() as stack:
        port = urlsplit(link).port
        with closing(sqlite3.connect(hub.home / "hub.sqlite3")) as writer:
            writer.execute("BEGIN IMMEDIATE")
            for number in range(THREADS):
                connect(stack, port, signing_in(number))
            queued = [connect(stack, port, PAGE) for _ in range(4 * THREADS)]
            assert status(port, "/health") == 200
        assert sum(map(is_told_to_leave, queued)) >= THREADS
        assert not is_told_to_leave(connect(stack, port, PAGE))


def test_requests_sent_together_and_an_answer_read_slowly_arrive_whole(make_hub):
    request = b"GET /api/v1/openapi.json HTTP/1.1\r\nHost: localhost\r\n\r\n"
    with make_hub("sqlite").serving("--no-worker") as link, ExitStack() as stack:
        port = urlsplit(link).port
        client = connect(stack, port, request * 400 + request[:-2] + b"Connection: close\r\n\r\n")
        assert status(port, "/sign-in/") == 200
        with client.makefile("rb") as answers:
            assert answers.read().count(b"HTTP/1.1 200 OK") == 401
