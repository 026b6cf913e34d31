"""Double clicks, reloads and second tabs, as Chromium makes them."""

from threading import Event

import pytest
from playwright.sync_api import expect

from memoryhub.accounts.links import is_open
from memoryhub.accounts.models import Token
from memoryhub.accounts.submissions import SentForm
from memoryhub.accounts.tokens import is_live
from memoryhub.archive import team
from memoryhub.archive.access import Actor
from memoryhub.archive.models import Project
from tests.support.browser import TIMEOUT_MILLISECONDS, assert_accessible
from tests.web.browsing import person

pytestmark = pytest.mark.django_db(transaction=True)

PASSWORD = "seven quiet herons"


@pytest.fixture
def double_click(page, monkeypatch):
    """Clicks again while the hub holds back its first answer, which the browser then drops."""
    arrivals, second_has_come = [], Event()
    claim, keep = SentForm.claim_or_await, SentForm.keep_answer

    def note_arrival(form):
        arrivals.append(form)
        if arrivals[1:]:
            second_has_come.set()
        return claim(form)

    def hold_answer(form, answer):
        page_may_click.set()
        second_has_come.wait(TIMEOUT_MILLISECONDS / 1000)
        keep(form, answer)

    def double_click(name):
        monkeypatch.setattr(SentForm, "claim_or_await", note_arrival)
        monkeypatch.setattr(SentForm, "keep_answer", hold_answer)
        box = page.get_by_role("button", name=name, exact=True).bounding_box()
        page.mouse.click(box["x"] + 5, box["y"] + 5)
        assert page_may_click.wait(TIMEOUT_MILLISECONDS / 1000)
        page.mouse.click(box["x"] + 5, box["y"] + 5)
        assert second_has_come.wait(TIMEOUT_MILLISECONDS / 1000)

    page_may_click = Event()
    return double_click


def test_a_double_click_on_make_token_shows_the_one_token(page, sign_in, double_click):
    sign_in(person("ada"))
    page.goto("/tokens/")
    page.get_by_label("Name").fill("laptop")
    page.get_by_label("All my projects").check()
    double_click("Make token")
    assert is_live(page.locator("#token").inner_text())
    assert Token.objects.count() == 1


def test_a_double_click_on_join_signs_in(page, double_click):
    page.goto(team.invite(Actor.shell(), "ada", {})[1])
    page.get_by_label("New password", exact=True).fill(PASSWORD)
    page.get_by_label("New password again").fill(PASSWORD)
    double_click("Join")
    expect(page.get_by_role("status")).to_contain_text("You sign in as ada")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def test_reloading_a_reset_link_shows_it_again_while_it_works(page, sign_in, live_server):
    sign_in(person("owner", is_owner=True))
    page.goto(f"/people/{(ada := person('ada')).pk}/")
    page.get_by_role("button", name="Make a reset link").click()
    link = page.locator("#link").inner_text()
    page.reload()
    expect(page.locator("#link")).to_have_text(link)
    assert is_open(link.removeprefix(live_server.url))

    team.deactivate(Actor.shell(), ada)
    page.reload()
    expect(page.get_by_role("status")).to_contain_text("had been sent already")
    expect(page.locator(".page-header")).to_contain_text("Deactivated")


def test_a_second_tab_keeps_what_was_typed_and_says_what_changed(page, sign_in):
    sign_in(person("owner", is_owner=True))
    Project.objects.create(slug="shop")
    tabs = {"3": page.context.new_page(), "7": page}
    for cadence, tab in tabs.items():
        tab.goto("/projects/shop/settings/")
        tab.get_by_label("Cadence").fill(cadence)
    for tab in tabs.values():
        with tab.expect_navigation():
            tab.get_by_role("button", name="Save settings").click()
    expect(page.locator(".field-error")).to_contain_text("Cadence is now 3")
    expect(page.get_by_label("Cadence")).to_have_value("7")
    assert_accessible(page)
    assert Project.objects.get().cadence == 3
