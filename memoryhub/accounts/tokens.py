"""Bearer tokens. A secret is shown once: only its hash is kept."""

import secrets
from datetime import timedelta

from django.utils import timezone

from memoryhub.accounts.models import Token, User
from memoryhub.core.errors import UsageError
from memoryhub.core.memory_items import one_line
from memoryhub.core.text import sha256

# Lets a secret scanner, or a person, tell what it is.
PREFIX = "mhub_"
MAX_NAME_CHARACTERS = 100
# So that reading through the API does not take the database's write lock at every request.
_USE_NOTED_EVERY = timedelta(minutes=5)


def create_token(
    user: User, name: str, *, can_write: bool = False, all_projects: bool = False
) -> tuple[Token, str]:
    """Create a token, and return it with its secret.

    Without `all_projects`, it reaches what is added to `token.projects`.
    """
    if not 0 < len(name := one_line(name)) <= MAX_NAME_CHARACTERS:
        raise UsageError(f"A token needs a name of at most {MAX_NAME_CHARACTERS} characters.")
    secret = PREFIX + secrets.token_urlsafe(32)
    token = user.tokens.create(
        name=name, secret_hash=_hash(secret), can_write=can_write, all_projects=all_projects
    )
    return token, secret


def authenticate(secret: str) -> Token | None:
    """Find the token with this secret, and note its use.

    None for a token that is unknown or revoked, or whose user was deactivated.
    """
    token, now = _find(secret), timezone.now()
    if token and (token.last_used_at is None or now - token.last_used_at > _USE_NOTED_EVERY):
        token.last_used_at = now
        token.save(update_fields=["last_used_at"])
    return token


def is_live(secret: str) -> bool:
    return _find(secret) is not None


def revoke_token(token: Token) -> None:
    token.revoked_at = token.revoked_at or timezone.now()
    token.save(update_fields=["revoked_at"])


def _find(secret: str) -> Token | None:
    valid = Token.objects.filter(secret_hash=_hash(secret), revoked_at=None, user__is_active=True)
    return valid.select_related("user").first()


def _hash(secret: str) -> str:
    # 256 random bits cannot be guessed, so a slow password hash would add nothing.
    return sha256(secret.encode(errors="replace"))
