"""Every fault at every operation of the write protocol, on the smallest jobs that use all of it."""

import os
import tempfile
from pathlib import Path

import pytest

from memoryhub.folders.disk import (
    CONFLICT_PREFIX,
    Edit,
    NewWave,
    apply_edits,
    finish_interrupted,
    update_file,
)
from tests.faults import (
    FAILURES,
    WRITES,
    Kill,
    SlowAppend,
    leftovers,
    lines_in,
    read_tree,
    run_with,
    watch,
    without_scratch,
    write_tree,
)

INDEX, SESSION, TASKS = ".agents/INDEX.md", ".agents/1.md", ".agents/TASKS.md"


class Rotation:
    """Replaces one file, removes one and creates one, behind a wave."""

    files = {INDEX: b"rule\nsession 1\nsession 2\n", SESSION: b"notes\n"}
    racing_paths = (INDEX, SESSION)

    def __init__(self, root):
        self.root = root

    def __call__(self):
        finish_interrupted(self.root)
        index = (self.root / INDEX).read_bytes()
        if b"session 1\n" in index:
            session = (self.root / SESSION).read_bytes()
            edits = [
                Edit(INDEX, index, index.replace(b"session 1\n", b"")),
                Edit(SESSION, session, None),
                Edit(TASKS, None, b"tasks\n"),
            ]
            apply_edits(
                self.root, edits, wave=NewWave(".agents/backup/one", {"INDEX.md": index, "1.md": session})
            )

    def check_unfinished(self, files):
        assert lines_in(self.files) <= lines_in(without_scratch(files))

    def check_finished(self, files):
        assert {path.split("/")[2] for path in files if "/backup/" in path} == {"one"}
        assert files[INDEX].startswith(b"rule\nsession 2\n")
        assert files[TASKS] == b"tasks\n"
        assert b"notes" not in files.get(SESSION, b"")


class Export:
    files = {"MEMORY.md": b"by hand\n"}
    racing_paths = ("MEMORY.md",)

    def __init__(self, root):
        self.root = root

    def __call__(self):
        update_file(self.root, "MEMORY.md", lambda old: None if b"block\n" in old else old + b"block\n")

    def check_unfinished(self, files):
        assert lines_in(self.files) <= lines_in(files)

    def check_finished(self, files):
        assert files["MEMORY.md"].startswith(b"by hand\n")
        assert files["MEMORY.md"].count(b"block\n") == 1


@pytest.fixture
def quick_folder(tmp_path):
    """In memory where the system offers it, since these tests lay out a folder thousands of times."""
    with tempfile.TemporaryDirectory(
        dir="/dev/shm" if os.access("/dev/shm", os.W_OK) else tmp_path
    ) as folder:
        yield Path(folder).resolve()


@pytest.fixture(params=[Rotation, Export])
def job(request, quick_folder):
    return request.param(quick_folder / "project")


@pytest.fixture(params=[True, False], ids=["renameat2", "fallback"])
def renameat2(request):
    return request.param


def make_faults(kind, job):
    return [kind()] if kind in FAILURES else [kind(job.root / path) for path in job.racing_paths]


def operations_of(job, files, renameat2, step=None):
    write_tree(job.root, files)
    with watch(renameat2=renameat2) as operations:
        (step or job)()
    return operations


def finish_and_check(job, written, renameat2, finished):
    """`finished` holds the states of the folder from which the next run is known to end well."""
    files = read_tree(job.root)
    job.check_unfinished(files)
    assert written <= lines_in(files)
    if (state := (frozenset(files.items()), tuple(leftovers(job.root)))) in finished:
        return
    with watch(renameat2=renameat2):
        job()
    files = read_tree(job.root)
    assert leftovers(job.root) == []
    assert lines_in(job.files) | written <= lines_in(files)
    assert written or not any(CONFLICT_PREFIX in path for path in files)
    job.check_finished(files)
    finished.add(state)


def states_after_kills(job, renameat2):
    """The distinct states with a journal that a kill can leave."""
    states = []
    for at in range(len(operations_of(job, job.files, renameat2))):
        write_tree(job.root, job.files)
        run_with(Kill(), at, job, renameat2=renameat2)
        files = {path: data for path, data in read_tree(job.root).items() if not path.endswith(".draft")}
        if files not in states and any(path.endswith("journal.json") for path in files):
            states.append(files)
    return states


@pytest.mark.parametrize("kind", FAILURES + WRITES)
def test_a_fault_at_every_operation(job, kind, renameat2):
    finished = set()
    for at in range(len(operations_of(job, job.files, renameat2))):
        for fault in make_faults(kind, job):
            write_tree(job.root, job.files)
            run_with(fault, at, job, renameat2=renameat2)
            finish_and_check(job, fault.written, renameat2, finished)


def test_a_writer_that_opened_the_file_before_the_swap_and_writes_after_it(job, renameat2):
    names = [operation.name for operation in operations_of(job, job.files, renameat2)]
    finished = set()
    for at in range(names.index("grace")):
        for fault in make_faults(SlowAppend, job):
            write_tree(job.root, job.files)
            run_with(fault, at, job, renameat2=renameat2)
            finish_and_check(job, fault.written, renameat2, finished)


# In halves, not by kind: the kinds in a half leave the same states, which are then finished once.
@pytest.mark.parametrize("kinds", [FAILURES, WRITES], ids=["failures", "writes"])
def test_every_fault_at_every_operation_of_every_recovery(job, kinds, renameat2):
    def recover():
        finish_interrupted(job.root)

    finished = set()
    states = states_after_kills(job, renameat2)
    assert len(states) >= 3
    for files in states:
        for at in range(len(operations_of(job, files, renameat2, recover))):
            for fault in (fault for kind in kinds for fault in make_faults(kind, job)):
                write_tree(job.root, files)
                run_with(fault, at, recover, renameat2=renameat2)
                finish_and_check(job, fault.written, renameat2, finished)


@pytest.mark.parametrize("kind", FAILURES + WRITES)
def test_every_fault_while_a_rotation_is_being_taken_back(quick_folder, kind, renameat2):
    def recover():
        finish_interrupted(job.root)

    job, finished = Rotation(quick_folder / "project"), set()
    grace = [operation.name for operation in operations_of(job, job.files, renameat2)].index("grace")
    write_tree(job.root, job.files)
    with (job.root / INDEX).open("ab") as slow_writer:
        run_with(Kill(), grace, job, renameat2=renameat2)
        slow_writer.write(b"late\n")
    files = read_tree(job.root)

    for at in range(len(operations_of(job, files, renameat2, recover))):
        fault = make_faults(kind, job)[0]
        write_tree(job.root, files)
        run_with(fault, at, recover, renameat2=renameat2)
        finish_and_check(job, {b"late\n", *fault.written}, renameat2, finished)


@pytest.fixture(autouse=True)
def _laid_out_again_is_the_same_folder(monkeypatch):
    """A state is tried again by writing its files anew, which would make its scratch folder a copy."""
    monkeypatch.setattr("memoryhub.folders.disk.scratch.stamp_of", lambda folder: b"stamp")
