"""A full disk gets one plain line wherever it is met, and the same request works once there is room."""

import errno
import logging
import os
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import psycopg
import pytest
from django.db import OperationalError, connection

from memoryhub.accounts.tokens import create_token
from memoryhub.agents.notes import write_checkpoint
from memoryhub.agents.operations import writing
from memoryhub.archive.access import Actor
from memoryhub.core.errors import HubError
from memoryhub.core.full_disk import HUB_IS_FULL, WAY_OUT, explain, full_disk
from memoryhub.core.logs import DiscreetFormatter
from tests.agents.test_mcp import converse
from tests.archive.rotating import DUE, WAVE, due_folder, run
from tests.projects import contents, ingested, write
from tests.support.commands import MANAGE
from tests.web.browsing import client_of, person

in_process = pytest.mark.django_db(transaction=True)
# The program, where no file can be written beyond its first few kilobytes.
WITH_A_QUOTA = f"""
import resource, sys
sys.path.insert(0, {str(MANAGE.parent)!r})
sys.dont_write_bytecode = True
resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
from memoryhub.cli import main
main()
"""


@pytest.fixture(autouse=True)
def _no_model(monkeypatch):
    monkeypatch.setenv("MEMORYHUB_EMBEDDING_MODEL", "none")


@pytest.fixture
def log(caplog):
    caplog.handler.setFormatter(DiscreetFormatter())
    return caplog


@contextmanager
def no_room(writes_left=0):
    """Has the database itself report a full disk for every write after the first few."""

    def refuse(execute, sql, params, many, context):
        nonlocal writes_left
        is_write = sql.lstrip().startswith(("INSERT", "UPDATE", "DELETE"))
        writes_left -= is_write
        if not is_write or writes_left >= 0:
            return execute(sql, params, many, context)
        if connection.vendor == "postgresql":
            return execute("DO $$ BEGIN RAISE disk_full; END $$", None, False, context)
        connection.connection.execute("PRAGMA max_page_count = 1")
        try:
            return execute("CREATE TABLE ballast AS SELECT zeroblob(200000000)", None, False, context)
        finally:
            connection.connection.execute("PRAGMA max_page_count = 1000000000")

    with connection.execute_wrapper(refuse):
        yield


@in_process
@pytest.mark.parametrize("command", ["ingest", "rotate", "status", "search fresh", "remember Pin --team"])
def test_a_command_says_so(tmp_path, log, command):
    run("ingest", root := due_folder(tmp_path))
    write(root, {".agents/notes.md": "Something fresh.\n"})
    with no_room():
        said = run(*command.split(), status=1).err
    assert f"is full. {WAY_OUT}" in said
    assert "unexpected" not in said
    assert not log.text
    run(*command.split())


@in_process
@pytest.mark.parametrize("writes", [0, 1, 2, 4, 8, 12])
def test_a_rotation_that_meets_it_is_finished_by_the_next(tmp_path, log, writes):
    run("ingest", root := due_folder(tmp_path))
    with no_room(writes):
        assert WAY_OUT in run("rotate", status=1).err
    run("rotate")
    run("verify")
    assert (os.listdir(root / ".agents/backup"), log.text) == ([WAVE], "")
    run("undo", "shop")
    assert DUE.items() <= contents(root).items()


@in_process
def test_pages_and_the_api_say_so_without_naming_a_path(tmp_path, log):
    ingested(tmp_path / "shop", DUE)
    client = client_of(owner := person("owner", is_owner=True))
    client.raise_request_exception = False
    bearer = {"Authorization": f"Bearer {create_token(owner, 'agent', all_projects=True)[1]}"}
    write(tmp_path / "shop", {".agents/notes.md": "Something fresh.\n"})
    with no_room():
        api = client.get("/api/v1/projects", headers=bearer)
        page = client.get("/search/?q=fresh")
        toast = client.get("/search/?q=fresh", headers={"HX-Request": "true"})
    assert [each.status_code for each in (api, page, toast)] == [507] * 3
    assert api.json() == {"error": {"code": "disk_full", "message": HUB_IS_FULL}}
    assert ("must free some room" in page.text, toast.text) == (True, HUB_IS_FULL)
    assert (log.text.count(WAY_OUT), "Traceback" in log.text) == (3, False)
    assert client.get("/search/?q=fresh").status_code == 200


