"""The public address, the logs, and real servers as a proxy would meet them."""

import logging
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import pytest
from django.db import OperationalError, connection

from memoryhub.accounts.attempts import FOR_A_NAME_FROM_AN_ADDRESS
from memoryhub.core.logs import DiscreetFormatter
from memoryhub.core.public_url import parse_public_url
from memoryhub.management.commands.serve import exposure_warning

URL = "https://memory.example.org"
PRODUCTION = {"MEMORYHUB_URL": URL, "MEMORYHUB_SECRET_KEY": "0123456789" * 6}
PASSWORD = "seven quiet herons"
CSRF = "a" * 32


@pytest.mark.parametrize(
    ("text", "origin"),
    [
        ("HTTPS://Memory.Example.org:443/", URL),
        ("http://10.0.0.5:8000", "http://10.0.0.5:8000"),
        ("https://[::1]:8443", "https://[::1]:8443"),
        ("https://mémoire.example", "https://xn--mmoire-bva.example"),
    ],
)
def test_an_address_is_written_as_a_browser_sends_it(text, origin):
    assert parse_public_url(text).origin == origin


@pytest.mark.parametrize(
    "text",
    ["memory.example.org", "ftp://a", "https://", "https://*", "https://a,b", "https://a:x", f"{URL}/hub"],
)
def test_other_addresses_are_refused(text):
    with pytest.raises(ValueError, match=r"address|host"):
        parse_public_url(text)


def test_a_wrong_address_is_one_line(hub):
    done = hub.run("status", status=1, env={"MEMORYHUB_URL": "memory.example.org"})
    assert done.stderr == f"MEMORYHUB_URL must be one whole address, such as {URL}.\n"


@pytest.mark.parametrize(
    ("url", "warning"), [("", "Set MEMORYHUB_URL"), ("http://10.0.0.5:8000", "in clear"), (URL, None)]
)
def test_listening_beyond_this_machine_says_what_is_missing(settings, url, warning):
    settings.PUBLIC_URL = url
    assert exposure_warning("127.0.0.1") is None
    assert warning in exposure_warning("0.0.0.0") if warning else exposure_warning("0.0.0.0") is None


def test_the_deployment_check_is_clean(hub):
    assert "no issues (0 silenced)" in hub.run("check", "--deploy", env={"MEMORYHUB_URL": URL}).stdout


@pytest.mark.django_db
def test_health_answers_under_any_name_and_pages_do_not(client):
    assert client.get("/health", HTTP_HOST="10.0.0.5").json() == {"status": "ok"}
    for path in ["/", "/api/v1/projects"]:
        response = client.get(path, HTTP_HOST="10.0.0.5")
        assert (response.status_code, "set MEMORYHUB_URL" in response.text) == (400, True)


@pytest.mark.django_db
def test_health_fails_with_the_database(client):
    def refuse(*arguments):
        raise OperationalError("the server closed the connection")

    with connection.execute_wrapper(refuse):
        assert client.get("/health/").status_code == 503


@pytest.mark.parametrize(("kind", "is_shown"), [(ValueError, False), (PermissionError, True)])
def test_an_exceptions_message_is_logged_only_if_it_is_about_the_machine(kind, is_shown):
    message = "some words"
    try:
        raise kind(message)
    except kind:
        record = logging.makeLogRecord(
            {"msg": "/join/abcdefgh123/ mhub_abcdefgh", "exc_info": sys.exc_info()}
        )
    line = DiscreetFormatter().format(record)
    assert (message in line, kind.__name__ in line, __file__ in line) == (is_shown, True, True)
    assert "abcdefgh" not in line
    assert message in DiscreetFormatter(debug=True).format(record)


@contextmanager
def started(hub, *arguments, env):
    """Once it has stopped, `.log` is all that it wrote."""
    command = hub.command("serve", "--port", "0", *arguments)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with subprocess.Popen(command, env=hub.environment(**env), **pipes) as server:
        server.log = ""
        try:
            yield server
        finally:
            server.terminate()
            server.log += server.stdout.read()


