"""A request writes nothing, and its all-clear is true. A command does only the work that is left."""

import shutil
import time

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memoryhub.accounts.people import hub_owner
from memoryhub.accounts.tokens import create_token
from memoryhub.archive.background import NO_WORKER
from memoryhub.archive.models import Checkout, Project
from memoryhub.folders.stamp import TICK_SECONDS
from memoryhub.search import freshness
from tests.projects import ingested, write
from tests.search.conftest import find, texts
from tests.support.worker import take_in

pytestmark = pytest.mark.django_db

LOG = "memory/2026-03-13.md"


@pytest.fixture
def shop(tmp_path):
    ingested(tmp_path / "shop", {LOG: "Met a walrus\n"})
    take_in()
    return tmp_path / "shop"


@pytest.fixture
def no_worker(monkeypatch):
    monkeypatch.setattr(freshness.background, "wake_worker", None)


def test_a_request_wakes_the_worker_and_finds_what_was_just_written(shop):
    for word in ("quokka", "wombat"):
        write(shop, {LOG: f"Met a {word}\n"})
        answer = find(word, hurry=True)
        assert (texts(answer), answer.caveats) == ([f"Met a {word}"], [])


def test_with_no_worker_a_get_changes_nothing_and_gives_the_way_out(shop, no_worker, client):
    client.force_login(hub_owner())
    token = {"Authorization": f"Bearer {create_token(hub_owner(), 'test', all_projects=True)[1]}"}
    addresses = ["/search/?q=quokka", "/api/v1/search?q=quokka", f"/api/v1/projects/shop/file?path={LOG}"]
    assert not any(NO_WORKER[:20] in client.get(each, headers=token).text for each in addresses)
    write(shop, {LOG: "Met a quokka\n"})
    with CaptureQueriesContext(connection) as queries:
        assert all(NO_WORKER[:20] in client.get(each, headers=token).text for each in addresses)
    assert [each["sql"] for each in queries if not each["sql"].lstrip().startswith(("SELECT", "WITH"))] == []


def test_an_ingest_by_another_process_leaves_only_the_index_behind(shop, no_worker):
    write(shop, {LOG: "Met a quokka\n"})
    time.sleep(TICK_SECONDS)
    ingested(shop)
    assert find("quokka", hurry=True).caveats == [f"The index may be behind for shop. {NO_WORKER}"]
    freshness.refresh_index()
    assert find("quokka", hurry=True).caveats == []


def test_a_worker_that_is_too_slow_is_not_waited_for(shop, monkeypatch):
    monkeypatch.setattr(freshness.background, "wake_worker", lambda: None)
    monkeypatch.setattr("memoryhub.archive.background.WAIT_SECONDS", 0.1)
    write(shop, {LOG: "Met a quokka\n"})
    assert find("quokka", hurry=True).caveats == ["The index may be a few seconds behind the folders."]
    monkeypatch.setattr(freshness.background, "wake_worker", lambda: time.sleep(0.03) or ingested(shop))
    assert find("quokka", hurry=True).caveats == ["The index is behind for shop, and is catching up."]


def test_a_file_that_came_was_ingested_and_went_is_known_to_be_gone(shop):
    ingested(shop, {"MEMORY.md": "A dingo\n"})
    (shop / "MEMORY.md").unlink()
    assert [hit.place.source.state for hit in find("dingo").hits] == ["missing"]


def test_a_folder_on_another_machine_is_not_called_unreadable_nor_fresh(shop):
    if connection.vendor == "sqlite":
        pytest.skip("its hub has one machine")
    Checkout.objects.update(read_on="another-host")
    shutil.rmtree(shop)
    notice = "The index may be behind for shop: its folder is on another machine."
    assert find("walrus", hurry=True).caveats == find("walrus").caveats == [notice]
    assert not Checkout.objects.get().error


def test_a_command_ingests_only_after_a_change(shop, django_assert_num_queries):
    projects = list(Project.objects.all())
    with CaptureQueriesContext(connection) as queries:
        assert freshness.catch_up(projects, freshness.THOROUGH) == []
    assert not any("archive_document" in each["sql"] for each in queries)
    write(shop, {".agents/backup/by-hand/001-a.md": "Met a quokka\n"})
    assert texts(find("quokka")) == ["Met a quokka"]
