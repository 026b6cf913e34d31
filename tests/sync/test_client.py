"""The client against a real hub, and against servers that are not what they claim."""

import json
import shutil
from dataclasses import replace
from random import Random

import pytest

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Checkout, Document, Loss, Project, Revision, Role
from memoryhub.archive.naming import find_dropped
from memoryhub.archive.projects import find_checkout
from memoryhub.archive.recovery.copies import restore_checkout
from memoryhub.archive.recovery.losses import restore_losses
from memoryhub.core.errors import HubDownError, HubError, UsageError
from memoryhub.core.limits import MAX_FILE_BYTES
from memoryhub.core.text import sha256
from memoryhub.distill.entries.drafts import Draft
from memoryhub.distill.entries.lifecycle import create_entry
from memoryhub.distill.entries.scope import TEAM
from memoryhub.sync.client import push
from memoryhub.sync.client.connection import Connection
from memoryhub.sync.client.upkeep import SyncRequest, sync_folders
from tests.projects import commit_all, contents, git, numbered_sessions, write

SHOP = numbered_sessions(range(1, 4))


def stored(checkout):
    return {document.path: document.blob.content for document in checkout.documents.filter(absence="")}


def test_only_what_the_project_lacks_is_uploaded_and_an_idle_run_reads_no_file(ana, ben, monkeypatch):
    odd = {".agents/notes/déjà vu.md": b"\xef\xbb\xbfcaf\xe9\r\n", ".agents/empty.md": b""}
    root = ana.clone({**SHOP, **odd, "src/main.py": "private"})
    assert ana.sync(root).uploaded == len(SHOP) + 2
    assert stored(Checkout.objects.get()) == {path: contents(root)[path] for path in {**SHOP, **odd}}

    other = ben.clone({**SHOP, ".agents/sessions/004-new.md": "# Session 4\n"})
    result = ben.join(Role.CURATOR).sync(other)
    assert (result.slug, result.first_sync, result.uploaded) == ("shop", "joined", 1)

    ana.sync(root)
    before = Checkout.objects.get(machine="ana@laptop").synced_at
    monkeypatch.setattr("memoryhub.folders.snapshot.read_file", None)
    result = ana.sync(root)
    assert (result.changed, result.uploaded, result.news) == (0, 0, [])
    assert Checkout.objects.get(machine="ana@laptop").synced_at > before


def test_more_than_one_request_holds_is_sent_in_several(ana):
    files = {f".agents/backup/w/{n}.bin": Random(n).randbytes(MAX_FILE_BYTES) for n in (1, 2)}
    root = ana.clone({**SHOP, **files, ".agents/huge.md": b"x" * (MAX_FILE_BYTES + 1)})
    result = ana.sync(root)
    assert result.uploaded_bytes > 2 * MAX_FILE_BYTES
    assert result.warnings == [".agents/huge.md was not stored: it is over 10 MiB, the limit"]


def test_a_file_that_the_hub_would_refuse_is_left_out_alone(ana):
    result = ana.sync(ana.clone({**SHOP, ".agents/backup/w/.git/config": "x"}))
    assert result.uploaded == len(SHOP)
    assert ".agents/backup/w/.git/config was not sent" in result.warnings[0]


def test_a_file_that_changes_before_it_is_sent_is_sent_as_it_then_is(ana, monkeypatch):
    root, upload = ana.clone(SHOP), push.Pusher._upload

    def after_a_write(*arguments):
        write(root, {".agents/INDEX.md": "# Newer\n"})
        upload(*arguments)

    monkeypatch.setattr(push.Pusher, "_upload", after_a_write)
    ana.sync(root)
    assert stored(Checkout.objects.get())[".agents/INDEX.md"] == b"# Newer\n"


def test_memory_is_written_by_the_rules_of_a_local_export(ana):
    root = ana.clone({**SHOP, ".agents/MEMORY.md": "# Mine\n"})
    ana.sync(root)
    create_entry(Actor.shell(), Draft("Pin every dependency.", TEAM, "rule"))
    assert ana.sync(root).exported == [".agents/MEMORY.md"]
    text = (file := root / ".agents/MEMORY.md").read_text()
    assert text.startswith("# Mine\n\n<!-- memoryhub:begin")
    assert "Rule: Pin every dependency." in text
    assert (Revision.objects.first().cause, Revision.objects.first().blob.content) == (
        "export",
        text.encode(),
    )
    assert ana.sync(root).exported == []

    file.write_text(edited := text.replace("every", "no"))
    assert "its memory block was edited" in ana.sync(root).news[0].message
    result = ana.sync(root)
    assert (result.news, len(result.warnings), file.read_text()) == ([], 1, edited)


def test_a_lost_laptop_is_restored_from_the_hub(ana, ben, tmp_path):
    ana.sync(ana.clone(SHOP))
    other = ben.clone({**SHOP, "MEMORY.md": "Only here.\n"})
    ben.join(Role.CURATOR).sync(other)
    shutil.rmtree(other)
    assert ben.sync(other).reason == "its folder is gone"
    assert find_checkout("shop").machine == "ana@laptop"
    restore_checkout(find_dropped(f"ben@laptop:{other}"), tmp_path / "back")
    assert (tmp_path / "back/MEMORY.md").read_text() == "Only here.\n"


