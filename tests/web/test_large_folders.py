"""A page stores nothing, gives no false all-clear, and makes no queries for each project."""

import io
import os
import shutil
import subprocess

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memoryhub.archive.access import Actor
from memoryhub.archive.background import NO_WORKER, background
from memoryhub.archive.ingest import ingest_checkout
from memoryhub.archive.looking import look_at_folders
from memoryhub.archive.models import Checkout, Revision
from memoryhub.distill.export.adoption import adopt_items, memory_documents, offer_for
from memoryhub.distill.review.ranking import refresh_desk
from memoryhub.folders import stamp, watch
from tests.archive.rotating import run
from tests.distill.desk import TELLINGS, logs, remember
from tests.projects import ingested, numbered_sessions, rotate_checkout, write
from tests.support.worker import take_in
from tests.web.browsing import owner_client

BEHIND = "is still being read"
PAGES = ["", "waves/", "losses/", "rotate/", "memory/publish/", "memory/adopt/"]


@pytest.fixture
def large(db, tmp_path, monkeypatch):
    """Its own wave is one of the old ones, which a search does not look at."""
    checkout = ingested(tmp_path / "shop", numbered_sessions(range(1, 202)))
    rotate_checkout(checkout, now=True)
    write(checkout.root, {f".agents/backup/zz-{n}/notes.md": f"{n}\n" for n in range(stamp._LAST_WAVES)})
    (checkout.root / "memory").mkdir()
    subprocess.run(["git", "init", "-qb", "main", checkout.root], check=True)
    take_in()
    return Checkout.objects.select_related("project").get()


@pytest.fixture
def busy_worker(monkeypatch):
    monkeypatch.setattr(background, "wake_worker", lambda: None)
    monkeypatch.setattr("memoryhub.archive.background.WAIT_SECONDS", 0.03)


def wave_state(client, checkout):
    name = checkout.project.waves.exclude(name__startswith="zz").get().name
    return client.get(f"/projects/shop/waves/{name}/").context["state"]


def sealed_file(checkout):
    path = checkout.root / checkout.documents.in_waves().filter(path__contains="005").get().path
    path.chmod(0o644)
    path.parent.chmod(0o755)
    return path


