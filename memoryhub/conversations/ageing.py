"""Which conversations are recent. Agents search those; the others are cold, as waves are."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from memoryhub.archive.changes import note_change
from memoryhub.archive.companions import lock_companions, sessions_of
from memoryhub.archive.models import Conversation, Document, Project
from memoryhub.archive.reading import batches
from memoryhub.core.layout import Tier

RECENT_DAYS = 30


def is_old(conversation: Conversation) -> bool:
    return conversation.last_at < _oldest_recent()


def age_conversations() -> None:
    """Turn cold those in which nothing has been said for a while."""
    aged = Conversation.objects.filter(is_cold=False, last_at__lt=_oldest_recent()).order_by()
    for project_id in set(aged.values_list("keeper__project", flat=True)):
        with transaction.atomic():
            lock_companions(Project(pk=project_id))
            settle_tiers(list(aged.filter(keeper__project=project_id).select_related("keeper__project")))


def settle_tiers(conversations: Sequence[Conversation]) -> None:
    """Put each in the tier that its last turn gives it. Hold the lock on its project's companions."""
    from memoryhub.conversations.parts import documents_by_companion

    for is_cold, tier in ((True, Tier.COLD), (False, Tier.WARM)):
        changing = [each for each in conversations if is_old(each) == is_cold != each.is_cold]
        for companion, documents in documents_by_companion(changing).items():
            for batch in batches(document.pk for document in documents):
                Document.objects.filter(pk__in=batch).update(tier=tier)
                sessions_of(batch).update(tier=tier)
            note_change(companion, {document.blob_id for document in documents})
        for batch in batches(each.pk for each in changing):
            Conversation.objects.filter(pk__in=batch).update(is_cold=is_cold)


def _oldest_recent() -> datetime:
    return timezone.now() - timedelta(days=RECENT_DAYS)
