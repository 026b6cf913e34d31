"""What the walk in test_every_form.py does not show: secrets, merged edits, and clicks at the same moment."""

import re
from concurrent.futures import ThreadPoolExecutor
from html import unescape
from http.cookiejar import CookieJar
from threading import Barrier
from urllib.parse import urlencode, urljoin
from urllib.request import HTTPCookieProcessor, build_opener

import pytest
from django.apps import apps
from django.db.models import F
from django.test import Client

from memoryhub.accounts.links import is_open
from memoryhub.accounts.models import Submission, Token, User
from memoryhub.accounts.people import set_password
from memoryhub.accounts.submissions import ANSWER_KEPT_FOR, AWAITED_FOR, REMEMBERED_FOR
from memoryhub.accounts.tokens import revoke_token
from memoryhub.archive import team
from memoryhub.archive.access import Actor
from memoryhub.archive.models import Project, Role
from memoryhub.archive.recovery.rewrite import undo_rotation
from memoryhub.web.forms.once import OUTCOME_UNKNOWN, SENT_ALREADY
from tests.projects import ingested, numbered_sessions, rotate_checkout, write
from tests.web.browsing import client_of, owner_client, person
from tests.web.filling import fill, landing

PASSWORD = "seven quiet herons"
TOKEN = re.compile(r"mhub_[\w-]+")


@pytest.fixture
def owner(db):
    return owner_client()


def token_form(client, name="laptop"):
    return fill(client.get("/tokens/"), "Make token", {"name": name, "all_projects": "on"})


def test_no_table_holds_a_secret_that_can_be_shown_again(owner):
    form = token_form(owner)
    secret = TOKEN.search(form.send(owner).text)[0]
    assert secret in form.send(owner).text
    rows = [row for model in apps.get_models() for row in model._base_manager.values_list()]
    stored = str([bytes(value) if isinstance(value, memoryview) else value for row in rows for value in row])
    assert secret not in stored + str(dict(owner.session))
    assert form.values["csrfmiddlewaretoken"][0] not in stored


def test_a_secret_is_not_shown_again_to_another_browser_after_signing_out_or_once_revoked(owner):
    form = token_form(owner)
    secret = TOKEN.search(form.send(owner).text)[0]
    other = client_of(User.objects.get())
    assert secret not in landing(other, form.send(other))
    revoke_token(Token.objects.get())
    assert secret not in landing(owner, form.send(owner))

    form = token_form(owner, "desk")
    form.send(owner)
    owner.post("/sign-out/")
    assert form.send(owner).url.startswith("/sign-in/")
    assert Token.objects.count() == 2


def test_reloading_a_reset_link_neither_kills_it_nor_invites_anyone_back(owner):
    ada = person("ada")
    form = fill(owner.get(f"/people/{ada.pk}/"), "Make a reset link")
    link = re.search(r"/join/[\w-]+/", form.send(owner).text)[0]
    assert link in form.send(owner).text
    assert is_open(link)

    team.deactivate(Actor.shell(), ada)
    page = landing(owner, form.send(owner))
    assert (SENT_ALREADY in page, link in page) == (True, False)
    assert User.objects.get(pk=ada.pk).state == "deactivated"


def test_answers_and_then_records_are_cleared_away(owner):
    token_form(owner).send(owner)
    Submission.objects.update(answered_at=F("answered_at") - ANSWER_KEPT_FOR)
    token_form(owner, "desk").send(owner)
    assert [one.answer is None for one in Submission.objects.order_by("sent_at")] == [True, False]
    Submission.objects.update(sent_at=F("sent_at") - REMEMBERED_FOR)
    token_form(owner, "attic").send(owner)
    assert Submission.objects.count() == 1


def test_a_form_whose_process_died_is_not_carried_out_again(owner):
    form = token_form(owner)
    form.send(owner)
    Token.objects.all().delete()
    Submission.objects.update(answered_at=None, answer=None, sent_at=F("sent_at") - AWAITED_FOR)
    assert OUTCOME_UNKNOWN in landing(owner, form.send(owner))
    assert OUTCOME_UNKNOWN in form.send(owner, **{"HX-Request": "true"}).text
    assert not Token.objects.exists()


def test_a_refused_form_can_be_sent_again_as_it_is(owner, tmp_path):
    form = fill(owner.get("/add-project/"), "Find and read", {"path": str(tmp_path)})
    assert "No memory found" in form.send(owner).text
    write(tmp_path / "shop", numbered_sessions([1]))
    assert form.send(owner).url == "/projects/shop/"


def test_strangers_leave_no_record(db):
    stranger = Client()
    form = fill(stranger.get("/sign-in/"), "Sign in", {"name": "ada", "password": "wrong"})
    for form.action in ("/sign-in/", "/tokens/", "/sign-out/", "/nowhere/"):
        form.send(stranger)
    assert not Submission.objects.exists()


