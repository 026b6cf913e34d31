"""The portfolio, a project's overview and settings, and rotation."""

import re
import shutil
from datetime import date, timedelta

import pytest
from django.contrib.messages import get_messages
from django.utils import timezone

from memoryhub.archive.ingest import try_ingest
from memoryhub.archive.models import ColdWave, Project, Role
from memoryhub.archive.projects import register_checkout
from memoryhub.web.summaries.shares import tier_shares
from tests.projects import contents, ingested, numbered_sessions, write
from tests.web.browsing import busy_project, client_of, owner_client, person

pytestmark = pytest.mark.django_db


@pytest.fixture
def owner():
    return owner_client()


def said(response):
    return " ".join(map(str, get_messages(response.wsgi_request)))


def test_an_empty_hub_says_how_to_fill_it(owner):
    assert "memoryhub ingest" in owner.get("/").text
    assert "no role in any project" in client_of(person("new")).get("/").text


def test_projects_that_are_due_come_first(owner, tmp_path):
    ingested(tmp_path / "calm", numbered_sessions(range(1, 4)))
    ingested(tmp_path / "full", numbered_sessions(range(1, 21)))
    response = owner.get("/")
    assert [status.project.slug for status in response.context["statuses"]] == ["full", "calm"]
    assert "1 due for rotation" in response.text


def test_a_small_tier_stays_visible_and_an_empty_one_does_not():
    hot, warm, cold = tier_shares({"hot": 1, "warm": 0, "cold": 9999})
    assert (hot.percent, warm.width, cold.x + cold.width) == (0, 0, 100)
    assert hot.width > 1


@pytest.mark.parametrize("typed", ["{}", ' "{}" ', "{}/.agents/"])
def test_a_folder_is_added_however_its_path_was_pasted(owner, tmp_path, typed):
    root = write(tmp_path / "shop", numbered_sessions([1, 2]))
    assert owner.post("/add-project/", {"path": typed.format(root)}).url == "/projects/shop/"
    assert Project.objects.get().sessions.count() == 2


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [("code", "whole path"), ("{}", "No memory found"), ("{}/absent", "nor a folder"), ("", "required")],
)
def test_a_wrong_path_is_explained(owner, tmp_path, typed, complaint):
    assert complaint in owner.post("/add-project/", {"path": typed.format(tmp_path)}).text
    assert not Project.objects.exists()


def test_after_one_ingest_the_chart_estimates_the_growth_so_far(owner, tmp_path):
    checkout = ingested(tmp_path / "shop", numbered_sessions(range(1, 6)))
    chart = owner.get("/projects/shop/").context["chart"]
    *estimates, now = chart.points
    assert [point.estimated_at_session for point in estimates] == [1, 2, 3, 4, 5]
    assert [point.value for point in estimates] == sorted({point.value for point in estimates})
    assert estimates[-1].value == now.value == checkout.hot_lines
    assert chart.top >= chart.limit == 500
    assert owner.get("/projects/shop/?unit=tokens").context["chart"].points[-1].value == checkout.hot_tokens


def test_the_chart_marks_the_size_that_a_rotation_left(owner, tmp_path):
    rotation = busy_project(tmp_path / "shop").waves.get().rotations.get()
    points = owner.get("/projects/shop/").context["chart"].measured
    assert [(point.value, point.rotation) for point in points] == [
        (rotation.hot_lines_before, None),
        (rotation.hot_lines_after, rotation),
    ]


def test_the_calendar_weighs_days_by_their_logs(owner, tmp_path):
    logs = {"2024-12-31": "a\n", "2025-03-03": "a\n", "2025-03-04": "a\n" * 99, "2099-01-01": "a\n"}
    ingested(tmp_path / "ops", {f"memory/{day}.md": text for day, text in logs.items()})
    response = owner.get("/projects/ops/")
    assert response.context["chart"] is None
    cells = response.context["calendar"].cells
    assert {str(cell.day): cell.level for cell in cells if cell.level} == {
        "2024-12-31": 1,
        "2025-03-03": 1,
        "2025-03-04": 4,
    }
    cells = owner.get("/projects/ops/?year=2024").context["calendar"].cells
    assert (cells[0].day, cells[-1].day) == (date(2024, 1, 1), date(2024, 12, 31))


def test_a_warning_links_to_the_line_that_it_names(owner, tmp_path):
    ingested(tmp_path / "ops", {"memory/2025-03-03.md": b"fine\ncaf\xe9\n"})
    assert (
        'href="/projects/ops/documents/memory/2025-03-03.md?lines=2#L2"' in owner.get("/projects/ops/").text
    )


def settings_of(client, **changes):
    form = client.get("/projects/shop/settings/").context["form"]
    return {field.name: field.value() for field in form if field.value() not in (None, False)} | changes


