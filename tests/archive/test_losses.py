"""What counts as a loss, how long it stays, and what restoring it does."""

import shutil
from datetime import date
from random import Random

import pytest

from benchmarks.scale.workspace import write_workspace
from memoryhub.archive.models import Checkout, Document, Event, Loss, Revision
from tests.archive.rotating import (
    DUE,
    FIRST_SESSION,
    HISTORY,
    INDEX,
    WAVE,
    WAVE_FOLDER,
    append,
    due_folder,
    reports,
    run,
)
from tests.projects import commit_all, contents, git, ingested, write
from tests.samples import copy_sample, needs_samples

pytestmark = pytest.mark.django_db

LOG, NEXT_LOG = "memory/2026-03-13.md", "memory/2026-03-14.md"
LAST_SESSION = ".agents/sessions/020-work.md"
NOTES = [f"- Note {n}: {word} was settled today\n" for n, word in enumerate("abcdefghijklmnopqrst")]


@pytest.fixture
def shop(tmp_path):
    return ingested(tmp_path / "shop", {LOG: "- A\n- B\n"}).root


def losses(project="shop"):
    [status] = reports("status", project)
    assert status["losses"] == reports("losses", project)[0]["losses"]
    found = {loss["path"] or loss["wave"]: loss["what"] for loss in status["losses"]}
    said = [notice["message"] for notice in status["notices"] if notice["kind"] in ("missing", "shrank")]
    assert bool(said) == bool(found)
    return found


def answer(option, project="shop"):
    return run("losses", project, option, "all").out


def test_an_overwrite_stays_a_loss_through_appends_and_restoring_keeps_them(shop):
    write(shop, {LOG: "- C\n"})
    assert losses() == {LOG: "cut from 2 lines to 1"}
    append(shop / LOG, "- D\n")
    assert list(losses()) == [LOG]
    append(shop / LOG, "- E, which the hub has not seen")
    assert f"Restored {LOG}" in answer("--restore")
    assert (shop / LOG).read_text() == "- A\n- B\n- C\n- D\n- E, which the hub has not seen"
    assert losses() == {}
    assert Event.objects.first().verb == "restored"


def test_two_overwrites_and_a_deletion_come_back_in_their_order(shop):
    for text in ("- C\n", "- D\n"):
        ingested(shop, {LOG: text, NEXT_LOG: "- Next\n"})
    (shop / LOG).unlink()
    assert losses() == {LOG: "cut from 2 lines to 1, then 1 line overwritten, then deleted, 1 line"}
    run("losses", "shop", "--restore", Loss.objects.last().pk)
    assert (shop / LOG).read_text() == "- A\n- B\n- C\n- D\n"


def test_a_log_that_is_deleted_and_begun_again_has_still_lost_its_text(shop):
    (shop / LOG).unlink()
    assert losses() == {LOG: "deleted, 2 lines"}
    write(shop, {LOG: "- C\n- D\n- E\n"})
    assert list(losses()) == [LOG]
    assert reports("status")[0]["warnings"][0].startswith("Shrank or was overwritten")
    answer("--restore")
    assert (shop / LOG).read_text() == "- A\n- B\n- C\n- D\n- E\n"


def test_private_text_is_not_put_back_for_all_to_read(shop):
    (shop / LOG).chmod(0o600)
    ingested(shop, {LOG: "- Private\n- A\n- B\n"})
    (shop / LOG).unlink()
    write(shop, {LOG: "- C\n"})
    (shop / LOG).chmod(0o644)
    answer("--restore")
    assert ((shop / LOG).stat().st_mode & 0o777, (shop / LOG).read_text()) == (
        0o600,
        "- Private\n- A\n- B\n- C\n",
    )


def test_a_loss_follows_its_file_to_a_new_name(shop):
    ingested(shop, {LOG: "- C\n"})
    (shop / LOG).rename(shop / NEXT_LOG)
    assert list(losses()) == [NEXT_LOG]
    answer("--restore")
    assert contents(shop) == {NEXT_LOG: b"- A\n- B\n- C\n"}


