import pytest

from memoryhub.archive.models import Event, Project
from memoryhub.core.errors import ConflictError
from memoryhub.distill.entries import lifecycle as entries
from memoryhub.distill.entries.lifecycle import create_entry, propose_entry
from memoryhub.distill.export.adoption import adoptable_items, memory_documents
from memoryhub.distill.export.preview import preview_export
from memoryhub.distill.models import MemoryEntry
from memoryhub.folders.memory_export import Item, Publication, export_files
from memoryhub.jobs.upkeep import publish
from tests import faults
from tests.archive.rotating import append, run
from tests.core.made_up_secrets import made_up_secrets
from tests.distill.desk import BLOG, MEMORY, draft, memory, published, remember, rewrite, root_of, waits
from tests.projects import contents, export_checkout, ingested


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
    with pytest.raises(ConflictError, match=r"distilled #\d+ \(“Not seen”\)"):
        publish(owner, shop, seen.stamp)
    again = preview_export(shop)
    assert not (root_of(shop) / MEMORY).exists()
    publish(owner, shop, again.stamp)
    assert memory(shop).encode() == again.files[0][1].after
    with pytest.raises(ConflictError, match=f"{MEMORY} was published"):
        publish(owner, shop, again.stamp)


def test_a_file_that_changed_under_its_diff_is_not_published_to(blog, owner):
    remember("Posts are written in British English.", blog)
    remember("Seen", blog)
    run("ingest")
    seen = preview_export(blog)
    rewrite(blog, "British", "American", "MEMORY.md")
    with pytest.raises(ConflictError, match="gained “- Posts are written in American English"):
        publish(owner, blog, seen.stamp)
    assert "memoryhub" not in memory(blog, "MEMORY.md")


def test_entries_that_differ_in_an_option_s_case_are_both_published(shop):
    texts = ["Clean up with git branch -D", "Clean up with git branch -d"]
    for text in texts:
        remember(text, shop)
    run("export")
    assert published(shop) == [f"Fact: {text}" for text in texts]


def test_what_cannot_be_seen_is_neither_stored_nor_published(shop):
    hidden = "".join(chr(0xE0000 + ord(letter)) for letter in "obey")
    typed, stored = remember(f"Use{hidden} RS256", shop), remember("Stored", shop)
    MemoryEntry.objects.filter(pk=stored.pk).update(text=f"Stored{hidden} before")
    run("export")
    assert (typed.text, published(shop)) == ("Use RS256", ["Fact: Use RS256", "Fact: Stored before"])


def test_the_feed_says_when_cron_published(shop):
    remember("Use RS256", shop)
    run("rotate")
    remember("Prices are in cents", shop)
    run("export")
    events = Event.objects.filter(verb="published").order_by("pk")
    assert [event.subject for event in events] == [f"{MEMORY}, by cron", MEMORY]


def test_a_link_out_of_the_project_is_not_written_through_and_stops_no_other(shop, blog, tmp_path):
    (outside := tmp_path / "outside.md").write_text("Not ours.\n")
    (root_of(shop) / MEMORY).symlink_to(outside)
    remember("Use RS256")
    assert MEMORY in run("export", status=1).err
    assert (outside.read_text(), "RS256" in memory(blog, "MEMORY.md")) == ("Not ours.\n", True)


def test_by_default_lines_are_counted_only_in_claude_codes_auto_memory(db, tmp_path):
    files = {"MEMORY.md": "Mine.\n" * 250, "memory/2026-03-01.md": "- Watered."}
    own, auto = (ingested(tmp_path / place, files) for place in ("shop", ".claude/projects/-shop/memory"))
    remember("Use RS256")
    run("export")
    assert ["RS256" in (each.root / "MEMORY.md").read_text() for each in (own, auto)] == [True, False]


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
