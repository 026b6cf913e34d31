"""Walks every route as everyone: each gets what `rules.py` allows, and nothing of others' projects."""

import re
from typing import NamedTuple

import pytest
from django.test import Client
from django.urls import reverse

from memoryhub.accounts.tokens import create_token
from memoryhub.archive.access import Actor
from memoryhub.archive.team import deactivate
from memoryhub.distill.entries.drafts import Draft
from memoryhub.distill.entries.lifecycle import edit_entry
from memoryhub.distill.entries.scope import TEAM
from memoryhub.distill.models import MemoryEntry
from memoryhub.web.access import Rule
from memoryhub.web.api.urls import unknown
from tests.team.rules import ANYONE, API, PAGES, READER, SIGNED_IN, Ask, Level
from tests.team.walking import PARTS, filled, routes, undone
from tests.team.world import TELLTALE
from tests.web.browsing import client_of

pytestmark = pytest.mark.django_db

LEVELS = {"outsider": SIGNED_IN} | {level.name.lower(): level for level in Level if level >= READER}
INLINE_CODE = re.compile(r"<style|<script(?![^>]* src=)|<[^>]* (style|on[a-z]+|hx-on[:\w-]*)=")


class Outcome(NamedTuple):
    url: str
    status: int
    asks_to_sign_in: bool
    text: str
    changes: list


def send(client, world, name, ask, headers=None, **replaced):
    objects = {"secret": "made-up"} | vars(world.vault) | replaced
    parts = {part: objects[part] for part in PARTS[name]} | filled(ask.parts or {}, objects)
    url = f"{reverse(name, kwargs=parts)}?{filled(ask.query, objects)}"
    body = filled(ask.body or {}, objects)
    kind = {"content_type": "application/json"} if name in API else {}
    cookies = {key: morsel.value for key, morsel in client.cookies.items()}
    with undone(world) as changes:
        if ask.method == "GET":
            response = client.get(url, headers=headers)
        else:
            response = client.post(url, body, headers=headers, **kind)
        text = f"{response.headers}{response.getvalue().decode(errors='replace')}"
    client.cookies.clear()
    client.cookies.load(cookies)
    target = response.get("Location") or response.get("HX-Redirect", "")
    asks_to_sign_in = response.status_code == 401 or target.startswith("/sign-in/?next=")
    return Outcome(f"{ask.method} {url} {body}", response.status_code, asks_to_sign_in, text, changes)


def faults_in(outcome, ask, level, hidden, may_write=True):
    if level >= ask.least and (may_write or ask.method == "GET"):
        # A POST may still be turned down for its content: there is nothing to repair, say.
        if outcome.asks_to_sign_in or outcome.status in (403, 404, 405) or outcome.status >= 500:
            yield f"refused with {outcome.status}"
        elif ask.method == "GET" and outcome.status >= 400:
            yield f"failed with {outcome.status}"
    else:
        is_secret = level < READER <= ask.least and (ask.least < Level.OWNER or "/projects/" in outcome.url)
        if not (
            outcome.asks_to_sign_in if level == ANYONE else outcome.status in {404, 404 if is_secret else 403}
        ):
            yield f"let in with {outcome.status}"
        if outcome.changes:
            yield f"changed {outcome.changes}"
    for slug in hidden:
        # A refusal or a form may repeat the name that was asked for, but nothing around it.
        echo = rf"named {slug}\.|(project=|source=|/projects/){slug}\S*|\?next=\S*"
        text = re.sub(echo, "", outcome.text) if slug in outcome.url else outcome.text
        if leak := re.search(rf".{{0,80}}{slug}.{{0,40}}", text, re.IGNORECASE):
            yield f"shows {leak[0]!r}"
    if leak := re.search(rf".{{0,80}}{TELLTALE}.{{0,40}}", outcome.text, re.IGNORECASE):
        yield f"shows what is private: {leak[0]!r}"
    if "text/html" in outcome.text and (code := INLINE_CODE.search(outcome.text)):
        yield f"has inline code, which the content security policy blocks: {code[0]}"


