"""The entries to look at again, by keyboard."""

from playwright.sync_api import expect

from memoryhub.archive.models import Project
from memoryhub.distill.models import MemoryEntry, Status
from memoryhub.distill.review.ranking import refresh_desk
from tests.distill.desk import logs, remember
from tests.distill.test_in_browser import press
from tests.projects import ingested
from tests.support.browser import assert_accessible

PACKED, RAW = "Pack the nightly bundle with brotli.", "Upload the nightly bundle as it is."


def test_one_key_confirms_supersedes_or_retires(page, sign_in, live_server, owner, tmp_path):
    ingested(tmp_path / "shop", logs([PACKED, "We stopped using brotli."]))
    shop = Project.objects.get()
    texts = ["Squash commits.", "Never squash commits.", PACKED, "Indent with tabs.", "Indent with spaces."]
    squash, _, packed, tabs, _ = (remember(text, shop) for text in texts)
    sign_in(owner.user)
    page.goto(f"{live_server.url}/projects/shop/memory/")
    expect(page.get_by_text("still being read")).to_be_visible()
    refresh_desk()
    expect(page.get_by_text("still being read")).to_be_hidden(timeout=15_000)
    rows = page.locator(".look-again [data-row]")
    expect(rows).to_have_count(3)
    assert_accessible(page)

    press(page, "j", "x")
    expect(rows).to_have_count(2)
    assert MemoryEntry.objects.get(status=Status.RETIRED) == squash

    press(page, "s")
    page.locator("#entry-text").fill(RAW)
    page.keyboard.press("Enter")
    expect(rows).to_have_count(1)
    successor = MemoryEntry.objects.get(supersedes=packed)
    assert (successor.text, successor.citations.get().path) == (RAW, "memory/2026-02-02.md")

    rows.locator("[data-item]").focus()
    press(page, "c")
    expect(page.locator(".look-again")).to_have_count(0)
    assert tabs.confirmations.count() == 1
    assert MemoryEntry.objects.filter(status=Status.ACTIVE).count() == 4
