import re

from playwright.sync_api import expect

from memoryhub.accounts.models import User
from tests.projects import ingested
from tests.support.browser import assert_accessible


def test_search_as_you_type(page, sign_in, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMORYHUB_EMBEDDING_MODEL", "none")
    note = "## Queue\n\nChose the walrus queue.\n"
    ingested(tmp_path, {"memory/2026-03-13.md": note, ".agents/backup/first/001-queue.md": note})
    sign_in(User.objects.create(username="owner", is_owner=True))
    page.goto("/search/")
    page.keyboard.type("walr")
    expect(page.locator("mark")).to_have_text("walrus")
    expect(page).to_have_url(re.compile(r"/search/\?q=walr$"))
    page.get_by_text("Also appears in 1 other file").click()
    assert_accessible(page)

    page.get_by_label("Wave").select_option("first")
    expect(page.locator(".hit-facts")).to_contain_text("001-queue.md")
    expect(page.get_by_label("Wave")).to_have_value("first")
    page.get_by_label("Words or a question").press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(r"/waves/first/files/001-queue.md\?lines=1-3#L1$"))
    page.go_back()
    expect(page.get_by_label("Words or a question")).to_have_value("walr")
    expect(page.locator(".hit-facts")).to_contain_text("001-queue.md")


def test_what_was_said_later_follows_the_results_as_you_type(page, sign_in, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMORYHUB_EMBEDDING_MODEL", "none")
    told = {
        "memory/2026-03-13.md": "Chose the walrus queue.\n",
        "memory/2026-03-20.md": "We dropped walrus.\n",
    }
    ingested(tmp_path, told)
    sign_in(User.objects.create(username="owner", is_owner=True))
    page.goto("/search/")
    page.keyboard.type("walrus")
    expect(page.locator(".evidence")).to_contain_text("We dropped walrus.")
    page.get_by_label("Order").select_option("date")
    expect(page).to_have_url(re.compile(r"\?q=walrus&sort=date$"))
    expect(page.locator(".hit-facts").first).to_contain_text("20 Mar 2026")
    expect(page.locator(".hit").last.locator(".evidence")).to_be_visible()
    assert_accessible(page)


def test_exact_search_shows_every_line_and_waits_for_enter_on_one_letter(page, sign_in, tmp_path):
    ingested(tmp_path, {"memory/2026-03-13.md": "A walrus came by.\n" * 6})
    sign_in(User.objects.create(username="owner", is_owner=True))
    page.goto("/search/")
    expect(page.get_by_label("Ignore case")).to_be_hidden()
    page.goto("/search/?exact=1")
    asked = []
    page.on("request", lambda request: asked.append(request.url.partition("?")[2]))
    page.clock.install()
    page.keyboard.type("W")
    page.clock.run_for(1_000)
    page.keyboard.press("Enter")
    expect(page.locator("#results")).to_contain_text("Nothing matches")
    assert asked.count("q=W&exact=1") == 1
    page.get_by_label("Ignore case").check()
    expect(page.locator("#results")).to_contain_text("6 lines in 1 file")
    expect(page.locator(".hit-line mark")).to_have_count(6)
    assert_accessible(page)
