"""What was written, the file, and the entries now."""

import pytest

from memoryhub.archive.models import Event
from memoryhub.core.errors import ConflictError
from memoryhub.distill.entries.drafts import Draft
from memoryhub.distill.entries.lifecycle import create_entry, edit_entry, retire_entry
from memoryhub.distill.entries.scope import scope_of
from memoryhub.distill.export.take_in import decision_on, release_block
from memoryhub.distill.models import MemoryEntry, Status
from memoryhub.folders.memory_export import Item, Publication, plan_file
from tests.archive.rotating import append, run
from tests.core.made_up_secrets import made_up_secrets
from tests.distill.desk import MEMORY, draft, memory, published, remember, rewrite, root_of
from tests.projects import git, ingested

SIGN, DEPLOY, PRICES = "Sign tokens with HS256", "Deploy on Tuesdays", "Prices are in cents"
END = "<!-- memoryhub:end -->\n"


@pytest.fixture
def sign(shop):
    """The first of three entries, all published."""
    first, *_ = (remember(text, shop) for text in (SIGN, DEPLOY, PRICES))
    run("export")
    return first


def decision(actor, project, path=MEMORY):
    run("ingest")
    return decision_on(actor, project.documents.get(path=path))


def offered(actor, project, path=MEMORY):
    """Each change as its action, its wording, and whether it is ticked."""
    changes = decision(actor, project, path).changes
    return [(each.action, (each.item or each.entry).text, not each.doubt) for each in changes]


def take(actor, project, *, which=lambda change: not change.doubt):
    seen = decision(actor, project)
    release_block(actor, seen.document, seen.stamp, [each.key for each in seen.changes if which(each)])


def overrule(actor, project):
    take(actor, project, which=lambda change: False)


def reword(actor, entry, text, kind="fact"):
    edit_entry(actor, entry, Draft(text, scope_of(entry), kind), entry.version)


def facts(*texts):
    return [f"Fact: {text}" for text in texts]


@pytest.mark.parametrize(
    ("decide", "expected"),
    [(take, ["Sign tokens with RS256", PRICES, "Added by hand"]), (overrule, [SIGN, DEPLOY, PRICES])],
)
def test_an_edited_block_is_taken_in_or_overruled(shop, owner, sign, decide, expected):
    rewrite(shop, f"HS256\n- Fact: {DEPLOY}", "RS256\n- Added by hand")
    decide(owner, shop)
    assert (run("export").err, published(shop)) == ("", facts(*expected))
    assert Event.objects.filter(verb="overruled").exists() == (decide is overrule)


@pytest.mark.parametrize(
    ("old", "new"), [("Fact: S", "Rule: S"), ("/v1", "/v2"), ("`ci`", "`CI`"), ("Set", "SET")]
)
def test_a_small_edit_is_taken_in_too(shop, owner, old, new):
    remember("Set `ci` for *.js as [the guide](https://example.org/v1) says", shop)
    remember("Untouched", shop)
    run("export")
    rewrite(shop, old, new)
    edited = published(shop)
    take(owner, shop)
    assert (run("export").err, published(shop)) == ("", edited)


def test_a_line_reworded_again_before_it_is_published_is_still_one_entry(shop, owner, sign):
    rewrite(shop, "HS256", "RS256")
    rewrite(shop, END, f"- Cache pages for an hour\n{END}")
    take(owner, shop)
    rewrite(shop, "RS256", "ES256")
    rewrite(shop, "an hour", "a day")
    assert offered(owner, shop) == [
        ("reword", "Sign tokens with ES256", True),
        ("reword", "Cache pages for a day", True),
    ]


