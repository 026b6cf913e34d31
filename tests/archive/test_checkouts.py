import shutil

import pytest
from django.utils import timezone

from memoryhub.agents.operations import reading, searching
from memoryhub.archive.access import Actor
from memoryhub.archive.checkout_progress import why_unit_waits
from memoryhub.archive.checkouts import drop_checkout, make_primary
from memoryhub.archive.ingest import ingest_checkout, try_ingest
from memoryhub.archive.models import Checkout, Revision, Role
from memoryhub.archive.naming import find_dropped
from memoryhub.archive.projects import local_checkouts, register_checkout
from memoryhub.archive.recovery.copies import restore_checkout
from memoryhub.archive.recovery.verify import verify_project
from memoryhub.archive.status import project_statuses
from memoryhub.archive.store import store_snapshot
from memoryhub.core.errors import ForbiddenError, HubError, NotFoundError, UsageError
from memoryhub.core.layout import COPY_MARKER
from memoryhub.folders.snapshot import SeenFile, Snapshot
from tests.projects import contents, ingested, numbered_sessions, rotate_checkout, write
from tests.web.browsing import client_of, owner_client, person

pytestmark = pytest.mark.django_db

SHELL = Actor.shell()
SPIKE = ".agents/sessions/003-spike.md"
IN_WORKTREE = numbered_sessions([1, 2]) | {
    SPIKE: "# Session 3 — Spike\n\nThe zeppelin cache was a dead end.\n"
}


@pytest.fixture(autouse=True)
def _no_model(monkeypatch):
    monkeypatch.setenv("MEMORYHUB_EMBEDDING_MODEL", "none")


@pytest.fixture
def shop(tmp_path):
    return ingested(tmp_path / "shop", numbered_sessions([1, 2]))


@pytest.fixture
def worktree(shop, tmp_path):
    return added(shop.project, tmp_path / "spike", IN_WORKTREE)


def added(project, root, files):
    checkout = register_checkout("", str(write(root, files).resolve()), "", project)
    ingest_checkout(checkout)
    return checkout


def synced(project, user):
    return project.checkouts.create(machine=f"{user.username}@laptop", path="/code/shop", user=user)


def test_a_vanished_worktree_goes_quietly_and_can_be_restored(shop, worktree, tmp_path):
    root, files = worktree.root, contents(worktree.root)
    shutil.rmtree(root)

    result = try_ingest(worktree)

    assert (result.is_gone, result.error) == (True, None)
    assert (worktree.is_dropped, worktree.has_folder, worktree.path) == (True, False, str(root))
    assert local_checkouts() == [shop]
    [status] = project_statuses([shop.project])
    assert (status.warnings, status.checkout, status.sessions) == ([], shop, 3)
    assert Revision.objects.filter(cause="dropped", blob=None).count() == len(files)
    for name, moment in (("now", None), ("dated", timezone.now())):
        assert restore_checkout(find_dropped(str(root)), tmp_path / name, moment).recovered == []
        (tmp_path / name / COPY_MARKER).unlink()
        assert contents(tmp_path / name) == files


def test_people_still_find_its_text_and_agents_do_not(shop, worktree):
    assert searching.search(SHELL, "zeppelin")["results"]
    drop_checkout(SHELL, worktree)

    assert searching.search(SHELL, "zeppelin")["results"] == []
    with pytest.raises(NotFoundError):
        reading.get(SHELL, shop, SPIKE)
    owner = owner_client()
    blob = worktree.documents.get(path=SPIKE).blob_id
    for url in [
        "/search/?q=zeppelin",
        "/projects/shop/sessions/3/",
        f"/projects/shop/documents/{SPIKE}",
        f"/projects/shop/blobs/{blob}/",
    ]:
        page = owner.get(url).text
        assert "dead end" in page and "dropped" in page, url
        assert not any(wrong in page for wrong in ("missing file", "no longer in", "another branch")), url
    assert "Checkout dropped" in owner.get(f"/projects/shop/documents/{SPIKE}?view=history").text
    assert "003-" in owner.get(f"/projects/shop/documents/?checkout={worktree.pk}").text


