"""A stamp changes whenever an ingest would find news, and a watch gives the stamp that a walk would."""

import os
import shutil
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memoryhub.core.errors import HubError
from memoryhub.folders import stamp, watch
from memoryhub.folders.listing import list_memory
from memoryhub.folders.stamp import Marks, Place
from memoryhub.folders.watch import FolderWatch
from tests.projects import write

LOG, CHOSEN = "memory/2026-03-13.md", frozenset({"a/b/c/d/diary.md", "notes.md"})
FILES = [
    *(LOG, "memory/2026-03-14.md", "memory/deep/topic.md", "memory/deep/.memoryhub-copy", "MEMORY.md"),
    *(".agents/sessions/001-a.md", ".agents/backup/wave/sessions/001-a.md", ".agents/backup/wave/plot.png"),
    *("docs/memory-bank/progress.md", "docs/guide.md", "src/progress.txt", "src/soul.md", "src/main.py"),
    *(".agents/backup/early/sessions/001-a.md", ".agents/backup/early/plot.png"),
    *sorted(CHOSEN),
]
FOLDERS = ["memory", "memory/deep", ".agents", ".agents/sessions", "docs", "src", "a/b", "spare"]
FOLDERS += [".agents/backup", ".agents/backup/early", ".agents/backup/wave"]
STEPS = st.one_of(
    st.tuples(st.sampled_from(["append", "remove", "pipe"]), st.sampled_from(FILES), st.just("")),
    st.tuples(st.sampled_from(["move", "symlink"]), st.sampled_from(FILES), st.sampled_from(FILES)),
    st.tuples(st.sampled_from(["move", "symlink", "clear"]), *[st.sampled_from(FOLDERS)] * 2),
)


def live_stamp(root, logbooks=frozenset()):
    return Marks(Place(root, logbooks)).stamp()


@pytest.fixture
def settled(monkeypatch):
    monkeypatch.setattr(stamp, "TICK_SECONDS", 0)


@pytest.fixture
def watching(settled):
    with closing(FolderWatch()) as folder_watch:
        yield lambda root: folder_watch.stamps([place := Place(root, CHOSEN)])[place]


def carry_out(root, verb, path, other):
    with suppress(OSError):
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        if verb == "pipe":
            os.mkfifo(root / path)
        elif verb == "append" and (root / path).is_fifo():
            return
        elif verb == "append":
            with open(root / path, "a") as file:
                file.write("".join(f"## 2026-03-0{day}\nWorked.\n" for day in "123"))
        elif verb == "remove":
            (root / path).unlink()
        elif verb == "clear":
            shutil.rmtree(root / path)
        elif verb == "move":
            (root / other).rename(root / path)
        else:
            (root / path).symlink_to(root / other)


def listed(root):
    listing = list_memory(root, logbooks=CHOSEN)
    return {path: status.st_size for path, status in listing.files.items()}, set(listing.skipped)


def test_no_sequence_of_changes_goes_unnoticed(settled, monkeypatch):
    monkeypatch.setattr(stamp, "_LAST_WAVES", 1)

    @settings(max_examples=300, deadline=None)
    @given(st.sets(st.sampled_from(FILES)), st.lists(st.lists(STEPS, min_size=1, max_size=3), max_size=8))
    def check(present, rounds):
        with tempfile.TemporaryDirectory() as folder:
            root = Path(folder).resolve()
            for path in present:
                carry_out(root, "append", path, "")
            folder_watch.keep_only(places := [Place(root, CHOSEN), Place(root, is_old_waves=True)])
            files, before = listed(root), folder_watch.stamps(places)
            for steps in rounds:
                for step in steps:
                    carry_out(root, *step)
                now = {place: Marks(place).stamp() for place in places}
                assert folder_watch.stamps(places) == now
                assert now != before or listed(root) == files
                files, before = listed(root), now

    with closing(FolderWatch()) as folder_watch:
        check()


def test_work_on_the_code_changes_nothing(tmp_path, settled):
    before = live_stamp(write(tmp_path, {LOG: "one"}))
    write(tmp_path, {"src/main.py": "", "docs/guide.md": "", "README.md": "", "memory/index.sqlite": ""})
    assert live_stamp(tmp_path) == before


def test_a_file_that_could_change_again_within_the_clocks_tick_has_no_stamp(tmp_path, monkeypatch):
    monkeypatch.setattr(stamp, "TICK_SECONDS", 3600)
    assert live_stamp(write(tmp_path, {LOG: "one"})) == ""


def test_a_look_does_not_grow_with_the_files(tmp_path, watching, monkeypatch):
    if not watch._is_on_local_disk(tmp_path):
        pytest.skip("folders are walked here")
    before = watching(write(tmp_path, {f"memory/{n}.md": "" for n in range(300)}))
    looked_at, real = [], os.stat
    monkeypatch.setattr(os, "stat", lambda path, **how: looked_at.append(path) or real(path, **how))
    assert (watching(tmp_path), len(looked_at)) == (before, 1 + len(CHOSEN))
    looked_at.clear()
    (tmp_path / "memory/7.md").write_text("more")
    assert (watching(tmp_path) != before, len(looked_at)) == (True, 2 + len(CHOSEN))


@pytest.mark.parametrize("is_local", [True, False])
def test_what_no_event_tells_of_is_noticed(tmp_path, watching, monkeypatch, is_local):
    if not is_local:
        monkeypatch.setattr(watch, "_LOCAL_DISKS", set())
    root = write(tmp_path / "work/shop", {LOG: "one"})
    os.link(root / LOG, tmp_path / "twin")
    stamps = [watching(root)]
    (tmp_path / "twin").write_text("one, two")
    stamps.append(watching(root))
    (tmp_path / "work").rename(tmp_path / "earlier")
    assert isinstance(watching(root), HubError)
    stamps.append(watching(write(root, {LOG: "three"})))
    assert len(set(stamps)) == 3


def test_more_changes_than_the_kernel_queues_are_noticed(tmp_path, watching):
    watching(write(tmp_path, {LOG: "one"}))
    with open(tmp_path / "a.out", "wb", 0) as one, open(tmp_path / "b.out", "wb", 0) as other:
        for _ in range(10_000):
            one.write(b"x"), other.write(b"x")
    write(tmp_path, {LOG: "one, two"})
    assert watching(tmp_path) == live_stamp(tmp_path, CHOSEN)
