"""Due reviews, files that are gone and clashing proposals, with the folder on a teammate's machine."""

from memoryhub.archive.models import Project
from tests.agents.test_mcp import converse
from tests.distill.desk import remember
from tests.distill.test_recheck import HS256, RS256, SEED, doubts
from tests.distill.test_reminders import added_days_ago
from tests.projects import commit_all, numbered_sessions, write

SHOP = numbered_sessions(range(1, 4))


def test_sync_in_cron_mentions_a_due_review_once_and_close_always(ana):
    ana.shell.run("sync", root := ana.clone(SHOP))
    added_days_ago(8)
    link = f"{ana.connection.url}/review/?project=shop"
    assert link in ana.shell.run("sync", "--rotate").stdout
    assert link not in ana.shell.run("sync", "--rotate").stdout
    assert link in ana.shell.run("close", root, status=None).stdout


def test_the_primary_checkout_reports_a_file_that_is_gone(ana):
    commit_all(root := ana.clone(SHOP | {"scripts/seed.sh": ""}))
    ana.sync(root)
    remember(SEED, Project.objects.get())
    ana.sync(root)
    assert doubts() == {}
    (root / "scripts/seed.sh").unlink()
    commit_all(root)
    ana.sync(root)
    assert doubts() == {SEED: ["file-gone"]}
    ana.sync(write(root, {"scripts/seed.sh": ""}))
    assert doubts() == {}


def test_a_teammates_agent_is_told_what_its_proposal_clashes_with(ana):
    ana.sync(root := ana.clone(SHOP))
    entry = remember(RS256, Project.objects.get())

    async def talk(client, call):
        answer = await call("memory_propose", {"text": HS256})
        assert f"entry #{entry.pk} says something else about the same thing: {RS256}" in answer

    converse(ana.shell, root, talk)