def test_a_stale_settings_tab_saves_its_edit_and_keeps_the_pause_that_undo_set(owner, tmp_path):
    checkout = ingested(tmp_path / "shop", numbered_sessions(range(1, 15)))
    rotate_checkout(checkout, now=True)
    form = fill(owner.get("/projects/shop/settings/"), "Save settings", {"cadence": "7"})
    undo_rotation(Actor.shell(), checkout)
    assert "and kept: Rotate by itself is now off." in landing(owner, form.send(owner))
    assert Project.objects.values_list("cadence", "auto_rotate").get() == (7, False)


def test_a_clash_keeps_what_was_typed_and_a_second_save_replaces_only_that(owner):
    Project.objects.create(slug="shop")
    form = fill(owner.get("/projects/shop/settings/"), "Save settings", {"cadence": "7", "window": "8"})
    Project.objects.update(cadence=3, window=8, auto_commit=True, waves_in_git=False, session_files_kept=2)
    refused = form.send(owner)
    assert list(refused.context["form"].errors) == ["cadence"]
    fill(refused, "Save settings").send(owner)
    fields = ("cadence", "window", "auto_commit", "waves_in_git", "session_files_kept")
    assert Project.objects.values_list(*fields).get() == (7, 8, True, False, 2)


def test_a_stale_person_page_gives_back_neither_a_role_nor_approval(owner):
    shop, docs = (Project.objects.create(slug=slug) for slug in ("shop", "docs"))
    ada = person("ada", shop, Role.ADMIN, approves_team_memory=True)
    form = fill(owner.get(f"/people/{ada.pk}/"), "Save roles", {f"role-{docs.pk}": "reader"})
    team.set_role(Actor.shell(), ada, shop, None)
    team.set_approver(Actor.shell(), ada, False)
    assert "shop is now set to No access" in landing(owner, form.send(owner))
    assert list(ada.memberships.values_list("project__slug", "role")) == [("docs", Role.READER)]
    assert not User.objects.get(pk=ada.pk).approves_team_memory


def test_a_new_password_from_a_stale_tab_does_not_bring_the_old_name_back(db):
    set_password(ada := person("ada"), PASSWORD)
    client, new = client_of(ada), "nine loud cranes"
    form = fill(client.get("/account/"), "Save", {"current": PASSWORD, "password": new, "again": new})
    team.rename(ada, "countess")
    form.send(client)
    ada.refresh_from_db()
    assert (ada.username, ada.check_password(new)) == ("countess", True)


def test_restore_does_not_write_over_what_reached_the_disk_after_the_page_was_shown(owner, tmp_path):
    path = ".agents/sessions/001-work.md"
    first = ingested(tmp_path / "shop", numbered_sessions([1])).documents.get(path=path).revisions.get()
    root = ingested(tmp_path / "shop", {path: "Second.\n"}).root
    form = fill(owner.get(f"/projects/shop/documents/{path}?view=history&revision={first.pk}"), "Restore")
    write(root, {path: "Third, and longer.\n"})
    assert "001-work.md has changed since" in landing(owner, form.send(owner))
    assert (root / path).read_text() == "Third, and longer.\n"


def test_clicks_that_reach_two_processes_at_once_all_get_the_one_answer(hub):
    def browser(cookies):
        jar = CookieJar()
        for cookie in cookies:
            jar.set_cookie(cookie)
        return build_opener(HTTPCookieProcessor(jar))

    def click_at_once(jar, path, fields):
        page = build_opener(HTTPCookieProcessor(jar)).open(urljoin(first, path)).read().decode()
        fields["csrfmiddlewaretoken"] = re.search(r'csrfmiddlewaretoken" value="(\w+)', page)[1]
        servers = [first, second] * 3
        start = Barrier(len(servers))

        def click(server):
            opener = browser(jar)
            start.wait()
            return unescape(opener.open(urljoin(server, path), urlencode(fields).encode()).read().decode())

        with ThreadPoolExecutor(len(servers)) as pool:
            return list(pool.map(click, servers))

    invitation = re.search(r"/join/.*", hub.json("account", "invite", "ada")["link"])[0]
    with hub.serving() as first, hub.serving() as second:
        build_opener(HTTPCookieProcessor(owner := CookieJar())).open(first)
        made = click_at_once(owner, "/tokens/", {"name": "laptop", "all_projects": "on"})
        joined = click_at_once(
            CookieJar(), invitation, {"name": "ada", "password": PASSWORD, "again": PASSWORD}
        )

    assert len({TOKEN.search(page)[0] for page in made}) == 1
    assert all("You sign in as ada" in page and "Sign out" in page for page in joined)
    assert [len(each["tokens"]) for each in hub.json("account", "list")["people"]] == [1, 0]
