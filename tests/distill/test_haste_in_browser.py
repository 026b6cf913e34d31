"""Two tabs, quick keys and double clicks, in Chromium."""

import pytest
from playwright.sync_api import expect

from memoryhub.distill.entries.lifecycle import edit_entry, propose_entry
from memoryhub.distill.models import MemoryEntry, Status
from memoryhub.distill.review.ranking import refresh_desk
from tests.distill.desk import DECISION, LESSON, draft, remember
from tests.distill.test_in_browser import entry_field, press


@pytest.fixture(autouse=True)
def _signed_in(sign_in, shop, owner):
    sign_in(owner.user)


def held_back(page, pattern):
    """Keep the next such request from the hub until its route is continued."""
    routes = []
    page.route(pattern, lambda route: routes.append(route), times=1)
    return routes


def release(page, routes):
    while not routes:
        page.wait_for_timeout(10)
    routes[0].continue_()


def test_a_draft_keeps_every_field_and_the_version_that_it_began_from(page, shop, blog, owner):
    entry = remember("Use HS256", shop)
    page.goto(f"/memory/{entry.pk}/")
    press(page, "e")
    entry_field(page).fill("Use RS256")
    page.get_by_text("The team", exact=True).click()
    press(page, "Escape")
    edit_entry(owner, entry, draft("Use ES256", shop, kind="rule"), 1)

    press(page, "e")
    expect(entry_field(page)).to_have_value("Use RS256")
    expect(page.get_by_label("The team")).to_be_checked()
    press(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("Its kind is now Rule. It now reads: “Use ES256”")
    assert MemoryEntry.objects.get().text == "Use ES256"
    entry_field(page)
    press(page, "Enter")
    expect(page.get_by_role("heading", name="Use RS256")).to_be_visible()
    assert MemoryEntry.objects.values_list("kind", "is_team").get() == ("rule", True)


def test_a_draft_outlives_another_form_and_a_change_of_scope(page, shop, owner):
    entry = remember("Use HS256", shop)
    page.goto(f"/memory/{entry.pk}/")
    press(page, "e")
    entry_field(page).fill("Use RS256")
    page.get_by_role("link", name="Supersede").click()
    expect(entry_field(page)).to_have_value("Use HS256")
    edit_entry(owner, entry, draft("Use HS256"), 1)
    press(page, "Escape", "e")
    expect(entry_field(page)).to_have_value("Use RS256")
    press(page, "Enter")
    expect(page.locator("#panel").get_by_role("alert")).to_contain_text("It is now for the team.")
    expect(page.get_by_label("The team")).to_be_checked()


def test_a_draft_can_be_discarded(page, shop):
    page.goto(f"/memory/{remember('Use HS256', shop).pk}/")
    press(page, "e")
    entry_field(page).fill("Use RS256")
    press(page, "Escape", "e")
    page.get_by_role("button", name="Discard it").click()
    expect(entry_field(page)).to_have_value("Use HS256")


@pytest.mark.parametrize(("word", "enters"), [("zebra", 1), ("crossing", 2)])
def test_enter_in_merge_answers_what_was_typed(page, shop, word, enters):
    remember("Mind the level crossing", shop)
    meant, _ = remember("Stop at the zebra crossing", shop), remember(LESSON.replace("twice", "late"), shop)
    refresh_desk()
    page.goto("/review/")
    press(page, "m")
    expect(page.locator(".similar").first).to_contain_text("webhook")
    page.keyboard.type(word)
    page.keyboard.press("Enter")
    if enters == 2:
        expect(page.locator(".similar")).to_have_count(2)
        assert not meant.citations.exists()
        press(page, "Enter")
    expect(page.locator(".toast")).to_contain_text(meant.text)
    assert MemoryEntry.objects.get(citations__isnull=False) == meant


@pytest.mark.parametrize("slow", ["**/distil/", "**/review/?*"])
def test_keys_straight_after_a_keep_wait_for_the_next_card(page, owner, slow):
    refresh_desk()
    page.goto("/review/")
    press(page, "k")
    expect(entry_field(page)).to_have_value(LESSON)
    routes = held_back(page, slow)
    with page.expect_request(slow):
        page.keyboard.press("Enter")
    page.keyboard.type("kslow")
    release(page, routes)
    expect(entry_field(page)).to_have_value(DECISION)
    assert [step.verdict for step in owner.user.steps.all()] == ["keep"]


@pytest.mark.parametrize("name", ["Approve", "Reject"])
def test_a_slow_double_click_acts_once(page, shop, owner, name):
    for text in ("Use tabs", "Use rust", "Use yarn"):
        propose_entry(owner, draft(text, shop))
    refresh_desk()
    page.goto("/memory/?show=proposed")
    box = page.get_by_role("button", name=name).first.bounding_box()
    page.mouse.click(box["x"] + 10, box["y"] + 10)
    expect(page.locator("[data-row]")).to_have_count(2)
    page.mouse.click(box["x"] + 11, box["y"] + 10)
    press(page, "Shift")
    assert MemoryEntry.objects.filter(status=Status.PROPOSED).count() == 2

    page.mouse.click(box["x"] + 30, box["y"] + 10)
    expect(page.locator("[data-row]")).to_have_count(1)


def test_a_key_that_is_held_down_acts_once(page, owner):
    refresh_desk()
    page.goto("/review/")
    page.keyboard.down("s")
    expect(page.locator(".passage")).to_contain_text(DECISION)
    page.keyboard.down("s")
    press(page, "Shift")
    assert owner.user.steps.count() == 1


def test_a_stale_row_says_what_changed_and_is_drawn_again(page, shop, owner):
    entry = remember("Use HS256", shop)
    page.goto("/projects/shop/memory/")
    edit_entry(owner, entry, draft("Use RS256", shop), 1)
    page.get_by_role("button", name="Retire").click()
    expect(page.locator(".toast")).to_contain_text("Nothing was changed")
    expect(page.locator("[data-row]")).to_contain_text("Use RS256")
    assert MemoryEntry.objects.get().status == Status.ACTIVE
