"""The pages of a project that has only instruction files, or no file at all."""

import re

import pytest

from memoryhub.archive.models import Project
from tests.archive.rotating import run
from tests.projects import commit_all, ingested, write
from tests.web.browsing import owner_client

pytestmark = pytest.mark.django_db
PUBLISH = "/projects/shop/memory/publish/"


@pytest.fixture
def root(tmp_path):
    commit_all(root := write(tmp_path / "shop", {"CLAUDE.md": "Use tabs.\n", ".gitignore": "me.md\n"}))
    ingested(root)
    run("remember", "Deploy on Tuesdays", "--team")
    return root


def start_form(page):
    return {"start": re.search(r'name="start" value="([^"]+)"', page.text)[1]}


def test_one_button_writes_the_block_that_was_shown(root):
    owner = owner_client()
    page = owner.get(PUBLISH)
    assert "Tuesdays" in page.text and "Tuesdays" not in (root / "CLAUDE.md").read_text()
    run("remember", "Not seen yet", "--team")
    assert "Nothing was done" in owner.post(PUBLISH, start_form(page), follow=True).text
    assert not Project.objects.get().memory_block
    assert "Published to 1 file" in owner.post(PUBLISH, start_form(owner.get(PUBLISH)), follow=True).text
    run("remember", "From then on", "--team")
    run("rotate")
    assert "From then on" in (root / "CLAUDE.md").read_text()


@pytest.mark.parametrize("files", [{}, {".cursor/rules/a.mdc": "---\nglobs: *\n---\n# Tables\n\nPlural.\n"}])
def test_every_page_opens(tmp_path, files):
    commit_all(root := write(tmp_path / "shop", {"README.md": "", **files}))
    ingested(root)
    owner, waiting, seen = owner_client(), ["/", "/projects/shop/"], set()
    for address in waiting:
        if address not in seen:
            seen.add(address)
            page = owner.get(address, follow=True)
            assert page.status_code == 200, address
            if "html" in page["Content-Type"]:
                waiting += re.findall(r'href="(/projects/shop/[^"?#]*)"', page.text)
    assert {PUBLISH, "/projects/shop/memory/loaded/"} <= seen
