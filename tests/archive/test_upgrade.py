"""A hub that the first release wrote, opened by this one."""

import os
import re
import sys
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from tests.archive.rotating import WAVE, due_folder
from tests.projects import write
from tests.support.commands import MANAGE


@pytest.mark.parametrize("carried_by", ["the database", "a backup"])
def test_all_is_there_and_its_block_is_still_its_own(
    make_hub, run_database, released_program, tmp_path, carried_by
):
    hub = make_hub(run_database, empty=True)
    released, root = replace(hub, program=released_program), due_folder(tmp_path)
    os.mkfifo(root / ".agents/pipe.md")
    write(root, {".agents/MEMORY.md": "Mine.\r\n"})
    released.run("ingest", root)
    released.run("remember", "Use HS256", "--team")
    released.run("rotate")
    [before] = released.json("status")["projects"]
    if carried_by == "a backup":
        released.run("backup", tmp_path / "backup.gz")
        (hub := make_hub(run_database, empty=True)).run("backup", "--load", tmp_path / "backup.gz")

    [after] = hub.json("status")["projects"]
    assert before.items() <= after.items()
    assert hub.json("verify")["projects"][0]["ok"]
    hub.run("project", "set", "shop", "team_memory=off")
    assert hub.run("rotate").stderr == ""
    assert "HS256" not in (root / ".agents/MEMORY.md").read_text()
    assert WAVE in hub.run("undo", "shop").stdout


def test_what_it_warned_of_is_a_loss_that_can_be_restored(make_hub, run_database, released_program, tmp_path):
    hub = make_hub(run_database, empty=True)
    logs = {f"memory/2026-03-0{day}.md": f"- A{day}\n- B{day}\n" for day in (1, 2, 3)}
    released, root = replace(hub, program=released_program), write(tmp_path / "shop", logs)
    released.run("ingest", root)
    (root / "memory/2026-03-01.md").unlink()
    released.run("ingest", write(root, {"memory/2026-03-02.md": "- C\n"}))

    assert len(hub.json("status")["projects"][0]["losses"]) == 2
    hub.run("losses", "shop", "--restore", "all")
    assert {path: (root / path).read_text() for path in logs} == logs | {
        "memory/2026-03-02.md": "- A2\n- B2\n- C\n"
    }


def test_its_index_is_rebuilt_by_the_first_search(make_hub, run_database, released_program, tmp_path):
    hub = make_hub(run_database, empty=True)
    released = replace(hub, program=released_program)
    notes = "Date: 2026-05-28\n\n" + "The client is written in F#.\n" * 2
    released.run("ingest", write(tmp_path / "shop", {".agents/NOTES.md": notes, ".agents/INDEX.md": "F\n"}))
    assert len(released.json("search", "F#")["results"]) == 2

    assert [each["date"] for each in hub.json("search", "F#")["results"]] == ["2026-05-28"]
    assert hub.json("search", "--exact", "F#")["total"]["lines"] == 2


def test_its_entries_are_known_again_and_written_as_they_were_typed(
    make_hub, run_database, released_program, tmp_path
):
    hub = make_hub(run_database, empty=True)
    released, root = (
        replace(hub, program=released_program),
        write(tmp_path / "shop", {"memory/2026-03-02.md": "A"}),
    )
    released.run("ingest", root)
    for text in ("Run `git branch -D` as [told](u)", "Skip __init__.py", "Hid\U000e0061den"):
        released.run("remember", text, "--team")
    released.run("export")

    hub.run("remember", "run `git branch -D` as [told](u).", "--team")
    hub.run("remember", "Run `git branch -d` as [told](u)", "--team")
    assert hub.run("export").stderr == ""
    assert re.findall("- Fact: (.*)", (root / "MEMORY.md").read_text()) == [
        "Run `git branch -D` as [told](u)",
        r"Skip \_\_init\_\_.py",
        "Hidden",
        "Run `git branch -d` as [told](u)",
    ]


KILLED_WHILE_PACKING = """
import os, runpy, sys
from django.db.backends.utils import CursorWrapper
_, statement, *sys.argv = sys.argv
execute, seen = CursorWrapper.execute, []
def dying(self, sql, params=None):
    seen.extend([sql] if statement in sql else [])
    return os._exit(9) if len(seen) == 3 else execute(self, sql, params)
CursorWrapper.execute = dying
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def test_every_version_outlives_a_migration_that_is_killed_again_and_again(
    make_hub, run_database, released_program, tmp_path
):
    hub = make_hub(run_database, empty=True)
    released, root, versions = replace(hub, program=released_program), tmp_path / "shop", {}
    text = "".join(f"Line {n} of {n * 7919}.\n" for n in range(300)) + "Run mysql -u app -pTr0ub4dor-77\n"
    for n in range(4):
        text += f"\nAddition {n}.\n"
        released.run("ingest", write(root, {".agents/NOTES.md": text}))
        versions[datetime.now(UTC).isoformat()] = text
    assert released.json("search", "Tr0ub4dor", "--exact")["results"]

    for statement in ('INSERT INTO "django_migrations"', 'UPDATE "archive_blob" SET "base_id"'):
        program = (sys.executable, "-c", KILLED_WHILE_PACKING, statement, MANAGE)
        replace(hub, program=program).run("status", status=9, cwd=MANAGE.parent)
    for n, (moment, text) in enumerate(versions.items()):
        hub.run("restore", "shop", tmp_path / f"{n}", "--as-of", moment)
        assert (tmp_path / f"{n}/.agents/NOTES.md").read_text() == text
    assert not hub.json("search", "Tr0ub4dor", "--exact")["results"]
