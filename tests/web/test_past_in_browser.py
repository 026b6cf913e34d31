from memoryhub.archive.models import Commit
from memoryhub.distill.review.ranking import refresh_desk
from tests.archive.test_redact import SECRET, SESSION, holders_on_disk, leaky_files
from tests.in_git.past import DROPPED, with_a_past
from tests.projects import ingested
from tests.support.browser import assert_accessible
from tests.web.browsing import person


def test_the_overview_reads_the_history_and_leads_to_what_was_dropped(
    page, sign_in, live_server, tmp_path, monkeypatch
):
    with_a_past(tmp_path / "shop")
    ingested(tmp_path / "shop")
    monkeypatch.setattr("memoryhub.folders.past_reading.MAX_COMMITS_A_BATCH", 1)
    monkeypatch.setattr("memoryhub.web.pages.past.READING_SECONDS", 0)
    sign_in(person("owner", is_owner=True))
    page.goto(f"{live_server.url}/projects/shop/")
    page.get_by_role("button", name="Read the history").click()
    page.get_by_role("link", name="Dropped text").click()
    assert Commit.objects.count() == 4
    while page.get_by_text("being brought up to date").is_visible() or not page.locator(".hits").count():
        refresh_desk()
        page.wait_for_timeout(300)
    page.get_by_role("link", name="Distil").first.click()
    page.locator(".editor").get_by_text(DROPPED).first.wait_for()
    page.keyboard.press("Escape")
    assert_accessible(page)


def test_an_admin_redacts_a_selection(page, sign_in, live_server, tmp_path):
    root = ingested(tmp_path / "shop", leaky_files()).root
    sign_in(person("owner", is_owner=True))
    page.goto(f"{live_server.url}/projects/shop/documents/{SESSION}")
    select = """({firstChild: node}, text) => {
        const start = node.data.indexOf(text);
        getSelection().setBaseAndExtent(node, start, node, start + text.length);
    }"""
    page.get_by_text("The gate opens").evaluate(select, SECRET)
    page.get_by_role("button", name="Redact…").click()
    page.get_by_text("Where it stands").wait_for()
    assert SECRET not in page.url
    assert_accessible(page)
    page.get_by_role("button", name="Redact for good").click()
    page.get_by_role("heading", name="Redacted").wait_for()
    assert holders_on_disk(root) == []
