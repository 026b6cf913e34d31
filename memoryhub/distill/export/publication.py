"""What a project hands out for the block in its memory files."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Checkout, Project
from memoryhub.core.layout import Tier
from memoryhub.core.memory_items import fingerprint
from memoryhub.core.notices import Notice, NoticeKind, Place, Severity
from memoryhub.core.secrets import find_secrets
from memoryhub.core.text import count
from memoryhub.distill.export.facts import ExportFacts
from memoryhub.distill.export.releases import released_in
from memoryhub.distill.models import PublishedLine
from memoryhub.folders.memory_export import Item, Publication


def publication_for(
    project: Project, checkout: Checkout | None = None, facts: ExportFacts | None = None
) -> tuple[Publication, list[Notice]]:
    """Give what may leave the hub for a checkout, by default the leading one, and notices of what may not."""
    # Here, since an idle `rotate` needs neither.
    from memoryhub.distill.export.corrections import corrections_in
    from memoryhub.tools.claude_code import AUTO_MEMORY, is_auto_memory

    checkout = checkout or project.checkouts.filter(is_leading=True).first()
    facts = facts or ExportFacts([project], [checkout] if checkout else [])
    whole = unscreened_publication(project, facts)
    corrections = corrections_in(checkout, facts) if checkout else []
    # Secrets are refused when an entry is written, but a later version may know more of them.
    secret = {item.id for item in whole.items if _holds_a_secret(item.text)}
    messages = (f"entry #{pk} seems to hold a secret and was not exported" for pk in sorted(secret))
    notices = [Notice(NoticeKind.NOT_EXPORTED, message) for message in messages]
    if corrections:
        lead = f"Agents do not get {count(len(corrections), 'adopted entry', 'adopted entries')}"
        places = [Place(each.document.path, each.item.start) for each in corrections]
        remedy = "Take the new wording, or keep both, on the project's Adopt page"
        lead += ", since the hand-written line says something else now"
        notices.append(Notice.listing(NoticeKind.CORRECTED, lead, places, remedy))
    withheld = secret | {each.entry.pk for each in corrections}
    if checkout and AUTO_MEMORY.lines and is_auto_memory(checkout.path):
        whole = replace(whole, max_lines=min(whole.max_lines, AUTO_MEMORY.lines))
    return replace(
        whole,
        items=_distinct(item for item in whole.items if item.id not in withheld),
        published=sorted(facts.published[project.pk]),
        released=sorted(released_in(checkout, facts)) if checkout else [],
    ), notices


def block_for(checkout: Checkout, facts: ExportFacts | None = None) -> tuple[Publication, list[Notice]]:
    """Give what goes into a project's memory block: nothing, until a person has said that it gets one."""
    project, facts = checkout.project, facts or ExportFacts.of(checkout)
    publication, notices = publication_for(project, checkout, facts)
    if not publication.items:
        return publication, notices
    if project.memory_block:
        return replace(publication, spares_instructions=facts.spares_instructions(checkout)), notices
    message = "No memory block is written here, so entries reach agents by the briefing alone"
    command = f"export {project}" if checkout.is_local else f"project set {project} memory_block=on"
    remedy = f"To have one: `memoryhub {command}`, or Start publishing on the project's Publish page"
    return replace(publication, items=[]), [
        Notice(NoticeKind.NOT_EXPORTED, message, remedy, severity=Severity.NOTE)
    ]


def hand_out(project: Project, publication: Publication) -> None:
    """Note the lines of a block that is about to be written, so that a later export may drop them."""
    new = sorted(publication.line_digests().difference(publication.published))
    lines = (PublishedLine(project=project, digest=digest) for digest in new)
    PublishedLine.objects.bulk_create(lines, ignore_conflicts=True)


def record_publication(actor: Actor, checkout: Checkout, paths: Iterable[str], *, by_cron: bool) -> None:
    """Tell the feed that the block was written into these files, and by what."""
    means = "by cron" if by_cron else "" if checkout.is_local else "by sync"
    where = "" if checkout.is_local else f" on {checkout.machine}"
    actor.record(
        "published", ", ".join(filter(None, [*dict.fromkeys(paths), means + where])), checkout.project
    )


def unscreened_publication(project: Project, facts: ExportFacts | None = None) -> Publication:
    """Gather a project's active entries for export, withholding none.

    It is quick to make, and so good for telling whether anything has changed.
    """
    facts = facts or ExportFacts([project])
    return Publication(
        hub=facts.hub,
        items=facts.items[project.pk],
        # No file has more lines than bytes.
        max_lines=project.memory_max_lines or project.memory_max_bytes,
        max_bytes=project.memory_max_bytes,
        logbooks=sorted(project.chosen_logbooks),
    )


def live_files(checkout: Checkout) -> dict[str, str]:
    """The hash of each file outside the cold tier."""
    return dict(checkout.documents.present().exclude(tier=Tier.COLD).values_list("path", "blob"))


@lru_cache(maxsize=5_000)
def _holds_a_secret(text: str) -> bool:
    return bool(find_secrets([text]))


def _distinct(items: Iterable[Item]) -> list[Item]:
    """Drop the items that repeat an earlier one for the same file.

    The team and the project may say the same thing.
    """
    first: dict[tuple[str, str], Item] = {}
    for item in items:
        first.setdefault((item.route, fingerprint(item.text)), item)
    return list(first.values())
