"""Bearer tokens. A secret is shown once: only its hash is kept."""

import secrets
from datetime import timedelta

from django.utils import timezone

from memoryhub.accounts.models import Token, User
from memoryhub.core.errors import HubError, UsageError
from memoryhub.core.memory_items import one_line
from memoryhub.core.text import sha256

# Lets a secret scanner, or a person, tell what it is.
PREFIX = "mhub_"
MAX_NAME_CHARACTERS = 100
MAX_DAYS = 3650
# So that reading through the API does not take the database's write lock at every request.
_USE_NOTED_EVERY = timedelta(minutes=5)


class TokenExpiredError(HubError):
    def __init__(self, token: Token) -> None:
        when = f"{timezone.localtime(token.expires_at):%Y-%m-%d at %H:%M %Z}"
        super().__init__(
            f"The token “{token.name}” expired on {when}. Make another on the hub's Tokens page."
        )


def create_token(
    user: User, name: str, *, can_write: bool = False, all_projects: bool = False, days: int | None = None
) -> tuple[Token, str]:
    """Create a token, and return it with its secret.

    Without `all_projects`, it reaches what is added to `token.projects`. Without `days`, it never expires.
    """
    if not 0 < len(name := one_line(name)) <= MAX_NAME_CHARACTERS:
        raise UsageError(f"A token needs a name of at most {MAX_NAME_CHARACTERS} characters.")
    if days is not None and not 0 < days <= MAX_DAYS:
        raise UsageError(f"A token lasts from 1 to {MAX_DAYS:,} days, or for ever.")
    secret = PREFIX + secrets.token_urlsafe(32)
    token = user.tokens.create(
        name=name,
        secret_hash=_hash(secret),
        can_write=can_write,
        all_projects=all_projects,
        expires_at=timezone.now() + timedelta(days) if days else None,
    )
    return token, secret


def authenticate(secret: str) -> Token | None:
    """Find the token with this secret, and note its use.

    None for a token that is unknown or revoked, or whose user was deactivated. One that has expired raises
    TokenExpiredError.
    """
    token, now = _find(secret), timezone.now()
    if token and token.has_expired:
        raise TokenExpiredError(token)
    if token and (token.last_used_at is None or now - token.last_used_at > _USE_NOTED_EVERY):
        token.last_used_at = now
        token.save(update_fields=["last_used_at"])
    return token


def is_live(secret: str) -> bool:
    return (token := _find(secret)) is not None and not token.has_expired


def revoke_token(token: Token) -> None:
    token.revoked_at = token.revoked_at or timezone.now()
    token.save(update_fields=["revoked_at"])


def _find(secret: str) -> Token | None:
    valid = Token.objects.unrevoked().filter(secret_hash=_hash(secret), user__is_active=True)
    return valid.select_related("user").first()


def _hash(secret: str) -> str:
    # 256 random bits cannot be guessed, so a slow password hash would add nothing.
    return sha256(secret.encode(errors="replace"))