def test_new_settings_apply_at_once(owner, tmp_path):
    checkout = ingested(tmp_path / "shop", numbered_sessions(range(1, 9)))
    owner.post("/projects/shop/settings/", settings_of(owner, window=4, cadence=4, time_zone="asia/shanghai"))
    checkout.refresh_from_db()
    assert (checkout.due, Project.objects.get().time_zone) == ("cadence", "Asia/Shanghai")


@pytest.mark.parametrize(
    "wrong",
    [
        {"window": 0},
        {"cadence": 2**31},
        {"target_percent": 101},
        {"review_every_days": 9_999_999},
        {"time_zone": "Mars/Olympus"},
    ],
)
def test_wrong_settings_save_nothing(owner, tmp_path, wrong):
    ingested(tmp_path / "shop", numbered_sessions([1]))
    response = owner.post("/projects/shop/settings/", settings_of(owner, max_hot_lines=9, **wrong))
    assert list(response.context["form"].errors) == list(wrong)
    assert Project.objects.get().max_hot_lines == 500


def test_another_checkout_can_become_primary(owner, tmp_path):
    project = ingested(tmp_path / "shop", numbered_sessions([1])).project
    laptop = register_checkout("ada@laptop", "/home/a/shop", "", project)
    assert "first sync not finished" in owner.get("/projects/shop/settings/").text
    owner.post(f"/projects/shop/checkouts/{laptop.pk}/primary/")
    assert project.checkouts.get(is_primary=True) == laptop
    assert owner.get("/projects/shop/rotate/").status_code == 200


def test_pages_show_the_checkout_that_is_ahead_of_the_primary(owner, tmp_path):
    project = ingested(tmp_path / "shop", numbered_sessions([1, 2])).project
    root = write(tmp_path / "clone", numbered_sessions([1, 2, 3]))
    register_checkout("", str(root.resolve()), "", project)
    ingested(root)
    for path in ["documents/", "documents/.agents/INDEX.md", "briefing/"]:
        assert re.search("work 3|003-work", owner.get(f"/projects/shop/{path}").text), path
    assert "checkout=" not in owner.get("/projects/shop/sessions/3/").text
    shutil.rmtree(tmp_path / "shop")
    assert "shop is gone." in owner.get("/projects/shop/").text
    try_ingest(project.checkouts.get(is_primary=True))
    assert "unreadable" in owner.get("/").text


def test_a_preview_changes_nothing_and_its_button_rotates(tmp_path):
    project = ingested(tmp_path / "shop", numbered_sessions(range(1, 13))).project
    before = contents(tmp_path)
    assert (
        "Rotate now"
        not in client_of(person("reader", project, Role.READER)).get("/projects/shop/rotate/").text
    )
    curator = client_of(person("curator", project, Role.CURATOR))
    preview = curator.get("/projects/shop/rotate/")
    assert "<del>History of 2.</del>" in preview.text
    assert preview.context["leaving"] == [".agents/sessions/001-work.md", ".agents/sessions/002-work.md"]
    assert contents(tmp_path) == before
    response = curator.post("/projects/shop/rotate/", {"plan": preview.context["fingerprint"]})
    assert response.url == "/projects/shop/waves/Y2026-sessions-001-002/"
    assert "Nothing to move" in curator.get("/projects/shop/rotate/").text


def test_only_the_previewed_rotation_runs(owner, tmp_path):
    ingested(tmp_path / "shop", numbered_sessions(range(1, 13)))
    assert "Preview the rotation first" in said(owner.post("/projects/shop/rotate/"))
    plan = owner.get("/projects/shop/rotate/").context["fingerprint"]
    write(tmp_path / "shop", numbered_sessions(range(1, 14)))
    assert "changed after the preview" in said(owner.post("/projects/shop/rotate/", {"plan": plan}))
    assert not ColdWave.objects.exists()


def test_a_preview_names_what_stops_it(owner, tmp_path):
    files = numbered_sessions(range(1, 13))
    files[".agents/INDEX.md"] += "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n"
    ingested(tmp_path / "shop", files)
    html = owner.get("/projects/shop/rotate/").text
    assert "cannot be rotated now" in html
    assert "conflict" in html
    assert "Rotate now" not in html


def test_the_shares_add_up():
    assert sum(share.percent for share in tier_shares({"hot": 1, "warm": 1, "cold": 1})) == 100


def test_the_portfolio_says_when_a_review_is_due(owner, tmp_path):
    ingested(tmp_path / "shop", numbered_sessions([1]))
    assert "Review due" not in owner.get("/").text
    Project.objects.update(created_at=timezone.now() - timedelta(days=30))
    assert "Review due" in owner.get("/").text
