"""Removes conversations for good. Entries that cite them stay, without those citations."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from memoryhub.archive.access import Actor
from memoryhub.archive.blobs import delete_unused_blobs
from memoryhub.archive.changes import note_change
from memoryhub.archive.companions import find_companion, lock_companions, sessions_of
from memoryhub.archive.erasing import erasing, purge_database
from memoryhub.archive.models import Conversation, Document, Keeper, Project, RecordChunk, RecordLog, Revision
from memoryhub.archive.reading import batches
from memoryhub.conversations.parts import documents_by_companion
from memoryhub.conversations.personal import personal_documents
from memoryhub.conversations.sharing import keeper_of, own_keeper, stop_keeping
from memoryhub.search.indexing import drop_index


def remove_conversation(actor: Actor, conversation: Conversation) -> None:
    keeper = keeper_of(actor, conversation)
    with erasing(actor.name, keeper.project):
        _remove(keeper, keeper.conversations.filter(pk=conversation.pk))
    transaction.on_commit(purge_database)


def remove_all(actor: Actor, project: Project) -> int:
    """Remove all of the actor's, and their personal files, and take no more. Returns how many they were."""
    keeper = own_keeper(actor, project)
    with erasing(actor.name, project):
        number = _remove(keeper, keeper.conversations.all())
        if companion := find_companion(project, keeper.person_id):
            _delete(companion, list(personal_documents(companion)))
        stop_keeping(actor, project)
    transaction.on_commit(purge_database)
    return number


def _remove(keeper: Keeper, among: QuerySet[Conversation]) -> int:
    lock_companions(keeper.project)
    conversations = list(among.filter(is_removed=False))
    for companion, documents in documents_by_companion(conversations).items():
        _delete(companion, documents)
    RecordChunk.objects.filter(log__conversation__in=among).only("pk").delete()
    RecordLog.objects.filter(conversation__in=among).delete()
    now, texts = timezone.now(), dict.fromkeys(("title", "path", "problem", "signature"), "")
    among.update(
        is_removed=True, is_cold=True, started_at=now, last_at=now, turns=0, parts=0, reading={}, **texts
    )
    return sum(bool(each.parts) for each in conversations)


def _delete(companion: Project, documents: Sequence[Document]) -> None:
    # All of it, since the keyword files and the themes' sums keep the words of what is deleted from them.
    drop_index([companion])
    digests: set[str] = set()
    for batch in batches(documents):
        ids = [document.pk for document in batch]
        digests.update(filter(None, Revision.objects.filter(document__in=ids).values_list("blob", flat=True)))
        companion.citations.filter(path__in=[document.path for document in batch]).delete()
        sessions_of(ids).delete()
        Document.objects.filter(pk__in=ids).delete()
    delete_unused_blobs(digests)
    note_change(companion)
