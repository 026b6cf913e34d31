"""A logbook in the whole product: found, chosen, rotated, read, and got back."""

import shutil

import pytest
from django.db import transaction

from memoryhub.agents.briefing import Budget, brief_folder
from memoryhub.archive.ingest import ingest_checkout
from memoryhub.archive.models import Checkout, ColdWave, Document, Project, Rotation, Session
from memoryhub.archive.recovery.verify import verify_project
from memoryhub.core import limits
from memoryhub.distill.review.ranking import refresh_desk
from tests.archive.rotating import DUE, WAVE, append, reports, run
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
from tests.in_git.team import briefing
from tests.logbooks import PREAMBLE, entry, ralph
from tests.projects import commit_all, contents, run_job, write

pytestmark = pytest.mark.django_db

PATH = "scripts/ralph/progress.txt"


@pytest.fixture
def root(tmp_path):
    return write(tmp_path / "shop", {PATH: ralph()})


def waves_in(root):
    return sorted(path.name for path in root.glob(".agents/backup/*"))


def test_it_is_found_counted_and_left_alone_until_it_is_chosen(root):
    run("ingest", root)
    run("remember", "Deploy on Tuesdays", "--team")
    assert f"{PATH} is over its limit" in run("rotate", "--now").out
    run("rotate", root / PATH, "--dry-run")
    run("rotate")
    assert contents(root) == {PATH: ralph().encode()}
    status = run("status").out
    assert f"{PATH}: 652 of 500 lines" in status
    assert "would save about" in status
    assert f"memoryhub rotate {root / PATH}" in status
    assert "No memory block is written here" in status
    run("export", "shop")
    assert "Deploy on Tuesdays" in (root / "MEMORY.md").read_text()


@pytest.mark.parametrize("given", ["", "scripts", PATH, ".."])
def test_its_project_is_the_repository(root, given):
    commit_all(
        write(
            root, {"CHANGELOG.md": ralph(), "JOURNAL.md": ralph(1, 2), "node_modules/a/progress.txt": ralph()}
        )
    )
    run("ingest", root / given)
    assert (Checkout.objects.get().root, Document.objects.get().path) == (root, PATH)


def test_a_preview_shows_how_it_was_read_and_stores_nothing(tmp_path):
    preview = run("rotate", write(tmp_path, {"NOTES.md": ralph()}) / "NOTES.md", "--dry-run").out
    assert "standing lines 1-11        Progress, Codebase Patterns" in preview
    assert "leaves   lines 13-371      45 entries: 2025-11-21 - US-001 … 2026-01-13 - US-045" in preview
    assert not Project.objects.exists()


@pytest.mark.parametrize(
    ("name", "cause"), [("notes.md", "Looked for headings with a date"), ("a.py", "Markdown")]
)
def test_a_file_without_entries_is_left_alone_with_the_reason(tmp_path, name, cause):
    write(tmp_path, {name: "# Notes\n\nProse.\n" * 300})
    assert cause in run("rotate", tmp_path / name, status=2).err
    assert (len(contents(tmp_path)), Project.objects.count()) == (1, 0)


def test_each_entry_is_one_session_before_and_after_a_rotation(root):
    run("ingest", root)
    keys = list(Session.objects.values_list("key", flat=True))
    assert "/review/?project=shop&wave=Y2026-progress.txt-" in run("rotate", root / PATH).out
    sessions = list(Session.objects.all())
    assert [each.key for each in sessions] == keys
    assert [each.title for each in sessions] == [f"US-{n:03}" for n in range(80, 0, -1)]
    assert [(each.tier, str(each.date)) for each in (sessions[0], sessions[-1])] == [
        ("hot", "2026-02-25"),
        ("cold", "2025-11-21"),
    ]
    assert reports("status")[0]["warnings"] == []
    found = run("search", "line", "--keyword", "--when", "2025-11-21").out
    assert ("<1>" in found, "<2>" in found) == (True, False)
    refresh_desk()
    assert Project.objects.get().candidates.filter(passage__text__contains="<1>").exists()


def test_entries_with_one_heading_are_sessions_of_their_own_and_an_edit_makes_none(tmp_path):
    text = "".join(f"## 2026-03-01\n\nText {n}.\n\n" for n in range(3))
    run("ingest", write(tmp_path, {"journal.md": text}))
    run("ingest", write(tmp_path, {"journal.md": text.replace("Text 2", "Edited")}))
    assert Session.objects.count() == 3


@pytest.mark.parametrize("step", [1, -1])
def test_the_briefing_has_the_standing_text_and_the_newest_entries(tmp_path, step):
    write(tmp_path, {"progress.txt": PREAMBLE + "".join([entry(n) for n in range(1, 81)][::step])})
    told = briefing(tmp_path)
    assert told.index("Standing rule") < told.index("<80>") < told.index("<79>")
    assert "<1>" not in told


