"""Adopt, Take in and Publish in Chromium."""

from playwright.sync_api import expect

from memoryhub.distill.entries.lifecycle import edit_entry
from tests.archive.rotating import run
from tests.distill.desk import draft, published, remember, rewrite
from tests.support.browser import assert_accessible


def test_a_corrected_line_is_followed_from_the_portfolio_to_the_file(blog, owner, page, sign_in):
    sign_in(owner.user)
    page.goto("/projects/blog/memory/adopt/")
    page.get_by_label("British English").check()
    page.get_by_role("button", name="Adopt the ticked items").click()
    rewrite(blog, "Posts are written in British English.", "Pictures are small.", "MEMORY.md")
    run("ingest")

    page.goto("/")
    assert_accessible(page)
    page.get_by_role("link", name="Adopted line corrected").click()
    page.get_by_role("link", name="Take the new wording").click()
    assert_accessible(page)
    page.get_by_role("button", name="Keep both").click()
    page.get_by_role("link", name="Publish…").click()
    page.get_by_role("button", name="Publish").click()
    expect(page.get_by_text("Published to 1 file.")).to_be_visible()
    assert published(blog, "MEMORY.md") == ["Fact: Posts are written in British English."]


def test_a_stale_take_in_is_refused_and_then_shows_all_three_sides(shop, owner, page, sign_in):
    entry = remember("Sign with HS256", shop)
    run("export")
    rewrite(shop, "HS256", "HS512")
    run("ingest")
    sign_in(owner.user)
    page.goto("/projects/shop/")
    assert_accessible(page)
    page.get_by_role("link", name="Publish…").click()
    page.get_by_role("link", name="Take in or overrule").click()
    expect(page.get_by_label("HS512")).to_be_checked()

    edit_entry(owner, entry, draft("Sign with RS256", shop), entry.version)
    page.get_by_role("button", name="Take in the ticked changes").click()
    expect(page.get_by_text(f"owner edited #{entry.pk}")).to_be_visible()
    expect(page.get_by_label("HS512")).not_to_be_checked()
    expect(page.locator(".sides .statement")).to_contain_text(["HS256", "RS256", "HS512"])
    assert_accessible(page)