CHANGES = {
    "edit": lambda checkout: (checkout.root / ".agents/INDEX.md").write_text("# Index\n"),
    "new": lambda checkout: (checkout.root / "memory/2026-03-02.md").write_text("# Monday\n"),
    "tampered": lambda checkout: sealed_file(checkout).write_text("Other words.\n"),
    "deleted": lambda checkout: sealed_file(checkout).unlink(),
    "branch": lambda checkout: (checkout.root / ".git/HEAD").write_text("ref: refs/heads/other\n"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_folder_is_said_to_be_behind_until_it_is_stored(large, busy_worker, change):
    client = owner_client()

    def behind():
        return [BEHIND in client.get(f"/projects/shop/{page}").text for page in PAGES]

    assert (any(behind()), wave_state(client, large)) == (False, "intact")
    CHANGES[change](large)
    revisions = Revision.objects.count()
    assert (all(behind()), wave_state(client, large)) == (True, "unchecked")
    assert Revision.objects.count() == revisions
    assert "No open loss" not in client.get("/projects/shop/losses/").text
    take_in()
    assert not any(behind())


def test_a_page_wakes_the_worker_and_shows_what_was_just_done(large):
    client = owner_client()
    CHANGES["tampered"](large)
    assert wave_state(client, large) == "changed"
    CHANGES["branch"](large)
    page = client.get("/projects/shop/")
    assert (page.context["checkout"].branch, BEHIND in page.text) == ("other", False)


def test_with_no_worker_a_page_stores_nothing_and_gives_the_way_out(large, monkeypatch):
    monkeypatch.setattr(background, "wake_worker", None)
    client = owner_client()
    assert not any(NO_WORKER[:20] in client.get(f"/projects/shop/{page}").text for page in PAGES)
    CHANGES["edit"](large)
    with CaptureQueriesContext(connection) as queries:
        texts = [client.get(f"/projects/shop/{page}").text for page in PAGES]
    assert all(NO_WORKER[:20] in text and "still reading" not in text for text in texts)
    assert [each["sql"] for each in queries if not each["sql"].lstrip().startswith(("SELECT", "WITH"))] == []


def test_a_look_at_an_unchanged_folder_takes_one_query_and_lists_no_memory(
    large, monkeypatch, django_assert_num_queries
):
    if not watch._is_on_local_disk(large.root):
        pytest.skip("folders are walked here")
    looked_at, real = [], os.stat
    monkeypatch.setattr(os, "stat", lambda path, **how: looked_at.append(str(path)) or real(path, **how))
    with django_assert_num_queries(1):
        assert not look_at_folders([large.project]).unread
    assert [path for path in looked_at if path.endswith((".md", ".adoc"))] == []


@pytest.mark.parametrize("polls", [0, 2])
def test_a_request_stops_waiting_once_others_queue(large, monkeypatch, polls, django_assert_num_queries):
    monkeypatch.setattr(background, "wake_worker", lambda: None)
    monkeypatch.setattr(background, "is_crowded", iter([False] * polls + [True]).__next__)
    CHANGES["edit"](large)
    with django_assert_num_queries(1 + polls):
        assert look_at_folders([large.project]).is_behind


def test_a_page_waits_for_the_sizes_that_follow_an_ingest(large, busy_worker):
    Checkout.objects.update(assessed_from="")
    assert look_at_folders([large.project]).is_behind
    take_in()
    assert not look_at_folders([large.project]).is_behind


def test_a_failed_ingest_is_told_without_a_wait_and_its_cure_shows_at_once(large, tmp_path, monkeypatch):
    client, away = owner_client(), tmp_path / "disk/shop"
    away.parent.mkdir()
    large.root.rename(away)
    large.root.mkdir()
    assert "Is its disk mounted?" in client.get("/projects/shop/").text
    with monkeypatch.context() as patch:
        patch.setattr(background, "wake_worker", lambda: pytest.fail("there is nothing to wait for"))
        assert "Is its disk mounted?" in client.get("/projects/shop/losses/").text
    away.replace(large.root)
    assert "No open loss" in client.get("/projects/shop/losses/").text


def test_a_folder_on_another_machine_gets_no_all_clear(large):
    if connection.vendor == "sqlite":
        pytest.skip("its hub has one machine")
    Checkout.objects.update(read_on="another-host")
    shutil.rmtree(large.root)
    client = owner_client()
    texts = [client.get(f"/projects/shop/{page}").text for page in ("", "losses/", "memory/adopt/")]
    assert all("is on another of the hub" in text for text in texts)
    assert not any(words in text for text in texts for words in ("No open loss", "Nothing to adopt"))
    assert wave_state(client, large) == "unchecked"


def test_redacted_text_that_returns_to_the_folder_leaves_no_page_behind_for_good(large, monkeypatch):
    text, log = "The vault opens with marmalade.\n", large.root / "memory/2026-03-02.md"
    log.write_text(text)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"with marmalade\n")))
    run("redact", "shop", "--yes")
    log.write_text(text)
    ingest_checkout(large)
    assert large.skipped == ["memory/2026-03-02.md"]
    assert BEHIND not in owner_client().get("/projects/shop/").text


def test_a_folder_that_is_not_on_this_machine_is_said_to_be_unread_and_nothing_is_stored(large, tmp_path):
    large.root.rename(tmp_path / "elsewhere")
    assert "The folder cannot be read" in owner_client().get("/projects/shop/").text
    large.refresh_from_db()
    assert (large.error, large.root) == ("", tmp_path / "shop")


def test_no_page_makes_queries_for_each_project(db, tmp_path):
    client = owner_client()
    pages = ["/", "/publish/", "/memory/", "/review/", "/themes/", "/activity/", "/people/", "/distil/"]

    def add(names):
        for name in names:
            files = logs(TELLINGS) | {"MEMORY.md": f"# Memory\n\n- Posts of {name} are in British English.\n"}
            project = ingested(tmp_path / name, files).project
            [offer] = map(offer_for, memory_documents(project))
            adopt_items(Actor.shell(), offer.document, offer.stamp, [3])
            remember(f"Deploy {name} on Mondays", project)
        run("export")
        take_in()
        remember(f"The team's rule after {names[0]}")
        refresh_desk()

    def cost(page):
        with CaptureQueriesContext(connection) as queries:
            assert client.get(page).status_code == 200
        return len(queries)

    def costs():
        first = cost("/"), cost("/publish/")
        for page in pages:
            client.get(page)
        return first, {page: cost(page) for page in pages}

    add(["one", "two"])
    few = costs()
    add(["three", "four", "five"])
    assert costs() == few
