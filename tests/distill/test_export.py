import pytest

from memoryhub.archive.models import Event, Project
from memoryhub.distill.entries import lifecycle as entries
from memoryhub.distill.entries.lifecycle import ConflictError, create_entry, propose_entry
from memoryhub.distill.export.adoption import (
    adopt_items,
    adoptable_items,
    block_changes,
    memory_documents,
    release_block,
)
from memoryhub.distill.export.loads import CLAUDE_MEMORY, CODEX, find_cut
from memoryhub.distill.export.preview import preview_export
from memoryhub.distill.models import MemoryEntry
from memoryhub.folders.memory_export import Item, Publication, export_files, plan_file
from memoryhub.jobs.upkeep import publish
from tests import faults
from tests.archive.rotating import append, run
from tests.core.made_up_secrets import made_up_secrets
from tests.distill.desk import BLOG, MEMORY, draft, remember, root_of, waits
from tests.projects import contents, export_checkout, ingested


def memory(project, path=MEMORY):
    return (root_of(project) / path).read_text()


def rewrite(project, old, new, path=MEMORY):
    (root_of(project) / path).write_text(memory(project, path).replace(old, new))


def test_rotate_exports_what_is_active_to_the_projects_that_it_reaches(shop, blog, owner):
    create_entry(owner, draft("Use RS256"), supersedes=remember("Use HS256"))
    remember("Prices are in cents", shop)
    propose_entry(owner, draft("Only proposed"))
    run("rotate")
    assert [line for line in memory(shop).splitlines() if line.startswith("- ")] == [
        "- Fact: Use RS256",
        "- Fact: Prices are in cents",
    ]
    assert memory(blog, "MEMORY.md").startswith(BLOG["MEMORY.md"])
    assert memory(blog, "MEMORY.md").count("Fact:") == 1
    assert Event.objects.filter(verb="published").count() == 2


def test_a_project_can_switch_the_team_off_and_then_gets_no_file(shop):
    Project.objects.update(team_memory=False)
    remember("Use RS256")
    before = contents(root_of(shop))
    run("export")
    assert contents(root_of(shop)) == before


def test_with_nothing_changed_no_file_is_read_or_written(shop, monkeypatch):
    remember("Use RS256")
    assert "exported" in run("rotate").out
    monkeypatch.delattr("memoryhub.rotation.job.export_files")
    assert run("rotate").err == ""


@pytest.mark.parametrize(("route", "path"), [("tools", "TOOLS.md"), ("agents", "AGENTS.md")])
def test_a_routed_entry_comes_and_goes_and_its_file_stays(shop, owner, route, path):
    entry = remember("Run tests with uv", shop, route=route)
    run("export")
    assert "with uv" in memory(shop, path)
    assert not (root_of(shop) / MEMORY).exists()
    entries.retire_entry(owner, entry)
    run("export")
    assert "with uv" not in memory(shop, path)


def test_edits_made_after_the_ingest_survive_outside_the_block_and_inside(shop):
    remember("Use HS256", shop)
    run("export")
    append(root_of(shop) / MEMORY, "My own note.\n")
    remember("Second", shop)
    export_checkout(shop.checkouts.get())
    assert memory(shop).endswith("Second\n<!-- memoryhub:end -->\nMy own note.\n")

    rewrite(shop, "HS256", "RS256")
    edited = memory(shop)
    remember("Third", shop)
    assert "was edited" in export_checkout(shop.checkouts.get()).warnings[0]
    assert memory(shop) == edited


@pytest.mark.parametrize(
    ("takes", "expected"),
    [(True, ["Sign with RS256", "Added by hand"]), (False, ["Sign with HS256", "Deploy on Tuesdays"])],
)
def test_an_edited_block_is_taken_in_or_overruled(shop, owner, takes, expected):
    remember("Sign with HS256", shop)
    remember("Deploy on Tuesdays", shop)
    run("export")
    rewrite(shop, "HS256\n- Fact: Deploy on Tuesdays", "RS256\n- Added by hand")
    run("ingest")
    [document] = memory_documents(shop)
    keys = [change.key for change in block_changes(owner, document)]
    release_block(owner, document, document.blob_id, keys if takes else [])
    assert run("export").err == ""
    assert [line[8:] for line in memory(shop).splitlines() if line.startswith("- Fact: ")] == expected


@pytest.mark.parametrize(("old", "new"), [("Fact:", "Rule:"), ("/v1", "/v2"), ("`ci`", "`CI`")])
def test_a_small_edit_of_the_block_is_taken_in_too(shop, owner, old, new):
    remember("Set `ci` as [the guide](https://example.org/v1) says", shop)
    remember("Untouched", shop)
    run("export")
    rewrite(shop, old, new)
    edited = memory(shop).splitlines()[1:]
    run("ingest")
    [document] = memory_documents(shop)
    release_block(owner, document, document.blob_id, [each.key for each in block_changes(owner, document)])
    assert run("export").err == ""
    assert memory(shop).splitlines()[1:] == edited


def test_a_table_s_header_and_an_open_task_are_not_offered_for_adoption(blog):
    ingested(root_of(blog), {"MEMORY.md": "- [ ] Ask Ada\n\n| Tool | Note |\n|---|---|\n| ruff | first |\n"})
    assert [item.text for item in adoptable_items(memory_documents(blog)[0])] == ["ruff — first"]


