import pytest

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Event, Role
from memoryhub.core.errors import ConflictError, ForbiddenError, UsageError
from memoryhub.distill.entries import lifecycle as entries
from memoryhub.distill.entries.lifecycle import create_entry, edit_entry, propose_entry
from memoryhub.distill.entries.marks import marks_in
from memoryhub.distill.entries.scope import active_entries
from memoryhub.distill.entries.similar import similar_entries
from memoryhub.distill.models import MemoryEntry, Status
from memoryhub.distill.review import verdicts
from memoryhub.distill.review.ranking import refresh_desk
from memoryhub.web.distill.excerpts import excerpts_of
from tests.archive.rotating import run
from tests.core.made_up_secrets import made_up_secrets
from tests.distill.desk import FIRST, LESSON, SHOP, draft, lines, remember, root_of
from tests.projects import ingested, rotate_checkout
from tests.search.conftest import embedder  # noqa: F401
from tests.web.browsing import person


def said(project):
    return [entry.text for entry in active_entries(project)]


def test_a_successor_takes_the_place_and_the_pin_and_the_old_entry_stays_in_history(shop, owner):
    old, _ = remember("Use HS256", shop), remember("Deploy on Tuesdays", shop)
    entries.pin_entry(owner, old, pinned=True)
    new = create_entry(owner, draft("Use RS256", shop), supersedes=old).entry
    old.refresh_from_db()
    assert (said(shop), new.pinned) == (["Use RS256", "Deploy on Tuesdays"], True)
    assert (old.status, old.history.first().verb) == (Status.SUPERSEDED, "superseded")
    with pytest.raises(ConflictError):
        create_entry(owner, draft("Use ES256", shop), supersedes=old)


def test_the_second_of_two_edits_is_a_conflict_that_names_the_first(shop, owner, curator):
    entry = remember("Use HS256", shop)
    edit_entry(curator, MemoryEntry.objects.get(), draft("Use RS256", shop), 1)
    with pytest.raises(ConflictError, match="cora"):
        edit_entry(owner, entry, draft("Use ES256", shop), 1)
    assert [change.text for change in entry.history.all()] == ["Use RS256", "Use HS256"]


def test_reordering_retiring_restoring_and_a_change_of_scope(shop, blog, owner):
    first, second = remember("First", shop), remember("Second", shop)
    entries.move_entry(owner, second, shop, up=True)
    assert said(shop) == ["Second", "First"]
    entries.retire_entry(owner, second)
    assert said(shop) == ["First"]
    entries.restore_entry(owner, second)
    edit_entry(owner, first, draft("First"), first.version)
    assert (said(shop), said(blog)) == (["First", "Second"], ["First"])


def test_what_was_said_or_rejected_is_not_proposed_again(shop, owner):
    remember("Use RS256.", shop)
    entries.reject_entry(owner, propose_entry(owner, draft("Use tabs", shop)).entry)
    for text in ("use TABS.", "- Fact: Use **RS256**"):
        assert not propose_entry(owner, draft(text, shop)).is_new
    assert said(shop) == ["Use RS256."]


def test_anyone_proposes_to_the_team_and_only_those_named_approve(shop, reader, curator):
    remember("Pin versions", shop)
    entry = create_entry(reader, draft("Pin versions")).entry
    assert (entry.status, entry.is_team) == (Status.PROPOSED, True)
    with pytest.raises(ForbiddenError):
        entries.approve_entry(curator, entry)
    entries.approve_entry(Actor(person("ann", approves_team_memory=True)), entry)
    assert entry.status == Status.ACTIVE
    feed = Event.objects.filter(project=None, subject="Pin versions").order_by("pk")
    assert list(feed.values_list("who", "verb")) == [("rhea", "proposed"), ("ann", "approved")]


def test_a_proposed_successor_displaces_nothing_until_it_is_approved(shop, reader, owner):
    new = create_entry(reader, draft("Use RS256"), supersedes=remember("Use HS256")).entry
    assert said(shop) == ["Use HS256"]
    entries.approve_entry(owner, new)
    assert said(shop) == ["Use RS256"]


def test_other_entries_need_a_curator_of_each_project_reached(shop, blog, curator):
    blog.memberships.create(user=curator.user, role=Role.READER)
    own, shared = create_entry(curator, draft("Mine", shop)).entry, remember("Ours", shop, blog)
    for attempt in (
        lambda: create_entry(curator, draft("Both", shop, blog)),
        lambda: edit_entry(curator, own, draft("Mine", shop, blog), 1),
        lambda: edit_entry(curator, own, draft("Mine"), 1),
        lambda: edit_entry(curator, shared, draft("Ours", shop), 1),
        lambda: entries.retire_entry(curator, shared),
    ):
        with pytest.raises(ForbiddenError):
            attempt()
    assert (said(shop), said(blog)) == (["Mine", "Ours"], ["Ours"])


def test_empty_long_and_secret_text_is_refused_with_the_cause(shop):
    sentence, secret = made_up_secrets()["github"]
    for text, cause in [
        (" \n\0", "some text"),
        ("x " * 5000, "at most"),
        (sentence.format(secret), "secret"),
    ]:
        with pytest.raises(UsageError, match=cause):
            remember(text, shop)
    assert not MemoryEntry.objects.exists()


def test_a_citation_and_its_mark_outlive_an_edit_and_a_rotation(shop, owner):
    refresh_desk()
    cited = lines(shop, FIRST, 5, 5)
    entry = verdicts.keep(owner, draft("Handlers are idempotent", shop, sources=[cited])).entry
    checkout = ingested(root_of(shop), {FIRST: SHOP[FIRST].replace("\n\n", "\n\nAdded.\n\n", 1)})
    checkout.project.window = 1
    checkout.project.save()
    assert rotate_checkout(checkout, now=True).rotated
    refresh_desk()

    assert excerpts_of([cited])[0].text == f"- {LESSON}"
    sealed = shop.waves.get().files.get(path__endswith="001-work.md").blob_id
    [mark] = marks_in(owner, [sealed])
    assert (mark.entry, mark.start, mark.end) == (entry.pk, 7, 7)


def test_similar_entries_share_words(shop):
    known = [remember(text, shop) for text in ("Sign tokens with HS256", "Deploy on Tuesdays")]
    assert [match.entry for match in similar_entries(known, "Signing a token takes RS256")] == known[:1]


def test_with_the_model_they_need_only_share_a_meaning(shop, embedder, monkeypatch):  # noqa: F811
    monkeypatch.setattr("memoryhub.distill.entries.similar._EMBEDDING_SECONDS", 60)
    known = [remember(text, shop) for text in ("Never ship on a Friday", "Prices are kept in cents")]
    found = similar_entries(known, "Costs get stored as whole pennies")
    assert [match.entry for match in found] == known[1:]


def test_remember_adds_an_active_entry_once(shop):
    assert (
        "Remembered" in run("remember", "Tool note: Use uv", "--project", "shop", "--kind", "Tool note").out
    )
    assert "Already" in run("remember", "use uv.", "--project", "shop", "--kind", "tool").out
    assert list(active_entries(shop).values_list("kind", "text")) == [("tool", "Use uv")]
