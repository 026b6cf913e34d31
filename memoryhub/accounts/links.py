"""One-time links: to sign in, or to set a password. A secret is shown once: only its hash is kept."""

import secrets
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from memoryhub.accounts.models import SignInLink, User
from memoryhub.accounts.people import hub_owner
from memoryhub.core.text import sha256

LIFETIME = timedelta(hours=24)
INVITATION_LIFETIME = timedelta(days=7)


def owner_sign_in_path() -> str:
    return sign_in_path(hub_owner())


# The paths are spelt out, because `reverse` would import every view into the command that prints one.
def sign_in_path(user: User, lifetime: timedelta = LIFETIME) -> str:
    return f"/sign-in/{_issue(user, lifetime, sets_password=False)}/"


def password_path(user: User) -> str:
    """Issue a link that sets a password, and return its path.

    It is an invitation, or the way back from a lost password. It replaces the user's earlier ones.
    """
    user.sign_in_links.filter(sets_password=True).delete()
    return f"/join/{_issue(user, INVITATION_LIFETIME if user.is_invited else LIFETIME, sets_password=True)}/"


def open_links() -> QuerySet[SignInLink]:
    return SignInLink.objects.filter(used_at=None, expires_at__gt=timezone.now(), user__is_active=True)


def find_link(secret: str, *, sets_password: bool) -> SignInLink | None:
    links = open_links().filter(secret_hash=sha256(secret.encode()), sets_password=sets_password)
    return links.select_related("user").first()


def is_open(path: str) -> bool:
    """Tell whether the link that `password_path` gave still works."""
    return find_link(path.removeprefix("/join/").removesuffix("/"), sets_password=True) is not None


def use_up(link: SignInLink) -> bool:
    """Mark a link as used. Of two requests that race for a link, one is told True."""
    return bool(SignInLink.objects.filter(pk=link.pk, used_at=None).update(used_at=timezone.now()))


def _issue(user: User, lifetime: timedelta, *, sets_password: bool) -> str:
    secret = secrets.token_urlsafe(24)
    user.sign_in_links.create(
        secret_hash=sha256(secret.encode()), sets_password=sets_password, expires_at=timezone.now() + lifetime
    )
    return secret
