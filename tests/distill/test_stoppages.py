"""A project that has stopped getting memory is flagged where people look, before any export has run."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from memoryhub.archive.models import Project
from memoryhub.distill.export.take_in import decision_on, release_block
from tests.archive.rotating import run
from tests.distill.desk import BLOG, MEMORY, remember, rewrite, root_of
from tests.projects import ingested
from tests.web.browsing import client_of


def told(owner):
    status, client = run("status", "shop").out, client_of(owner.user)
    return client.get("/").text, client.get("/projects/shop/").text, status


def test_an_edited_block_is_flagged_once_until_it_is_decided(shop, owner):
    remember("Use HS256", shop)
    run("export")
    rewrite(shop, "HS256", "RS256")
    for _ in ("before cron", "after"):
        portfolio, overview, status = told(owner)
        assert "Memory block on hold" in portfolio
        assert overview.count("its memory block was edited") == status.count("block was edited") == 1
        run("rotate")
    seen = decision_on(owner, shop.documents.get(path=MEMORY))
    release_block(owner, seen.document, seen.stamp)
    assert not any("was edited" in text or "on hold" in text for text in told(owner))


def test_a_block_that_the_budget_empties_is_flagged_until_it_is_raised(shop, owner):
    remember("Use RS256", shop)
    ingested(root_of(shop), {MEMORY: "Mine.\n" * 3_400})
    portfolio, overview, status = told(owner)
    assert "Memory over budget" in portfolio
    assert all("agents do not get 1 entry" in text for text in (overview, status))
    Project.objects.update(memory_max_bytes=30_000)
    assert not any("over budget" in text or "do not get" in text for text in told(owner))


def test_while_nothing_changes_the_portfolio_asks_no_more_for_more_projects(shop, owner, tmp_path):
    def cost():
        client.get("/")
        with CaptureQueriesContext(connection) as queries:
            client.get("/")
        return len(queries)

    client = client_of(owner.user)
    remember("Use RS256")
    before = cost()
    for name in "abc":
        ingested(tmp_path / name, BLOG)
    assert cost() == before


def test_the_pages_say_what_else_publishes(shop, owner):
    client = client_of(owner.user)
    run("rotate")
    remember("Use RS256", shop)
    for url in ("/projects/shop/memory/", "/projects/shop/memory/publish/"):
        assert "without asking: cron last ran" in client.get(url).text
    shop.checkouts.update(machine="ana@laptop", user=owner.user)
    assert "ana@laptop writes active entries at its next" in client.get("/projects/shop/memory/publish/").text
