"""What a project hands out for the block in its memory files."""

from collections.abc import Iterable
from dataclasses import replace

from memoryhub.archive.models import Checkout, Hub, Project
from memoryhub.core.layout import Tier
from memoryhub.core.memory_items import fingerprint
from memoryhub.core.notices import Notice, NoticeKind, Severity
from memoryhub.core.secrets import find_secrets
from memoryhub.distill.entries.scope import active_entries
from memoryhub.distill.models import PublishedLine
from memoryhub.folders.memory_export import Item, Publication


def publication_for(project: Project) -> tuple[Publication, list[Notice]]:
    """What may leave the hub for a project's files, and a notice for each entry that may not."""
    whole = unscreened_publication(project)
    # Secrets are refused when an entry is written, but a later version may know more of them.
    withheld = {item.id for item in whole.items if find_secrets([item.text])}
    items = _distinct(item for item in whole.items if item.id not in withheld)
    messages = (f"entry #{pk} seems to hold a secret and was not exported" for pk in sorted(withheld))
    published = sorted(project.published_lines.values_list("digest", flat=True))
    notices = [Notice(NoticeKind.NOT_EXPORTED, message) for message in messages]
    return replace(whole, items=items, published=published), notices


def block_for(project: Project) -> tuple[Publication, list[Notice]]:
    """Give what goes into a project's memory block: nothing, until a person has said that it gets one."""
    publication, notices = publication_for(project)
    if project.memory_block or not publication.items:
        return publication, notices
    message = "No memory block is written here, so entries reach agents by the briefing alone"
    remedy = f"To have one: `memoryhub project set {project} memory_block=on`, or the same in Settings"
    return replace(publication, items=[]), [
        Notice(NoticeKind.NOT_EXPORTED, message, remedy, severity=Severity.NOTE)
    ]


def hand_out(project: Project) -> tuple[Publication, list[Notice]]:
    """Give the block for writing. Its lines are noted first, so that a later export may drop them."""
    publication, notices = block_for(project)
    new = sorted(publication.line_digests().difference(publication.published))
    lines = (PublishedLine(project=project, digest=digest) for digest in new)
    PublishedLine.objects.bulk_create(lines, ignore_conflicts=True)
    return publication, notices


def unscreened_publication(project: Project) -> Publication:
    """Gather a project's active entries for export, withholding none.

    It is quick to make, and so good for telling whether anything has changed.
    """
    rows = active_entries(project).values_list("pk", "kind", "text", "route", "pinned", "stated_at")
    return Publication(
        hub=Hub.current().uuid.hex,
        items=[
            Item(pk, kind, text, route, pinned, at.timestamp()) for pk, kind, text, route, pinned, at in rows
        ],
        max_lines=project.memory_max_lines,
        max_bytes=project.memory_max_bytes,
        logbooks=sorted(project.chosen_logbooks),
        released=sorted(project.released_blocks.values_list("block_hash", flat=True)),
    )


def live_files(checkout: Checkout) -> dict[str, str]:
    """The hash of each file outside the cold tier."""
    return dict(checkout.documents.present().exclude(tier=Tier.COLD).values_list("path", "blob"))


def _distinct(items: Iterable[Item]) -> list[Item]:
    """Drop the items that repeat an earlier one for the same file.

    The team and the project may say the same thing.
    """
    first: dict[tuple[str, str], Item] = {}
    for item in items:
        first.setdefault((item.route, fingerprint(item.text)), item)
    return list(first.values())
