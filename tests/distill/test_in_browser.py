"""The desk in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from memoryhub.archive.models import Project
from memoryhub.distill.entries.lifecycle import propose_entry
from memoryhub.distill.models import MemoryEntry, Status
from memoryhub.distill.review.ranking import refresh_desk
from tests.archive.rotating import run
from tests.distill.desk import (
    DECISION,
    FIRST,
    LESSON,
    MEMORY,
    TELLINGS,
    draft,
    lines,
    logs,
    remember,
    root_of,
)
from tests.projects import ingested, rotate_checkout
from tests.support.browser import assert_accessible


def press(page, *keys):
    for key in keys:
        page.wait_for_load_state()
        expect(page.locator(".htmx-request, .htmx-settling")).to_have_count(0)
        page.keyboard.press(key)


def go(page, *keys):
    with page.expect_navigation():
        press(page, *keys)
    page.wait_for_load_state()


def tab_to(page, target, key="Tab"):
    for _ in range(80):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press(key)
    raise AssertionError(f"The keyboard does not reach {target}")


def follow(page, name):
    tab_to(page, page.get_by_role("link", name=name).first)
    go(page, "Enter")


def entry_field(page):
    field = page.get_by_label("What should agents remember?")
    expect(field).to_be_focused()
    return field


def test_by_keyboard_from_a_batch_through_a_cold_wave_to_two_files_and_back(page, sign_in, shop, blog, owner):
    Project.objects.update(window=1)
    rotate_checkout(Project.objects.get(pk=shop.pk).checkouts.get(), now=True)
    refresh_desk()
    sign_in(owner.user)
    page.goto("/")

    go(page, "g", "r")
    passage, progress = page.locator(".passage"), page.locator(".batch")
    expect(passage).to_contain_text(LESSON)
    assert_accessible(page)
    press(page, "s")
    expect(passage).to_contain_text(DECISION)
    press(page, "u")
    expect(passage).to_contain_text(LESSON)
    press(page, "l")
    expect(passage).to_contain_text(DECISION)
    press(page, "k")
    expect(entry_field(page)).to_have_value(DECISION)
    assert_accessible(page)
    press(page, "Enter")
    expect(progress).to_contain_text("3 of 10")
    press(page, "m")
    page.get_by_label("Find an entry").press_sequentially("cent")
    expect(page.get_by_role("button", name="Add as a source")).to_be_visible()
    assert_accessible(page)
    press(page, "Enter")
    for number in range(4, 11):
        expect(progress).to_contain_text(f"{number} of 10")
        press(page, "s")
    expect(page.get_by_text("1 kept")).to_be_visible()
    assert_accessible(page)

    follow(page, "shop")
    go(page, "g", "w")
    follow(page, shop.waves.get().name)
    follow(page, "001-work.md")
    press(page, "d", "ArrowDown", "ArrowDown", "d")
    expect(entry_field(page)).to_have_value(LESSON)
    press(page, "Control+a")
    page.keyboard.type("Webhook handlers are idempotent.")
    press(page, "Tab", "Tab", "ArrowRight")
    expect(page.get_by_label("The team")).to_be_checked()
    press(page, "Enter")
    expect(page.locator(".distilled")).to_have_text(LESSON)

    go(page, "g", "m")
    go(page, "Shift+P")
    expect(page.get_by_text("Webhook handlers")).to_have_count(2)
    assert_accessible(page)
    go(page, "Shift+P")
    for file in (root_of(shop) / MEMORY, root_of(blog) / "MEMORY.md"):
        assert "- Rule: Webhook handlers are idempotent.\n" in file.read_text()

    go(page, "g", "m")
    go(page, "j", "Enter")
    expect(page.get_by_text(shop.waves.get().name)).to_be_visible()
    assert_accessible(page)
    go(page, "j", "Enter")
    expect(page.locator(".marked")).to_contain_text([LESSON])


def test_a_selection_is_distilled_and_escape_keeps_what_was_typed(page, sign_in, shop, owner):
    remember("Keep prices in cents", shop)
    sign_in(owner.user)
    page.goto("/projects/shop/sessions/2/")
    page.get_by_text(DECISION).select_text()
    press(page, "d")
    entry_field(page).fill("Prices are kept in whole cents")
    expect(page.get_by_role("button", name="Supersede")).to_be_visible()
    assert_accessible(page)
    press(page, "Escape")
    page.get_by_text(DECISION).select_text()
    press(page, "d")
    expect(entry_field(page)).to_have_value("Prices are kept in whole cents")
    page.get_by_role("button", name="Supersede").click()
    expect(page.get_by_role("link", name=re.compile("Distilled: Prices"))).to_be_visible()
    assert MemoryEntry.objects.get(status=Status.ACTIVE).citations.get().start_line == 3


def test_a_selection_keeps_its_code_spans(page, sign_in, shop, owner):
    ingested(root_of(shop), {FIRST: "# Session 1\n\n`@Disabled` marks a **flaky** test with `why`\n"})
    sign_in(owner.user)
    page.goto("/projects/shop/sessions/1/")
    page.get_by_text("test with").select_text()
    press(page, "d")
    expect(entry_field(page)).to_have_value("`@Disabled` marks a flaky test with `why`")
    expect(page.locator(".picked")).to_have_text("@Disabled marks a flaky test with why")


def test_typing_before_the_panel_arrives_skips_nothing(page, sign_in, shop, owner):
    sign_in(owner.user)
    refresh_desk()
    page.goto("/review/")
    delayed = []
    page.route("**/distil/?*", lambda route: delayed.append(route))
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    with page.expect_request("**/distil/?*"):
        press(page, "k")
    page.keyboard.type("slow")
    delayed[0].continue_()
    entry_field(page)
    assert [url for url in asked if "/review/" in url] == []


def test_a_search_result_is_distilled_where_it_stands(page, sign_in, shop, owner):
    sign_in(owner.user)
    page.goto("/search/?q=webhook+idempotent")
    press(page, "Escape", "j", "d")
    expect(entry_field(page)).to_have_value(LESSON)
    press(page, "Enter")
    expect(page.get_by_role("link", name=f"Distilled: {LESSON}")).to_be_visible()
    assert MemoryEntry.objects.get().citations.get().path == FIRST

    page.goto("/search/?q=prices+cents")
    page.get_by_role("button", name="Distil").click()
    page.get_by_role("link", name="floats drifted").click()
    expect(entry_field(page)).to_have_value(DECISION)


@pytest.mark.parametrize("width", [864, 940, 1023, 1024, 1279, 1280])
def test_the_panel_leaves_the_page_in_sight(page, sign_in, shop, owner, width):
    sign_in(owner.user)
    page.set_viewport_size({"width": width, "height": 800})
    refresh_desk()
    page.goto("/review/")
    page.get_by_role("link", name="Keep").click()
    entry_field(page)
    main = page.locator("main").bounding_box()
    assert 380 < main["width"] <= page.locator("#panel").bounding_box()["x"] - main["x"]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    press(page, "Escape")
    expect(page.get_by_role("navigation", name="Main")).to_be_visible()


def test_in_the_inbox_undo_takes_back_the_latest_step_not_the_toast_s(page, sign_in, shop, owner):
    sign_in(owner.user)
    page.set_viewport_size({"width": 1100, "height": 800})
    refresh_desk()
    page.goto("/review/")
    press(page, "d", "ArrowDown", "ArrowDown", "d")
    entry_field(page)
    passage = page.locator(".passage").bounding_box()
    assert passage["x"] + passage["width"] <= page.locator("#panel").bounding_box()["x"]
    entry_field(page).fill("Kept on the side")
    press(page, "Enter")
    expect(page.locator(".passage")).to_contain_text(DECISION)
    press(page, "s")
    expect(page.locator(".passage")).not_to_contain_text(DECISION)
    press(page, "u")
    expect(page.locator(".passage")).to_contain_text(DECISION)
    assert MemoryEntry.objects.count() == 1


def test_the_other_pages_are_accessible_in_the_dark_and_fit_a_phone(page, sign_in, shop, blog, owner):
    ingested(root_of(blog), logs(TELLINGS))
    entry = remember("Use `RS256`", sources=[lines(shop, FIRST)])
    propose_entry(owner, draft("Use tabs", shop))
    run("export")
    file = root_of(shop) / MEMORY
    file.write_text(file.read_text().replace("RS256", "ES256"))
    refresh_desk()
    sign_in(owner.user)
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 390, "height": 844})
    for url in [
        "/review/",
        "/review/?show=noise",
        "/themes/",
        "/memory/?show=proposed",
        f"/memory/{entry.pk}/edit/",
        "/publish/",
        *(f"/projects/blog/memory/{rest}" for rest in ("", "adopt/", "loaded/")),
        f"/projects/shop/memory/block/?checkout={shop.checkouts.get().pk}&path={MEMORY}",
    ]:
        assert page.goto(url).ok
        assert_accessible(page)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), url
