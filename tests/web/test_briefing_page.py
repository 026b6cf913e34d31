import pytest

from memoryhub.accounts.models import User
from memoryhub.archive.models import Role
from tests.projects import ingested, numbered_sessions

pytestmark = pytest.mark.django_db


def test_a_reader_previews_both_budgets_and_an_outsider_neither(client, tmp_path):
    rules = "".join(f"## Point {n}\n\n<script>alert({n})</script> {'word ' * 60}\n\n" for n in range(40))
    checkout = ingested(tmp_path / "shop", {"AGENT.md": rules, **numbered_sessions([1])})
    client.force_login(user := User.objects.create(username="ada"))
    assert client.get("/projects/shop/briefing/").status_code == 404

    checkout.project.memberships.create(user=user, role=Role.READER)
    assert 'href="/projects/shop/briefing/"' in client.get("/projects/shop/").text
    at_start, asked = (
        client.get("/projects/shop/briefing/", query).text for query in ({}, {"when": "asked"})
    )
    assert "&lt;script&gt;alert(0)" in at_start
    assert "<script>alert" not in at_start
    assert [all(f"alert({n})" in page for n in range(40)) for page in (at_start, asked)] == [False, True]
    assert ("in part" in at_start, "in part" in asked, "that it only names" in asked) == (True, False, True)
