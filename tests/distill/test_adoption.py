import pytest

from memoryhub.core.errors import ConflictError
from memoryhub.distill.entries.lifecycle import create_entry, edit_entry
from memoryhub.distill.export.adoption import adopt_items, adoptable_items, memory_documents, offer_for
from memoryhub.distill.export.publication import publication_for
from memoryhub.distill.models import MemoryEntry
from tests.archive.rotating import run
from tests.distill.desk import BLOG, MEMORY, draft, lines, memory, published, remember, rewrite, root_of
from tests.projects import ingested
from tests.web.browsing import client_of

ROOT = "MEMORY.md"
NOTES = """# Memory

- The server listens on port 8080.
- Posts are short.

## Never do

- Force-push to main
"""


def offer(project):
    run("ingest")
    return offer_for(next(each for each in memory_documents(project) if each.path == ROOT))


def adopt(actor, project, starts=(), **corrected):
    seen = offer(project)
    return adopt_items(actor, seen.document, seen.stamp, starts, **corrected)


@pytest.fixture
def notes(blog):
    ingested(root_of(blog), {ROOT: NOTES})
    return blog


def test_an_adopted_item_is_not_written_twice_and_outlives_its_line(blog, owner):
    [entry] = adopt(owner, blog, [3])
    assert (entry.citations.get().start_line, adoptable_items(offer(blog).document)) == (3, [])
    run("export")
    assert memory(blog, ROOT) == BLOG[ROOT]
    rewrite(blog, f"- {entry.text}\n", "", ROOT)
    run("export")
    rewrite(blog, "# Memory\n", "# Memory\n\n- Something else, later.\n", ROOT)
    assert run("export").err == ""
    assert published(blog, ROOT) == [f"Fact: {entry.text}"]


def test_an_item_is_published_with_its_heading(notes, owner):
    adopt(owner, notes, [8])
    rewrite(notes, "## Never do\n\n- Force-push to main\n", "", ROOT)
    run("export")
    assert published(notes, ROOT) == ["Rule: Never do: Force-push to main"]


def test_a_line_that_its_heading_denies_does_not_stand_in_for_an_entry(notes):
    remember("Force-push to main", notes)
    run("export")
    assert published(notes, ROOT) == ["Fact: Force-push to main"]


def test_an_item_of_the_root_file_is_not_written_into_the_other(shop, owner):
    ingested(root_of(shop), {ROOT: NOTES})
    adopt(owner, shop, [3, 8])
    remember("Use RS256", shop)
    run("export")
    assert published(shop) == ["Fact: Use RS256"]
    rewrite(shop, "- The server listens on port 8080.\n", "", ROOT)
    run("rotate")
    assert published(shop, MEMORY) == ["Fact: The server listens on port 8080.", "Fact: Use RS256"]


@pytest.mark.parametrize(
    ("line", "old", "new", "corrected"),
    [
        (3, "8080", "9090", "The server listens on port 9090."),
        (3, "The server listens on port 8080.", "Use a Unix socket.", "Use a Unix socket."),
        (8, "Never do", "Ask first", "Ask first: Force-push to main"),
    ],
    ids=["a word", "all of it", "its heading"],
)
def test_a_corrected_line_holds_its_entry_back_until_that_is_reworded(
    notes, owner, line, old, new, corrected
):
    [entry] = adopt(owner, notes, [line])
    rewrite(notes, old, new, ROOT)
    assert f"says something else now: {ROOT}:{line}" in run("rotate").err
    assert "memoryhub" not in memory(notes, ROOT)
    assert publication_for(notes)[0].items == [], "nor does the briefing have it"
    assert "Adopted line corrected" in client_of(owner.user).get("/").text

    adopt(owner, notes, reworded=[entry.pk])
    assert (run("export").err, MemoryEntry.objects.get().text) == ("", corrected)
    assert "memoryhub" not in memory(notes, ROOT)


def test_deleting_a_corrected_line_does_not_bring_the_old_one_back(notes, owner):
    [entry] = adopt(owner, notes, [3])
    rewrite(notes, "8080", "9090", ROOT)
    run("ingest")
    rewrite(notes, "- The server listens on port 9090.\n", "", ROOT)
    run("export")
    assert "8080" not in memory(notes, ROOT)
    adopt(owner, notes, reworded=[entry.pk])
    run("export")
    assert published(notes, ROOT) == ["Fact: The server listens on port 9090."]


def test_a_person_can_keep_an_entry_beside_the_line_that_took_its_place(notes, owner):
    [entry] = adopt(owner, notes, [3])
    rewrite(notes, "The server listens on port 8080.", "Pictures are small.", ROOT)
    adopt(owner, notes, kept=[entry.pk])
    assert (run("export").err, published(notes, ROOT)) == ("", [f"Fact: {entry.text}"])


def test_remembering_the_correction_too_does_not_bring_the_old_fact_back(notes, owner):
    adopt(owner, notes, [3])
    rewrite(notes, "8080", "9090", ROOT)
    remember("The server listens on port 9090.", notes)
    run("export")
    assert "8080" not in memory(notes, ROOT)
    assert offer(notes).corrections[0].item.problem == "Another entry says that already."


def test_an_entry_that_was_reworded_in_the_hub_goes_out(notes, owner):
    [entry] = adopt(owner, notes, [3])
    edit_entry(owner, entry, draft("The server listens on port 443.", notes), entry.version)
    run("export")
    assert published(notes, ROOT) == ["Fact: The server listens on port 443."]


def test_an_entry_that_was_stored_without_its_heading_waits_for_it(notes, owner):
    bare = draft("Force-push to main", notes, sources=[lines(notes, ROOT, 8, 8)])
    entry = create_entry(owner, bare, verb="adopted").entry
    run("export")
    assert "memoryhub" not in memory(notes, ROOT)
    assert [each.text for each in adopt(owner, notes, reworded=[entry.pk])] == [
        "Never do: Force-push to main"
    ]


def test_a_stale_form_adopts_nothing_and_says_what_changed(notes, owner):
    seen = offer(notes)
    rewrite(notes, "Posts are short", "Posts are long", ROOT)
    with pytest.raises(ConflictError, match=r"lost “- Posts are short\.” and gained “- Posts are long"):
        adopt_items(owner, offer(notes).document, seen.stamp, [4])
    seen = offer(notes)
    adopt_items(owner, seen.document, seen.stamp, [4])
    with pytest.raises(ConflictError, match="owner adopted #"):
        adopt_items(owner, seen.document, seen.stamp, [3, 4])
    assert MemoryEntry.objects.get().text == "Posts are long."


def test_the_page_names_what_it_does_not_offer(blog, owner):
    ingested(root_of(blog), {ROOT: "- [ ] Ask Ada\n\n```\nmake\nmake install\n```\n"})
    page = client_of(owner.user).get("/projects/blog/memory/adopt/").text
    assert all(words in page for words in ("Nothing to adopt", "an open task", "Code of several lines"))