def walk(client, world, table, level, headers=None, may_write=True):
    hidden = {ANYONE: ["vault", "bazaar"], SIGNED_IN: ["vault"], Level.OWNER: []}.get(level, ["bazaar"])
    faults = []
    for name, asks in table.items():
        for ask in asks:
            outcome = send(client, world, name, ask, headers)
            faults += [f"{outcome.url}: {each}" for each in faults_in(outcome, ask, level, hidden, may_write)]
        for method in {"GET", "POST"} - {ask.method for ask in asks}:
            outcome = send(client, world, name, Ask(method, level), headers)
            if outcome.status >= 500 or (outcome.changes and level <= READER):
                faults.append(f"{outcome.url}: {outcome.status}, changed {outcome.changes}")
    assert not faults, "\n".join(faults)


def bearer(user, projects=None, can_write=True):
    token, secret = create_token(user, "agent", can_write=can_write, all_projects=projects is None)
    token.projects.set(projects or [])
    return {"Authorization": f"Bearer {secret}"}


def test_every_route_has_a_rule_on_its_view_and_in_the_table():
    found = [route for route, _ in routes()]
    assert [route for route in found if not isinstance(getattr(route.callback, "rule", None), Rule)] == []
    assert {route.name for route in found if route.name} == {*PAGES, *API}
    # A route without a name may only be another spelling of one that is walked.
    assert {route.callback for route in found} == {
        unknown,
        *(route.callback for route in found if route.name),
    }


@pytest.mark.parametrize("who", LEVELS)
def test_pages_and_api_give_each_person_their_role_and_no_more(world, who):
    user = world.people[who]
    walk(client_of(user), world, PAGES, LEVELS[who])
    walk(Client(), world, API, LEVELS[who], bearer(user))


@pytest.mark.parametrize("who", ["outsider", "reader"])
def test_fragments_give_no_more_than_pages(world, who):
    walk(
        client_of(world.people[who]),
        world,
        PAGES,
        LEVELS[who],
        {"HX-Request": "true", "HX-Target": "results"},
    )


def test_strangers_get_nothing(world):
    walk(Client(), world, PAGES | API, ANYONE)
    walk(Client(), world, PAGES, ANYONE, {"HX-Request": "true"})


def test_a_token_opens_no_page_and_a_cookie_no_api(world):
    owner = world.people["owner"]
    walk(Client(), world, PAGES, ANYONE, bearer(owner))
    walk(client_of(owner), world, API, ANYONE)


def test_a_token_reaches_only_its_projects_and_writes_only_if_it_may(world):
    owner = world.people["owner"]
    walk(Client(), world, API, SIGNED_IN, bearer(owner, [world.bazaar.project]))
    walk(Client(), world, API, SIGNED_IN, bearer(world.people["outsider"], [world.vault.project]))
    walk(Client(), world, API, Level.ADMIN, bearer(owner, [world.vault.project], False), may_write=False)


def test_someone_deactivated_is_a_stranger(world):
    admin = world.people["admin"]
    client, headers = client_of(admin), bearer(admin)
    deactivate(Actor.shell(), admin)
    walk(client, world, PAGES | API, ANYONE, headers)


@pytest.mark.parametrize("who", ["outsider", "owner"])
def test_another_projects_object_under_my_projects_address_is_not_found(world, who):
    user = world.people[who]
    client, headers = client_of(user), bearer(user)
    statuses = {}
    for name, asks in (PAGES | API).items():
        for ask in asks:
            if "slug" in PARTS[name] and (PARTS[name][1:] or "{" in ask.query):
                outcome = send(client, world, name, ask, headers, slug="bazaar")
                statuses[outcome.url] = outcome.status
    assert len(statuses) > 15
    assert {url: status for url, status in statuses.items() if status != 404} == {}


def test_an_entry_reworded_for_the_team_keeps_its_private_wording_private(world):
    entry = MemoryEntry.objects.get(pk=world.vault.entry_id)
    edit_entry(Actor.shell(), entry, Draft("Deploy on Tuesdays.", TEAM), entry.version)
    client = client_of(world.people["outsider"])
    for url in [reverse("entry", args=[entry.pk]), reverse("activity"), reverse("team-memory")]:
        page = client.get(url).text
        assert "Deploy on Tuesdays." in page
        assert "vault" not in page, url
