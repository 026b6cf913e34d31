"""The desk's pages: what each role may do, what a form does, and what a page costs."""

import re
from html import unescape

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from memoryhub.archive.access import Actor
from memoryhub.distill.entries.lifecycle import cite, edit_entry, propose_entry
from memoryhub.distill.models import MemoryEntry, Review, Status
from memoryhub.distill.review import verdicts
from memoryhub.distill.review.ranking import refresh_desk
from memoryhub.web.distill.parameters import source_key
from tests.archive.rotating import run
from tests.core.made_up_secrets import made_up_secrets
from tests.distill.desk import (
    FIRST,
    LESSON,
    LOG,
    MEMORY,
    PRIVATE,
    TELLINGS,
    caught_up,
    draft,
    lines,
    logs,
    remember,
    root_of,
)
from tests.projects import ingested
from tests.web.browsing import client_of, person

TEAM_FORM = {"text": "Handlers are idempotent", "kind": "rule", "reach": "team"}
HUB_PAGES = ["/review/", "/review/?show=noise", "/themes/", "/memory/", "/memory/?show=proposed", "/publish/"]


def pages_of(slug):
    return [f"/projects/{slug}/memory/{page}" for page in ("", "publish/", "loaded/", "adopt/")]


def fields_of(response):
    """The hidden fields of a page, as its forms would send them."""
    # Without the CSRF token, a second POST counts as coming from another tab.
    return dict(re.findall(r'type="hidden" name="(?!csrf)([\w-]+)" value="([^"]*)"', response.text))


def link_in(response, pattern):
    return unescape(re.search(rf'href="([^"]*{pattern}[^"]*)"', response.text)[1])


def test_someone_signed_out_is_sent_to_sign_in(shop):
    for url in [*HUB_PAGES, *pages_of("shop"), "/distil/", "/distil/marks/", "/distil/similar/"]:
        assert Client().get(url)["Location"].startswith("/sign-in/"), url


def test_nothing_of_a_project_reaches_someone_outside_it(shop, blog, owner, curator):
    refresh_desk()
    cited = lines(blog, LOG)
    team = verdicts.keep(owner, draft("Respect the dates", sources=[cited, lines(shop, FIRST)])).entry
    shared, own = remember("An embargo, to be reworded", blog), remember(PRIVATE, blog)
    edit_entry(owner, shared, draft("Write plainly", shop, blog), shared.version)
    propose_entry(owner, draft("Another embargo", blog))
    client = client_of(curator.user)

    assert LESSON in client.get(f"/memory/{team.pk}/").text
    for url in [*HUB_PAGES, *pages_of("shop"), f"/memory/{team.pk}/", f"/memory/{shared.pk}/", "/distil/"]:
        response = client.get(url)
        assert response.status_code == 200, url
        assert not re.search(r"embargo|\bblog\b", response.text), url
    assert "embargo" not in client.post("/distil/similar/", {"text": PRIVATE, "merge": ""}).text
    assert client.get("/distil/marks/", {"blob": cited.blob_id}).json() == {"marks": []}
    for url in [
        *pages_of("blog"),
        f"/memory/{own.pk}/",
        f"/memory/{own.pk}/edit/",
        f"/distil/?supersedes={own.pk}",
        f"/distil/?source={source_key(cited)}",
        f"/distil/?source=shop:{cited.blob_id}:1-1",
        "/review/?project=blog",
        "/themes/?project=blog",
    ]:
        assert client.get(url).status_code == 404, url


def test_a_reader_may_look_and_propose_and_nothing_else(shop, reader):
    own, team, client = remember("Ours", shop), remember("Everyone's"), client_of(reader.user)
    source = source_key(lines(shop, FIRST))
    assert [client.get(url).status_code for url in pages_of("shop")] == [200, 200, 200, 403]
    assert LESSON not in client.get("/review/").text
    for url, data in [
        ("/distil/", TEAM_FORM | {"reach": "home", "home": "shop"}),
        ("/distil/", {"merge_into": own.pk, "source": source}),
        ("/review/", {"verdict": "skip", "project": "shop", "card": "a"}),
        ("/publish/", {}),
        ("/projects/shop/memory/publish/", {}),
        ("/projects/shop/memory/block/", {}),
        *((f"/memory/{entry.pk}/", {"action": "retire"}) for entry in (own, team)),
        *((f"/memory/{entry.pk}/edit/", TEAM_FORM | {"version": 1}) for entry in (own, team)),
    ]:
        assert client.post(url, data).status_code == 403, url

    client.post("/distil/", TEAM_FORM | {"source": source})
    proposal = MemoryEntry.objects.get(status=Status.PROPOSED)
    assert client.post(f"/memory/{proposal.pk}/", {"action": "approve"}).status_code == 403
    assert not Review.objects.exists()
    approver = client_of(person("ann", approves_team_memory=True))
    approver.post(f"/memory/{proposal.pk}/", {"action": "approve", "version": 1})
    assert MemoryEntry.objects.get(pk=proposal.pk).status == Status.ACTIVE


