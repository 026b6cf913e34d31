import re
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.test import Client
from django.utils import timezone

from memoryhub.accounts.models import Token
from tests.web.browsing import owner_client

pytestmark = pytest.mark.django_db


def ask(secret):
    return Client().get("/api/v1/projects", headers={"Authorization": f"Bearer {secret}"})


def test_a_token_works_until_it_expires_says_so_and_gives_way_to_one_of_its_name():
    owner = owner_client()

    def make(days):
        page = owner.post("/tokens/", {"name": "laptop", "all_projects": "on", "days": days})
        return re.search(r"mhub_[\w-]+", page.text)[0]

    secret = make("7")
    assert (Token.objects.get().expires_at - Token.objects.get().created_at + timedelta(minutes=1)).days == 7
    assert (ask(secret).status_code, "expires soon" in owner.get("/tokens/").text) == (200, True)

    Token.objects.update(expires_at=timezone.now())
    refusal = ask(secret)
    assert (refusal.status_code, refusal.json()["error"]["code"]) == (401, "unauthenticated")
    assert f"“laptop” expired on {timezone.localdate()}" in refusal.json()["error"]["message"]
    assert "Remove laptop" in owner.get("/tokens/").text

    assert ask(make("")).status_code == 200
    assert Token.objects.unrevoked().get().expires_at is None


def test_the_command_makes_lists_and_revokes_one_that_expires(capsys):
    call_command("account", "token", "ci", "--all-projects", "--expires-in", "30")
    call_command("account", "list")
    assert f"expires {Token.objects.get().expires_at:%Y-%m-%d}" in capsys.readouterr().out
    Token.objects.update(expires_at=timezone.now())
    call_command("account", "list")
    assert "never used, expired" in capsys.readouterr().out
    call_command("account", "revoke", "ci")
    assert not Token.objects.unrevoked()


@pytest.mark.parametrize("days", ["0", "-1", "9" * 12])
def test_a_lifetime_that_makes_no_sense_is_refused(days):
    with pytest.raises(CommandError, match="from 1 to 3,650 days"):
        call_command("account", "token", "ci", "--all-projects", "--expires-in", days)
    assert not Token.objects.exists()