@pytest.mark.parametrize("how", ["edited", "superseded"])
def test_a_line_reworded_on_both_sides_is_a_choice_between_the_two(shop, owner, sign, how):
    if how == "edited":
        reword(owner, sign, "Only asymmetric keys may be used")
    else:
        create_entry(owner, draft("Only asymmetric keys may be used", shop), supersedes=sign)
    rewrite(shop, "HS256", "HS512")
    [change] = decision(owner, shop).changes
    assert (change.written.text, change.entry.text) == (SIGN, "Only asymmetric keys may be used")
    assert offered(owner, shop) == [("reword", "Sign tokens with HS512", False)]
    take(owner, shop, which=bool)
    run("export")
    assert published(shop) == facts("Sign tokens with HS512", DEPLOY, PRICES)


def test_what_changed_in_the_hub_alone_is_not_offered_back(shop, owner, sign):
    reword(owner, sign, "Sign tokens with RS256")
    retire_entry(owner, MemoryEntry.objects.get(text=PRICES))
    remember("Not written yet", shop)
    rewrite(shop, "Tuesdays", "Mondays")
    assert offered(owner, shop) == [("reword", "Deploy on Mondays", True)]


def test_a_new_kind_here_and_new_words_there_are_both_kept(shop, owner, sign):
    reword(owner, sign, SIGN, kind="rule")
    rewrite(shop, "HS256", "RS256")
    take(owner, shop)
    run("export")
    assert published(shop)[0] == "Rule: Sign tokens with RS256"


def test_an_edit_or_deletion_of_what_has_changed_since_is_not_ticked(shop, owner, sign):
    reword(owner, sign, "Sign tokens with RS256")
    retire_entry(owner, MemoryEntry.objects.get(text=PRICES))
    rewrite(shop, f"- Fact: {SIGN}\n", "")
    rewrite(shop, "cents", "pence")
    assert offered(owner, shop) == [
        ("add", "Prices are in pence", False),
        ("retire", "Sign tokens with RS256", False),
    ]


def test_who_may_not_edit_an_entry_can_only_propose_its_rewording(shop, curator):
    team = remember(SIGN)
    run("export")
    rewrite(shop, "HS256", "RS256")
    assert offered(curator, shop) == [("propose", "Sign tokens with RS256", False)]
    take(curator, shop, which=bool)
    run("export")
    assert published(shop) == facts(SIGN)
    assert MemoryEntry.objects.get(status=Status.PROPOSED).supersedes == team


def test_nor_does_a_rewording_in_other_words_get_past_them(shop, blog, curator):
    remember(SIGN, shop, blog)
    run("export")
    rewrite(shop, SIGN, "Only asymmetric keys")
    assert offered(curator, shop) == [("add", "Only asymmetric keys", False), ("none", SIGN, False)]


def test_a_line_with_no_bullet_stands_alone_unless_it_only_wraps_ours(shop, owner, sign):
    rewrite(shop, "HS256\n", "HS256\nAsk Ada before a release\n")
    rewrite(shop, "are in cents", "are\nin cents")
    assert offered(owner, shop) == [("add", "Ask Ada before a release", False)]


def test_a_moved_line_stays_an_entry(shop, owner, sign):
    rewrite(shop, f"- Fact: {SIGN}\n- Fact: {DEPLOY}\n", "")
    rewrite(shop, END, f"- Fact: {SIGN}\n{END}\n## Releases\n\n- {DEPLOY}\n")
    [change] = decision(owner, shop).changes
    assert (change.action, change.entry.text, "moved to line 10" in change.doubt) == ("none", DEPLOY, True)


def test_a_line_moved_to_another_file_s_block_takes_its_entry_along(shop, owner, sign):
    remember("Run tests with uv", shop, route="tools")
    run("export")
    rewrite(shop, f"- Fact: {SIGN}\n", "")
    rewrite(shop, END, f"- Fact: {SIGN}\n{END}", "TOOLS.md")
    assert offered(owner, shop) == [("none", SIGN, False)]
    seen = decision(owner, shop, "TOOLS.md")
    release_block(owner, seen.document, seen.stamp, [seen.choices[0].key])
    overrule(owner, shop)
    run("export")
    assert (published(shop), published(shop, "TOOLS.md")[0]) == (facts(DEPLOY, PRICES), f"Fact: {SIGN}")


