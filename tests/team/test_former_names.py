"""What someone did stays theirs when another takes their name."""

from dataclasses import replace

import pytest

from memoryhub.accounts.tokens import create_token
from memoryhub.archive.access import Actor
from memoryhub.archive.team import rename
from memoryhub.distill.entries.drafts import Draft
from memoryhub.distill.entries.lifecycle import propose_entry
from memoryhub.distill.entries.scope import TEAM
from tests.web.browsing import owner_client, person


@pytest.mark.django_db
def test_the_feed_follows_people_through_names_that_change_hands():
    first, second, client = person("ada"), person("bob"), owner_client()

    def act(user, subject, token=None):
        Actor(user, token).record("distilled", subject, None)

    def deeds_of(name):
        page = client.get("/activity/", {"who": name, "verb": "distilled"}).context["page"]
        return sorted(event.subject for event in page)

    act(first, "1")
    act(first, "2", create_token(first, "agent (x)")[0])
    act(second, "a")
    rename(first, "countess")
    rename(second, "ada")
    act(first, "3")
    act(second, "b")
    assert (deeds_of("countess"), deeds_of("ada"), deeds_of("bob")) == (["1", "2", "3"], ["a", "b"], [])
    page = client.get("/activity/")
    assert page.context["names"] == ["ada", "countess"]
    assert page.text.count("(now countess)") == 2

    rename(second, "robert")
    rename(first, "ada")
    act(first, "4")
    assert (deeds_of("ada"), deeds_of("robert")) == (["1", "2", "3", "4"], ["a", "b"])


@pytest.mark.django_db
def test_an_entry_says_who_its_author_is_now():
    entry = propose_entry(Actor(ada := person("ada")), Draft("Pin every dependency.", TEAM)).entry
    rename(ada, "countess")
    client = owner_client()
    assert all(
        "(now countess)" in client.get(url).text for url in (f"/memory/{entry.pk}/", "/memory/?show=proposed")
    )


BEFORE = """
from memoryhub.accounts.models import User
from memoryhub.archive.access import Actor
from memoryhub.archive.team import rename
first, second = (User.objects.get(username=name) for name in ("ada", "bob"))
for user, name in [(first, "countess"), (second, "ada"), (first, "bob"), (second, "robert")]:
    for each, subject in [(first, "first's"), (second, "second's")]:
        Actor(each).record("distilled", subject, None)
    rename(user, name)
"""
AFTER = """
from memoryhub.accounts.former_names import FormerNames
from memoryhub.archive.models import Event
events = Event.objects.filter(verb="distilled").annotate(person=FormerNames().present_who())
print(sorted(set(events.values_list("person", "subject"))))
"""


@pytest.mark.parametrize("carried_by", ["the database", "a backup"])
def test_renames_under_the_first_release_are_known_and_its_tokens_do_not_expire(
    make_hub, run_database, released_program, tmp_path, carried_by
):
    def python(hub, code):
        start = "import django; django.setup()\n"
        settings = {"DJANGO_SETTINGS_MODULE": "memoryhub.settings"}
        return replace(hub, program=hub.program[:1]).run(
            "-c", start + code, cwd=hub.program[1].parent, env=settings
        )

    hub = make_hub(run_database, empty=True)
    released = replace(hub, program=released_program)
    for name in ("ada", "bob"):
        released.run("account", "invite", name)
    released.run("account", "token", "laptop", "--all-projects")
    python(released, BEFORE)
    if carried_by == "a backup":
        released.run("backup", tmp_path / "backup.gz")
        (hub := make_hub(run_database, empty=True)).run("backup", "--load", tmp_path / "backup.gz")

    [token] = hub.json("account", "list")["people"][0]["tokens"]
    assert token["expires_at"] is None
    assert python(hub, AFTER).stdout.strip() == str([("bob", "first's"), ("robert", "second's")])
