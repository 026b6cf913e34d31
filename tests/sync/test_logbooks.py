"""Logbooks on teammates' machines."""

import zlib
from base64 import b64encode

import pytest

from memoryhub.archive.models import Document, Project, Role, Rotation
from memoryhub.core.errors import UsageError
from memoryhub.core.limits import MAX_LOGBOOK_BYTES
from memoryhub.sync.client.state import remembered
from memoryhub.sync.protocol import Stored
from tests.archive.rotating import append
from tests.logbooks import entry, ralph
from tests.projects import commit_all, contents


def on_the_hub():
    return set(Document.objects.live().values_list("path", flat=True))


def test_a_named_file_is_chosen_and_any_later_run_keeps_it_small(ana):
    commit_all(root := ana.clone({"NOTES.md": ralph(), "progress.txt": ralph()}))
    before = contents(root)
    assert "How NOTES.md was read" in ana.shell.run("sync", "--rotate", "--dry-run", root / "NOTES.md").stdout
    assert (contents(root), Project.objects.count()) == (before, 0)

    assert (
        "now keeps NOTES.md small" in ana.shell.run("sync", "--rotate", "--commit", root / "NOTES.md").stdout
    )
    append(root / "NOTES.md", "".join(map(entry, range(81, 160))))
    # As in a CI job, which remembers nothing.
    assert remembered(ana.connection.url) == []
    assert ana.sync(root, rotate=True).rotated
    assert (Rotation.objects.count(), (root / "progress.txt").read_text()) == (2, ralph())
    assert not Document.objects.exclude(absence="").exists()


def test_a_teammates_choice_sends_no_file_that_git_does_not_track(ana, ben):
    ana.sync(ana.clone({"NOTES.md": ralph()}), rotate=True, only=["NOTES.md"])
    root = ben.join(Role.CURATOR).clone(
        {"NOTES.md": ralph().replace("line", "private"), "progress.txt": ralph()}
    )
    for _ in range(2):
        ben.sync(root, rotate=True)
    assert list(Document.objects.filter(checkout__user=ben.user).values_list("path", flat=True)) == [
        "progress.txt"
    ]


def test_a_logbook_in_an_ignored_folder_is_personal(ana):
    commit_all(
        root := ana.clone({".gitignore": "mine/\n", "mine/journal.md": ralph(), "progress.txt": ralph()})
    )
    assert "mine/journal.md" in ana.sync(root).warnings[0]
    assert on_the_hub() == {"progress.txt"}


@pytest.mark.parametrize(
    "packed",
    [b"not zlib", zlib.compress(b"text")[:-3], zlib.compress(bytes(MAX_LOGBOOK_BYTES + 1), 1)],
    ids=["plain", "cut", "huge"],
)
def test_a_content_that_does_not_unpack_within_the_limit_is_refused(ana, packed):
    ana.sync(ana.clone({"progress.txt": ralph()}))
    body = {"contents": [b64encode(packed).decode()], "is_compressed": True}
    with pytest.raises(UsageError):
        ana.connection.post("projects/shop/sync/contents", body, Stored)


def test_an_ignored_file_that_is_named_is_sent_only_if_it_is_included_too(ana):
    commit_all(root := ana.clone({".gitignore": "mine.md\n", "mine.md": ralph(), "progress.txt": ralph()}))
    assert "--include mine.md" in ana.sync(root, rotate=True, only=["mine.md"], fails=True).error
    assert (on_the_hub(), Project.objects.get().chosen_logbooks) == ({"progress.txt"}, {})
    assert ana.sync(root, rotate=True, only=["mine.md"], include=["mine.md"]).rotated