def test_a_deleted_file_that_comes_back_under_another_name_is_back(shop):
    (shop / LOG).unlink()
    assert list(losses()) == [LOG]
    write(shop, {NEXT_LOG: "- A\n- B\n"})
    assert losses() == {}


@pytest.mark.parametrize("seed", range(6))
def test_after_any_sequence_restoring_all_gives_each_entry_once_and_in_order(shop, seed):
    random, log, entries = Random(seed), shop / NEXT_LOG, []
    for step in range(14):
        action = random.choice(["append", "append", "overwrite", "delete", "restore"])
        if action == "restore":
            answer("--restore")
        elif action == "delete":
            log.unlink(missing_ok=True)
        else:
            words = " ".join(f"w{random.getrandbits(32)}" for _ in range(8))
            entries.append(f"- {step}: {words}\n")
            with log.open("a" if action == "append" else "w") as file:
                file.write(entries[-1])
        ingested(shop)
    answer("--restore")
    assert log.read_text() == "".join(entries)
    assert losses() == {}


def test_a_loss_closes_by_itself_only_when_all_of_its_text_is_back(shop):
    for text, is_open in [("- C\n", True), ("- A\n- C\n", True), ("- A\n- B\n- C\n", False)]:
        write(shop, {LOG: text})
        assert bool(losses()) == is_open


def test_a_dismissed_loss_stays_quiet_can_be_restored_and_hides_no_later_one(shop):
    write(shop, {LOG: "- C\n"})
    [first] = reports("losses")[0]["losses"]
    run("losses", "shop", "--dismiss", first["id"])
    append(shop / LOG, "- D\n")
    assert losses() == {}
    for _ in range(2):
        run("losses", "shop", "--restore", first["id"])
        assert (shop / LOG).read_text() == "- A\n- B\n- C\n- D\n"
    write(shop, {LOG: "- C\n"})
    assert list(losses()) == [LOG]


@pytest.mark.parametrize(
    ("path", "left", "is_lost"),
    [
        ("WORKING_MEMORY.md", NOTES[:3], True),
        ("WORKING_MEMORY.md", NOTES[:12], False),
        ("WORKING_MEMORY.md", [f"- Step {n} of quite another task\n" for n in range(20)], False),
        ("AGENT.adoc", NOTES[:1], True),
        ("AGENTS.md", [f"- Rule {n} of quite another kind\n" for n in range(20)], True),
        ("AGENTS.md", NOTES[2:], False),
        (".agents/docs/design.md", [], True),
        (".agents/PROMPT_REPRISE.md", ["Next: the search page.\n"] * 4, False),
        (".agents/PROMPT_REPRISE.md", [], True),
        ("MEMORY.md", NOTES[:10], True),
        ("MEMORY.md", NOTES[1:], False),
        (NEXT_LOG, [note.replace("- ", "* ").replace(": ", ":\n  ") for note in NOTES], False),
    ],
)
def test_each_kind_of_file_may_lose_what_its_use_explains(shop, path, left, is_lost):
    ingested(shop, {path: "".join(NOTES)})
    write(shop, {path: "".join(left)})
    assert list(losses()) == [path] * is_lost


def test_a_cut_made_in_small_steps_is_one_loss(shop):
    for kept in (20, 15, 11, 8):
        ingested(shop, {"WORKING_MEMORY.md": "".join(NOTES[:kept])})
    assert losses() == {"WORKING_MEMORY.md": "cut from 20 lines to 8"}


def test_appends_between_the_cuts_of_one_tidying_hide_none_of_them(shop):
    added = ""
    for step in range(4):
        ingested(shop, {NEXT_LOG: "".join(NOTES[2 * step :]) + added})
        ingested(shop, {NEXT_LOG: "".join(NOTES[2 * step :]) + (added := f"{added}- Later {step}\n")})
    answer("--restore")
    assert (shop / NEXT_LOG).read_text() == "".join(NOTES) + added


