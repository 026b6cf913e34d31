"""`project` and `forget` as they are typed, and the Settings page where it shares their work."""

import json
import shutil
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from memoryhub.agents.operations.writing import archive_messages
from memoryhub.archive.access import Actor
from memoryhub.archive.models import Checkout, Project
from memoryhub.archive.project_settings import SETTINGS, values_of
from memoryhub.distill.entries.lifecycle import propose_entry
from memoryhub.distill.models import Citation, MemoryEntry
from tests.distill.desk import FIRST, SHOP, draft, lines, remember
from tests.projects import ingested, write
from tests.web.browsing import owner_client

pytestmark = pytest.mark.django_db

CLONE = SHOP | {".git/config": '[remote "origin"]\n\turl = git@example.org:team/shop.git\n'}


@pytest.fixture
def run(monkeypatch):
    monkeypatch.setattr("memoryhub.management.base.ensure_database", lambda: None)

    def run(*arguments, answer=""):
        monkeypatch.setattr("sys.stdin", StringIO(answer))
        call_command(*map(str, arguments), stdout=(out := StringIO()), stderr=out)
        return out.getvalue()

    return run


@pytest.fixture
def shop(tmp_path):
    return ingested(tmp_path / "shop", CLONE)


def primary_path():
    return Checkout.objects.get(is_primary=True, project__slug="shop").path


def test_a_rename_takes_evicted_messages_along_and_frees_the_name(run, shop, tmp_path):
    messages = [{"role": "user", "content": "Hello."}]
    archive_messages(Actor.shell(), shop.project, messages)
    assert "Renamed shop to boutique-été" in run("project", "rename", shop.path, "boutique-été")

    renamed, namesake = Project.objects.get(), ingested(tmp_path / "other/shop", SHOP).project
    for project in (renamed, namesake):
        archive_messages(Actor.shell(), project, messages, "Again")
    counts = [each.documents.filter(path__contains="evicted").count() for each in (renamed, namesake)]
    assert (namesake.slug, counts, renamed.checkouts.count()) == ("shop", [2, 1], 2)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("My Shop", "Try my-shop"),
        ("a/b", "lower-case"),
        ("..", "lower-case"),
        ("", "lower-case"),
        ("a\udcff", "lower-case"),
        ("a" * 101, "at most 100"),
        ("shop", "already"),
        ("blog", "join them"),
    ],
    ids=ascii,
)
def test_a_wrong_name_is_refused(run, shop, tmp_path, name, message):
    ingested(tmp_path / "blog", SHOP)
    with pytest.raises(CommandError, match=message):
        run("project", "rename", "shop", name)


def test_the_page_renames(shop):
    owner = owner_client()
    assert "Try a-b" in owner.post("/projects/shop/settings/rename/", {"slug": "A b"}, follow=True).text
    assert owner.post("/projects/shop/settings/rename/", {"slug": "mall"}).url == "/projects/mall/settings/"


def test_settings_are_listed_and_changed(run, shop):
    assert len(run("project", "set", "shop").splitlines()) == len(SETTINGS)
    run("project", "set", "shop", "auto-commit=YES", "waves_in_git=off", "rotation-branches=main release/*")
    run("project", "set", "shop", "session_files_kept", "3")
    listed = json.loads(run("project", "set", "shop", "--json"))
    assert listed["settings"] == values_of(Project()) | {
        "auto_commit": True,
        "waves_in_git": False,
        "rotation_branches": "main, release/*",
        "session_files_kept": 3,
    }
    run("project", "set", "shop", "session_files_kept=", "rotation_branches=")
    assert Project.objects.values_list("session_files_kept", "rotation_branches").get() == (None, "")


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ("window=0", "window: .*1"),
        ("window=", "required"),
        ("window=ten", "whole number"),
        ("auto_commit=maybe", "on or off"),
        ("time_zone=Mars/Olympus", "Europe/Paris"),
        ("rotation_branches=a..b", "No branch"),
        ("rotation_branches=a\udcff", "No branch"),
        ("windw=3", "Did you mean window"),
        ("slug=mall", "no setting"),
        ("cadence=4", "twice"),
        ("window", "not NAME=VALUE"),
    ],
    ids=ascii,
)
def test_one_wrong_setting_changes_none(run, shop, wrong, message):
    with pytest.raises(CommandError, match=message):
        run("project", "set", "shop", "cadence=3", wrong)
    assert values_of(Project.objects.get()) == values_of(Project())


