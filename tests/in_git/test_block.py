"""The memory block and the pointer line, among clones and merges."""

import shutil

import pytest

from memoryhub.archive.access import Actor
from memoryhub.core.memory_block import find_block
from memoryhub.distill.entries.lifecycle import retire_entry
from tests.archive.rotating import INDEX, append, reports, run
from tests.in_git.team import MEMORY, briefing, changes, clone, commit, remember, succeeds, work_tree
from tests.projects import git, ingested, numbered_sessions, warnings_of, write


@pytest.fixture
def root(root):
    run("rotate", root, "--commit")
    git(root, "push", "-q")
    return root


@pytest.mark.parametrize("command", ["rotate", "export"])
def test_only_the_primary_writes_it_and_a_clones_agent_is_told_meanwhile(root, command):
    run("ingest", other := clone(root))
    remember("Use RS256")
    run(command)
    assert changes(other) == []
    assert "Use RS256" in briefing(other)
    commit(root, push=True)
    git(other, "pull", "-q")
    assert "Use RS256" in (other / MEMORY).read_text()


def test_a_clones_agent_is_told_what_its_old_block_says_wrongly(root, tmp_path):
    entry = remember("Use HS256")
    run("export")
    commit(root, push=True)
    retire_entry(Actor.shell(), entry)
    text = briefing(clone(root), [MEMORY])
    assert "no longer hold:\n- Use HS256" in text


def test_cron_leaves_a_feature_branch_alone_and_a_person_need_not(root):
    git(root, "switch", "-qc", "fix")
    remember("Use RS256")
    assert "the branch fix" in run("rotate").err
    assert changes(root) == []
    assert "lacks the latest entries" in run("status").out
    run("export")
    run("export", other := clone(root))
    assert changes(root) == changes(other) == [f"?? {MEMORY}"]
    assert "lacks" not in run("status").out


def test_a_stashed_block_can_be_popped_after_cron(root):
    commit(root, {MEMORY: "Mine.\n"})
    remember("Use RS256")
    run("rotate")
    git(root, "stash", "-q")
    run("rotate")
    git(root, "stash", "pop", "-q")
    assert "Use RS256" in (root / MEMORY).read_text()


def merge_two_exports(root, style, is_new):
    """Leaves a merge in conflict."""
    git(root, "config", "merge.conflictStyle", style)
    kept = [remember(f"Rule {number}") for number in range(6)]
    if not is_new:
        write(root, {MEMORY: "Above.\n"})
        run("export")
        append(root / MEMORY, "Below.\n")
        commit(root)
    for branch, text in (("one", "Use HS256"), ("two", "Use RS256")):
        git(root, "switch", "-qc", branch, "main")
        entry = remember(text)
        run("export")
        commit(root)
        retire_entry(Actor.shell(), kept.pop(2))
        if branch == "one":
            retire_entry(Actor.shell(), entry)
    git(root, "branch", "-M", "main")
    assert not succeeds(root, "merge", "one")


@pytest.mark.parametrize("is_new", [False, True])
@pytest.mark.parametrize("style", ["merge", "diff3"])
@pytest.mark.parametrize("when", ["in the merge", "once committed", "with both sides kept"])
def test_a_conflict_in_the_block_is_mended(root, style, is_new, when):
    merge_two_exports(root, style, is_new)
    if when == "with both sides kept":
        lines = (root / MEMORY).read_text().splitlines(keepends=True)
        write(root, {MEMORY: "".join(line for line in lines if line[0] not in "<|=>" or line[1] == "!")})
    if when == "in the merge":
        run("export")
    else:
        commit(root)
        run("rotate")
    lines = (root / MEMORY).read_text().splitlines()
    assert not (block := find_block(lines)).is_edited
    assert [line[8:] for line in lines if line.startswith("- ")] == [
        "Rule 0",
        "Rule 1",
        "Rule 4",
        "Rule 5",
        "Use RS256",
    ]
    assert lines[: block.start - 1] + lines[block.end :] == ([] if is_new else ["Above.", "", "Below."])


def test_a_conflict_with_someones_own_line_in_it_is_left_to_them(root):
    merge_two_exports(root, "merge", False)
    write(root, {MEMORY: (root / MEMORY).read_text().replace("=======\n", "- My own line\n=======\n")})
    before = work_tree(root)
    assert "was left as it is" in run("export").err
    assert work_tree(root) == before


@pytest.mark.parametrize("command", ["rotate", "export"])
def test_of_two_pointer_lines_the_latest_stays(root, command):
    index = (root / INDEX).read_text()
    older = index.splitlines(keepends=True)[-1].replace("11-20", "9-18")
    for merged in (index + older, index.replace("_Active", f"{older}_Active")):
        write(root, {INDEX: merged})
        assert "second pointer" in run("status").out
        run(command)
        assert (root / INDEX).read_text() == index
        assert reports("status")[0]["warnings"] == []


def test_two_sessions_with_one_number_get_a_warning(root):
    write(root, {".agents/sessions/020-theirs.md": "# Session 20\n", ".agents/sessions/019-output.log": ""})
    [warning] = reports("status")[0]["warnings"]
    assert warning.startswith("2 sessions have the number 20: .agents/sessions/020-theirs.md")
    index = numbered_sessions([19, 20])[INDEX] + "| 19 | 2026-03-21 | fix | theirs |\n"
    assert f"number 19: {INDEX}:5, {INDEX}:7" in run("status", write(root, {INDEX: index})).out


@pytest.mark.parametrize("forgotten", [False, True])
def test_a_block_is_never_emptied_for_a_project_that_did_not_write_it(tmp_path, db, forgotten):
    run("ingest", shed := write(tmp_path / "shed", {"memory/2026-03-01.md": "Oiled.\n"}))
    remember("Lock the gate", "shed")
    run("export")
    barn = shutil.copytree(shed, tmp_path / "barn")
    if forgotten:
        run("forget", "shed", "--yes")
    assert "written for another project" in run("rotate", barn).err
    assert "Lock the gate" in (barn / "MEMORY.md").read_text()
    assert "Lock the gate" in briefing(barn)


def test_a_block_that_waits_to_be_committed_is_named_until_it_is(root):
    remember("Use RS256")
    assert f"The memory block in {MEMORY} waits to be committed" in run("rotate").out
    assert run("rotate").out == ""
    assert "waits to be committed" in run("status").out
    commit(root)
    assert "committed" not in run("status").out


def test_a_pulled_block_with_other_entries_is_no_loss(root):
    entry = remember("Sign every token with HS256, and keep the key in the vault. " * 4)
    run("rotate", "--commit")
    git(root, "push", "-q")
    run("ingest", other := clone(root))
    retire_entry(Actor.shell(), entry)
    run("rotate", "--commit")
    git(root, "push", "-q")
    git(other, "pull", "-q")
    assert warnings_of(ingested(other)) == []
