"""Shares transcripts with a project's members, and takes them back. The exact records stay private."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet

from memoryhub.archive.access import Actor
from memoryhub.archive.changes import note_change
from memoryhub.archive.companions import checkout_of, companion_of, lock_companions, sessions_of
from memoryhub.archive.models import Conversation, Document, Keeper, Project, Role
from memoryhub.archive.reading import batches
from memoryhub.conversations.parts import documents_by_companion
from memoryhub.core.errors import ForbiddenError, NotFoundError
from memoryhub.core.text import count
from memoryhub.distill.models import Review
from memoryhub.search.indexing import withdraw


def own_keeper(actor: Actor, project: Project) -> Keeper:
    """Find the actor's part in a project, in order to change it."""
    actor.require(Role.READER, project)
    if actor.token:
        raise ForbiddenError("Only a person shares or removes conversations, never a token.")
    if not (keeper := project.keepers.filter(person=actor.person_id).first()):
        raise NotFoundError(f"You have brought no conversations into {project}.")
    return keeper


def keeper_of(actor: Actor, conversation: Conversation) -> Keeper:
    if conversation.keeper.person_id != actor.person_id:
        raise ForbiddenError("Only the person who brought a conversation in may do that.")
    return own_keeper(actor, conversation.keeper.project)


@transaction.atomic
def share(actor: Actor, conversation: Conversation, is_shared: bool) -> None:
    """Share one conversation, with what is said in it later, or make it private again."""
    keeper = keeper_of(actor, conversation)
    _share(actor, keeper, keeper.conversations.filter(pk=conversation.pk), is_shared)


@transaction.atomic
def share_all(actor: Actor, project: Project, is_shared: bool) -> int:
    """Do so with all of the actor's, and with those to come. Returns how many changed."""
    keeper = own_keeper(actor, project)
    changed = _share(actor, keeper, keeper.conversations.all(), is_shared)
    Keeper.objects.filter(pk=keeper.pk).update(shares_all=is_shared)
    return changed


def stop_keeping(actor: Actor, project: Project) -> None:
    """Take no more of the actor's conversations, from any machine, until they ask again."""
    Keeper.objects.filter(pk=own_keeper(actor, project).pk).update(is_stopped=True, stamp="", problems=[])


def move_documents(documents: Sequence[Document], source: Project, target: Project) -> None:
    """Move documents between companions, with their sessions, citations and verdicts."""
    checkout = checkout_of(target)
    for batch in batches(documents):
        ids = [document.pk for document in batch]
        _copy_verdicts(ids, source, target)
        withdraw(source, ids)
        sessions_of(ids).update(project=target)
        Document.objects.filter(pk__in=ids).update(project=target, checkout=checkout)
        source.citations.filter(path__in=[document.path for document in batch]).update(project=target)
    note_change(source)
    note_change(target)


def _share(actor: Actor, keeper: Keeper, among: QuerySet[Conversation], is_shared: bool) -> int:
    project = keeper.project
    if is_shared:
        actor.require(Role.CURATOR, project)
    lock_companions(project)
    changing = among.filter(is_removed=False).exclude(is_shared=is_shared)
    conversations = list(changing)
    for source, documents in documents_by_companion(conversations).items():
        move_documents(documents, source, companion_of(project, None if is_shared else keeper.person_id))
    changing.update(is_shared=is_shared)
    number = sum(bool(each.parts) for each in conversations)
    if number and is_shared:
        # No title: the feed would keep it once the conversation is private again.
        actor.record("shared", count(number, "conversation"), project)
    return number


def _copy_verdicts(documents: Sequence[int], source: Project, target: Project) -> None:
    """Keep what was reviewed out of the inbox in its new place."""
    passages = source.passages.filter(occurrences__source__document__in=documents)
    hashes = passages.values("text_hash").union(passages.values("candidates__text_hash"))
    reviews = list(source.reviews.filter(text_hash__in=hashes))
    for review in reviews:
        review.pk, review.project = None, target
    Review.objects.bulk_create(reviews, batch_size=500, ignore_conflicts=True)
