"""The pages show a wave as it was sealed, and say truly how its folder stands at that moment."""

import errno
import json
import re
import shutil
from unittest.mock import Mock

import pytest
from django.urls import reverse

from memoryhub.accounts.models import User
from memoryhub.archive.models import Checkout, Document, Rotation, Session
from memoryhub.folders.disk import ProjectBusyError
from memoryhub.web.links import document_url
from tests.archive.rotating import DUE, WAVE, WAVE_FOLDER, append, due_folder, reports, run
from tests.projects import commit_all, contents, git, ingested, write
from tests.web.test_recovery import submit, wave_url

SEALED_SESSION = f"{WAVE_FOLDER}/sessions/003-work.md"
WAVES, OVERVIEW = "/projects/shop/waves/", "/projects/shop/"


@pytest.fixture
def root(tmp_path, db, client):
    run("rotate", root := due_folder(tmp_path))
    client.force_login(User.objects.create(username="ada", is_owner=True))
    return root


def tamper(root):
    (root / SEALED_SESSION).chmod(0o644)
    forged = "# Session 3 — forged\n\nA zebra did it.\n"
    write(
        root, {SEALED_SESSION: forged, f"{WAVE_FOLDER}/sessions/new/099-stray.md": "# Session 99\n\nzebra\n"}
    )


def zebras():
    return run("search", "zebra", "--exact", "--json").out.count('"path"')


@pytest.mark.parametrize(
    ("address", "truth"),
    [
        (WAVES, "differs on disk"),
        (wave_url("wave"), "differs on disk"),
        (wave_url("wave-difference"), "A zebra did it."),
        (OVERVIEW, f'The wave <a href="{wave_url("wave")}">{WAVE}</a> has changed'),
        (document_url("shop", SEALED_SESSION), "This text is not sealed"),
    ],
)
def test_an_edit_shows_as_soon_as_the_page_is_opened(client, root, address, truth):
    assert truth not in client.get(address).text
    tamper(root)
    assert truth in client.get(address).text


def test_a_changed_copy_in_any_checkout_shows(client, root, tmp_path):
    commit_all(root)
    git(root, "remote", "add", "origin", "https://example.org/shop.git")
    ingested(root)
    clone = ingested(shutil.copytree(root, tmp_path / "clone"))
    tamper(clone.root)
    assert "differs on disk" in client.get(WAVES).text
    assert f"{wave_url('wave-difference')}?checkout={clone.pk}" in client.get(wave_url("wave")).text


FAILURES = {
    "busy": ProjectBusyError("Another job is at work in the folder"),
    "a full disk": OSError(errno.ENOSPC, "No space left on device"),
}


@pytest.mark.parametrize("obstacle", ["gone", "a link out", *FAILURES])
def test_what_could_not_be_read_gets_no_all_clear(client, root, tmp_path_factory, monkeypatch, obstacle):
    away = tmp_path_factory.mktemp("away") / "it"
    if obstacle in FAILURES:
        tamper(root)
        monkeypatch.setattr("memoryhub.archive.ingest.ingest_checkout", Mock(side_effect=FAILURES[obstacle]))
    elif obstacle == "gone":
        root.rename(away)
    else:
        (root / SEALED_SESSION).rename(away)
        (root / SEALED_SESSION).symlink_to(away)
    for address in (WAVES, wave_url("wave")):
        assert "not checked" in (text := client.get(address).text)
        assert "matches disk" not in text
    assert "byte for byte" not in client.get(wave_url("wave-difference")).text
    assert client.get(OVERVIEW).status_code == 200


def test_a_teammates_copy_is_only_as_true_as_its_last_sync(client, root):
    Checkout.objects.update(machine="ada@laptop", user=User.objects.get())
    assert "matched at the last sync" in client.get(wave_url("wave")).text


def test_a_deleted_wave_says_so_and_is_repaired_from_its_page(client, root):
    whole = contents(root)
    shutil.rmtree(root / WAVE_FOLDER)
    assert "deleted from disk" in client.get(WAVES).text
    assert "matches disk" in submit(client, client.get(wave_url("wave-difference")), "repair").text
    assert contents(root) == whole
    assert reports("status")[0]["warnings"] == []


@pytest.mark.parametrize("swaps_in_a_sealed_text", [False, True])
def test_a_session_and_search_go_by_the_seal_before_and_after_repair(client, root, swaps_in_a_sealed_text):
    tamper(root)
    if swaps_in_a_sealed_text:
        write(root, {SEALED_SESSION: DUE[".agents/sessions/004-work.md"]})
    for command in (["ingest"], ["verify", "shop", "--repair", WAVE]):
        run(*command)
        text = client.get(reverse("session", args=["shop", "3"])).text
        assert "Session 3 — work 3" in text
        assert not re.search("zebra|work 4|no longer in the file", text)
        assert not Session.objects.filter(key="99")
        assert zebras() == 0


def test_repair_leaves_the_folder_as_a_rotation_would_and_nothing_missing(client, root):
    def shape():
        return {path: path.stat().st_mode for path in (root / WAVE_FOLDER).rglob("*")}

    sealed = shape()
    tamper(root)
    run("verify", "shop", "--repair", WAVE)
    assert shape() == sealed
    assert not Document.objects.filter(absence="deleted")
    assert reports("status")[0]["warnings"] == []


def test_an_accepted_wave_is_listed_once_and_its_text_is_then_found(client, root):
    tamper(root)
    run("verify", "shop", "--accept", WAVE)
    text = client.get(WAVES).text
    assert (text.count(f">{WAVE}<"), text.count("matches disk"), text.count("differs")) == (1, 1, 0)
    first = Rotation.objects.get().wave.digest[:12]
    assert "another seal is on disk" in client.get(wave_url("wave"), {"seal": first}).text
    assert zebras() == 2
    total = json.loads(run("search", "--exact", "--wave", WAVE, "Notes.", "--json").out)["total"]
    assert total["lines"] == sum(text.count(b"Notes.") for text in contents(root / WAVE_FOLDER).values())
    append(root / SEALED_SESSION, "And again.\n")
    assert "differs on disk" in client.get(WAVES).text


def test_rotations_are_undone_one_after_the_other_in_the_browser(client, root):
    between = contents(root)
    run("project", "set", "shop", "window=5", "session_files_kept=5")
    run("rotate", "shop", "--now")
    assert Rotation.objects.count() == 2
    for expected in (between, DUE):
        page = client.get(OVERVIEW)
        assert page.text.count("/undo/") == 1
        submit(client, page, "undo")
        assert contents(root).items() >= expected.items()
    assert "/undo/" not in client.get(OVERVIEW).text
