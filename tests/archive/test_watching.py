import logging
import shutil

import pytest

from memoryhub.archive.models import Document
from memoryhub.management.watching import LOOKS_BETWEEN_THOROUGH, FolderWatch
from tests.projects import ingested, write

pytestmark = pytest.mark.django_db

LOG = "memory/2026-03-13.md"


def stored(path):
    return Document.objects.get(path=path).blob.content


def test_a_live_file_is_ingested_at_the_next_look(tmp_path):
    ingested(tmp_path, {LOG: "one\n"})
    watch = FolderWatch()
    for text in ("one\ntwo\n", "one\ntwo\nthree\n"):
        write(tmp_path, {LOG: text})
        watch.look()
        assert stored(LOG) == text.encode()


def test_a_change_to_the_waves_alone_is_ingested_within_a_round(tmp_path):
    sealed = ".agents/backup/Y2026-sessions-001-002/notes.md"
    ingested(tmp_path, {LOG: "one\n"})
    watch = FolderWatch()
    watch.look()
    write(tmp_path, {sealed: "old\n"})
    for _ in range(LOOKS_BETWEEN_THOROUGH):
        watch.look()
    assert stored(sealed) == b"old\n"


def test_a_quiet_folder_is_compared_with_the_archive_once_a_round(tmp_path, django_assert_max_num_queries):
    ingested(tmp_path, {LOG: "one\n"})
    watch, counts = FolderWatch(), []
    watch.look()
    for _ in range(LOOKS_BETWEEN_THOROUGH):
        with django_assert_max_num_queries(20) as queries:
            watch.look()
        counts.append(len(queries))
    assert counts.count(1) == LOOKS_BETWEEN_THOROUGH - 1


def test_a_folder_that_goes_is_logged_once_and_forgiven_when_it_returns(tmp_path, caplog):
    checkout = ingested(tmp_path / "shop", {LOG: "one\n"})
    watch = FolderWatch()
    watch.look()
    (tmp_path / "disk").mkdir()
    shutil.move(tmp_path / "shop", tmp_path / "disk/shop")
    with caplog.at_level(logging.WARNING):
        watch.look()
        watch.look()
    assert len(caplog.records) == 1
    shutil.move(tmp_path / "disk/shop", tmp_path / "shop")
    watch.look()
    checkout.refresh_from_db()
    assert not checkout.error
