import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from memoryhub.core.errors import HubError
from memoryhub.core.limits import MAX_FILE_BYTES, MAX_LOGBOOK_BYTES
from memoryhub.folders.disk import ProjectBusyError, append_text, lock, project_lock, read_file, update_file
from tests.faults import read_tree

USES = {
    "read": read_file,
    "append": lambda root, path: append_text(root, path, "text"),
    "update": lambda root, path: update_file(root, path, lambda old: b"text"),
}


def test_twenty_notes_at_once_all_arrive_under_one_heading(tmp_path):
    def note(number):
        return append_text(tmp_path, "memory/log.md", f"- note {number}", heading="# Log\n\n")

    with ThreadPoolExecutor(20) as pool:
        line_numbers = list(pool.map(note, range(20)))
    lines = (tmp_path / "memory/log.md").read_text().splitlines()
    assert (lines[:2], len(lines)) == (["# Log", ""], 22)
    assert [lines[line - 1] for line in line_numbers] == [f"- note {number}" for number in range(20)]


def test_twenty_updates_at_once_all_arrive(tmp_path):
    def add(number):
        update_file(tmp_path, "MEMORY.md", lambda old: (old or b"") + b"%d\n" % number)

    with ThreadPoolExecutor(20) as pool:
        list(pool.map(add, range(20)))
    assert sorted(map(int, (tmp_path / "MEMORY.md").read_text().split())) == list(range(20))
    assert os.listdir(tmp_path) == ["MEMORY.md"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"a", "a\né\nb\n".encode()),
        (b"a\r\n", "a\r\né\r\nb\r\n".encode()),
        (b"\xe9\n", b"\xe9\n" + "é\nb\n".encode()),
        ("\ufeffa\r\n".encode("utf-16-le"), "\ufeffa\r\né\r\nb\r\n".encode("utf-16-le")),
    ],
)
def test_appending_follows_the_files_own_encoding_and_line_ends(tmp_path, old, new):
    (tmp_path / "log.md").write_bytes(old)
    assert append_text(tmp_path, "log.md", "é\nb", heading="unused") == 2
    assert (tmp_path / "log.md").read_bytes() == new


def test_updating_gives_way_to_a_writer_that_never_stops(tmp_path):
    def change(old):
        append_text(tmp_path, "MEMORY.md", "theirs")
        return b"ours"

    with pytest.raises(HubError, match="keeps changing"):
        update_file(tmp_path, "MEMORY.md", change)
    assert read_tree(tmp_path) == {"MEMORY.md": b"theirs\n" * 3}


@pytest.mark.parametrize("use", USES.values(), ids=USES)
@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("../outside.md", "not a path inside"),
        ("/outside.md", "not a path inside"),
        ("out.md", "outside the project"),
        ("git.md", "git's own folder"),
        ("pipe.md", "not a regular file"),
        ("loop.md", "symbolic links"),
        ("PROMPT_REPRISE.md", "over the limit of 10"),
        ("huge.md", "over the limit"),
    ],
)
def test_what_is_not_an_ordinary_file_of_the_project_is_refused(tmp_path, use, path, message):
    root = tmp_path / "project"
    root.mkdir()
    for link, target in {"out.md": "../outside.md", "git.md": ".git/config", "loop.md": "loop.md"}.items():
        (root / link).symlink_to(target)
    os.mkfifo(root / "pipe.md")
    for name, limit in {"PROMPT_REPRISE.md": MAX_FILE_BYTES, "huge.md": MAX_LOGBOOK_BYTES}.items():
        with (root / name).open("wb") as huge:
            huge.truncate(limit + 1)
    names = set(tmp_path.rglob("*"))
    with pytest.raises(HubError, match=message):
        use(root, path)
    assert set(tmp_path.rglob("*")) == names


def test_a_link_into_a_wave_is_not_written_through(tmp_path):
    append_text(tmp_path, ".agents/backup/one/MEMORY.md", "sealed")
    (tmp_path / "MEMORY.md").symlink_to(".agents/backup/one/MEMORY.md")
    with pytest.raises(HubError, match="sealed wave"):
        update_file(tmp_path, "MEMORY.md", lambda old: b"new")


def test_the_lock_binds_other_processes_leaves_no_file_and_ends_with_its_holder(tmp_path):
    holding = (
        "import sys; from memoryhub.folders.disk import project_lock\n"
        "with project_lock(sys.argv[1]): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", holding, tmp_path], **pipes) as holder:
        holder.stdout.readline()
        with pytest.raises(ProjectBusyError), project_lock(tmp_path, wait=0):
            pass
        assert os.listdir(tmp_path) == []
        assert append_text(tmp_path, "log.md", "a note does not wait") == 1
        holder.kill()
    with project_lock(tmp_path, wait=0), project_lock(tmp_path, wait=0):
        pass


def test_where_a_folder_cannot_be_locked_a_file_elsewhere_stands_in(tmp_path, monkeypatch):
    def take():
        with project_lock(root, wait=0):
            pass

    root = tmp_path / "project"
    root.mkdir()
    monkeypatch.setattr(lock, "_flock", lambda *_: False)
    monkeypatch.setattr(lock.tempfile, "tempdir", str(tmp_path))
    with project_lock(root), ThreadPoolExecutor() as pool:
        assert isinstance(pool.submit(take).exception(), ProjectBusyError)
    assert os.listdir(root) == []
