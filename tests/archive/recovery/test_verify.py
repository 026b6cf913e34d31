import shutil

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memoryhub.archive.models import ColdWave, Revision
from tests.archive.rotating import DUE, INDEX, WAVE, WAVE_FOLDER, append, due_folder, reports, run
from tests.projects import commit_all, contents, git, write
from tests.support.triggers import drop_triggers

TAMPERED = {("changed", "INDEX.md"), ("missing", "sessions/001-work.md"), ("extra", "notes.md")}


def findings(*arguments, status):
    [report] = reports("verify", *arguments, status=status)
    assert report["ok"] == (status == 0)
    return {(finding["problem"], finding["path"]) for finding in report["findings"]}


def tamper(root):
    append(root / WAVE_FOLDER / "INDEX.md", "An afterthought.\n")
    (root / WAVE_FOLDER / "sessions/001-work.md").unlink()
    write(root / WAVE_FOLDER, {"notes.md": "More.\n"})


def test_a_sound_project(root):
    assert run("verify").out == "shop: ok (waves: 1, files: 14)\n"


@pytest.mark.parametrize("ingested_since", [False, True])
def test_changed_missing_and_extra_files_are_named_and_nothing_is_written(root, ingested_since):
    tamper(root)
    if ingested_since:
        run("ingest")
    files = contents(root)

    with CaptureQueriesContext(connection) as queries:
        assert findings(status=1) == TAMPERED

    assert not [query for query in queries if query["sql"].startswith(("INSERT", "UPDATE", "DELETE"))]
    assert contents(root) == files
    assert f"{WAVE}/INDEX.md: changed since it was sealed" in run("verify", "shop", status=1).out
    assert ColdWave.objects.get().files.get(path="INDEX.md").blob.content == DUE[INDEX]


def test_repair_puts_the_seal_back_and_keeps_what_it_overwrote(root):
    sealed = contents(root)
    tamper(root)
    assert findings("shop", "--repair", WAVE, status=0) == set()
    assert contents(root) == sealed
    assert not (root / WAVE_FOLDER / "sessions/001-work.md").stat().st_mode & 0o222
    kept = {revision.blob.content for revision in Revision.objects.exclude(blob=None)}
    assert {b"More.\n", DUE[INDEX] + b"An afterthought.\n"} <= kept


def test_accept_adds_a_seal_and_keeps_the_first(root, tmp_path):
    first = contents(root / WAVE_FOLDER)
    tamper(root)
    assert findings("shop", "--accept", WAVE, status=0) == set()
    assert [wave.origin for wave in ColdWave.objects.all()] == ["rotation", "accepted"]
    run("thaw", "shop", WAVE, tmp_path / "first", "--seal", 1)
    run("thaw", "shop", WAVE, tmp_path / "latest")
    assert first.items() < contents(tmp_path / "first").items()
    assert contents(root / WAVE_FOLDER).items() < contents(tmp_path / "latest").items()


def test_a_deleted_wave_is_damage_and_can_be_repaired(root):
    sealed = contents(root)
    shutil.rmtree(root / WAVE_FOLDER)
    assert {problem for problem, _ in findings(status=1)} == {"missing"}
    run("verify", "shop", "--repair", WAVE)
    assert contents(root) == sealed


@pytest.mark.parametrize("ingested_since", [False, True])
def test_a_wave_of_another_branch_is_absent_and_no_damage(tmp_path, db, ingested_since):
    root = due_folder(tmp_path)
    commit_all(root)
    git(root, "checkout", "-qb", "rotated")
    run("rotate", root, "--now")
    commit_all(root)
    git(root, "checkout", "-q", "main")
    if ingested_since:
        run("ingest")
    assert findings(status=0) == {("absent", "")}


def test_a_deleted_wave_is_damage_though_one_file_went_with_a_change_of_branch(root):
    commit_all(root)
    run("ingest")
    git(root, "checkout", "-qb", "other")
    (root / WAVE_FOLDER / "INDEX.md").unlink()
    run("ingest")
    shutil.rmtree(root / WAVE_FOLDER)
    run("ingest")
    assert {problem for problem, _ in findings(status=1)} == {"missing"}


@pytest.mark.parametrize("answer", ["--repair", "--accept"])
def test_a_wave_may_be_named_as_a_shell_completes_it(root, answer):
    append(root / WAVE_FOLDER / "INDEX.md", "An afterthought.\n")
    assert findings("shop", answer, f"{WAVE_FOLDER}/", status=0) == set()


def test_a_wave_that_a_teammate_made_is_checked_against_its_own_list(root):
    append(root / WAVE_FOLDER / "INDEX.md", "An afterthought.\n")
    run("forget", "shop", "--yes")
    run("ingest", root)
    assert findings(status=1) == {("changed", "INDEX.md")}
    write(root, {f"{WAVE_FOLDER}/INDEX.md": DUE[INDEX]})
    assert findings("shop", "--accept", WAVE, status=0) == set()


def test_a_dangling_pointer_is_named_but_is_no_damage(root):
    append(root / INDEX, "\nSee Y2025-sessions-001-002.\n")
    assert findings(status=0) == {("dangling", INDEX)}
    assert "Y2025-sessions-001-002: dangling pointer" in run("verify").out


def test_rot_in_the_database_is_found_and_never_copied_out(root, tmp_path):
    files = ColdWave.objects.get().files
    connection.check_constraints()  # PostgreSQL alters no table that has checks pending
    drop_triggers(connection)
    blob = files.get(path="INDEX.md").blob
    blob.data = b"rot"
    blob.save()
    assert findings(status=1) == {("corrupt", "INDEX.md")}
    assert "does not match its checksum" in run("thaw", "shop", WAVE, tmp_path / "out", status=1).err
    assert contents(tmp_path / "out") == {}

    append(root / WAVE_FOLDER / "INDEX.md", "An afterthought.\n")
    assert "does not match its checksum" in run("verify", "shop", "--repair", WAVE, status=1).err
    files.filter(path="INDEX.md").delete()
    assert ("corrupt", "") in findings(status=1)


def test_a_folder_that_is_gone_fails(root):
    shutil.rmtree(root)
    assert findings(status=1) == {("unreadable", "")}