def test_a_folder_that_was_emptied_has_losses_which_the_next_sync_can_close(ana):
    ana.sync(root := ana.clone(SHOP))
    shutil.rmtree(root / ".agents")
    assert f"{len(SHOP)} files missing" in ana.sync(root).warnings[0]
    project, ids = Project.objects.get(), list(Loss.objects.values_list("pk", flat=True))
    with pytest.raises(HubError, match="cannot write to ana@laptop"):
        restore_losses(Actor.shell(), project, ids)
    assert ana.sync(write(root, SHOP)).warnings == []


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_deletion_on_a_branch_made_since_the_last_sync_is_a_loss_there_alone(ana, is_committed):
    commit_all(root := ana.clone(SHOP))
    ana.sync(root)
    git(root, "switch", "-c", "tidy")
    (root / ".agents/sessions/002-work.md").unlink()
    if is_committed:
        commit_all(root)
    assert "1 file missing" in ana.sync(root).warnings[0]
    git(root, "switch", "--force", "main")
    assert ana.sync(root).warnings == []


def test_an_unmounted_disk_is_not_taken_for_a_loss(ana):
    ana.sync(root := ana.clone(SHOP))
    shutil.rmtree(root)
    assert "--forget" in ana.sync(root, fails=True).error
    root.mkdir()
    assert "mounted" in ana.sync(root, fails=True).error
    assert not Document.objects.exclude(absence="").exists()


def test_the_command_remembers_is_silent_and_goes_on_after_a_failure(ana):
    for name in ("one", "two"):
        write(ana.home / "src" / name, SHOP)
    shell = ana.shell
    assert "started this project" in shell.run("sync", ana.home / "src").stdout
    done = shell.run("sync", "--rotate", cwd="/")
    assert done.stdout + done.stderr == ""

    Project.objects.get(slug="one").memberships.update(role=Role.READER)
    write(ana.home / "src/two", {"MEMORY.md": "New.\n"})
    one, two = shell.json("sync", status=1)["projects"]
    assert ("curator" in one["error"], two["error"], two["uploaded"]) == (True, None, 1)
    shell.run("sync", "--forget", "one")
    assert [project["slug"] for project in shell.json("sync")["projects"]] == ["two"]
    assert not list(shell.home.glob("*.sqlite3"))
    assert not any(ana.connection.token.encode() in data for data in contents(shell.home).values())


def test_the_token_does_not_follow_a_redirect(impostor):
    elsewhere, heard = impostor(200)
    for status in (301, 302, 307):
        url, _ = impostor(status, headers={"Location": f"{elsewhere}/api/v1/search"})
        with pytest.raises(HubDownError, match="never follows a redirect"):
            Connection(url, "secret").get("search", {}, dict)
    assert heard == []


def test_the_token_travels_in_plain_only_within_this_machine_or_by_choice(monkeypatch):
    """No request is made: this is only about which addresses are accepted."""
    monkeypatch.setenv("MEMORYHUB_TOKEN", " mhub_x\n")
    for url in ("http://localhost:8000", "http://127.0.0.1", "http://[::1]:80", "https://hub.example/memory"):
        assert Connection.to(f"{url}/") == Connection(url, "mhub_x")
    for url in ("http://hub.example", "http://localhost.example", "http://127.0.0.1.example"):
        with pytest.raises(UsageError, match="unencrypted"):
            Connection.to(url)
    for url in (
        "hub.example",
        "file:///x",
        "https://me:pw@hub.example",
        "https://hub.example:x",
        "https://h?a",
    ):
        with pytest.raises(UsageError, match="address"):
            Connection.to(url)
    monkeypatch.setenv("MEMORYHUB_ALLOW_HTTP", "1")
    assert "mhub_x" not in repr(Connection.to("http://hub.example"))
    monkeypatch.delenv("MEMORYHUB_TOKEN")
    with pytest.raises(UsageError, match="MEMORYHUB_TOKEN"):
        Connection.to("https://hub.example")


@pytest.mark.parametrize(
    ("status", "body", "tries"), [(200, b"<html>", 1), (502, b"Bad gateway", 4), (401, b"", 1)]
)
def test_a_hub_that_is_down_is_not_asked_for_each_folder(impostor, tmp_path, status, body, tries):
    url, heard = impostor(status, body)
    jobs = [SyncRequest(write(tmp_path / name, SHOP)) for name in ("one", "two")]
    assert all(url in result.error for result in sync_folders(Connection(url, "secret"), jobs))
    assert len(heard) == tries


def test_nothing_is_written_on_the_word_of_a_hub_that_is_wrong(ana, impostor, monkeypatch):
    root, answers, post = (
        ana.clone({**numbered_sessions(range(1, 21)), ".env": "private"}),
        [],
        Connection.post,
    )
    create_entry(Actor.shell(), Draft("Pin every dependency.", TEAM, "rule"))
    with monkeypatch.context() as patch:
        patch.setattr(Connection, "post", lambda *given: answers.append(post(*given)) or answers[-1])
        ana.sync(root)
    receipt, before = [answer for answer in answers if "synced" in answer][-1], contents(root)
    synced, memory = receipt["synced"], receipt["synced"]["memory"]
    wrong = [
        {"digest": sha256(b"other files")},
        {"terms": synced["terms"] | {"policy": synced["terms"]["policy"] | {"window": 0}}},
        {"memory": memory | {"hub": "x -->\n@/etc/passwd"}},
        {"memory": memory | {"items": [memory["items"][0] | {"route": "../outside.md"}]}},
        {"memory": memory | {"items": [memory["items"][0] | {"kind": "\ninclude::x[]"}]}},
    ]
    receipts = [receipt | {"synced": synced | change} for change in wrong]
    receipts += [receipt | {"project": "../x"}, receipt | {"missing": [sha256(b"private")], "synced": None}]
    for answer in receipts:
        url, heard = impostor(200, json.dumps(answer).encode())
        replace(ana, connection=Connection(url, "secret")).sync(root, rotate=True, fails=True)
        assert contents(root) == before
        assert not any(b"contents" in body for body in heard)
