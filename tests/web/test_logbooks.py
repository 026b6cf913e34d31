"""Choosing a logbook in the browser."""

import re

import pytest

from memoryhub.archive.models import Project
from tests.archive.rotating import append, run
from tests.logbooks import entry, ralph
from tests.projects import ingested
from tests.web.browsing import owner_client

pytestmark = pytest.mark.django_db

PREVIEW = "/projects/shop/rotate/?logbook=progress.txt"


def fingerprint(page):
    return {"plan": re.search(r'name="plan" value="(\w+)"', page.text)[1]}


def test_from_the_portfolio_through_the_preview_to_a_wave_and_back_to_not_rotating(tmp_path):
    file = (
        ingested(tmp_path / "shop", {"progress.txt": ralph().replace("US-003", "<b>x</b>")}).root
        / "progress.txt"
    )
    owner = owner_client()
    assert all(PREVIEW in owner.get(page).text for page in ("/", "/projects/shop/"))
    preview = owner.get(PREVIEW)
    assert ("Codebase Patterns" in preview.text, "45 entries" in preview.text, "<b>x" in preview.text) == (
        True,
        True,
        False,
    )
    assert Project.objects.get().chosen_logbooks == {}

    assert "Review this wave" in owner.post(PREVIEW, fingerprint(preview), follow=True).text
    assert list(Project.objects.get().chosen_logbooks) == ["progress.txt"]
    assert "Stop rotating" in owner.get("/projects/shop/settings/").text

    owner.post("/projects/shop/rotate/stop/", {"logbook": "progress.txt"})
    append(file, "".join(map(entry, range(81, 160))))
    assert run("rotate").out == ""


def test_a_stale_preview_neither_rotates_nor_chooses(tmp_path):
    root = ingested(tmp_path / "shop", {"progress.txt": ralph()}).root
    owner = owner_client()
    preview = owner.get(PREVIEW)
    append(root / "progress.txt", entry(81))
    owner.post(PREVIEW, fingerprint(preview))
    assert ((root / ".agents").exists(), Project.objects.get().chosen_logbooks) == (False, {})


def test_one_under_its_limits_is_only_chosen(tmp_path):
    root = ingested(tmp_path / "shop", {"progress.txt": ralph(1, 20)}).root
    owner = owner_client()
    owner.post(PREVIEW, fingerprint(owner.get(PREVIEW)))
    assert ((root / ".agents").exists(), list(Project.objects.get().chosen_logbooks)) == (
        False,
        ["progress.txt"],
    )


def test_only_a_stored_logbook_can_be_named(tmp_path):
    ingested(tmp_path / "shop", {"progress.txt": ralph(), "private.md": ralph()})
    assert owner_client().get("/projects/shop/rotate/?logbook=private.md").status_code == 404


def test_the_publish_page_says_why_there_is_no_block(tmp_path):
    ingested(tmp_path / "shop", {"progress.txt": ralph()})
    run("remember", "Deploy on Tuesdays", "--team")
    page = owner_client().get("/projects/shop/memory/publish/").text
    assert ("gets no memory block" in page, "No active entries" in page) == (True, False)
