"""Deletes what is otherwise immutable, and clears the database's own files of it."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.apps import apps
from django.db import connection, transaction

from memoryhub.archive.access import Actor
from memoryhub.archive.blobs import delete_unused_blobs
from memoryhub.archive.models import Forgetting, Hub, Project, Revision, Role
from memoryhub.archive.signals import purging
from memoryhub.core.errors import HubError

# Each field that holds a project's contents, with the way from its row to the project.
HOLDERS = {
    ("archive.Document", "blob"): "project",
    ("archive.Revision", "blob"): "document__project",
    ("archive.SessionPart", "blob"): "session__project",
    ("archive.RotationFile", "before"): "rotation__checkout__project",
    ("archive.RotationFile", "after"): "rotation__checkout__project",
    ("archive.Commit", "message"): "checkout__project",
    ("archive.Replacement", "blob"): "project",
    ("archive.Upload", "blob"): "project",
    ("archive.WaveFile", "blob"): "wave__project",
    ("distill.Citation", "blob"): "project",
}


def held_contents(project: Project) -> list[str]:
    """List the hashes of all that a project holds, each file's versions in the order in which they came."""
    versions = Revision.with_past.filter(document__project=project).order_by("document", "pk")
    held = dict.fromkeys(versions.values_list("blob", flat=True))
    for (model, field), to_project in HOLDERS.items():
        rows = apps.get_model(model)._base_manager.filter(**{to_project: project})
        held.update(dict.fromkeys(rows.order_by().values_list(field, flat=True).distinct()))
    return list(filter(None, held))


@contextmanager
def erasing(who: str, project: Project) -> Iterator[None]:
    """Open a transaction that may delete sealed rows. Call `purge_database` after it."""
    with transaction.atomic():
        log = Forgetting.objects.create(slug=project.slug, who=who, is_open=True)
        yield
        Forgetting.objects.filter(pk=log.pk).update(is_open=False)
        Hub.objects.filter(pk=Hub.current().pk).update(needs_purge=True)


def forget_project(actor: Actor, project: Project) -> None:
    """Remove a project and every blob that nothing else holds. Its folders are not touched."""
    actor.require(Role.ADMIN, project)
    with erasing(actor.name, project):
        digests = [digest for each in (project, *project.companions.all()) for digest in held_contents(each)]
        Project.objects.filter(pk=project.pk).delete()
        delete_unused_blobs(digests)
    transaction.on_commit(purge_database)


def purge_database() -> None:
    """Write the database's files afresh, so that no deleted word stays in an index or on a free page.

    After a kill, the next command does it.
    """
    from memoryhub.archive.backup import remove_abandoned_copies

    remove_abandoned_copies()
    purging.send(None)
    erasures = Forgetting.objects.count()
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            tables = connection.introspection.django_table_names(only_existing=True, include_views=False)
            cursor.execute(
                f"VACUUM (FULL, ANALYZE) {', '.join(map(connection.ops.quote_name, sorted(tables)))}"
            )
        else:
            cursor.execute("VACUUM")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            if cursor.fetchone()[0]:
                raise HubError("Another process keeps the database's log open. The next command clears it.")
    with transaction.atomic():
        if Forgetting.objects.count() == erasures:
            Hub.objects.update(needs_purge=False)