@in_process
def test_a_checkpoint_that_reached_its_file_is_no_failure(tmp_path, monkeypatch):
    def write_and_fill(*arguments):
        later.enter_context(no_room())
        return write_checkpoint(*arguments)

    monkeypatch.setattr(writing, "write_checkpoint", write_and_fill)
    shop = ingested(tmp_path / "shop", DUE)
    with ExitStack() as later:
        written = writing.checkpoint(Actor.shell(), shop, {"pending": "- retry"})
    assert "once its disk has room" in written["notices"][-1]
    assert "- retry" in (shop.root / written["path"]).read_text()


def with_a_quota(hub):
    return replace(hub, program=(sys.executable, "-c", WITH_A_QUOTA))


@pytest.mark.parametrize("command", ["ingest .", "migrate"])
def test_the_first_command_says_so(make_hub, tmp_path, command):
    hub, root = make_hub("sqlite", empty=True), due_folder(tmp_path)
    [line] = with_a_quota(hub).run(*command.split(), cwd=root, status=1).stderr.splitlines()
    assert str(hub.home) in line
    assert line.endswith(WAY_OUT)
    hub.run("ingest", root)


def test_a_secret_key_that_cannot_be_written_leaves_nothing(make_hub):
    hub = make_hub("sqlite", empty=True)
    failing = f"import os\ndef fsync(_): raise OSError({errno.ENOSPC}, '')\nos.fsync = fsync{WITH_A_QUOTA}"
    said = replace(hub, program=(sys.executable, "-c", failing)).run("status", status=1).stderr
    assert said == f"Error: The disk that holds {hub.home} is full. {WAY_OUT}\n"
    assert os.listdir(hub.home) == []


def test_a_backup_a_hook_and_an_agent_say_so(make_hub, tmp_path):
    async def talk(client, call):
        assert WAY_OUT in await call("memory_search", {"query": "fresh"}, fails=True)

    hub, root = make_hub("sqlite"), due_folder(tmp_path)
    hub.run("ingest", root)
    write(root, {".agents/notes.md": "Something fresh.\n"})
    full = with_a_quota(hub)
    for said in (
        full.run("backup", tmp_path / "hub.gz", status=1).stderr,
        full.run("hook", "session-end", cwd=root).stderr,
    ):
        assert (WAY_OUT in said, said.count("\n")) == (True, 1)
    assert (os.listdir(tmp_path), list(hub.home.glob(".memoryhub*"))) == (["shop"], [])
    converse(full, root, talk)


def test_it_is_found_behind_a_failed_clean_up_and_logged_without_a_traceback(log):
    error = RuntimeError("no such savepoint")
    error.__context__ = OSError(errno.EDQUOT, "Disk quota exceeded", "/data/file")
    logging.getLogger("memoryhub").error("A job failed", exc_info=error)
    assert log.text.endswith(f"A job failed\nThe disk that holds /data/file is over its quota. {WAY_OUT}\n")


def test_a_server_too_full_to_accept_a_connection_is_recognised():
    assert explain(psycopg.OperationalError("connection failed: FATAL:  could not write init file"))
    assert not explain(psycopg.OperationalError("connection failed: Connection refused"))


def test_other_errors_keep_their_own_words():
    refusal = HubError("could not write notes.md")
    refusal.__cause__ = OSError(errno.ENOSPC, "No space left on device")
    assert (full_disk(refusal), explain(refusal)) == (None, refusal)
    assert explain(OperationalError("database is locked")) is None
    assert explain(ValueError("No space left on device")) is None
