from datetime import timedelta
from typing import Self

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import models
from django.utils import timezone

_SOON = timedelta(days=7)


class User(AbstractBaseUser):
    username = models.CharField(max_length=150, unique=True, validators=[UnicodeUsernameValidator()])
    is_active = models.BooleanField(default=True)
    # Until they follow their invitation. They hold their name and roles from the start.
    is_invited = models.BooleanField(default=False)
    is_owner = models.BooleanField(default=False)
    approves_team_memory = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    objects = BaseUserManager()

    USERNAME_FIELD = "username"

    @classmethod
    def normalize_username(cls, username: str) -> str:
        """Put a name in lower case, so that nobody can pass for someone else by a capital."""
        return super().normalize_username(username).strip().lower()

    @property
    def state(self) -> str:
        if not self.is_active:
            return "deactivated"
        return "invited" if self.is_invited else "active"


class FormerName(models.Model):
    """A name that a user gave up. What was done under it before `until` is theirs, or an earlier holder's."""

    user = models.ForeignKey(User, models.CASCADE, related_name="former_names")
    name = models.CharField(max_length=150)
    until = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["until", "id"]


class SignInLink(models.Model):
    """A link that signs a user in or sets their password, once. Only the hash of its secret is kept."""

    user = models.ForeignKey(User, models.CASCADE, related_name="sign_in_links")
    secret_hash = models.CharField(max_length=64, unique=True)
    # An invitation or a reset: it opens a form, and is used up only when that is sent.
    sets_password = models.BooleanField(default=False)
    expires_at = models.DateTimeField()
    used_at = models.DateTimeField(null=True)


class PasswordAttempt(models.Model):
    """A recent wrong password, or one that is being checked, counted against one allowance."""

    allowance = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(default=timezone.now)


class Submission(models.Model):
    """A form that is being carried out, or was."""

    digest = models.CharField(max_length=64, primary_key=True)
    sent_at = models.DateTimeField(default=timezone.now, db_index=True)
    answered_at = models.DateTimeField(null=True)
    # Encrypted, with a key that the hub does not keep.
    answer = models.BinaryField(null=True)


class TokenQuerySet(models.QuerySet["Token"]):
    def unrevoked(self) -> Self:
        return self.filter(revoked_at=None)

    def live(self) -> Self:
        return self.unrevoked().exclude(expires_at__lte=timezone.now())


class Token(models.Model):
    """Lets an agent or a machine act for a user, never with more than that user may do."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    secret_hash = models.CharField(max_length=64, unique=True)
    can_write = models.BooleanField(default=False)
    # Otherwise it reaches only the projects that list it.
    all_projects = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)

    objects = TokenQuerySet.as_manager()

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()

    @property
    def expires_soon(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now() + _SOON
