"""Faults in the whole cron job, with the real plan and database.

tests/folders/disk/test_faults.py covers every operation. Here a fault strikes around each one that changes
what is in the project, and the archive is checked as well as the folder.
"""

from contextlib import contextmanager

import pytest
from django.db import transaction

from memoryhub.archive.ingest import ingest_checkout
from memoryhub.archive.models import ColdWave, Project, Rotation
from memoryhub.archive.projects import register_folder
from memoryhub.archive.recovery.verify import verify_project
from tests.archive.rotating import INDEX, run
from tests.faults import (
    FAILURES,
    WRITES,
    Kill,
    leftovers,
    lines_in,
    read_tree,
    run_with,
    watch,
    without_scratch,
    write_tree,
)
from tests.projects import ingested, numbered_sessions, run_job

pytestmark = pytest.mark.django_db

MEMORY = ".agents/MEMORY.md"
FILES = {path: text.encode() for path, text in numbered_sessions([1, 2]).items() if "archives" not in path}
FILES[MEMORY] = b"By hand.\n"
del FILES[".agents/SESSIONS_HISTORY.md"]


@pytest.fixture
def checkout(tmp_path):
    checkout = ingested(tmp_path / "shop", FILES)
    Project.objects.update(window=1, cadence=2)
    run("remember", "Deploy on Tuesdays", "--project", "shop")
    return checkout


@contextmanager
def afresh(checkout):
    write_tree(checkout.root, FILES)
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def turning_points(checkout, renameat2):
    """The positions of the operations that move a name or wait for writers, each with the file at stake."""
    with afresh(checkout), watch(renameat2=renameat2) as operations:
        assert run_job(checkout).exported == [MEMORY]
    moves = ("rename", "renameat2", "replace", "link", "grace", "rmdir")
    export = next(at for at, operation in enumerate(operations) if ".memoryhub-write" in str(operation.paths))
    return [
        (at, INDEX if at < export else MEMORY)
        for at, operation in enumerate(operations)
        if operation.name in moves
    ]


def check_finished(checkout, written):
    files = read_tree(checkout.root)
    assert leftovers(checkout.root) == []
    assert lines_in(FILES) | written <= lines_in(files)
    assert [path.name for path in checkout.root.glob(".agents/backup/*")] == ["Y2026-sessions-001-001"]
    assert b"work 1" not in files[INDEX]
    assert files[MEMORY].count(b"Deploy on Tuesdays") == 1
    assert (ColdWave.objects.get().origin, Rotation.objects.get().files.count()) == ("rotation", 2)
    assert written or checkout.file_warnings == []
    assert verify_project(checkout.project).findings == []


@pytest.mark.parametrize(
    ("kind", "renameat2"), [*((kind, True) for kind in FAILURES + WRITES), (Kill, False)]
)
def test_the_next_run_ends_with_one_wave_one_record_and_the_export(checkout, kind, renameat2):
    for at, target in turning_points(checkout, renameat2):
        fault = kind() if kind in FAILURES else kind(checkout.root / target)
        with afresh(checkout):
            run_with(fault, at, lambda: run_job(checkout), renameat2=renameat2)
            assert lines_in(FILES) - {FILES[MEMORY]} <= lines_in(without_scratch(read_tree(checkout.root)))
            ingest_checkout(checkout)  # as a running server would, before cron comes back
            with watch(renameat2=renameat2):
                assert run_job(checkout).error is None
            check_finished(checkout, fault.written)


def kill_at(checkout, name, **options):
    with afresh(checkout), watch() as operations:
        run_job(checkout, **options)
    write_tree(checkout.root, FILES)
    at = [operation.name for operation in operations].index(name)
    run_with(Kill(), at, lambda: run_job(checkout, **options))


def test_another_hub_finishes_a_killed_rotation_and_can_undo_it(checkout):
    kill_at(checkout, "renameat2")
    run("forget", "shop", "--yes")
    checkout = register_folder(checkout.root)

    assert run_job(checkout).rotated
    run("undo", "shop")

    assert FILES.items() <= read_tree(checkout.root).items()


def test_a_killed_manual_rotation_that_has_to_be_taken_back_is_done_again(checkout):
    Project.objects.update(cadence=10)
    kill_at(checkout, "renameat2", now=True)
    fault = WRITES[0](checkout.root / INDEX)
    fault.start()
    ingest_checkout(checkout)

    assert run_job(checkout).trigger == "manual"
    check_finished(checkout, fault.written)


def test_a_killed_rotation_leaves_the_earlier_wave_of_its_month_as_it_was(checkout):
    run_job(checkout)
    first = read_tree(checkout.root / ".agents/backup")
    (checkout.root / ".agents/sessions/003-more.md").write_text("# Session 3\n")
    run_with(Kill(), 60, lambda: run_job(checkout, now=True))
    assert leftovers(checkout.root)

    run_job(checkout, now=True)

    assert first.items() < read_tree(checkout.root / ".agents/backup").items()
    assert [wave.name[-7:] for wave in ColdWave.objects.all()] == ["001-001", "002-002"]
