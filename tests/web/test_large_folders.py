"""A page stores no large folder, gives no false all-clear, and makes no queries for each project."""

import io

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memoryhub.archive import looking
from memoryhub.archive.access import Actor
from memoryhub.archive.ingest import ingest_checkout
from memoryhub.archive.models import Revision
from memoryhub.distill.export.adoption import adopt_items, memory_documents, offer_for
from memoryhub.distill.review.ranking import refresh_desk
from tests.archive.rotating import run
from tests.distill.desk import TELLINGS, logs, remember
from tests.projects import ingested, numbered_sessions, rotate_checkout
from tests.web.browsing import owner_client

BEHIND = "is still being read"
PAGES = ["", "waves/", "losses/", "rotate/", "memory/publish/", "memory/adopt/"]


@pytest.fixture
def large(db, tmp_path, monkeypatch):
    """Its comparisons are remembered at once, as they are two seconds after the last write."""
    monkeypatch.setattr(looking, "_TICK_SECONDS", -1)
    checkout = ingested(tmp_path / "shop", numbered_sessions(range(1, looking.SMALL_FOLDER_FILES + 2)))
    rotate_checkout(checkout, now=True)
    (checkout.root / "memory").mkdir()
    ingest_checkout(checkout)
    return checkout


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
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_folder_is_said_to_be_behind_until_it_is_stored(large, change):
    client = owner_client()

    def behind():
        return [BEHIND in client.get(f"/projects/shop/{page}").text for page in PAGES]

    def wave_state():
        return client.get("/projects/shop/waves/").context["rows"][0][1].state

    assert (any(behind()), wave_state()) == (False, "intact")
    CHANGES[change](large)
    revisions = Revision.objects.count()
    assert (all(behind()), wave_state(), Revision.objects.count()) == (True, "unchecked", revisions)
    ingest_checkout(large)
    assert not any(behind())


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