def test_a_batch_of_ten_has_an_end(db, tmp_path, owner):
    ingested(tmp_path / "shop", logs(f"We decided to rename the {'z' * n} table soon." for n in range(1, 13)))
    client = client_of(owner.user)
    page = caught_up(client, "/review/")
    for number in range(1, 11):
        assert f"{number} of 10" in page.text
        page = client.post(page.context["address"], fields_of(page) | {"verdict": "skip"}, follow=True)
    assert "Batch done" in page.text
    assert "1 of 2" in client.get("/review/").text


def test_a_theme_is_distilled_in_one_step_with_all_its_passages_cited(db, tmp_path, owner):
    ingested(tmp_path / "shop", logs(TELLINGS))
    client = client_of(owner.user)
    panel = client.get(link_in(caught_up(client, "/themes/"), "/distil/"))
    sources = re.findall(r'name="source" value="([^"]+)"', panel.text)
    client.post("/distil/", TEAM_FORM | {"source": sources})
    assert MemoryEntry.objects.get().citations.count() == 3
    assert "No themes waiting" in client.get("/themes/").text


def test_a_similar_entry_can_be_given_a_source_or_superseded(shop, blog, owner):
    old, client = remember("Sign tokens with HS256", shop, blog), client_of(owner.user)
    form = TEAM_FORM | {"text": "Sign tokens with RS256", "source": source_key(lines(shop, FIRST))}
    remember("Sign in", shop)
    offered = client.post("/distil/similar/", form).text
    assert "Sign in" not in offered
    assert re.findall(rf'name="(\w+)" value="{old.pk}"', offered) == ["merge_into", "replace"]
    client.post("/distil/", form | {"merge_into": old.pk})
    assert old.citations.count() == 1
    client.post("/distil/", form | {"replace": old.pk, "reach": "home", "home": "shop"})
    assert set(old.successors.get(status=Status.ACTIVE).projects.all()) == {shop, blog}


def test_superseding_another_project_s_entry_reaches_both_and_it_is_not_restored_beside_it(shop, blog, owner):
    old, client = remember("Sign tokens with HS256", blog), client_of(owner.user)
    client.post("/distil/", TEAM_FORM | {"replace": old.pk, "reach": "home", "home": "shop"})
    assert set(old.successors.get().projects.all()) == {shop, blog}
    assert (
        "agents would get both" in client.post(f"/memory/{old.pk}/", {"action": "restore"}, follow=True).text
    )


def test_merge_offers_the_project_s_entries_and_finds_any_by_half_a_word(shop, blog, owner):
    ours, theirs, client = (
        remember("Ship weekly", shop),
        remember("Use symlinks", blog),
        client_of(owner.user),
    )

    def offered(text):
        form = {"merge": "", "text": text, "passage": LESSON, "source": source_key(lines(shop, FIRST))}
        return [entry for entry, _ in client.post("/distil/similar/", form).context["entries"]]

    assert (offered(""), offered("symli")) == ([ours], [theirs])


def test_save_then_another_offers_the_next_line_after_a_rewording(shop, owner):
    ingested(root_of(shop), {FIRST: "- Apples first\n- Pears second\n- Plums third\n"})
    client = client_of(owner.user)
    panel = client.get("/distil/", {"source": source_key(lines(shop, FIRST))})
    for wording, following in [("Mine", "Pears second"), ("Also mine", "Plums third"), ("The last", "")]:
        panel = client.post("/distil/", fields_of(panel) | TEAM_FORM | {"text": wording, "another": ""})
        assert panel.context["form"]["text"].value() == following


def test_publish_puts_what_changes_before_what_does_not(shop, blog, owner):
    assert "No active entries" in client_of(owner.user).get("/publish/").text
    remember("Use RS256")
    run("export")
    remember("Prices are in cents", shop)
    page = client_of(owner.user).get("/publish/").text
    assert page.index("Prices are in cents") < page.index("up to date")


def test_a_conflict_shows_both_wordings_and_saving_again_is_a_choice(shop, owner):
    url, client = f"/memory/{remember('First').pk}/edit/", client_of(owner.user)
    client.post(url, TEAM_FORM | {"text": "Theirs", "version": 1})
    conflict = client.post(url, TEAM_FORM | {"text": "Mine, typed with care", "version": 1})
    assert ("Theirs" in conflict.text, "typed with care" in conflict.text) == (True, True)
    assert MemoryEntry.objects.get().text == "Theirs"
    client.post(url, TEAM_FORM | fields_of(conflict) | {"text": "Mine"})
    assert MemoryEntry.objects.get().text == "Mine"


