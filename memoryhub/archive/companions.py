"""A project's companions, which hold its conversations: one for each person, and one that is shared.

Each is a Project of its own, with its own index, so that who may read a text stays a question of which
projects are opened. `access.py` answers it. A companion has no folder, members, settings or entries.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from memoryhub.archive.changes import note_change
from memoryhub.archive.models import Checkout, Document, Project, Revision, Session, SessionPart
from memoryhub.archive.models.projects import COMPANION_MARK
from memoryhub.archive.reading import batches
from memoryhub.core.layout import Tier
from memoryhub.formats.kinds import Kind

_MACHINE = "(conversations)"


class Version(NamedTuple):
    """What a path of a companion holds from now on. Without a digest, its file is gone."""

    digest: str | None
    tier: Tier = Tier.WARM
    # It holds every line of the version before.
    only_grew: bool = False


def lock_companions(project: Project) -> None:
    """Take turns with whoever else changes this project's companions, until the transaction ends."""
    list(Project.objects.select_for_update(no_key=True).filter(pk=project.pk).values_list("pk"))


def find_companion(project: Project, person_id: int | None) -> Project | None:
    return project.companions.filter(person=person_id).first()


def companion_of(project: Project, person_id: int | None) -> Project:
    """Find or make a person's companion of a project or, for None, the shared one. Take the lock first."""
    if not (companion := find_companion(project, person_id)):
        companion = project.companions.create(slug=_slug(project, person_id), person_id=person_id)
        companion.checkouts.create(machine=_MACHINE, path=str(companion.pk), is_primary=True, is_leading=True)
    return companion


def adopt_companion(project: Project, companion: Project) -> None:
    """Make it this project's, under the project's present name."""
    Project.objects.filter(pk=companion.pk).update(parent=project, slug=_slug(project, companion.person_id))


def checkout_of(companion: Project) -> Checkout:
    return companion.checkouts.get()


def documents_at(companion: Project, paths: Collection[str]) -> list[Document]:
    documents = checkout_of(companion).documents
    return [document for batch in batches(paths) for document in documents.filter(path__in=batch)]


def sessions_of(documents: Collection[int]) -> QuerySet[Session]:
    return Session.objects.filter(pk__in=SessionPart.objects.filter(document__in=documents).values("session"))


def record_versions(companion: Project, kind: Kind, versions: Mapping[str, Version]) -> None:
    """Record contents that are stored already, with their revisions and sessions, in a transaction."""
    from memoryhub.archive.sessions import update_sessions

    checkout, now = checkout_of(companion), timezone.now()
    stored = {document.path: document for document in documents_at(companion, versions)}
    touched, documents = {document.blob_id for document in stored.values()}, []
    for path, (digest, tier, _) in versions.items():
        document = stored.get(path) or Document(
            project=companion, checkout=checkout, path=path, kind=kind.name
        )
        document.blob_id, document.absence = (
            digest or document.blob_id,
            "" if digest else Document.Absence.DELETED,
        )
        document.tier, document.changed_at = tier, now
        documents.append(document)
    for batch in batches(document.pk for path, document in stored.items() if versions[path].only_grew):
        Revision.objects.filter(document__in=batch, is_outgrown=False).update(is_outgrown=True)
    Document.objects.bulk_create(
        documents,
        batch_size=500,
        update_conflicts=True,
        unique_fields=["checkout", "path"],
        update_fields=["blob", "absence", "tier", "changed_at"],
    )
    Revision.objects.bulk_create(
        Revision(
            document=each,
            blob_id=versions[each.path].digest,
            cause=Revision.Cause.EDIT if each.path in stored else Revision.Cause.FOUND,
            seen_at=now,
            mode=0o600,
        )
        for each in documents
    )
    touched |= {document.blob_id for document in documents} | update_sessions(checkout, documents)
    note_change(companion, touched)


def _slug(project: Project, person_id: int | None) -> str:
    return f"{project.slug}{COMPANION_MARK}{person_id or 'shared'}"