def test_every_line_that_cannot_be_used_is_named_and_retires_nothing(shop, owner, sign):
    secret = made_up_secrets()["github"][1]
    rewrite(shop, SIGN, f"{SIGN} {secret}")
    rewrite(
        shop, END, f"- {'long ' * 500}\n\n## Never\n\n- Skip review\n\n```\na\nb\n```\n<!-- why -->\n{END}"
    )
    seen = decision(owner, shop)
    assert [change.item.start for change in seen.left_behind] == [4, 7, 9, 13, 17]
    assert [change.item.text for change in seen.choices] == ["Never: Skip review"]
    assert secret not in repr(seen.changes)


def test_a_near_copy_of_a_line_that_stays_is_not_ticked(shop, owner, sign):
    rewrite(shop, END, f"- Deploy on Fridays\n{END}")
    assert offered(owner, shop) == [("add", "Deploy on Fridays", False)]


def test_a_deletion_made_a_second_time_is_heard_again(shop, owner, sign):
    for _ in range(2):
        rewrite(shop, f"- Fact: {DEPLOY}\n", "")
        assert "was edited" in run("export").err
        assert offered(owner, shop) == [("retire", DEPLOY, True)]
        overrule(owner, shop)
        assert (run("export").err, published(shop)) == ("", facts(SIGN, DEPLOY, PRICES))


def test_a_decision_holds_when_an_old_branch_brings_the_block_back(shop, owner, sign):
    root = root_of(shop)
    rewrite(shop, f"- Fact: {DEPLOY}\n", "")
    git(root, "init", "-q", "-b", "main")
    git(root, "add", ".")
    git(root, "commit", "-qm", "Edited")
    git(root, "branch", "old")
    overrule(owner, shop)
    run("export")
    git(root, "commit", "-qam", "Overruled")
    git(root, "checkout", "-q", "old")
    assert "was edited" not in run("export").err
    assert published(shop) == facts(SIGN, DEPLOY, PRICES)


def test_what_was_written_is_found_behind_many_edits(shop, owner, sign, monkeypatch):
    monkeypatch.setattr("memoryhub.distill.export.written._VERSIONS_SEARCHED", 2)
    rewrite(shop, f"- Fact: {DEPLOY}\n", "")
    for number in range(3):
        append(root_of(shop) / MEMORY, f"Note {number}.\n")
        run("ingest")
    assert offered(owner, shop) == [("retire", DEPLOY, True)]


def test_another_hubs_block_waits_for_a_person_and_can_be_taken_in(shop, owner):
    theirs = [Item(1, "rule", "Pin versions"), Item(2, "fact", "Use HS256")]
    block = plan_file(MEMORY, None, theirs, Publication("theirs", theirs, 200, 20_000)).after
    ingested(root_of(shop), {MEMORY: block})
    remember("Use RS256", shop)
    assert "another hub" in run("export").err
    assert memory(shop) == block.decode()
    assert offered(owner, shop) == [("add", "Pin versions", True), ("reword", "Use HS256", False)]
    take(owner, shop)
    run("export")
    assert published(shop) == ["Fact: Use RS256", "Rule: Pin versions"]


@pytest.mark.parametrize("taken", [["line-4"], []], ids=["take in", "overrule"])
def test_a_stale_form_decides_nothing_and_says_what_changed(shop, owner, sign, taken):
    def send(seen):
        release_block(owner, decision(owner, shop).document, seen.stamp, taken)

    rewrite(shop, "HS256", "RS256")
    seen = decision(owner, shop)
    reword(owner, sign, "Sign tokens with ES256")
    with pytest.raises(ConflictError, match=f"owner edited #{sign.pk} .*ES256"):
        send(seen)
    seen = decision(owner, shop)
    rewrite(shop, "Tuesdays", "Mondays")
    with pytest.raises(ConflictError, match="gained “- Fact: Deploy on Mondays”"):
        send(seen)
    assert not shop.released_blocks.exists()
    send(seen := decision(owner, shop))
    with pytest.raises(ConflictError):
        send(seen)