def test_one_session_that_goes_from_a_long_ledger_is_a_loss_and_comes_back_in_its_place(tmp_path):
    root = ingested(due_folder(tmp_path)).root
    entry = "## Session 7 — work 7\n\nHistory of 7.\n\n"
    write(root, {HISTORY: DUE[HISTORY].decode().replace(entry, "")})
    assert list(losses()) == [HISTORY]
    answer("--restore")
    assert contents(root) == DUE


@pytest.mark.parametrize("ingests_between", [False, True])
def test_text_that_is_moved_to_another_file_is_not_lost(shop, ingests_between):
    write(shop, {"memory/archive/march.md": "# March\n\n- A\n- B\n"})
    if ingests_between:
        ingested(shop)
    (shop / LOG).unlink()
    assert losses() == {}
    assert Document.objects.get(path=LOG).absence == "moved"


@pytest.mark.parametrize(("carried", "is_lost"), [(19, False), (16, True)])
def test_a_file_that_is_renamed_and_edited_at_once_is_lost_only_if_much_went(shop, carried, is_lost):
    ingested(shop, {NEXT_LOG: "".join(NOTES)})
    (shop / NEXT_LOG).unlink()
    write(shop, {"memory/2026-03-14-api.md": "".join(NOTES[:carried])})
    assert list(losses()) == [NEXT_LOG] * is_lost


def test_a_twin_that_was_always_there_excuses_nothing(tmp_path):
    root = ingested(tmp_path / "shop", {LOG: "Nothing today.\n", NEXT_LOG: "Nothing today.\n"}).root
    (root / LOG).unlink()
    assert list(losses()) == [LOG]


