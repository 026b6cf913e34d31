import pytest
from django.core.management import CommandError, call_command

from memoryhub.accounts.links import is_open, password_path
from memoryhub.accounts.models import User
from memoryhub.accounts.people import hub_owner, set_password
from memoryhub.accounts.tokens import create_token
from memoryhub.archive.access import Actor
from memoryhub.archive.models import Event, Project, Role
from memoryhub.archive.team import hand_over
from memoryhub.core.errors import ConflictError
from tests.web.browsing import client_of, person

pytestmark = pytest.mark.django_db

PASSWORD = "seven quiet herons"


@pytest.fixture
def owner():
    set_password(user := hub_owner(), PASSWORD)
    return user


def owners():
    return list(User.objects.filter(is_owner=True).values_list("username", flat=True))


def test_the_owner_hands_over_with_their_password_and_keeps_the_present_projects(owner):
    shop = Project.objects.create(slug="shop")
    ada, client = person("ada", shop, Role.READER), client_of(owner)
    link, url = password_path(ada), f"/people/{ada.pk}/hand-over/"
    create_token(ada, "her-laptop", all_projects=True)
    assert "her-laptop" in client.get(url).text
    assert "not your current password" in client.post(url, {"current": "wrong"}).text
    assert owners() == ["owner"]

    assert "ada now owns the hub" in client.post(url, {"current": PASSWORD}, follow=True).text
    assert (owners(), hub_owner(), is_open(link)) == (["ada"], ada, False)
    assert [each.get("/people/").status_code for each in (client, client_of(ada))] == [403, 200]
    former = Actor(User.objects.get(pk=owner.pk))
    assert (former.may(Role.ADMIN, shop), former.approves_team_memory) == (True, True)
    assert not former.may(Role.READER, Project.objects.create(slug="later"))
    assert Event.objects.get(verb="handed").subject == "the hub from owner to ada"


def test_the_shell_hands_over_and_the_former_owner_can_then_be_deactivated(owner):
    person("ada")
    call_command("account", "hand-over", "Ada")
    call_command("account", "deactivate", "owner")
    assert (owners(), User.objects.get(pk=owner.pk).state) == (["ada"], "deactivated")


@pytest.mark.parametrize(
    ("name", "message"),
    [("new", "is invited"), ("gone", "is deactivated"), ("owner", "owns the hub already")],
)
def test_only_someone_else_who_can_sign_in_can_take_over(owner, name, message):
    person("new", is_invited=True)
    person("gone", is_active=False)
    with pytest.raises(CommandError, match=message):
        call_command("account", "hand-over", name)
    assert owners() == ["owner"]


def test_of_two_handovers_that_began_together_one_is_refused(owner):
    first, second = Actor(hub_owner()), Actor(hub_owner())
    hand_over(first, person("ada"))
    with pytest.raises(ConflictError):
        hand_over(second, person("bob"))
    assert owners() == ["ada"]
