"""Remembers which forms were sent. The record is in the database, so it holds across processes."""

import os
import time
from datetime import timedelta

from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac

from memoryhub.accounts.models import Submission

# Longer than a session, with which its forms expire.
REMEMBERED_FOR = timedelta(days=30)
ANSWER_KEPT_FOR = timedelta(minutes=2)
# After this, the process that took the form is thought to have died.
AWAITED_FOR = timedelta(minutes=2)
_POLL_SECONDS = 0.05
_NONCE_BYTES = 12


class SentForm:
    """One form with one content, however often it arrives.

    Its answer may hold a token, a link or a session. So that is encrypted with a key made from the content,
    which includes a random value that only the sender's page has.
    """

    def __init__(self, content: str) -> None:
        self._digest = salted_hmac(f"{__name__}.digest", content, algorithm="sha256").hexdigest()
        self._cipher = AESGCM(salted_hmac(f"{__name__}.key", content, algorithm="sha256").digest())
        self._row = Submission.objects.filter(pk=self._digest)

    def claim_or_await(self) -> Submission | None:
        """Claim the form and return None, or else return its earlier submission, once that has ended."""
        while True:
            if earlier := self._row.first():
                if earlier.answered_at or timezone.now() - earlier.sent_at > AWAITED_FOR:
                    return earlier
                time.sleep(_POLL_SECONDS)
            elif self._claim():
                return None

    def release(self) -> None:
        """Let the form be sent again, since nothing came of it."""
        self._row.delete()

    def keep_answer(self, answer: bytes) -> None:
        nonce = os.urandom(_NONCE_BYTES)
        self._row.update(answered_at=timezone.now(), answer=nonce + self._cipher.encrypt(nonce, answer, None))

    def recent_answer(self, earlier: Submission) -> bytes | None:
        if not (earlier.answer and earlier.answered_at):
            return None
        if timezone.now() - earlier.answered_at > ANSWER_KEPT_FOR:
            return None
        sealed = bytes(earlier.answer)
        return self._cipher.decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], None)

    def _claim(self) -> bool:
        now, submissions = timezone.now(), Submission.objects
        try:
            with transaction.atomic():
                submissions.create(pk=self._digest)
        except IntegrityError:
            return False
        submissions.filter(answer__isnull=False, answered_at__lt=now - ANSWER_KEPT_FOR).update(answer=None)
        submissions.filter(sent_at__lt=now - REMEMBERED_FOR).delete()
        return True