def test_an_edited_block_is_taken_in_from_the_publish_page(shop, owner):
    remember("Sign with HS256", shop)
    client, url, file = client_of(owner.user), "/projects/shop/memory/publish/", root_of(shop) / MEMORY
    client.post(url, fields_of(client.get(url)))
    file.write_text(file.read_text().replace("HS256", "RS256"))
    decide = link_in(client.get(url), "/block/")
    client.post(decide, fields_of(client.get(decide)))
    assert not shop.released_blocks.exists(), "ticking nothing is not overruling"
    page = client.post(decide, fields_of(client.get(decide)) | {"change": "line-4"}, follow=True)
    assert "up to date" in client.post(url, fields_of(page), follow=True).text
    assert MemoryEntry.objects.get().text == "Sign with RS256"


def test_hand_written_items_are_adopted(blog, owner):
    client, url = client_of(owner.user), "/projects/blog/memory/adopt/"
    page = client.get(url)
    action = unescape(re.search(r'action="(\?checkout[^"]+)"', page.text)[1])
    assert "British English" in client.post(url + action, fields_of(page) | {"line": 3}, follow=True).text
    assert "Nothing to adopt" in client.get(url).text
    assert "Still written by hand" not in client.get("/projects/blog/memory/").text
    client.post(f"/memory/{MemoryEntry.objects.get().pk}/", {"action": "retire"})
    assert "Still written by hand" in client.get("/projects/blog/memory/").text


def test_secrets_are_masked_and_markup_stays_text(db, tmp_path, owner):
    secret, markup = made_up_secrets()["github"][1], "<img src=x onerror=go()>"
    files = logs(f"{text} {markup} {secret}" for text in TELLINGS) | {
        "MEMORY.md": f"- {markup}\n- {secret}\n"
    }
    project, client = ingested(tmp_path / "shop", files).project, client_of(owner.user)
    cited = lines(project, "memory/2026-02-01.md")
    entry = remember(f"Beware {markup}", sources=[cited])
    for url in [
        *HUB_PAGES,
        *pages_of("shop"),
        f"/memory/{entry.pk}/",
        f"/distil/?source={source_key(cited)}",
    ]:
        text = client.get(url).text
        assert (secret in text, markup in text) == (False, False), url
    assert "seems to hold a secret" in client.post("/distil/", TEAM_FORM | {"text": secret}).text


@pytest.mark.parametrize("bad", ["", "\0", "²", "-1", "9" * 30, "shop:" + "0" * 64 + ":1-2"])
def test_bad_values_are_refused_and_never_an_error_of_ours(shop, owner, bad):
    entry, client = remember("Ours", shop), client_of(owner.user)
    good = TEAM_FORM | {"verdict": "skip", "project": "shop", "action": "up", "version": 1}
    names = {
        "/distil/": "source kind route reach projects text supersedes merge_into replace batch",
        "/distil/similar/": "text supersedes",
        "/distil/marks/": "blob",
        "/review/": "verdict project card newest wave period after",
        "/themes/": "dismiss stamp theme undo page",
        f"/memory/{entry.pk}/": "action project uncite",
        f"/memory/{entry.pk}/edit/": "version",
        "/projects/shop/memory/block/": "checkout path",
    }
    for url, fields in names.items():
        for name in fields.split():
            assert client.get(url, {name: bad}).status_code < 500
            assert client.post(url, good | {name: bad}).status_code < 500


def test_no_page_asks_more_as_the_data_grows(shop, curator):
    client = client_of(curator.user)

    def grow(texts, start):
        files = logs(texts, start)
        ingested(root_of(shop), files)
        for path in files:
            cited = [lines(shop, path, 1, 1)]
            remember(f"Own {path}", shop, sources=cited)
            remember(f"Team {path}", sources=cited)
            propose_entry(Actor.shell(), draft(f"Proposed {path}", shop, sources=cited))
            cite(Actor.shell(), first, cited)
        run("export")
        refresh_desk()

    def cost(url):
        client.get(url)
        with CaptureQueriesContext(connection) as queries:
            assert client.get(url).status_code == 200
        return len(queries)

    first = remember("Much cited", shop)
    urls = [*HUB_PAGES, *pages_of("shop"), f"/memory/{first.pk}/"]
    grow(TELLINGS, 1)
    before = {url: cost(url) for url in urls}
    grow(
        [
            re.sub(r"\b(?:Redis|eviction|policy|\w{7,})\b", rf"\g<0>{tag}", text)
            for tag in "xyz"
            for text in TELLINGS
        ],
        4,
    )
    assert len(client.get("/themes/").context["themes"]) > 1
    assert {url: cost(url) for url in urls} == before


def test_publish_shows_what_a_teammate_s_machine_will_write_and_no_checkout_without_a_folder(shop, owner):
    remember("Use RS256")
    shop.checkouts.update(machine="laptop", user=owner.user)
    shop.checkouts.create(machine="(evicted messages)", path="")
    page = client_of(owner.user).get("/projects/shop/memory/publish/").text
    assert ("when they next sync" in page, "laptop" in page, "evicted" in page) == (True, True, False)