def test_another_hubs_block_waits_for_a_person_and_can_be_taken_in(shop, owner):
    theirs = [Item(1, "rule", "Pin versions")]
    block = plan_file(MEMORY, None, theirs, Publication("theirs", theirs, 200, 20_000)).after
    ingested(root_of(shop), {MEMORY: block})
    remember("Use RS256", shop)
    assert "another hub" in run("export").err
    assert memory(shop) == block.decode()
    [document] = memory_documents(shop)
    release_block(owner, document, document.blob_id, [block_changes(owner, document)[0].key])
    run("export")
    assert "- Fact: Use RS256\n- Rule: Pin versions\n" in memory(shop)


def test_an_adopted_item_is_not_written_twice_and_outlives_its_line(blog, owner):
    [document] = memory_documents(blog)
    with pytest.raises(ConflictError):
        adopt_items(owner, document, "another content", [3])
    [entry] = adopt_items(owner, document, document.blob_id, [3])
    assert (entry.citations.get().start_line, adoptable_items(document)) == (3, [])
    run("export")
    assert memory(blog, "MEMORY.md") == BLOG["MEMORY.md"]
    rewrite(blog, f"- {entry.text}\n", "", "MEMORY.md")
    run("export")
    assert f"- Fact: {entry.text}" in memory(blog, "MEMORY.md")


def test_the_hubs_own_export_is_neither_reviewed_nor_adopted_even_when_an_agent_copies_it(shop, owner):
    text = "Never sign a token with a shared secret, because every service could forge one"
    remember(text, shop, kind="rule")
    run("export")
    ingested(root_of(shop), {"memory/2026-03-20.md": f"# Friday\n\n- Rule: {text}\n"})
    assert not waits(owner, "forge")
    assert adoptable_items(memory_documents(shop)[0]) == []


def test_the_command_names_what_is_over_budget_or_secret(shop):
    Project.objects.update(memory_max_lines=5)
    old, _, leaky = (remember(text, shop) for text in ("The oldest", "The newest", "Leaky"))
    sentence, secret = made_up_secrets()["github"]
    MemoryEntry.objects.filter(pk=leaky.pk).update(text=sentence.format(secret))
    warned = run("export").err
    assert f"left out #{old.pk}: The oldest" in warned
    assert f"#{leaky.pk} seems to hold a secret" in warned
    assert "The newest" in memory(shop)
    assert secret not in memory(shop) + warned


def test_only_what_was_previewed_is_published(shop, owner):
    remember("Seen", shop)
    seen = preview_export(shop)
    remember("Not seen", shop)
    with pytest.raises(ConflictError):
        publish(owner, shop, seen.stamp)
    again = preview_export(shop)
    assert not (root_of(shop) / MEMORY).exists()
    publish(owner, shop, again.stamp)
    assert memory(shop).encode() == again.files[0][1].after


def test_a_link_out_of_the_project_is_not_written_through_and_stops_no_other(shop, blog, tmp_path):
    (outside := tmp_path / "outside.md").write_text("Not ours.\n")
    (root_of(shop) / MEMORY).symlink_to(outside)
    remember("Use RS256")
    assert MEMORY in run("export", status=1).err
    assert (outside.read_text(), "RS256" in memory(blog, "MEMORY.md")) == ("Not ours.\n", True)


def test_each_tool_cuts_at_the_first_line_that_does_not_fit():
    assert find_cut(["short"] * 201, CLAUDE_MEMORY).line == 201
    assert find_cut(["short"] * 100, CLAUDE_MEMORY)[1:] == (None, 0.5)
    assert find_cut(["é" * 8000] * 3, CODEX).line == 3


@pytest.mark.parametrize("renameat2", [True, False])
@pytest.mark.parametrize("files", [{"MEMORY.md": b"By hand.\n"}, {}], ids=["existing", "new"])
@pytest.mark.parametrize("kind", faults.FAILURES + faults.WRITES)
def test_a_fault_at_any_operation_loses_nothing_and_the_next_export_finishes(
    tmp_path, kind, files, renameat2
):
    root, files = tmp_path / "blog", files | {"memory/2026-03-02.md": b"A log.\n"}
    publication = Publication("ours", [Item(1, "rule", "Use RS256")], 200, 20_000)

    def export():
        return export_files(root, [*files], publication, lambda path: True)

    faults.write_tree(root, files)
    with faults.watch(renameat2=renameat2) as operations:
        assert export().changed == ["MEMORY.md"]
    for at in range(len(operations)):
        faults.write_tree(root, files)
        fault = kind() if kind in faults.FAILURES else kind(root / "MEMORY.md")
        faults.run_with(fault, at, export, renameat2=renameat2)
        assert faults.lines_in(files) | fault.written <= faults.lines_in(faults.read_tree(root)), at
        with faults.watch(renameat2=renameat2):
            assert export().errors == []
        after = faults.read_tree(root)
        assert faults.lines_in(files) | fault.written <= faults.lines_in(after), at
        assert (after["MEMORY.md"].count(b"RS256"), faults.leftovers(root)) == (1, []), at
