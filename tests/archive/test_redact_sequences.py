"""Redaction where it meets git, other spellings, earlier redactions and other projects."""

import json
from urllib.parse import quote

import pytest

from memoryhub.agents.operations.writing import archive_messages
from memoryhub.archive.recovery.verify import verify_project
from memoryhub.core.errors import UsageError
from memoryhub.projects.joining.plan import plan_join
from tests.archive.test_redact import (
    SECRET,
    SESSION,
    SHELL,
    holders_in_database,
    holders_on_disk,
    leaky_files,
    redacted,
)
from tests.in_git.past import NOTES, commit_on
from tests.projects import git, ingested, rotate_checkout, write

pytestmark = pytest.mark.django_db


@pytest.fixture
def root(tmp_path):
    return tmp_path / "shop"


@pytest.mark.parametrize("old_text", ["", "Edited in git.\n"])
def test_git_puts_a_named_file_back_beside_its_redacted_self(root, old_text):
    named, clean = f".agents/about-{SECRET}.md", ".agents/about-[redacted].md"
    commit_on(root, "2026-01-05", "Start", {named: "Named so.\n", NOTES: f"Use {SECRET}\n"})
    project = ingested(root).project
    redacted(project)
    git(root, "checkout", "-q", ".")
    ingested(root, {clean: "Named so.\nPrecious work.\n", named: f"Named so.\n{old_text}"})
    assert ("a content" in holders_in_database("Precious work"), holders_in_database()) == (True, set())

    assert (redacted(project).failures, holders_on_disk(root)) == ([], [])
    assert "Precious work" in (root / clean).read_text()
    assert len(holders_on_disk(root, "Edited in git")) == bool(old_text)


def test_a_title_that_came_from_the_file_s_name_goes(root):
    project = ingested(root, {".agents/sessions/002-zebra-quilt-9917x.md": "No heading.\n"}).project
    redacted(project, "zebra-quilt-9917x")
    assert holders_in_database("quilt") == set()


def test_it_goes_however_json_a_url_or_markdown_escaped_it(root):
    secret = 'pa"ss\\wo_rd/kestrel77é'
    notes = f"{quote(secret, safe='')}\n\n" + secret.replace("\\", "\\\\").replace("_", "\\_")
    project = ingested(root, {NOTES: notes}).project
    calls = [{"function": {"name": "login", "arguments": json.dumps({"with": secret})}}]
    used = [{"type": "tool_use", "input": {"with": secret}}]
    archive_messages(SHELL, project, [{"role": "assistant", "content": used, "tool_calls": calls}])
    redacted(project, secret)
    assert holders_in_database("kestrel77") == set()


def test_the_whole_is_redacted_after_a_part(root):
    project = ingested(root, {NOTES: f"Use {SECRET}-Xk29fjQ7 here.\n"}).project
    redacted(project)
    redacted(project, f"{SECRET}-Xk29fjQ7")
    assert ((root / NOTES).read_text(), holders_in_database("Xk29")) == ("Use [redacted] here.\n", set())


def test_it_stays_out_of_the_name_of_a_branch(root):
    commit_on(root, "2026-01-05", "Start", {NOTES: "Notes.\n"})
    git(root, "checkout", "-qb", f"fix/{SECRET}")
    redacted(ingested(root).project)
    ingested(root, {NOTES: "More.\n"})
    assert holders_in_database() == set()


def test_a_wave_that_git_put_back_is_named_for_what_it_is(root):
    commit_on(root, "2026-01-05", "Start", leaky_files())
    rotate_checkout(checkout := ingested(root), now=True)
    commit_on(root, "2026-01-06", "Rotate")
    redacted(checkout.project)
    git(root, "stash", "-qu")
    verified = verify_project(checkout.project)
    assert ({one.problem for one in verified.findings}, verified.is_damaged) == ({"redacted"}, False)

    write(root, {f".agents/backup/{checkout.project.waves.get().name}/extra.md": "Extra.\n"})
    assert verify_project(checkout.project).is_damaged


def test_a_project_that_holds_it_is_not_joined_until_it_is_redacted(root, tmp_path):
    shop, old = (ingested(each, {SESSION: f"Use {SECRET}\n"}).project for each in (root, tmp_path / "old"))
    redacted(shop)
    for pair in ((old, shop), (shop, old)):
        with pytest.raises(UsageError, match="old holds a text that was redacted in shop"):
            plan_join(SHELL, *pair)
    redacted(old)
    assert plan_join(SHELL, old, shop).moves
