"""A repeated correction, from the inbox to an entry, in Chromium."""

from playwright.sync_api import expect

from memoryhub.accounts.people import hub_owner
from memoryhub.distill.models import MemoryEntry
from memoryhub.distill.review.ranking import refresh_desk
from tests.conversations.machine import Machine
from tests.distill.test_conversations import PNPM, say
from tests.distill.test_in_browser import entry_field, press
from tests.support.browser import assert_accessible


def test_a_repeated_correction_is_kept_by_keyboard(page, sign_in, db, tmp_path, monkeypatch):
    machine = Machine.at(tmp_path, monkeypatch)
    machine.ask()
    say(machine, *PNPM)
    refresh_desk()
    sign_in(hub_owner())
    page.goto("/review/")
    expect(page.locator(".passage")).to_contain_text("Recurs in 3 conversations")
    assert_accessible(page)
    press(page, "k")
    entry_field(page).fill("Install with pnpm.")
    expect(page.locator(".editor")).to_contain_text("Its source stays private")
    assert_accessible(page)
    press(page, "Enter")
    expect(page.locator(".batch")).to_contain_text("Kept")
    assert MemoryEntry.objects.get().citations.count() == 3
