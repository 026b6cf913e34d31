"""Real workers and servers: on one database, with a data folder each where that is PostgreSQL."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import pytest

from memoryhub.archive.background import NO_WORKER
from tests.projects import write
from tests.search.conftest import embedder  # noqa: F401
from tests.team.test_production import CSRF, PASSWORD, PRODUCTION, port_of, started, through_proxy

LOG = "memory/2026-03-13.md"
KEYWORDS = {"MEMORYHUB_EMBEDDING_MODEL": "none"}
# The program, with a line in a file for each passage that it embeds.
TELLING = """
import os, django
os.environ["DJANGO_SETTINGS_MODULE"] = "memoryhub.settings"
django.setup()
from memoryhub.cli import main
from memoryhub.search import vectors

def telling(passage, embedder, embed=vectors._vector_of):
    with open(os.environ["TOLD"], "a") as told:
        print(os.getpid(), passage.pk, file=told)
    return embed(passage, embedder)

vectors._vector_of = telling
main()
"""


def inside(hub, code):
    return hub.run("shell", "--no-imports", "-c", code).stdout.strip()


def token_of(hub):
    return inside(
        hub,
        "from memoryhub.accounts import people, tokens\n"
        "print(tokens.create_token(people.hub_owner(), 't', can_write=True, all_projects=True)[1])",
    )


def ask(port, token, path, body=None):
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    request = Request(f"http://127.0.0.1:{port}/api/v1/{path}", body and json.dumps(body).encode(), headers)
    with urlopen(request, timeout=60) as answer:
        return json.load(answer)


def search(port, token, word):
    """Whether the word is found. If it is not, the answer must say why."""
    answer = ask(port, token, f"search?q={word}&mode=keyword")
    is_found = any(word in result["text"] for result in answer["results"])
    assert is_found or "behind" in " ".join(answer["notices"])
    return is_found


def eventually(check):
    deadline = time.monotonic() + 120
    while not check():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def on_machine(hub, name):
    return replace(hub, home=hub.home.with_name(name)) if hub.database_url else hub


@contextmanager
def working(hub, *arguments, env=KEYWORDS):
    command, pipes = hub.command("worker", *arguments), {"stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, env=hub.environment(**env), **pipes) as worker:
        try:
            assert worker.stdout.readline().startswith("Working")
            yield worker
        finally:
            worker.kill()


def children_of(server):
    tasks = Path(f"/proc/{server.pid}/task").glob("*/children")
    return [int(pid) for task in tasks for pid in task.read_text().split()]


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_plain_server_finds_a_note_replaces_its_worker_and_leaves_none_behind(hub, tmp_path, ending):
    with started(hub, write(tmp_path / "shop", {LOG: "Began\n"}), env=KEYWORDS) as server:
        port, token = port_of(server), token_of(hub)
        eventually(lambda: search(port, token, "Began"))
        ask(port, token, "projects/shop/notes", {"text": "Met a quokka"})
        assert search(port, token, "quokka")
        (first,) = children_of(server)
        os.kill(first, signal.SIGKILL)
        ask(port, token, "projects/shop/notes", {"text": "Met a wombat"})
        eventually(lambda: search(port, token, "wombat"))
        (second,) = children_of(server)
        server.send_signal(ending)
        assert server.wait(60) == (0 if ending == signal.SIGTERM else -ending)
        eventually(lambda: has_ended(second))
    assert "Traceback" not in server.log


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_queue_brings_a_second_server_which_shares_the_port_and_the_worker(hub, tmp_path, ending):
    with started(hub, write(tmp_path / "shop", {LOG: "Began\n"}), env=KEYWORDS) as server:
        port, token = port_of(server), token_of(hub)
        (worker,) = children_of(server)
        with ThreadPoolExecutor(40) as pool:
            eventually(
                lambda: (
                    all([*pool.map(lambda _: ask(port, token, "projects"), range(80))])
                    and children_of(server) != [worker]
                )
            )
        (second,) = set(children_of(server)) - {worker}
        server.send_signal(signal.SIGSTOP)
        try:
            eventually(lambda: search(port, token, "Began"))
            ask(port, token, "projects/shop/notes", {"text": "Met a quokka"})
            assert search(port, token, "quokka")
        finally:
            server.send_signal(signal.SIGCONT)
        server.send_signal(ending)
        server.wait(60)
        eventually(lambda: has_ended(worker) and has_ended(second))
    assert "Traceback" not in server.log


def test_a_server_without_a_worker_says_so_until_one_runs_and_after_it_has_gone(hub, tmp_path):
    hub.run("ingest", shop := write(tmp_path / "shop", {LOG: "Began\n"}))
    with started(on_machine(hub, "web"), "--no-worker", env=KEYWORDS) as server:
        port, token = port_of(server), token_of(hub)

        def misses_a_worker():
            return NO_WORKER in " ".join(ask(port, token, "search?q=quokka&mode=keyword")["notices"])

        assert search(port, token, "Began")
        assert not misses_a_worker()
        write(shop, {LOG: "Met a quokka\n"})
        assert misses_a_worker()
        with working(on_machine(hub, "worker")) as worker:
            eventually(lambda: search(port, token, "quokka"))
            write(shop, {LOG: "Met a wombat\n"})
            assert search(port, token, "wombat")
            worker.terminate()
            assert worker.wait(60) == 0
        write(shop, {LOG: "Met a dingo\n"})
        eventually(misses_a_worker)


@pytest.mark.usefixtures("embedder")
def test_workers_embed_nothing_twice_but_the_batch_of_one_that_was_killed(hub, tmp_path):
    notes = "".join(f"# Note {n}\n\nThought number {n}.\n\n" for n in range(1_000))
    hub.run("ingest", write(tmp_path / "shop", {LOG: notes}))
    (told := tmp_path / "told").touch()
    telling = replace(hub, program=(sys.executable, "-c", TELLING))
    env = {"TOLD": str(told), "PYTHONPATH": str(Path(__file__).parents[2])}

    def by(worker):
        return re.findall(rf"^{worker.pid} (\d+)$", told.read_text(), re.MULTILINE)

    count = "from memoryhub.search.models import *; print(Passage.objects.filter(vectors=None).count())"
    with (
        working(on_machine(telling, "one"), env=env) as one,
        working(on_machine(telling, "two"), env=env) as two,
    ):
        eventually(lambda: min(len(by(one)), len(by(two))) > 40)
        one.kill()
        eventually(lambda: inside(hub, count) == "0")
    assert len(by(two)) == len(set(by(two)))
    assert set(by(one)) & set(by(two)) <= set(by(one)[-32:])


def test_web_machines_with_a_data_folder_each_are_one_hub(make_hub, tmp_path):
    hub, env = make_hub("postgresql", empty=True), PRODUCTION | KEYWORDS
    shop = write(tmp_path / "shop", {LOG: "Met a quokka\n"})
    # All three start on the empty database, so they race to migrate it.
    with (
        started(on_machine(hub, "one"), "--no-worker", env=env) as one,
        started(on_machine(hub, "two"), "--no-worker", env=env) as two,
        working(on_machine(hub, "worker"), shop, env=env),
    ):
        ports = port_of(one), port_of(two)
        path = urlsplit(hub.json("account", "reset", env=env)["link"]).path
        joined = through_proxy(ports[0], path, {"name": "ada", "password": PASSWORD, "again": PASSWORD})
        session = re.search(r"memoryhub_session=\w+", str(joined.headers))[0]
        cookies = f"{session}; memoryhub_csrf={CSRF}"

        form = {"csrfmiddlewaretoken": CSRF, "name": "laptop", "access": "read", "all_projects": "on"}
        with ThreadPoolExecutor(2) as pool:
            sent = [*pool.map(lambda port: through_proxy(port, "/tokens/", form, Cookie=cookies), ports)]
        assert [each.status for each in sent] == [200, 200]
        counts = "print(Token.objects.count(), Hub.objects.count(), User.objects.count())"
        assert hub.run("shell", "-v0", "-c", counts).stdout.split() == ["1", "1", "1"]

        token = token_of(hub)
        for port in ports:
            headers = {"Authorization": f"Bearer {token}", "X-Forwarded-Proto": "https"}
            request = Request(f"http://127.0.0.1:{port}/api/v1/search?q=quokka", headers=headers)
            eventually(lambda request=request: b"Met a quokka" in urlopen(request, timeout=60).read())
    assert "Traceback" not in one.log + two.log
