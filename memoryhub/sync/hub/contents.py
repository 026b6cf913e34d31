"""Which contents a project lacks, and the receipt of those that a teammate's machine then sends."""

from collections.abc import Collection, Mapping
from contextlib import suppress

from django.db import transaction

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Blob, Commit, Project, Revision, Role, Upload
from memoryhub.archive.models.contents import DamagedContentError
from memoryhub.archive.reading import batches
from memoryhub.archive.screening import Screen
from memoryhub.core.errors import UsageError
from memoryhub.core.limits import MAX_LOGBOOK_BYTES
from memoryhub.core.packing import UnpackingError, unpack
from memoryhub.sync.patching import Outline, outline_of, take_ranges
from memoryhub.sync.protocol import Contents

# A smaller file is sent whole in about the room that its outline would take.
_LEAST_OUTLINED_BYTES = 4_096
_MOST_OUTLINES = 100


def lacking(project: Project, digests: Collection[str]) -> list[str]:
    """List those of these hashes that a project has neither the content of, nor a replacement for."""
    replaced = Screen(project).replacements(digests)
    return sorted(set(digests) - _held(project, digests) - replaced.keys())


def outlines_for(formers: Mapping[str, str]) -> dict[str, Outline]:
    """Outline the version that each wanted content follows. They must be the project's own."""
    outlines = {}
    for digest, former in list(formers.items())[:_MOST_OUTLINES]:
        if blob := Blob.objects.filter(pk=former, size__gte=_LEAST_OUTLINED_BYTES).first():
            with suppress(DamagedContentError):
                outlines[digest] = outline_of(former, blob.content)
    return outlines


@transaction.atomic
def receive_contents(actor: Actor, project: Project, given: Contents) -> list[str | None]:
    """Store what was sent, and give each content's hash. None for one whose base the project lacks."""
    actor.require(Role.CURATOR, project)
    # So that nothing slips in beside a redaction.
    screen = Screen(Project.objects.select_for_update().get(pk=project.pk))
    held = _held(project, {patch.base for patch in given.contents if patch.base})
    received: dict[str, bytes] = {}
    digests: list[str | None] = []
    room = MAX_LOGBOOK_BYTES
    for patch in given.contents:
        if patch.base and patch.base not in held and patch.base not in received:
            digests.append(None)
            continue
        base = b"" if not patch.base else received.get(patch.base) or Blob.objects.get(pk=patch.base).content
        try:
            content = unpack(patch.packed, take_ranges(base, patch.shared), limit=room)
        except UnpackingError as error:
            raise UsageError(
                f"The contents are damaged, or hold over {MAX_LOGBOOK_BYTES >> 20} MiB."
            ) from error
        room -= len(content)
        digests.append(digest := screen.add(content, patch.base))
        received[digest] = content
    screen.flush()
    stored = sorted(received.keys() - screen.replacements(received).keys())
    Upload.objects.bulk_create(
        (Upload(project=project, blob_id=digest) for digest in stored), ignore_conflicts=True
    )
    return digests


def release_uploads(project: Project, digests: Collection[str]) -> None:
    """Drop the proof of uploads that a revision or a commit now holds."""
    for batch in batches(digests):
        project.uploads.filter(blob__in=_held(project, batch, uploads=False)).delete()


def _held(project: Project, digests: Collection[str], *, uploads: bool = True) -> set[str]:
    """What other projects hold is never looked at, so a hash neither reveals nor obtains their contents."""
    holders = [
        Revision.with_past.filter(document__project=project).order_by().values_list("blob", flat=True),
        *([project.uploads.values_list("blob", flat=True)] if uploads else []),
    ]
    messages = Commit.objects.filter(checkout__project=project).values_list("message", flat=True)
    return {
        digest
        for batch in batches(digests)
        for rows in (*(each.filter(blob__in=batch) for each in holders), messages.filter(message__in=batch))
        for digest in rows
    }
