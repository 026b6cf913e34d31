"""People's names and passwords."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib.auth.hashers import make_password
from django.db import IntegrityError, transaction

from memoryhub.accounts.models import User
from memoryhub.core.errors import NotFoundError, UsageError

MAX_NAME_CHARACTERS = 60
_NAME = re.compile(rf"\w[\w.@+-]{{0,{MAX_NAME_CHARACTERS - 1}}}")


def hub_owner() -> User:
    """Return the hub's owner. The first call creates them."""
    if owner := User.objects.filter(is_owner=True).order_by("pk").first():
        return owner
    defaults = {"password": make_password(None)}
    return User.objects.get_or_create(username="owner", is_owner=True, defaults=defaults)[0]


def person_named(name: str) -> User | None:
    name = User.normalize_username(name)
    return User.objects.filter(username=name).first() if _NAME.fullmatch(name) else None


def find_person(name: str) -> User:
    if user := person_named(name):
        return user
    raise NotFoundError(f"Nobody here is named {name}.")


def lock_person(user: User) -> None:
    """Reload a user, and make other changes to them wait for the end of this transaction."""
    try:
        user.refresh_from_db(from_queryset=User.objects.select_for_update(no_key=True))
    except User.DoesNotExist:
        raise NotFoundError(f"The invitation of {user.username} has been withdrawn.") from None


def free_name(name: str, holder: User | None = None) -> str:
    """Check that a name is valid and free, and return it as it will be stored.

    It has no space, so that it cannot pass for a token or the command line.
    """
    name = User.normalize_username(name)
    if not _NAME.fullmatch(name):
        raise UsageError(
            f"A name is one word of at most {MAX_NAME_CHARACTERS} letters, digits and . @ + - _, "
            "such as ada or ada.lovelace."
        )
    if person_named(name) not in (None, holder):
        raise _taken(name)
    return name


def add_person(name: str) -> User:
    hub_owner()  # first, or the newcomer could take their name
    name = free_name(name)
    with _claiming(name):
        return User.objects.create(username=name, is_invited=True, password=make_password(None))


def rename(user: User, name: str) -> None:
    before, user.username = user.username, free_name(name, user)
    if user.username != before:
        with _claiming(user.username):
            user.save(update_fields=["username"])
            user.former_names.create(name=before)


@transaction.atomic
def set_password(user: User, password: str | None) -> None:
    """Set a user's password. With None, no password works.

    It ends their links, and their sessions, which are tied to its hash.
    """
    user.set_password(password)
    user.save(update_fields=["password"])
    user.sign_in_links.all().delete()


@contextmanager
def _claiming(name: str) -> Iterator[None]:
    try:
        with transaction.atomic():
            yield
    except IntegrityError as error:
        raise _taken(name) from error


def _taken(name: str) -> UsageError:
    return UsageError(f"Someone here is already named {name}.")
