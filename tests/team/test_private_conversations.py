"""Aims every route at a colleague's private conversation and auto memory, as everyone else."""

import re

import pytest
from django.db import transaction
from django.test import Client

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Conversation, Role
from memoryhub.conversations.removing import remove_conversation
from memoryhub.search.models import Occurrence
from tests.team.rules import API, PAGES, READER, get, post
from tests.team.test_every_url import LEVELS, bearer, send
from tests.team.walking import PARTS
from tests.team.world import TELLTALE
from tests.web.browsing import client_of

pytestmark = pytest.mark.django_db

READ_A_COMPANION = {"document", "blob", "session", "revision-download"}
OF_ONE = ["share-conversation", "unshare-conversation", "remove-conversation", "conversation-records"]
OF_ALL = ["stop-conversations", "share-conversations", "unshare-conversations", "remove-conversations"]
EITHER_WAY = [get(READER), post(READER)]


def aimed(world):
    """Every request that can name something private, with the values that make it do so."""
    private = world.private
    for document in private.documents:
        for slug in ("vault", private.slug, "vault~shared"):
            values = {
                "slug": slug,
                "key": private.conversation.session_key,
                "path": document.path,
                "sha256": document.blob_id,
                "cited": document.blob_id,
                "source": f"{slug}:{document.blob_id}:1-3",
                "checkout_id": document.checkout_id,
                "revision_id": document.revisions.get().pk,
            }
            for name, asks in (PAGES | API).items():
                for ask in asks or EITHER_WAY:
                    named = {*PARTS[name], *re.findall(r"{(\w+)}", f"{ask.query}{ask.body}")}
                    if not ask.parts and named & values.keys() - {"slug"}:
                        yield name, ask, values
        for place in Occurrence.objects.filter(source__document=document):
            yield "search-later", get(READER, f"place={place.pk}&q=gradle"), {}
    yield "session", get(READER), {"key": private.conversation.key}
    for name in ("search", "api-search"):
        for query in ("q=dislikes", "q=never+let", "q=feed&exact=1", f"q=gradle&project={private.slug}"):
            yield name, get(READER, query), {}


def told(outcome):
    """What the answer says beyond the path that was asked for."""
    return re.sub(rf"auto-memory(/|%2F){TELLTALE}\.md" if TELLTALE in outcome.url else "^$", "", outcome.text)


@pytest.mark.parametrize("who", LEVELS)
def test_no_role_and_no_token_reaches_what_is_private(world, who):
    client, token = client_of(world.people[who]), bearer(world.people[who])
    outcomes = [
        send(client, world, name, ask, token if name in API else None, **values)
        for name, ask, values in aimed(world)
    ]
    assert len(outcomes) > 100
    assert [each.url for each in outcomes if TELLTALE in told(each) or each.status >= 500] == []
    assert [each.url for each in outcomes if each.changes and world.private.slug in each.url] == []
    assert {each.status for each in outcomes if f"/{world.private.slug}/" in each.url} == {404}


def test_the_same_requests_do_show_it_to_its_person(world):
    client, token = client_of(world.private.person), bearer(world.private.person)
    showing = {
        name
        for name, ask, values in aimed(world)
        if ask.method == "GET"
        and TELLTALE in told(send(client, world, name, ask, token if name in API else None, **values))
    }
    assert showing >= {*READ_A_COMPANION, "search", "api-search"}
    assert TELLTALE in client.get(f"/memory/{world.vault.citing_entry_id}/").text


@pytest.mark.parametrize("who", ["reader", "admin", "owner"])
def test_no_count_or_date_betrays_a_private_conversation(world, who):
    client = client_of(world.people[who])
    addresses = ["/", "/activity/", "/search/?q=gradle", f"/memory/{world.vault.citing_entry_id}/"]
    addresses += [
        f"/projects/vault/{page}"
        for page in ("", "sessions/", "documents/", "conversations/", "memory/", "settings/", "briefing/")
    ]

    def pages():
        changing = r'<time .*?</time>|csrfmiddlewaretoken\W+(value=")?\w+'
        return {each: re.sub(changing, "", client.get(each).text, flags=re.DOTALL) for each in addresses}

    before = pages()
    with transaction.atomic():
        remove_conversation(
            Actor(world.private.person), Conversation.objects.get(pk=world.private.conversation.pk)
        )
        after = pages()
        transaction.set_rollback(True)
    assert [each for each in addresses if before[each] != after[each]] == []


@pytest.mark.parametrize("who", LEVELS)
def test_only_its_person_shares_removes_or_downloads_even_a_shared_one(world, who):
    client = client_of(world.people[who])
    for key in (world.vault.talk_key, world.private.conversation.session_key):
        for name in OF_ONE + OF_ALL:
            for ask in EITHER_WAY:
                outcome = send(client, world, name, ask, key=key)
                assert outcome.status in (403, 404, 405), outcome.url
                assert outcome.changes == []


def test_anothers_private_conversation_is_answered_as_one_that_never_was(world):
    client, key = client_of(world.people["owner"]), world.private.conversation.session_key
    for page in ("", "remove/", "records/"):
        hidden, absent = (
            client.get(f"/projects/vault/sessions/{each}/{page}") for each in (key, "codex-999")
        )
        assert hidden.status_code == absent.status_code == 404
        assert f"vault has no session {key}." in hidden.text
        assert "vault has no session codex-999." in absent.text


def test_a_companion_has_no_other_page_even_for_its_person(world):
    person = world.private.person
    person.memberships.update(role=Role.ADMIN)
    client, token = client_of(person), bearer(person)
    statuses = {}
    for slug in (world.private.slug, "vault~shared"):
        for name in (PAGES | API).keys() - READ_A_COMPANION:
            if "slug" in PARTS[name]:
                for ask in (PAGES | API)[name] or EITHER_WAY:
                    asker = (Client(), token) if name in API else (client, None)
                    outcome = send(asker[0], world, name, ask, asker[1], slug=slug)
                    statuses[outcome.url] = outcome.status
    assert len(statuses) > 100
    assert {url: status for url, status in statuses.items() if status != 404} == {}
