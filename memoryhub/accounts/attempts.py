"""Checks passwords at a limited rate. The count is in the database, so it holds across processes."""

from datetime import timedelta

from django.contrib.auth import authenticate
from django.utils import timezone
from django.utils.crypto import salted_hmac

from memoryhub.accounts.models import PasswordAttempt, User
from memoryhub.accounts.people import person_named
from memoryhub.core.errors import HubError

WINDOW_MINUTES = 15
# Wrong passwords in that time. One address cannot use up a name's allowance by itself.
FOR_A_NAME_FROM_AN_ADDRESS = 5
FOR_A_NAME = 20
FROM_AN_ADDRESS = 30
FROM_A_KNOWN_BROWSER = 10


class TooManyAttemptsError(HubError):
    def __init__(self) -> None:
        super().__init__(f"Too many wrong passwords. Try again in {WINDOW_MINUTES} minutes.")


def check_password(name: str, password: str, address: str, known_browser: str | None = None) -> User | None:
    """Return the user with this name and password, or None. Too many attempts raise TooManyAttemptsError.

    A browser in which this person signed in before has its own allowance, which strangers cannot spend.
    """
    name = User.normalize_username(name)
    # Guesses count against one password: a new one starts afresh, and so does whoever takes the name.
    target = f"{holder.pk} {holder.get_session_auth_hash()}" if (holder := person_named(name)) else name
    limits = {
        f"pair {address} {target}": FOR_A_NAME_FROM_AN_ADDRESS,
        f"name {target}": FOR_A_NAME,
        f"address {address}": FROM_AN_ADDRESS,
    }
    if known_browser:
        limits = {f"browser {known_browser} {target}": FROM_A_KNOWN_BROWSER}
    # Hashed, since people type their password for their name.
    limits = {salted_hmac(__name__, key, algorithm="sha256").hexdigest(): n for key, n in limits.items()}

    attempts = PasswordAttempt.objects
    attempts.filter(at__lt=timezone.now() - timedelta(minutes=WINDOW_MINUTES)).delete()
    # Written before it is counted, so that guesses sent at once cannot all slip under the limit.
    written = attempts.bulk_create(PasswordAttempt(allowance=allowance) for allowance in limits)
    this_attempt = attempts.filter(pk__in=[row.pk for row in written])
    if any(attempts.filter(allowance=allowance).count() > limit for allowance, limit in limits.items()):
        this_attempt.delete()  # a refusal does not lengthen the wait
        raise TooManyAttemptsError
    if user := authenticate(username=name, password=password):
        this_attempt.delete()
    return user
