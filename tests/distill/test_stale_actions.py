"""An action applies to what the person saw, once, and two sides of one question are never both published."""

from random import Random

import pytest

from memoryhub.core.errors import ConflictError, NotFoundError
from memoryhub.distill.entries import lifecycle as entries
from memoryhub.distill.entries.lifecycle import create_entry, edit_entry, propose_entry
from memoryhub.distill.entries.scope import active_entries
from memoryhub.distill.models import MemoryEntry, Status
from memoryhub.distill.review import verdicts
from tests.archive.rotating import run
from tests.distill.desk import FIRST, draft, lines, remember


def said(project):
    return [entry.text for entry in active_entries(project)]


def supersede(actor, old, text, *projects):
    return create_entry(actor, draft(text, *projects), supersedes=old).entry


@pytest.fixture
def post(client, owner):
    client.force_login(owner.user)
    return lambda url, **data: client.post(url, data, follow=True, headers={"Referer": "/memory/"})


@pytest.mark.parametrize("action", ["approve", "reject", "retire", "restore", "pin", "up"])
def test_a_stale_action_is_refused_with_every_field_that_changed(post, shop, blog, owner, action):
    make = propose_entry if action in ("approve", "reject") else create_entry
    entry = make(owner, draft("Use HS256", shop)).entry
    edit_entry(owner, entry, draft("Use RS256", shop, blog, kind="rule", route="tools"), 1)
    if action == "restore":
        entries.retire_entry(owner, entry)
    before = list(MemoryEntry.objects.values())

    [message] = map(str, post(f"/memory/{entry.pk}/", action=action, version=1).context["messages"])
    for words in ("owner edited it", "now Rule", "for blog and shop", "TOOLS.md", "“Use RS256”"):
        assert words in message
    assert list(MemoryEntry.objects.values()) == before


def test_a_conflict_names_no_project_that_the_person_cannot_read(shop, blog, owner, curator):
    entry = remember("Use HS256", shop)
    edit_entry(owner, entry, draft("Use HS256", shop, blog), 1)
    with pytest.raises(ConflictError, match=r"It is now for shop and others\.$"):
        entries.retire_entry(curator, entry, version=1)
    edit_entry(owner, entry, draft("The merger is off", blog), 2)
    with pytest.raises(NotFoundError, match="no such entry"):
        entries.retire_entry(curator, entry, version=1)


@pytest.mark.parametrize("way", ["edit", "supersede"])
def test_saving_again_after_a_conflict_keeps_the_other_person_s_fields(post, shop, blog, owner, way):
    entry = remember("Use HS256", shop)
    edit_entry(owner, entry, draft("Use HS256", shop, blog, kind="rule"), 1)
    mine = {"text": "Use RS256", "kind": "fact", "route": "tools", "reach": "home", "home": "shop"}
    url, seen = f"/memory/{entry.pk}/edit/", "version"
    if way == "supersede":
        url, seen, mine = "/distil/", f"version-{entry.pk}", mine | {"supersedes": entry.pk}
    refused = post(url, **mine, **{seen: 1})
    assert said(shop) == ["Use HS256"]
    assert f'name="{seen}" value="2"' in refused.text

    post(url, **mine | refused.context["form"].initial, **{seen: 2})
    assert list(active_entries(blog).values_list("text", "kind", "route")) == [("Use RS256", "rule", "tools")]


@pytest.mark.parametrize("button", ["replace", "merge_into"])
def test_a_similar_entry_that_was_reworded_since_is_left_alone(post, shop, owner, button):
    entry, cited = remember("Use HS256", shop), lines(shop, FIRST)
    edit_entry(owner, entry, draft("Never use HS256", shop), 1)
    form = {"text": "Use RS256", "kind": "fact", "route": "tools", "reach": "home", "home": "shop"}
    form |= {button: entry.pk, "source": f"shop:{cited.blob_id}:1-1"}
    assert "Never use HS256" in post("/distil/", **form, **{f"version-{entry.pk}": 1}).text
    assert (said(shop), entry.citations.count()) == (["Never use HS256"], 0)

    post("/distil/", **form, **{f"version-{entry.pk}": 2})
    now = active_entries(shop).get()
    assert (now.route, now.citations.count()) == ("tools" if button == "replace" else "memory", 1)


def test_an_approval_supersedes_only_the_wording_that_was_shown(post, client, owner, reader):
    old = remember("Use HS256")
    proposal = supersede(reader, old, "Use RS256")
    assert "Use HS256" in client.get("/memory/?show=proposed").text
    edit_entry(owner, old, draft("Use ES256"), 1)
    post(f"/memory/{proposal.pk}/", action="approve", version=1, **{f"version-{old.pk}": 1})
    assert MemoryEntry.objects.get(status=Status.ACTIVE) == old


