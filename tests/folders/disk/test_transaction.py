import errno
import json
import os
import stat

import pytest

from memoryhub.core.errors import HubError
from memoryhub.folders.disk import Edit, NewWave, apply_edits, finish_interrupted, system, unsettled_wave
from tests.faults import (
    AGENT_LINE,
    Append,
    ErrorOnce,
    Kill,
    SlowAppend,
    read_tree,
    run_with,
    watch,
    write_tree,
)

INDEX, SESSION, WAVE = ".agents/INDEX.md", ".agents/sessions/1.md", ".agents/backup/one"
BEFORE = {INDEX: b"old\n", SESSION: b"notes\n"}
AFTER = {INDEX: b"new\n", f"{WAVE}/INDEX.md": b"old\n", f"{WAVE}/sessions/1.md": b"notes\n"}


@pytest.fixture
def root(tmp_path):
    return write_tree(tmp_path.resolve() / "project", BEFORE)


def rotate(root, **options):
    edits = [Edit(INDEX, b"old\n", b"new\n"), Edit(SESSION, b"notes\n", None)]
    wave = NewWave(WAVE, {"INDEX.md": b"old\n", "sessions/1.md": b"notes\n"})
    return apply_edits(root, edits, wave=wave, job="rotate", **options)


def position_of(name, root, **options):
    """Where the first operation of that name falls in an undisturbed rotation."""
    with watch(**options) as operations:
        rotate(root)
    write_tree(root, BEFORE)
    return [operation.name for operation in operations].index(name)


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("renameat2", [True, False])
def test_each_step_is_flushed_before_the_next_relies_on_it(root, renameat2):
    with watch(renameat2=renameat2) as operations:
        rotate(root, record=lambda outcome: operations.append(("record", ())))

    def first(name, *paths, after=0):
        return operations.index((name, paths), after)

    scratch = root / ".agents/.memoryhub-rotate"
    journal = first("replace", scratch / "journal.draft", scratch / "journal.json")
    placed = first("rename", scratch / "wave", root / WAVE)
    swaps = [
        at
        for at, (name, paths) in enumerate(operations)
        if name != "read" and {root / INDEX, root / SESSION} & set(paths)
    ]
    grace, recorded = first("grace"), first("record")

    for staged in ("wave/INDEX.md", "wave/sessions/1.md", "0", "journal.draft"):
        path = scratch / staged
        assert first("write", path) < first("fsync", path) < first("read", path) < journal
        assert first("fsync", path.parent, after=first("fsync", path)) < journal
    assert first("fsync", scratch, after=journal) < placed
    assert first("fsync", root / ".agents/backup", after=placed) < swaps[0]
    for folder in (scratch, root / ".agents", root / ".agents/sessions"):
        assert first("fsync", folder, after=swaps[-1]) < grace
    assert first("read", scratch / "1", after=grace) < recorded
    assert recorded < first("unlink", scratch / "1") < first("unlink", scratch / "journal.json")
    assert read_tree(root) == AFTER


def test_with_nothing_left_over_nothing_is_read_or_waited_for(root):
    with watch() as operations:
        assert finish_interrupted(root, job="rotate") is None
        apply_edits(root, [Edit(INDEX, b"old\n", b"old\n")])
    assert operations == []


def test_modes_are_kept_and_a_private_file_stays_private_in_its_wave(root):
    (root / INDEX).chmod(0o664)
    (root / SESSION).chmod(0o600)
    rotate(root)
    assert mode_of(root / INDEX) == 0o664
    assert mode_of(root / WAVE / "INDEX.md") == 0o444
    assert mode_of(root / WAVE / "sessions/1.md") == 0o400


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can write for another user")
def test_a_run_by_root_leaves_everything_to_the_folders_owner(root):
    for path in (root, *root.rglob("*")):
        os.chown(path, 1234, 5678)
    rotate(root)
    assert {(path.stat().st_uid, path.stat().st_gid) for path in root.rglob("*")} == {(1234, 5678)}


def test_a_late_write_to_the_old_file_takes_the_whole_rotation_back(root):
    recorded = []
    with watch(SlowAppend(root / INDEX)):
        outcome = rotate(root, record=recorded.append)
    assert read_tree(root) == {INDEX: b"old\n" + AGENT_LINE, SESSION: b"notes\n"}
    assert (outcome.changed, outcome.unchanged, outcome.wave, recorded) == ([], [INDEX, SESSION], None, [])


def test_writes_to_both_the_old_and_the_new_file_leave_a_conflict_copy(root):
    grace = position_of("grace", root)
    with (root / INDEX).open("ab", buffering=0) as slow_writer:
        run_with(Kill(), grace, lambda: rotate(root))
        slow_writer.write(b"late\n")
    Append(root / INDEX).start()

    outcome = finish_interrupted(root, job="rotate")

    [copy] = outcome.conflict_copies
    assert read_tree(root) == AFTER | {INDEX: b"new\n" + AGENT_LINE, copy: b"old\nlate\n"}
    assert copy in outcome.warnings[0]


