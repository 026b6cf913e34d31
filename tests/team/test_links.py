from datetime import timedelta

import pytest
from django.test import Client

from memoryhub.accounts.links import owner_sign_in_path, sign_in_path
from memoryhub.accounts.models import SignInLink, User

pytestmark = pytest.mark.django_db


def test_the_first_link_creates_the_owner_and_later_ones_reuse_them():
    assert owner_sign_in_path() != owner_sign_in_path()
    owner = User.objects.get()
    assert owner.is_owner
    assert not owner.has_usable_password()


def test_a_link_signs_in_once(client):
    link = owner_sign_in_path()
    response = client.get(link, follow=True)
    assert (response.status_code, response.redirect_chain) == (200, [("/", 302)])
    stranger = Client()
    assert stranger.get(link).status_code == 403
    assert stranger.get("/").url == "/sign-in/?next=/"


def test_a_spent_link_still_leads_home_for_someone_signed_in(client):
    link = owner_sign_in_path()
    client.get(link)
    assert client.get(link).url == "/"


def test_the_secret_is_not_stored():
    assert owner_sign_in_path().split("/")[2] not in str(SignInLink.objects.values().get())


def test_an_expired_link_or_a_deactivated_user_is_refused(client):
    assert client.get(sign_in_path(User.objects.create(username="a"), timedelta(0))).status_code == 403
    assert client.get(sign_in_path(User.objects.create(username="b", is_active=False))).status_code == 403


def test_a_link_preview_does_not_use_the_link_up(client):
    link = owner_sign_in_path()
    assert client.head(link).status_code == 200
    assert client.get(link).status_code == 302


def test_only_a_post_signs_out(client):
    client.get(owner_sign_in_path())
    assert client.get("/sign-out/").status_code == 405
    assert client.get("/").status_code == 200
    assert "memoryhub account reset" in client.post("/sign-out/", follow=True).text
    assert client.get("/").status_code == 302


def test_the_browser_keeps_no_page_to_show_after_signing_out(client):
    assert client.get(owner_sign_in_path(), follow=True)["Cache-Control"] == "no-store"


def test_htmx_is_sent_to_sign_in_as_a_whole_page(client):
    response = client.get("/", headers={"HX-Request": "true"})
    assert response["HX-Redirect"] == "/sign-in/?next=/"


def test_an_expired_form_says_so():
    response = Client(enforce_csrf_checks=True).post("/sign-out/")
    assert response.status_code == 403
    assert "The form had expired" in response.text


def test_error_pages_carry_the_content_security_policy(client):
    response = client.get("/no/such/page/")
    assert response.status_code == 404
    assert "Nothing here" in response.text
    assert response["Content-Security-Policy"].startswith("default-src 'self';")


@pytest.mark.parametrize("kind", ["sign-in", "join"])
def test_a_spent_link_says_so_to_whoever_opens_it(client, kind):
    assert "That link has been used" in client.get(f"/{kind}/spent/").text
    client.get(owner_sign_in_path())
    page = client.get(f"/{kind}/spent/", follow=True).text
    assert "or was withdrawn. You are still signed in as owner." in page