@pytest.mark.parametrize("encode", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-16")])
def test_text_is_put_back_in_the_encoding_and_line_ends_that_the_file_has_now(shop, encode):
    ingested(shop, {LOG: b"\xef\xbb\xbf- A\r\n- B\r\n- caf\xc3\xa9"})
    write(shop, {LOG: encode("- C\n")})
    answer("--restore")
    assert (shop / LOG).read_bytes() == encode("- A\n- B\n- café\n- C\n")


def test_a_rotation_and_its_undo_lose_nothing_but_a_deletion_after_them_does(tmp_path):
    root = due_folder(tmp_path)
    run("rotate", root)
    assert losses() == {}
    run("undo", "shop")
    assert losses() == {}
    for path in (INDEX, FIRST_SESSION):
        (root / path).unlink()
    assert set(losses()) == {INDEX, FIRST_SESSION}
    answer("--restore")
    assert contents(root).items() >= DUE.items()


def test_rotations_that_another_hub_made_and_that_arrive_with_later_sessions_lose_nothing(tmp_path):
    project = write_workspace(tmp_path, 19, 1, date(2026, 3, 1))["cairn"]
    for sessions in (0, 2, 10, 10):
        for _ in range(sessions):
            project.add_session()
        waves = ingested(project.root).project.waves
        assert losses("cairn") == {}
    assert waves.count() == 3


def test_a_file_deleted_just_before_a_rotation_is_not_put_down_to_it(tmp_path):
    root = ingested(due_folder(tmp_path)).root
    (root / LAST_SESSION).unlink()
    run("rotate", root, "--now")
    assert list(losses()) == [LAST_SESSION]


def test_a_deleted_wave_is_one_loss_and_comes_back_as_sealed(tmp_path):
    run("rotate", root := due_folder(tmp_path))
    sealed = contents(root / WAVE_FOLDER)
    append(root / WAVE_FOLDER / "INDEX.md", "An afterthought.\n")
    write(root / WAVE_FOLDER, {"stray.md": "Stray.\n"})
    ingested(root)
    shutil.rmtree(root / WAVE_FOLDER)
    assert losses() == {WAVE: f"{len(sealed)} sealed files deleted"}
    answer("--restore")
    assert contents(root / WAVE_FOLDER) == sealed
    assert reports("status")[0]["warnings"] == []
    run("verify")


def test_accepting_a_wave_without_a_file_settles_that_loss(tmp_path):
    run("rotate", root := due_folder(tmp_path))
    (root / WAVE_FOLDER / "INDEX.md").unlink()
    assert list(losses()) == [WAVE]
    run("verify", "shop", "--accept", WAVE)
    assert reports("status")[0]["warnings"] == []
    assert "accepted without" in run("losses", "shop", "--restore", Loss.objects.get().pk, status=1).err


def test_a_wave_that_was_meant_to_go_is_no_damage_once_that_is_said(tmp_path):
    run("rotate", root := due_folder(tmp_path))
    shutil.rmtree(root / WAVE_FOLDER)
    assert "dismiss its loss" in run("verify", "shop", "--accept", WAVE, status=1).err
    run("verify", status=1)
    answer("--dismiss")
    assert "absent" in run("verify").out


def test_a_workspace_that_loses_its_only_folder_has_a_loss_to_restore(shop):
    shutil.rmtree(shop / "memory")
    assert list(losses()) == [LOG]
    answer("--restore")
    assert contents(shop) == {LOG: b"- A\n- B\n"}


def test_an_empty_folder_in_its_place_gives_no_all_clear_and_names_a_way_back(shop, tmp_path_factory):
    shop.rename(tmp_path_factory.mktemp("disk") / "shop")
    shop.mkdir()
    said = run("losses", status=1)
    assert "no open loss" not in said.out
    assert f"`memoryhub restore shop {shop}`" in said.err
    run("restore", "shop", shop)
    assert losses() == {}
    assert contents(shop) == {LOG: b"- A\n- B\n"}


@pytest.mark.parametrize(
    ("arguments", "status", "reason"),
    [
        (["--restore", "1"], 2, "Name the one project"),
        (["shop", "--dismiss", "seven"], 2, "not a loss's number"),
        (["shop", "--restore", "999999"], 2, "no loss 999999"),
    ],
)
def test_a_bad_answer_is_refused(shop, arguments, status, reason):
    assert reason in run("losses", *arguments, status=status).err


class TestInGit:
    @pytest.fixture
    def shop(self, tmp_path):
        commit_all(root := write(tmp_path / "shop", {LOG: "- A\n- B\n", NEXT_LOG: "- Next\n"}))
        return ingested(root).root

    @pytest.mark.parametrize("change", [lambda log: log.write_text("- C\n"), lambda log: log.unlink()])
    @pytest.mark.parametrize("seen_before_commit", [False, True])
    def test_a_loss_belongs_to_its_branch(self, shop, change, seen_before_commit):
        git(shop, "switch", "-c", "tidy")
        change(shop / LOG)
        if seen_before_commit:
            assert list(losses()) == [LOG]
        commit_all(shop)
        for branch, expected in [("tidy", [LOG]), ("main", []), ("tidy", [LOG]), ("main", [])]:
            git(shop, "switch", branch)
            assert list(losses()) == expected
        assert Loss.objects.count() == 1
        git(shop, "merge", "tidy")
        assert list(losses()) == [LOG]

    @pytest.mark.parametrize(
        "commands",
        [
            ["switch -c feature", "commit -qam cut", "switch main", "switch feature"],
            ["branch old", "commit -qam cut", "switch old", "switch -c new main"],
            ["commit -qam cut", "checkout -q HEAD~1", "branch -m main trunk", "switch trunk"],
        ],
    )
    def test_a_loss_shows_on_whichever_branch_has_it(self, shop, commands):
        ingested(shop, {LOG: "- C\n"})
        for command in commands:
            git(shop, *command.split())
            assert bool(losses()) == ((shop / LOG).read_text() == "- C\n")
        assert list(losses()) == [LOG]

    def test_a_cut_just_after_a_switch_is_seen_though_the_other_branch_changed_the_file(self, shop):
        git(shop, "switch", "-c", "feature")
        append(shop / LOG, "- More\n")
        commit_all(shop)
        ingested(shop)
        git(shop, "switch", "main")
        commit_all(write(shop, {LOG: "- C\n"}))
        answer("--restore")
        assert (shop / LOG).read_text() == "- A\n- B\n- C\n"

    def test_a_rotation_that_was_taken_back_with_git_excuses_nothing(self, tmp_path):
        commit_all(root := due_folder(tmp_path, "store"))
        run("rotate", root)
        git(root, "restore", "-SW", ".agents/sessions")
        ingested(root)
        (root / FIRST_SESSION).unlink()
        assert list(losses("store")) == [FIRST_SESSION]

    def test_uncommitted_text_that_goes_just_after_a_branch_is_made_is_lost(self, shop):
        ingested(shop, {LOG: "".join(["- A\n- B\n", *NOTES])})
        git(shop, "switch", "-c", "feature")
        write(shop, {LOG: "- A\n- B\n"})
        assert list(losses()) == [LOG]

    def test_what_was_dismissed_on_a_branch_is_not_raised_again_by_its_merge(self, shop):
        git(shop, "switch", "-c", "tidy")
        (shop / LOG).unlink()
        commit_all(shop)
        answer("--dismiss")
        for command in (["switch", "main"], ["merge", "tidy"]):
            git(shop, *command)
            assert losses() == {}

    def test_work_that_was_begun_on_main_and_committed_on_a_branch_is_not_lost_from_main(self, shop):
        ingested(shop, {LOG: "- A\n- B\n" + "".join(NOTES), "memory/2026-03-15.md": "- New\n"})
        git(shop, "switch", "-c", "feature")
        commit_all(shop)
        ingested(shop)
        git(shop, "switch", "main")
        assert losses() == {}

    def test_a_deletion_that_reaches_every_clone_is_one_loss(self, shop, tmp_path):
        git(shop, "remote", "add", "origin", "https://example.org/shop.git")
        ingested(shop)
        clones = [ingested(shutil.copytree(shop, tmp_path / name)).root for name in ("second", "third")]
        for root in (shop, clones[0]):
            (root / LOG).unlink()
        [loss] = reports("losses")[0]["losses"]
        assert len(loss["folders"]) == 2
        run("losses", "shop", "--dismiss", loss["id"])
        (clones[1] / LOG).unlink()
        assert losses() == {}

    def test_a_loss_in_a_worktree_outlives_the_worktree(self, shop, tmp_path):
        git(shop, "remote", "add", "origin", "https://example.org/shop.git")
        git(ingested(shop).root, "worktree", "add", "-q", tree := tmp_path / "tree")
        ingested(tree, {LOG: "- Only here\n"})
        assert Checkout.objects.filter(project__slug="shop").count() == 2
        write(tree, {LOG: "- Other\n"})
        assert list(losses()) == [LOG]
        shutil.rmtree(tree)
        assert list(losses()) == [LOG]

    @pytest.mark.parametrize("waves_in_git", ["on", "off"])
    def test_a_rotation_that_is_pulled_loses_nothing(self, tmp_path, waves_in_git):
        commit_all(root := due_folder(tmp_path / "first"))
        git(root, "remote", "add", "origin", "https://example.org/store.git")
        clone = shutil.copytree(root, tmp_path / "second/shop")
        slug = ingested(root).project.slug
        ingested(clone)
        run("project", "set", slug, f"waves_in_git={waves_in_git}")
        run("rotate", root)
        commit_all(root)
        git(clone, "pull", "-q", root, "main")
        assert not (clone / FIRST_SESSION).exists()
        assert losses(slug) == {}
        assert not Revision.objects.filter(shrank=True)


@needs_samples
def test_on_a_real_folder_a_copy_in_a_wave_excuses_no_deletion(tmp_path):
    root = ingested(copy_sample("agents/magic-stick", tmp_path / "shop")).root
    whole = contents(root)
    [session] = (root / ".agents/sessions").glob("053-*")
    session.unlink()
    write(root, {"AGENT.adoc": whole["AGENT.adoc"].splitlines(keepends=True)[0]})
    assert set(losses()) == {"AGENT.adoc", str(session.relative_to(root))}
    answer("--restore")
    assert contents(root) == whole