def test_after_an_error_the_folder_is_as_it_was(root):
    with watch(ErrorOnce(), position_of("grace", root)), pytest.raises(HubError, match="Input/output error"):
        rotate(root)
    assert read_tree(root) == BEFORE


def test_a_write_that_does_not_read_back_changes_nothing(root, monkeypatch):
    monkeypatch.setattr(system, "write_all", lambda descriptor, data: os.write(descriptor, data[:-1]))
    with pytest.raises(HubError, match="did not read back"):
        rotate(root)
    assert read_tree(root) == BEFORE


def test_the_next_run_records_a_killed_one_with_its_note(root):
    run_with(Kill(), position_of("grace", root), lambda: rotate(root, note={"run": 7}))
    assert unsettled_wave(root) == WAVE
    assert finish_interrupted(root, job="write") is None

    recorded = []
    finish_interrupted(root, job="rotate", record=recorded.append)

    assert [(each.note, each.wave, each.changed) for each in recorded] == [
        ({"run": 7}, WAVE, [INDEX, SESSION])
    ]
    assert (read_tree(root), unsettled_wave(root)) == (AFTER, None)


def test_if_its_wave_was_deleted_a_killed_rotation_is_taken_back(root):
    run_with(Kill(), position_of("grace", root), lambda: rotate(root))
    system.remove(root / WAVE)
    finish_interrupted(root, job="rotate")
    assert read_tree(root) == BEFORE


def test_a_wave_that_was_there_before_is_used_again_and_never_taken_away(root):
    write_tree(root, AFTER | BEFORE)
    with watch(SlowAppend(root / SESSION)):
        rotate(root)
    assert read_tree(root) == AFTER | BEFORE | {SESSION: b"notes\n" + AGENT_LINE}

    write_tree(root, AFTER | BEFORE)
    assert rotate(root).wave == WAVE
    assert read_tree(root) == AFTER


def test_waves_are_never_merged(root):
    files = BEFORE | {f"{WAVE}/other.md": b"theirs\n"}
    write_tree(root, files)
    with pytest.raises(HubError, match="never merged"):
        rotate(root)
    assert read_tree(root) == files


def test_a_file_system_with_neither_exchange_nor_hard_links(root, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError(errno.EPERM, "no links")

    monkeypatch.setattr(os, "link", refuse)
    with watch(renameat2=False):
        rotate(root)
    assert read_tree(root) == AFTER


def test_a_read_only_folder_is_named_before_anything_changes(root, monkeypatch):
    (root / ".agents/sessions").chmod(0o555)
    # The kernel lets root write anywhere, so give it the answer that any other user gets.
    monkeypatch.setattr(os, "access", lambda path, _: bool(mode_of(path) & 0o200))
    with pytest.raises(HubError, match="sessions is read-only"):
        rotate(root)
    assert read_tree(root) == BEFORE


def test_a_linked_ledger_is_edited_where_it_lies_and_a_linked_session_file_leaves_its_target(root):
    for path, target in {INDEX: root / "index.md", SESSION: root / "notes.md"}.items():
        (root / path).rename(target)
        (root / path).symlink_to(os.path.relpath(target, (root / path).parent))
    rotate(root)
    assert (root / INDEX).is_symlink()
    assert read_tree(root) == AFTER | {"index.md": b"new\n", "notes.md": b"notes\n"}


@pytest.mark.parametrize("linked", [INDEX, SESSION, ".agents/sessions", ".agents/backup", ".agents"])
def test_nothing_outside_the_project_is_written_through_a_link(root, tmp_path, linked):
    (root / ".agents/backup").mkdir()
    (root / linked).rename(tmp_path / "outside")
    (root / linked).symlink_to(tmp_path / "outside")
    files = read_tree(tmp_path)
    with pytest.raises(HubError, match="outside the project"):
        rotate(root)
    assert read_tree(tmp_path) == files


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "another version"),
        ({"intents": None}, "is damaged"),
        ({"intents": [{"path": INDEX, "target": "../x", "before": None, "after": "0"}]}, "not a path inside"),
        (
            {"intents": [{"path": "x.sh", "target": "x.sh", "before": None, "after": "0"}]},
            "not a memory file",
        ),
    ],
)
def test_a_journal_that_cannot_be_followed_is_left_alone(root, change, message):
    run_with(Kill(), position_of("grace", root), lambda: rotate(root))
    journal = root / ".agents/.memoryhub-rotate/journal.json"
    journal.write_text(json.dumps(json.loads(journal.read_text()) | change))
    files = read_tree(root.parent)
    with pytest.raises(HubError, match=message):
        finish_interrupted(root, job="rotate")
    assert read_tree(root.parent) == files