def test_a_form_in_a_second_tab_reverts_nothing(run, shop):
    owner, url = owner_client(), "/projects/shop/settings/"
    context = owner.get(url).context
    form = {field.name: field.value() for field in context["form"] if field.value() not in (None, False)}
    form |= {"shown": context["shown"], "cadence": 7}
    del form["team_memory"]
    run("project", "set", "shop", "window=4", "auto_rotate=off", "auto_commit=on")

    again = owner.post(url, form | {"cadence": 0}).context
    form = {field.name: field.value() for field in again["form"] if field.value() not in (None, False)}
    owner.post(url, form | {"shown": again["shown"], "cadence": 7})

    theirs = {"window": 4, "auto_rotate": False, "auto_commit": True}
    ours = {"cadence": 7, "team_memory": False}
    assert values_of(Project.objects.get()) == values_of(Project()) | theirs | ours


def test_a_new_clone_becomes_primary_and_the_old_folder_is_dropped(run, shop, tmp_path):
    clone = write(tmp_path / "clone", CLONE)
    shutil.rmtree(shop.path)
    assert f"{clone} is the primary checkout of shop" in run("project", "primary", clone)
    assert run("project", "primary", "shop") == f"{clone}  (primary)\n{shop.path}  (gone)\n"
    assert "cannot rotate" in run("project", "primary", shop.path)

    assert f"{clone} is the primary checkout of shop" in run("project", "drop", "shop", f"{shop.path}/")
    assert "And 1 dropped" in run("project", "primary", "shop")
    run("restore", shop.path, tmp_path / "back")
    assert (tmp_path / "back" / FIRST).read_text() == SHOP[FIRST]
    with pytest.raises(CommandError, match="dropped from shop already"):
        run("project", "drop", shop.path)


def test_a_folder_without_the_remote_needs_its_project_named(run, shop, tmp_path):
    copy = write(tmp_path / "copy", SHOP)
    with pytest.raises(CommandError, match="project primary PROJECT"):
        run("project", "primary", copy)
    assert Project.objects.count() == 1
    run("project", "primary", "shop", copy)
    assert primary_path() == str(copy)


def test_a_checkout_is_named_exactly(run, shop, tmp_path):
    blog = ingested(tmp_path / "blog", SHOP)
    shop.project.checkouts.create(machine="ana@laptop", path="/code/shop")
    for arguments, message in [
        (["primary", "shop", blog.path], "project join blog shop"),
        (["drop", tmp_path], f"Did you mean {blog.path}"),
        (["drop", shop.root / ".agents"], "No checkout is registered"),
        (["drop", "shop"], "Name one of its checkouts"),
        (["drop", ""], "No checkout is registered"),
    ]:
        with pytest.raises(CommandError, match=message):
            run("project", *arguments)
    run("project", "primary", "ana@laptop:/code/shop")
    assert primary_path() == "/code/shop"
    assert "sync --forget /code/shop` on ana@laptop" in run("project", "drop", "ana@laptop:/code/shop")
    assert primary_path() == shop.path


def test_join_asks_first(run, shop, tmp_path):
    ingested(tmp_path / "copy", SHOP)
    with pytest.raises(CommandError, match="Nothing was joined"):
        run("project", "join", "copy", "shop")
    assert "Who will see more:\n  Nobody." in run("project", "join", "copy", "shop", answer="y\n")
    assert Project.objects.get().checkouts.count() == 2


def test_forget_counts_the_entries_that_it_takes(run, shop, tmp_path):
    shop, blog, wiki = shop.project, *(ingested(tmp_path / name, SHOP).project for name in ("blog", "wiki"))
    cited = {"sources": [lines(shop, FIRST)]}
    remember("Only here.", shop, **cited)
    propose_entry(Actor.shell(), draft("Perhaps.", shop))
    remember("In both that go.", shop, blog, **cited)
    staying = {remember("Shared with the wiki.", shop, wiki, **cited), remember("For the team.", **cited)}

    said = run("forget", "shop", "blog", answer="y\n")

    for expected in [
        "shop: 6 documents with their revisions, 0 waves, 2 entries (1 proposed, 1 active). "
        "Other projects keep 1 entry that they share with it. Entries that stay lose 2 citations of it.",
        "blog: 6 documents with their revisions, 0 waves, 1 entry (1 active).",
    ]:
        assert said.count(expected) == 2, said
    assert (set(MemoryEntry.objects.all()), Citation.objects.count()) == (staying, 0)
    assert "1 entry (1 active)" in run("forget", "wiki", "--yes")