def test_a_proposal_whose_target_was_superseded_is_not_approved_beside_the_successor(shop, owner, reader):
    old = remember("Use HS256")
    proposal, successor = supersede(reader, old, "Use RS256"), supersede(owner, old, "Use ES256")
    with pytest.raises(ConflictError, match="Use ES256"):
        entries.approve_entry(owner, proposal)
    assert said(shop) == ["Use ES256"]
    entries.retire_entry(owner, successor)
    entries.approve_entry(owner, proposal)
    assert said(shop) == ["Use RS256"]


def test_whatever_is_done_to_a_line_of_succession_at_most_one_of_it_is_published(shop, owner, reader):
    chance, steps, refusals = Random(14), [], 0
    remember("Wording 0")
    for n in range(1, 150):
        entry = chance.choice(list(MemoryEntry.objects.order_by("pk")))
        action = chance.choice(["supersede", "propose", "undo", "approve", "retire", "restore", "restore"])
        try:
            if action in ("supersede", "propose"):
                actor = owner if action == "supersede" else reader
                target = active_entries(shop).first() or entry
                steps.append((actor, verdicts.keep(actor, draft(f"Wording {n}"), target).pk))
            elif action == "undo" and steps:
                verdicts.undo(*steps.pop())
            elif action != "undo":
                getattr(entries, f"{action}_entry")(owner, entry)
        except ConflictError as error:
            refusals += "stands in its place" in str(error)
        assert len(said(shop)) <= 1
    assert refusals > 5


@pytest.mark.parametrize(
    "since",
    [
        lambda owner, entry: edit_entry(owner, entry, draft("Use ES256", *entry.projects.all()), 1),
        lambda owner, entry: entries.pin_entry(owner, entry, pinned=True),
        lambda owner, entry: verdicts.merge(owner, entry, [lines(entry.projects.get(), FIRST)]),
        lambda owner, entry: run("export"),
    ],
    ids=["edited", "pinned", "cited", "published"],
)
def test_undo_leaves_an_entry_to_which_something_has_happened(shop, owner, since):
    step = verdicts.keep(owner, draft("Use RS256", shop))
    since(owner, step.entry)
    with pytest.raises(ConflictError, match="stays"):
        verdicts.undo(owner, step.pk)
    assert len(said(shop)) == 1


def test_undo_gives_a_superseded_entry_its_place_back(shop, owner):
    _, old, _ = (remember(text, shop) for text in "ABC")
    entries.move_entry(owner, old, shop, up=True)
    step = verdicts.keep(owner, draft("D", shop), old)
    assert said(shop) == list("DAC")
    verdicts.undo(owner, step.pk)
    assert said(shop) == list("BAC")


@pytest.mark.parametrize("is_team", [True, False])
def test_a_shared_entry_moves_in_one_project_alone(shop, blog, owner, is_team):
    reach = () if is_team else (shop, blog)
    *_, last = (remember(text, *reach) for text in "ABC")
    for _ in range(3):
        entries.move_entry(owner, last, shop, up=True)
    remember("D", *reach)
    assert (said(shop), said(blog)) == (list("CABD"), list("ABCD"))


def test_the_team_s_order_holds_where_a_project_has_none_of_its_own(shop, blog, owner):
    first, _, last = (remember(text) for text in "ABC")
    entries.move_entry(owner, last, shop, up=True)
    entries.move_entry(owner, first, None, up=False)
    assert (said(shop), said(blog)) == (list("ACB"), list("BAC"))


def test_a_proposal_is_a_repeat_only_of_an_entry_that_reaches_as_far(shop, blog, owner):
    remember("Pin versions", shop)
    remember("Use tabs")
    blog.team_memory = False
    assert propose_entry(owner, draft("Pin versions", shop, blog)).is_new
    assert propose_entry(owner, draft("Pin versions")).is_new
    assert not propose_entry(owner, draft("Use tabs", shop)).is_new
    assert propose_entry(owner, draft("Use tabs", blog)).is_new


@pytest.mark.parametrize("form", ["- {}", "* {}", "1. {}", "> {}", "• {}", "- Rule: {}", "  - [ ] {}"])
def test_a_rejected_proposal_does_not_get_back_in_as_a_list_item(shop, owner, form):
    entries.reject_entry(owner, propose_entry(owner, draft("Use tabs")).entry)
    assert not propose_entry(owner, draft(form.format("Use tabs"))).is_new