def port_of(server):
    for line in server.stdout:
        server.log += line
        if found := re.search(r"http://127.0.0.1:(\d+)", line):
            return int(found[1])
    raise AssertionError(server.log)


def through_proxy(port, path, form=None, **headers):
    sent = {"Host": "memory.example.org", "X-Forwarded-For": "192.0.2.1", "X-Forwarded-Proto": "https"}
    if form:
        sent |= {"Origin": URL, "Cookie": f"memoryhub_csrf={CSRF}", "X-CSRFToken": CSRF}
        sent["Content-Type"] = "application/x-www-form-urlencoded"
    sent |= {name.replace("_", "-"): value for name, value in headers.items()}
    link = HTTPConnection("127.0.0.1", port, timeout=60)
    link.request("POST" if form else "GET", path, form and urlencode(form), sent)
    response = link.getresponse()
    response.read()
    link.close()
    return response


def test_two_servers_share_one_database_and_keep_nothing_on_their_machine(make_hub, tmp_path):
    (tmp_path / "file").touch()
    hub = replace(make_hub("postgresql", empty=True), home=tmp_path / "file" / "cannot-exist")
    # Both start on the empty database, so they race to migrate it and to create the owner.
    with started(hub, env=PRODUCTION) as one, started(hub, env=PRODUCTION) as two:
        ports = port_of(one), port_of(two)
        link = hub.json("account", "reset", env=PRODUCTION, cwd=tmp_path)["link"]
        assert link.startswith(f"{URL}/join/")
        path, form = urlsplit(link).path, {"name": "ada", "password": PASSWORD, "again": PASSWORD}
        assert through_proxy(ports[0], path, form, Origin="https://example.com").status == 403
        joined = through_proxy(ports[0], path, form)
        cookies = joined.headers.get_all("Set-Cookie")
        assert all("Secure" in cookie for cookie in cookies)
        assert "max-age=31536000" in joined.headers["Strict-Transport-Security"]
        session = next(each for each in cookies if each.startswith("memoryhub_session")).partition(";")[0]
        assert through_proxy(ports[1], "/search/?q=private-words", Cookie=session).status == 200
        assert through_proxy(ports[1], "/", X_Forwarded_Proto="http").headers["Location"] == f"{URL}/"

        def guess(n, password="guess", **headers):
            return through_proxy(
                ports[n % 2], "/sign-in/", {"name": "ada", "password": password}, **headers
            ).status

        with ThreadPoolExecutor(4) as pool:
            statuses = [*pool.map(guess, range(8))]
        statuses += [guess(n) for n in range(FOR_A_NAME_FROM_AN_ADDRESS)]
        assert (statuses.count(200), set(statuses)) == (FOR_A_NAME_FROM_AN_ADDRESS, {200, 429})
        assert guess(0, PASSWORD, X_Forwarded_For="192.0.2.2, 192.0.2.1") == 429, (
            "only the proxy's word counts"
        )
        assert guess(0, PASSWORD, X_Forwarded_For="192.0.2.2") == 302

    log = one.log + two.log
    assert (one.returncode, two.returncode) == (0, 0)
    assert re.search(r"GET /search/ 200 \d+ms 192.0.2.1 ada\n", log)
    assert "POST /join/[hidden]/ 302" in log
    assert not re.search(rf"{path}|/sign-in/\w|private-words|{PASSWORD}|Traceback", log)


def test_serve_stops_printing_links_once_the_owner_has_a_password(hub):
    with started(hub, env={}) as server:
        port = port_of(server)
        path = urlsplit(hub.json("account", "reset")["link"]).path
        form = {"name": "ada", "password": PASSWORD, "again": PASSWORD}
        assert through_proxy(port, path, form, Host="localhost", Origin="http://localhost").status == 302
    assert "/sign-in/" in server.log
    with started(hub, env={}) as server:
        port_of(server)
    assert re.fullmatch(r"\nServing on http://127.0.0.1:\d+\n", server.log)