def test_dropped_checkouts_stay_out_of_the_lists(shop, worktree):
    drop_checkout(SHELL, worktree)
    owner = owner_client()
    for url in ("/projects/shop/", "/projects/shop/documents/"):
        assert worktree.path not in owner.get(url).text
    assert "1 dropped checkout" in owner.get("/projects/shop/settings/").text


def test_the_path_can_be_registered_and_dropped_again(shop, worktree):
    root, files = worktree.root, contents(worktree.root)
    drop_checkout(SHELL, worktree)
    assert contents(root) == files
    again = added(shop.project, root, {})
    assert again != worktree and find_dropped(str(root)) is None
    assert searching.search(SHELL, "zeppelin")["results"]
    drop_checkout(SHELL, again)
    assert find_dropped(str(root)) == again


def test_the_primary_gives_way_to_a_clone_that_is_there(shop, tmp_path):
    project = shop.project
    clone = added(project, tmp_path / "clone", numbered_sessions([1]))
    added(project, tmp_path / "tree", numbered_sessions([1]) | {".git": "gitdir: ../clone/.git/worktrees/a"})
    shutil.rmtree(added(project, tmp_path / "gone", numbered_sessions([1])).root)
    synced(project, person("left", is_active=False))

    assert drop_checkout(SHELL, shop) == clone
    assert list(project.checkouts.filter(is_primary=True)) == [clone] == [project.leading_checkout()]


def test_a_dropped_rotation_keeps_its_wave_and_holds_nobody_up(shop, tmp_path):
    branch = added(shop.project, tmp_path / "branch", numbered_sessions(range(1, 15)))
    rotate_checkout(branch, now=True)
    assert why_unit_waits(shop, "")
    drop_checkout(SHELL, branch)
    assert why_unit_waits(shop, "") == ""
    verified = verify_project(shop.project)
    assert (verified.waves, verified.is_damaged) == (1, False)


def test_the_only_folder_is_not_dropped(shop, worktree):
    drop_checkout(SHELL, worktree)
    with pytest.raises(UsageError, match=r"only folder of shop.*project primary shop.*forget shop"):
        drop_checkout(SHELL, shop)
    with pytest.raises(UsageError, match="dropped already"):
        drop_checkout(SHELL, worktree)
    with pytest.raises(UsageError, match="Only a folder"):
        make_primary(SHELL, worktree)


def test_a_read_that_began_before_the_drop_stores_nothing(shop, worktree):
    stale = Checkout.objects.get(pk=worktree.pk)
    drop_checkout(SHELL, worktree)
    with pytest.raises(HubError, match="was dropped"):
        store_snapshot(stale, Snapshot({SPIKE: SeenFile(shop.documents.first().blob_id)}), {})
    assert not worktree.documents.filter(absence="").exists()


def test_a_curator_drops_only_their_own_checkout_and_not_the_primary(shop):
    ana, ben = (person(name, shop.project, Role.CURATOR) for name in ("ana", "ben"))
    laptop = synced(shop.project, ana)
    with pytest.raises(ForbiddenError):
        drop_checkout(Actor(ben), laptop)
    make_primary(SHELL, laptop)
    with pytest.raises(ForbiddenError):
        drop_checkout(Actor(ana), laptop)
    make_primary(SHELL, shop)

    url = f"/projects/shop/checkouts/{laptop.pk}/drop/"
    assert url not in client_of(ben).get("/projects/shop/settings/").text
    assert url in client_of(ana).get("/projects/shop/settings/").text
    assert "sync --forget" in client_of(ana).get(url).text
    client_of(ana).post(url)
    laptop.refresh_from_db()
    assert (laptop.is_dropped, laptop.user) == (True, None)
    assert shop.project.events.get(verb="dropped").subject == "ana@laptop:/code/shop"
