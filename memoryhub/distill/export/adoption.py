"""Hand-written items of a memory file become entries."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from django.db import transaction

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Document, Project, Role
from memoryhub.core.entry_traits import Route
from memoryhub.core.errors import UsageError
from memoryhub.core.found_items import FoundItem
from memoryhub.core.layout import Tier
from memoryhub.core.limits import MAX_ENTRY_CHARACTERS
from memoryhub.core.memory_items import fingerprint
from memoryhub.core.secrets import MASK
from memoryhub.distill.entries.citations import Lines
from memoryhub.distill.entries.drafts import Draft
from memoryhub.distill.entries.lifecycle import create_entry, edit_entry
from memoryhub.distill.entries.scope import Scope, active_entries, entries_in, scope_of
from memoryhub.distill.export.corrections import Correction, corrections_in, hand_written
from memoryhub.distill.export.facts import ADOPTED, ExportFacts
from memoryhub.distill.export.seen import require_as_seen, stamp_of, this_moment
from memoryhub.distill.models import EntryChange, MemoryEntry, Status
from memoryhub.distill.review.signals import guess_kind
from memoryhub.formats.registry import kinds_that


@dataclass(frozen=True)
class Offer:
    """What the Adopt page shows of one file."""

    document: Document
    moment: str
    items: Sequence[FoundItem]
    corrections: Sequence[Correction]
    # Each has a `problem`.
    unusable: Sequence[FoundItem]

    @property
    def shown(self) -> object:
        corrected = [(each.entry.pk, each.entry.version, each.item) for each in self.corrections]
        return self.document.blob_id, self.items, corrected

    @property
    def stamp(self) -> str:
        return stamp_of(self.shown, self.moment)


def memory_documents(project: Project) -> list[Document]:
    leading = project.checkouts.filter(is_leading=True)
    documents = Document.objects.present().filter(
        kind__in=kinds_that(lambda kind: kind.is_semantic), tier=Tier.HOT, checkout__in=leading
    )
    return list(documents.select_related("blob", "project", "checkout__project").order_by("path"))


def offer_for(document: Document) -> Offer:
    """Sort what is written outside the block, and was never an entry of this project."""
    moment = this_moment()
    facts = ExportFacts.of(document.checkout)
    found = [each for each in corrections_in(document.checkout, facts) if each.document == document]
    stated = _stated(document.project) if found else set()
    corrections = [_screened(each, stated) for each in found]
    passed_over = ever_said(document.project) | {fingerprint(each.item.text) for each in corrections}
    new: dict[str, FoundItem] = {}
    for item in hand_written(document.blob, document.path):
        if (mark := fingerprint(item.text)) not in passed_over:
            new.setdefault(mark, with_problem(item))
    usable = [item for item in new.values() if not item.problem]
    return Offer(document, moment, usable, corrections, [item for item in new.values() if item.problem])


def adoptable_items(document: Document) -> list[FoundItem]:
    offer = offer_for(document)
    return [*(each.item for each in offer.corrections), *offer.items]


def outdated_items(document: Document) -> list[FoundItem]:
    """What memory has since reworded, superseded or retired, and agents still read outside the block."""
    project = document.project
    once_active = entries_in([project], team=project.team_memory).exclude(
        status__in=[Status.PROPOSED, Status.REJECTED]
    )
    said = set(EntryChange.objects.filter(entry__in=once_active).values_list("fingerprint", flat=True))
    said -= _stated(project)
    return [item for item in hand_written(document.blob, document.path) if fingerprint(item.text) in said]


@transaction.atomic
def adopt_items(
    actor: Actor,
    document: Document,
    stamp: str,
    lines: Collection[int],
    *,
    reworded: Collection[int] = (),
    kept: Collection[int] = (),
) -> list[MemoryEntry]:
    """Make entries of the items that start at `lines`.

    Of the entries whose line was corrected, `reworded` take its wording, and `kept` get it as another entry.
    """
    project = document.project
    take_turn(actor, project)
    offer = offer_for(document)
    require_as_seen(project, stamp, offer.shown)
    edited, drafts = [], [draft_of(document, item) for item in offer.items if item.start in lines]
    for entry, _, blob_id, item in (each for each in offer.corrections if not each.item.problem):
        if entry.pk in reworded:
            draft = replace(draft_of(document, item, blob_id), scope=scope_of(entry))
            edit_entry(actor, entry, replace(draft, kind=entry.kind, route=entry.route), entry.version)
            edited.append(entry)
        elif entry.pk in kept:
            drafts.append(draft_of(document, item, blob_id))
    return [*edited, *(create_entry(actor, draft, verb=ADOPTED).entry for draft in drafts)]


def take_turn(actor: Actor, project: Project) -> None:
    """Wait for any other decision about a project's files, so that a form sent twice is stale by then."""
    actor.require(Role.CURATOR, project)
    Project.objects.select_for_update().get(pk=project.pk)


def with_problem(item: FoundItem) -> FoundItem:
    """Add the reasons of our own for which an item cannot be an entry."""
    if MASK in item.text:
        return replace(item, problem="It seems to hold a secret.")
    if len(item.text) > MAX_ENTRY_CHARACTERS and not item.problem:
        return replace(item, problem=f"It is longer than an entry's {MAX_ENTRY_CHARACTERS:,} characters.")
    return item


def ever_said(project: Project) -> set[str]:
    """The fingerprints of every wording that the project's entries have had."""
    return set(entries_in([project], team=project.team_memory).values_list("history__fingerprint", flat=True))


def route_of(path: str) -> Route:
    return next((route for route in Route if route.label.lower() == path.lower()), Route.MEMORY)


def draft_of(document: Document, item: FoundItem, blob_id: str = "") -> Draft:
    """Draft an item as an entry that cites its lines: in this version of the file, or in the present one."""
    source = Lines(document.project, blob_id or document.blob_id, document.path, item.start, item.end)
    kind = item.kind or guess_kind(item.text)
    try:
        return Draft(item.text, Scope.of(document.project), kind, route_of(document.path), [source]).checked()
    except UsageError as error:
        raise UsageError(f"Nothing was done, because of line {item.start}. {error}") from error


def _stated(project: Project) -> set[str]:
    return set(map(fingerprint, active_entries(project).values_list("text", flat=True)))


def _screened(correction: Correction, stated: Collection[str]) -> Correction:
    item = with_problem(correction.item)
    if fingerprint(item.text) in stated:
        item = replace(item, problem="Another entry says that already.")
    return correction._replace(item=item)
