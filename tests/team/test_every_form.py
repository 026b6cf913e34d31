"""Sends every form of the site twice, and again from a page that is out of date."""

from contextlib import contextmanager
from copy import deepcopy
from urllib.parse import urlsplit

import pytest
from django.apps import apps
from django.db.models import F
from django.test import Client
from django.urls import resolve, reverse

from memoryhub.accounts.models import Submission
from memoryhub.accounts.submissions import ANSWER_KEPT_FOR
from memoryhub.web.forms.once import SENT_ALREADY
from tests.projects import contents
from tests.team.rules import PAGES
from tests.team.uses import ONLY_READ, USES, Stale, owner
from tests.team.walking import PARTS, filled, undone
from tests.web.filling import fill, forms_in, landing

pytestmark = pytest.mark.django_db

EVERY_USE = [
    pytest.param(route, use, id=f"{route}-{number}")
    for route, uses in USES.items()
    for number, use in enumerate(uses, 1)
]
# What changes by merely looking or trying, or is derived from the archive.
INCIDENTAL = ("sessions.", "search.", "accounts.Submission", "accounts.PasswordAttempt", "distill.RankState")
INCIDENTAL += ("distill.StaleTheme", "distill.DroppedList", "distill.LaterReading", "archive.StoredTotals")
OUT_OF_REACH_AFTERWARDS = ("sign-out", "rename-project", "join-project", "hand-over", "remove-conversation")
NOTED_AT_A_LOOK = {
    "archive.Checkout": ("pk", "project", "machine", "is_primary"),
    "archive.Document": ("pk", "path", "blob", "absence"),
}


def route_of(form):
    return resolve(urlsplit(form.action).path).url_name


def state_of(world):
    state = {"files": contents(world.vault.root)}
    for model in apps.get_models(include_auto_created=True):
        if not (label := model._meta.label).startswith(INCIDENTAL):
            state[label] = list(model._base_manager.order_by("pk").values(*NOTED_AT_A_LOOK.get(label, ())))
    return state


@contextmanager
def changes_in(world):
    """Gives a list of the tables that have changed, with "files" if any has."""
    before, changes = state_of(world), []
    yield changes
    changes += [name for name, rows in state_of(world).items() if rows != before[name]]


@pytest.fixture
def browser_client(world):
    with undone(world):
        yield Client(enforce_csrf_checks=True)


def open_form(client, world, route, use):
    vault = world.vault
    vars(vault).update(use.prepare(vault) or {})
    if use.signed_in:
        client.force_login(owner())
    typed = {filled(name, vars(vault)): filled(each, vars(vault)) for name, each in (use.typed or {}).items()}
    first, *later = use.button.split(" > ")
    form = fill(client.get(filled(use.page, vars(vault))), first, typed)
    for button in later:
        form = fill(form.send(client), button)
    assert route_of(form) == route
    return form, typed


def test_every_route_that_takes_a_post_is_walked(world, browser_client):
    client, vault = browser_client, vars(world.vault) | {"secret": "made-up"}
    client.force_login(world.people["owner"])
    takes_posts = {name for name, asks in PAGES.items() if any(ask.method == "POST" for ask in asks)}
    for name in PAGES:
        page = client.get(reverse(name, kwargs={part: vault[part] for part in PARTS[name]}))
        if page.status_code == 405:
            takes_posts.add(name)
        elif "text/html" in page.get("Content-Type", ""):
            takes_posts.update(route_of(form) for form in forms_in(page))
    assert takes_posts <= {*USES, *ONLY_READ} <= {*PAGES}


@pytest.mark.parametrize(("route", "use"), EVERY_USE)
def test_a_form_that_is_sent_twice_is_carried_out_once(world, browser_client, route, use):
    client = browser_client
    form, _ = open_form(client, world, route, use)
    cookies = deepcopy(client.cookies)
    with changes_in(world) as changes:
        first = form.send(client)
    assert changes or route == "sign-out", landing(client, first)
    signed_in_as = client.session.get("_auth_user_id")

    # A double click drops the first answer unread. A reload comes after it.
    for has_read in (False, True):
        if not has_read:
            client.cookies = cookies
        with changes_in(world) as changes:
            again = form.send(client)
        assert changes == []
        assert (again.status_code, again.get("Location")) == (first.status_code, first.get("Location"))
        assert again.text == first.text
        assert client.session.get("_auth_user_id") == signed_in_as

    Submission.objects.update(answered_at=F("answered_at") - ANSWER_KEPT_FOR)
    with changes_in(world) as changes:
        late = form.send(client)
    assert changes == []
    if use.signed_in and route not in OUT_OF_REACH_AFTERWARDS:
        assert SENT_ALREADY in landing(client, late)


@pytest.mark.parametrize(
    ("route", "use"), [one for one in EVERY_USE if isinstance(one.values[1].stale, Stale)]
)
def test_a_form_that_is_out_of_date_changes_nothing_and_says_why(world, browser_client, route, use):
    client = browser_client
    form, typed = open_form(client, world, route, use)
    use.stale.meanwhile(world.vault)
    with changes_in(world) as changes:
        answer = form.send(client)
    assert changes == []
    assert use.stale.says in landing(client, answer)
    if answer.status_code == 200:
        kept = fill(answer, use.button).values
        assert all(
            kept[name] == [value] for name, value in typed.items() if name not in ("password", "current")
        )


def test_a_post_that_only_reads_is_answered_afresh_and_writes_nothing(world, browser_client):
    browser_client.force_login(world.people["owner"])
    form = fill(browser_client.get("/distil/"), "Save", {"text": "Deploy vault on Tuesdays"})
    for route in ONLY_READ:
        form.action = reverse(route)
        assert [form.send(browser_client).status_code for _ in range(2)] == [200, 200]
    assert not Submission.objects.exists()
