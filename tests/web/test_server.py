"""What `serve` refuses before any view has it, as clients that send all before they read hear it."""

import json
import socket
from http.client import HTTPResponse
from urllib.parse import urlsplit

import pytest

from memoryhub.core.api_errors import ERROR_CODES
from memoryhub.core.limits import MAX_REQUEST_BYTES
from tests.team.test_production import port_of, started

POST = b"POST /api/v1/projects/shop/notes HTTP/1.1\r\nHost: localhost\r\n"
CHUNKED = POST + b"Transfer-Encoding: chunked\r\n\r\n"


def sized(size, head=POST):
    return head + b"Content-Length: %d\r\n\r\n" % size + b"x" * size


def chunked(size):
    chunk = b"1000\r\n" + b"x" * 0x1000 + b"\r\n"
    return CHUNKED + chunk * (size // 0x1000) + b"0\r\n\r\n"


def send(port, request):
    with socket.create_connection(("127.0.0.1", port), timeout=60) as client:
        client.sendall(request)
        assert b" 100 " not in client.recv(15, socket.MSG_PEEK)
        with HTTPResponse(client) as answer:
            answer.begin()
            return answer.status, answer.headers.get_content_type(), answer.read()


def api_status(port, request):
    status, kind, body = send(port, request)
    assert (kind, json.loads(body)["error"]["code"]) == ("application/json", ERROR_CODES[status])
    return status


def test_every_refusal_under_api_is_the_documented_json(make_hub):
    with make_hub("sqlite").serving() as link:
        port = urlsplit(link).port
        for size, status in {0: 401, 0x1000: 413, 3 * MAX_REQUEST_BYTES: 413}.items():
            assert api_status(port, sized(MAX_REQUEST_BYTES + size)) == status
            assert api_status(port, chunked(MAX_REQUEST_BYTES + size)) == status
        for request, status in [
            (POST + b"Content-Length: 99999999999\r\n\r\n", 413),
            (POST + b"Content-Length: 99999999\r\nExpect: 100-continue\r\n\r\n", 413),
            (POST + b"Cookie: " + b"x" * 9_000_000 + b"\r\n\r\n", 431),
            (b"GET /api/v1/search?q=" + b"x" * 300_000 + b" HTTP/1.1\r\n\r\n", 431),
            (POST + b"Content-Length: many\r\n\r\n", 400),
            (POST + b"no colon\r\n\r\n", 400),
            (POST + b"Transfer-Encoding: gzip\r\n\r\n", 400),
            (CHUNKED + b"zz\r\n", 400),
            (POST.replace(b"localhost", b"other.example") + b"\r\n", 400),
            (POST.replace(b"shop", b"%00") + b"\r\n", 400),
            (POST.replace(b"notes", b"a%0Ab") + b"\r\n", 404),
        ]:
            assert api_status(port, request) == status, request[:99]
        page = sized(MAX_REQUEST_BYTES + 1, POST.replace(b"/api/v1", b""))
        assert send(port, page)[:2] == (413, "text/plain")


def test_so_is_that_of_a_proxys_malformed_header(make_hub):
    with started(make_hub("sqlite"), env={"MEMORYHUB_URL": "https://localhost"}) as server:
        port = port_of(server)
        assert api_status(port, POST + b"X-Forwarded-Proto: https, http\r\n\r\n") == 400
        assert api_status(port, POST + b"X-Forwarded-Proto: https\r\n\r\n") == 401


@pytest.mark.django_db
def test_so_is_a_failure_outside_a_view(client, monkeypatch):
    monkeypatch.setattr("memoryhub.web.middleware.patch_vary_headers", None)
    client.raise_request_exception = False
    assert client.get("/api/v1/projects").json()["error"]["code"] == "server_error"
