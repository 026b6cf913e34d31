import pytest
from playwright.sync_api import expect

from memoryhub.accounts.people import hub_owner
from memoryhub.distill.models import Citation
from memoryhub.jobs.worker import Listening
from memoryhub.search.indexing import refresh_index
from tests.conversations.machine import Machine, kept, parts_of
from tests.support.browser import assert_accessible
from tests.web.test_conversations import OVERVIEW, OWN, TIMELINE, address, long_talk

RULE = "Never use the zebra printer."


@pytest.fixture
def machine(page, sign_in, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMORYHUB_EMBEDDING_MODEL", "none")
    machine = Machine.at(tmp_path, monkeypatch)
    sign_in(hub_owner())
    return machine


def test_from_the_button_through_a_search_to_a_distilled_line(page, machine):
    talk = long_talk(machine, 40).person(RULE).agent("Noted.")
    page.goto(OVERVIEW)
    page.get_by_role("button", name="Keep my conversations").click()
    expect(page.get_by_text("Your conversations are being read")).to_be_visible()
    Listening().keep_news()
    expect(page.get_by_role("link", name="Question 0.")).to_be_visible()
    expect(page.get_by_text("being read")).to_have_count(0)

    page.goto("/search/?q=zebra")
    page.locator(".hit h2 a").click()
    expect(page.locator(".turn .marked")).to_have_text(RULE)
    expect(page.locator(".turn .marked")).to_be_in_viewport()

    page.keyboard.press("d")
    page.locator("#panel").get_by_role("button", name="Save").click()
    expect(page.locator(".turn .distilled")).to_have_text(RULE)
    citation = Citation.objects.get()
    assert parts_of(talk)[-1][citation.start_line - 1 : citation.end_line] == [RULE]

    talk.person("And more.")
    machine.keep()
    refresh_index()
    page.goto(f"{address(talk)}?part={kept(talk).parts}#L{citation.start_line}")
    expect(page.locator(".turn .distilled")).to_be_in_viewport()


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (375, "dark")])
def test_the_pages_are_accessible_and_fit(page, machine, width, scheme):
    talk = machine.talk().person("x" * 300).agent("## Plan\n\n- One\n\n```\n" + "y" * 300 + "\n```")
    for _ in range(3):
        talk.tool("Bash", {"command": "z" * 150})
    talk.tool("Bash", {"command": "make"}, error="No rule").compact().person("Go on.")
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)

    def check(*addresses):
        for each in addresses:
            page.goto(each)
            assert_accessible(page)
            assert page.evaluate("document.documentElement.scrollWidth") <= width, each

    check("/")
    machine.ask()
    one = address(talk)
    check(OVERVIEW, TIMELINE, OWN, OWN + "share/", one + "?lines=7-20", one + "?view=turns", one + "remove/")