def test_grown_by_500_entries_with_cron_after_each_it_stays_small(root):
    run("ingest", root)
    Project.objects.update(max_hot_lines=150)
    run("rotate", root / PATH)
    checkout = Checkout.objects.get()
    for n in range(81, 581):
        append(root / PATH, entry(n, lines=2))
        assert run_job(checkout, is_scheduled=True, export=False).error is None
        text = (root / PATH).read_text()
        assert (text.count("\n") <= 150, text.count("backup/")) == (True, 1)
    assert all(f"<{n}>".encode() in b"".join(contents(root).values()) for n in range(1, 581))
    assert (Session.objects.count(), verify_project(checkout.project).findings) == (580, [])


def test_a_new_entry_rewrites_no_session_that_has_left_the_file(root):
    run("rotate", root / PATH)
    Session.objects.update(score="untouched")
    append(root / PATH, entry(81))
    run("ingest", root)
    assert (Session.objects.count(), Session.objects.filter(score="untouched").count()) == (81, 80)


def test_it_has_limits_and_a_wave_of_its_own_beside_the_ledgers(root):
    write(root, DUE | {"memory-bank/decisionLog.md": ralph()})
    run("rotate", root / PATH)
    assert WAVE not in waves_in(root)
    append(root / PATH, "".join(map(entry, range(81, 160))))
    [report] = reports("rotate")
    assert [each["logbook"] for each in report["waves"]] == [None, PATH]
    assert (root / "memory-bank/decisionLog.md").read_text() == ralph()
    assert reports("status")[0]["hot_lines"] == 58


def test_a_memory_file_can_be_chosen_and_keeps_its_block(tmp_path):
    items = "".join(entry(n, "item") for n in range(1, 301))
    run("ingest", write(tmp_path, {"MEMORY.md": f"# Memory\n\n{items}", "SOUL.md": "Be kind.\n"}))
    run("remember", "Deploy on Tuesdays", "--team")
    run("rotate", tmp_path / "MEMORY.md")
    text = (tmp_path / "MEMORY.md").read_text()
    assert ("<1>" in text, "<300>" in text, text.count("Deploy on Tuesdays")) == (False, True, 1)
    assert (reports("status")[0]["warnings"], run("rotate").out) == ([], "")
    told = brief_folder(tmp_path, Budget.of(600), logbooks=["MEMORY.md"])["text"]
    assert ("<300>" in told, "<200>" in told) == (True, False)


def test_it_comes_back_by_thaw_undo_and_restore(root, tmp_path):
    run("rotate", root / PATH)
    rotated, [wave] = contents(root), waves_in(root)
    run("verify")
    run("thaw", "shop", wave, tmp_path / "thawed")
    assert (tmp_path / "thawed" / PATH).read_text() == ralph()
    run("restore", "shop", tmp_path / "restored")
    assert rotated.items() <= contents(tmp_path / "restored").items()
    run("undo", "shop")
    run("rotate")
    assert (root / PATH).read_text() == ralph()
    run("rotate", "shop", "--resume")
    assert contents(root) == rotated
    shutil.rmtree(root / ".agents")
    assert "missing" in run("verify", status=1).out


def test_one_that_is_overwritten_is_still_watched(root):
    run("ingest", root)
    write(root, {PATH: "# Progress\n"})
    assert "Shrank" in reports("status")[0]["warnings"][0]


def test_one_over_the_limit_of_other_files_is_rotated(root, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 8_000)
    run("rotate", root / PATH)
    assert (len(waves_in(root)), reports("status")[0]["warnings"]) == (1, [])
    run("verify")
    monkeypatch.setattr(limits, "MAX_LOGBOOK_BYTES", 2_000)
    assert "over the limit" in run("rotate", root / PATH, status=2).err


@pytest.mark.parametrize(
    ("kind", "renameat2"), [*((kind, True) for kind in FAILURES + WRITES), (Kill, False)]
)
def test_after_any_fault_the_next_run_ends_with_one_wave_and_one_record(tmp_path, kind, renameat2):
    files = {PATH: ralph(1, 3).encode()}
    run("rotate", write(tmp_path / "shop", files) / PATH)
    Project.objects.update(max_hot_lines=35, target_percent=50)
    checkout = Checkout.objects.get()

    def afresh():
        write_tree(checkout.root, files)
        return transaction.atomic()

    with afresh(), watch(renameat2=renameat2) as operations:
        assert run_job(checkout).rotated
        transaction.set_rollback(True)
    moves = ("rename", "renameat2", "replace", "link", "grace", "rmdir")
    for at in (at for at, operation in enumerate(operations) if operation.name in moves):
        fault = kind() if kind in FAILURES else kind(checkout.root / PATH)
        with afresh():
            run_with(fault, at, lambda: run_job(checkout), renameat2=renameat2)
            assert lines_in(files) <= lines_in(without_scratch(read_tree(checkout.root)))
            ingest_checkout(checkout)
            with watch(renameat2=renameat2):
                assert run_job(checkout).error is None
            assert lines_in(files) | fault.written <= lines_in(read_tree(checkout.root))
            assert (leftovers(checkout.root), verify_project(checkout.project).findings) == ([], [])
            assert (len(waves_in(checkout.root)), ColdWave.objects.count(), Rotation.objects.count()) == (
                1,
                1,
                1,
            )
            transaction.set_rollback(True)
