"""A folder without a git remote, and the commands that the Tokens page gives for it."""

import re
import shlex
from html import unescape

import pytest

from memoryhub.archive.models import Project, Role
from tests.projects import numbered_sessions, write
from tests.web.browsing import client_of

SHOP = numbered_sessions(range(1, 4))


@pytest.fixture
def shop(ana, ben):
    ana.sync(write(ana.home / "shop", SHOP))
    ben.join(Role.CURATOR)


def commands_for(laptop, **reach):
    page = client_of(laptop.user).post("/tokens/", {"name": "desk", "can_write": "on"} | reach).text
    found = re.findall(r"memoryhub (sync [^<\"]*)</pre>", page)
    return [shlex.split(unescape(command)) for command in found]


def checkouts():
    return {project.slug: project.checkouts.count() for project in Project.objects.all()}


@pytest.mark.parametrize(
    ("folder", "files"), [("shop", numbered_sessions([9], "other")), ("renamed", SHOP)], ids=["name", "files"]
)
def test_the_pages_command_starts_no_duplicate_and_its_next_one_joins(shop, ben, folder, files):
    root = write(ben.home / folder, files)
    general, named = commands_for(ben, all_projects="on")
    assert "pass --project shop" in ben.shell.run(*general, cwd=root, status=1).stderr
    assert checkouts() == {"shop": 1}
    ben.shell.run(*named, cwd=root)
    ben.shell.run(*general, cwd=root)
    assert checkouts() == {"shop": 2}


def test_the_command_of_a_token_for_one_project_names_it(shop, ben):
    [command] = commands_for(ben, projects="shop")
    ben.shell.run(*command, cwd=write(ben.home / "anything", SHOP))
    assert checkouts() == {"shop": 2}


def test_other_work_a_new_name_and_a_script_still_start_projects(shop, ben):
    ben.shell.run("sync", "--no-copies", write(ben.home / "blog", numbered_sessions([1], "posts")))
    fork = write(ben.home / "fork", SHOP)
    assert "copy of shop" in ben.shell.run("sync", "--no-copies", "--project", "Shop", fork, status=1).stderr
    ben.shell.run("sync", "--no-copies", "--project", "second", fork)
    ben.shell.run("sync", write(ben.home / "third", SHOP))
    assert list(checkouts()) == ["blog", "second", "shop", "third"]


def test_no_project_is_named_to_someone_who_cannot_read_it(shop, laptop):
    eve = laptop("eve")
    assert "shop" not in eve.shell.run("sync", "--no-copies", write(eve.home / "mine", SHOP)).stdout
    assert checkouts() == {"mine": 1, "shop": 1}


@pytest.mark.parametrize(
    ("name", "hint"), [("My Shop", "mean my-shop?"), ("code/shop/", "mean shop?"), ("!", "_.")]
)
def test_a_bad_project_name_is_explained_in_words(ana, name, hint):
    root = write(ana.home / "shop", SHOP)
    assert ana.shell.run("sync", "--project", name, root, status=2).stderr.strip().endswith(hint)
    assert "^[" not in ana.sync(root, project=name, fails=True).error
