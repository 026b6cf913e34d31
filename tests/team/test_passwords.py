from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client

from memoryhub.accounts import attempts
from memoryhub.accounts.links import owner_sign_in_path, password_path
from memoryhub.accounts.models import PasswordAttempt, User
from memoryhub.accounts.people import rename, set_password
from tests.web.browsing import client_of, person

pytestmark = pytest.mark.django_db

PASSWORD, ANOTHER = "seven quiet herons", "nine loud otters"


@pytest.fixture
def ada():
    user = person("ada")
    set_password(user, PASSWORD)
    return user


def try_password(password, name="ada", address="192.0.2.1", client=None, query=""):
    data = {"name": name, "password": password}
    return (client or Client()).post(f"/sign-in/{query}", data, REMOTE_ADDR=address)


def is_signed_in(client):
    return client.get("/").status_code == 200


@pytest.mark.parametrize("name", ["ada", "Ada", " ADA ", "ａｄａ"])
def test_a_name_signs_in_however_it_is_typed(ada, client, name):
    assert try_password(PASSWORD, name, client=client).url == "/"
    assert is_signed_in(client)
    assert not PasswordAttempt.objects.exists()


def test_a_wrong_password_an_unknown_name_and_a_deactivated_person_get_one_answer(ada):
    set_password(person("gone", is_active=False), PASSWORD)
    for name, password in [("ada", ANOTHER), ("nobody", PASSWORD), ("gone", PASSWORD), ("a b", PASSWORD)]:
        page = try_password(password, name).text
        assert "do not match" in page
        assert password not in page


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [
        ("/tokens/", "/tokens/"),
        ("//example.org/", "/"),
        ("https://example.org/", "/"),
        ("/%0Aa", "/"),
        ("x", "/"),
    ],
)
def test_signing_in_leads_back_but_never_off_the_hub(ada, wanted, reached):
    assert try_password(PASSWORD, query=f"?next={wanted}").url == reached


def test_guessing_stops_for_that_address_and_for_a_while(ada):
    assert [try_password("guess").status_code for _ in range(6)] == [200] * 5 + [429]
    assert "Try again in 15 minutes" in try_password(PASSWORD).text
    assert try_password(PASSWORD, address="192.0.2.2").status_code == 302
    assert PasswordAttempt.objects.count() == 3 * 5
    PasswordAttempt.objects.update(at=F("at") - timedelta(minutes=attempts.WINDOW_MINUTES))
    assert try_password(PASSWORD).status_code == 302


def test_one_address_cannot_try_every_name():
    statuses = [try_password("guess", f"n{n}").status_code for n in range(attempts.FROM_AN_ADDRESS + 1)]
    assert statuses == [200] * attempts.FROM_AN_ADDRESS + [429]


def test_strangers_at_many_addresses_stop_neither_a_known_browser_nor_a_link(ada):
    own, of_a_colleague = Client(), Client()
    set_password(person("bob"), PASSWORD)
    for client, name in [(own, "ada"), (of_a_colleague, "bob")]:
        try_password(PASSWORD, name, client=client)
        client.post("/sign-out/")
    for n in range(attempts.FOR_A_NAME):
        try_password("guess", address=f"198.51.100.{n}")
    assert try_password(PASSWORD).status_code == 429
    assert try_password(PASSWORD, client=of_a_colleague).status_code == 429
    assert try_password(PASSWORD, client=own).status_code == 302
    reset = Client().post(password_path(ada), {"name": "ada", "password": ANOTHER, "again": ANOTHER})
    assert reset.url == "/"


def change(client, **fields):
    return client.post("/account/", {"name": "ada", "password": ANOTHER, "again": ANOTHER} | fields)


def test_a_new_password_signs_other_browsers_out(ada):
    here, elsewhere = client_of(ada), client_of(ada)
    assert change(here, current=PASSWORD).status_code == 302
    assert (is_signed_in(here), is_signed_in(elsewhere)) == (True, False)
    assert [try_password(each).status_code for each in (PASSWORD, ANOTHER)] == [200, 302]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"current": "guess"}, "not your current password"),
        ({"current": ""}, "required"),
        ({"again": ""}, "differ"),
        ({"password": "short", "again": "short"}, "too short"),
        ({"password": "password123", "again": "password123"}, "too common"),
        ({"name": "nine.loud.otters"}, "too similar"),
        ({"name": "Bob"}, "already named bob"),
        ({"name": "command line"}, "one word"),
    ],
)
def test_a_bad_change_says_why_and_changes_nothing(ada, fields, message):
    person("bob")
    assert message in change(client_of(ada), **{"current": PASSWORD} | fields).text
    assert User.objects.get(username="ada").check_password(PASSWORD)


def test_the_current_password_cannot_be_guessed_without_end(ada):
    client = client_of(ada)
    for _ in range(attempts.FROM_A_KNOWN_BROWSER):
        change(client, current="guess")
    assert "Too many" in change(client, current=PASSWORD).text


def test_the_owner_takes_a_name_and_a_password_and_printed_links_stop(client):
    client.get(owner_sign_in_path())
    printed_earlier = owner_sign_in_path()
    change(client)
    assert is_signed_in(client)
    assert User.objects.get().username == "ada"
    assert try_password(ANOTHER).status_code == 302
    assert Client().get(printed_earlier).status_code == 403


def test_a_lockout_ends_with_the_password_that_was_guessed_at(ada):
    for n in range(attempts.FOR_A_NAME):
        try_password("wrong", address=f"192.0.2.{n // attempts.FOR_A_NAME_FROM_AN_ADDRESS + 1}")
    assert try_password(PASSWORD).status_code == 429
    Client().post(password_path(ada), {"name": "ada", "password": ANOTHER, "again": ANOTHER})
    assert try_password(ANOTHER).status_code == 302


def test_a_lockout_stays_with_the_person_and_not_with_their_name(ada):
    for _ in range(attempts.FOR_A_NAME_FROM_AN_ADDRESS):
        try_password("wrong")
    rename(ada, "countess")
    set_password(person("ada"), ANOTHER)
    assert [try_password(PASSWORD, "countess").status_code, try_password(ANOTHER).status_code] == [429, 302]
