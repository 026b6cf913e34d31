import pytest
from playwright.sync_api import expect

from memoryhub.accounts.models import User
from memoryhub.archive.models import Loss, Membership, Role
from tests.archive.rotating import append
from tests.projects import contents, ingested, write
from tests.support.browser import assert_accessible
from tests.web.test_recovery import SECRET, submit

LOGS = {f"memory/2026-03-0{day}.md": f"- <b>Morning</b> {day}\n- Noon {day}\n" for day in (1, 2, 3)}
FIRST, SECOND, THIRD = LOGS
LOSSES = "/projects/shop/losses/"


def member(checkout, role):
    user = User.objects.create(username=f"person-{role}")
    Membership.objects.create(user=user, project=checkout.project, role=role)
    return user


def test_from_the_overview_to_what_went_and_back_into_the_file(page, sign_in, tmp_path):
    checkout = ingested(root := tmp_path / "shop", LOGS)
    ingested(root, {FIRST: "- Evening\n"})
    append(root / FIRST, "- Night\n")
    (root / SECOND).unlink()
    sign_in(member(checkout, Role.ADMIN))

    page.goto("/projects/shop/")
    assert_accessible(page)
    page.locator("#losses").get_by_role("link", name=FIRST).click()
    expect(page.get_by_text("<b>Morning</b> 1")).to_be_visible()
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the earlier text").click()
    assert download.value.path().read_text() == LOGS[FIRST]
    page.get_by_role("button", name="Restore", exact=True).click()
    expect(page.get_by_text("Nothing newer was removed")).to_be_visible()
    assert (root / FIRST).read_text() == LOGS[FIRST] + "- Evening\n- Night\n"

    assert_accessible(page)
    page.get_by_role("button", name=f"Dismiss {SECOND}").click()
    expect(page.get_by_text("No open loss")).to_be_visible()
    page.get_by_role("link", name="Earlier").click()
    page.get_by_role("button", name=f"Restore {SECOND}").click()
    expect(page.get_by_text(f"Restored {SECOND}")).to_be_visible()
    assert (root / SECOND).read_text() == LOGS[SECOND]


@pytest.mark.django_db
def test_dismiss_all_settles_only_what_the_page_showed(client, tmp_path):
    checkout = ingested(root := tmp_path / "shop", LOGS)
    client.force_login(member(checkout, Role.ADMIN))
    write(root, {FIRST: "", SECOND: ""})
    shown = client.get(LOSSES)
    assert f'href="{LOSSES}">2 losses' in client.get("/").text
    ingested(root, {THIRD: ""})
    submit(client, shown, "dismiss")
    assert [loss.document.path for loss in Loss.objects.open()] == [THIRD]


@pytest.mark.django_db
def test_a_curator_sees_a_loss_with_its_secret_masked_and_cannot_answer_it(client, tmp_path):
    checkout = ingested(root := tmp_path / "shop", {FIRST: f"Password: {SECRET}\n"})
    ingested(root, {FIRST: "- Other\n"})
    client.force_login(member(checkout, Role.CURATOR))
    loss = Loss.objects.get()
    text = client.get(f"{LOSSES}{loss.pk}/").text
    assert "Password" in text
    assert SECRET not in text
    for action in ("restore", "dismiss"):
        assert f"/{action}/" not in text
        assert client.post(f"{LOSSES}{action}/", {"losses": loss.pk}).status_code == 403
    assert contents(root) == {FIRST: b"- Other\n"}


@pytest.mark.django_db
def test_an_admin_cannot_answer_another_projects_loss(client, tmp_path):
    client.force_login(member(ingested(tmp_path / "shop", LOGS), Role.ADMIN))
    for files in (LOGS, {FIRST: ""}):
        ingested(tmp_path / "other", files)
    loss = Loss.objects.get()
    assert client.get(f"{LOSSES}{loss.pk}/").status_code == 404
    for action in ("restore", "dismiss"):
        client.post(f"{LOSSES}{action}/", {"losses": loss.pk})
    assert Loss.objects.open().exists()
