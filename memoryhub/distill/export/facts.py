"""What planning an export reads from the database, in as many queries for a hundred projects as for one."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property, lru_cache

from django.db.models import OuterRef, Subquery

from memoryhub.archive.models import MESSAGES_MACHINE, Checkout, Document, Hub, Project
from memoryhub.core.layout import NOTES_PATH, Tier
from memoryhub.distill.entries.scope import entries_in
from memoryhub.distill.models import Citation, EntryChange, Placement, PublishedLine, ReleasedBlock, Status
from memoryhub.folders.memory_export import Item, route_items
from memoryhub.formats.places import lives_on_instructions
from memoryhub.formats.registry import kinds_that

ADOPTED = "adopted"


@lru_cache(maxsize=64)
def possible_block_paths(paths: frozenset[str]) -> tuple[str, ...]:
    """List the files that may hold a block in a checkout with these paths, whether or not they exist yet."""
    return tuple(route_items((), paths))


class ExportFacts:
    """Each fact is read when it is first needed, and is given by project id or by checkout id."""

    def __init__(self, projects: Sequence[Project], checkouts: Sequence[Checkout] = ()) -> None:
        self._projects, self._checkouts = projects, checkouts

    @classmethod
    def of(cls, checkout: Checkout) -> "ExportFacts":
        return cls([checkout.project], [checkout])

    @cached_property
    def hub(self) -> str:
        return Hub.current().uuid.hex

    @cached_property
    def items(self) -> dict[int, list[Item]]:
        """Each project's active entries, in the order of `active_entries`."""
        with_team = [project.pk for project in self._projects if project.team_memory]
        active = entries_in(self._projects, team=bool(with_team)).filter(status=Status.ACTIVE)
        fields = ("pk", "kind", "text", "route", "pinned", "stated_at", "position", "scopes__project")
        items: dict[int, list[Item]] = {project.pk: [] for project in self._projects}
        if not (rows := list(active.order_by().values_list(*fields))):
            return items
        placements = Placement.objects.filter(project__in=self._projects, entry__status=Status.ACTIVE)
        placed = {(pk, entry): at for pk, entry, at in placements.values_list("project", "entry", "position")}
        ranks = {}
        for pk, kind, text, route, pinned, at, position, scope in rows:
            # A team entry has no scope.
            for project_id in items.keys() & ([scope] if scope else with_team):
                ranks[project_id, pk] = not pinned, bool(scope), placed.get((project_id, pk), position), pk
                items[project_id].append(Item(pk, kind, text, route, pinned, at.timestamp()))
        return {pk: sorted(own, key=lambda item: ranks[pk, item.id]) for pk, own in items.items()}

    @cached_property
    def published(self) -> dict[int, list[str]]:
        digests = defaultdict(list)
        for pk, digest in PublishedLine.objects.filter(project__in=self._projects).values_list(
            "project", "digest"
        ):
            digests[pk].append(digest)
        return digests

    @cached_property
    def released(self) -> dict[int, dict[str, datetime]]:
        """When each block was decided about, by its hash."""
        decided: dict[int, dict[str, datetime]] = defaultdict(dict)
        for block in ReleasedBlock.objects.filter(project__in=self._projects):
            decided[block.project_id][block.block_hash] = block.at
        return decided

    @cached_property
    def adoptions(self) -> dict[int, list[tuple[Citation, str]]]:
        """The citations of the active entries that were adopted, each with its first fingerprint."""
        adoption = EntryChange.objects.filter(entry=OuterRef("entry"), verb=ADOPTED).values("fingerprint")[:1]
        cited = Citation.objects.filter(project__in=self._projects, entry__status=Status.ACTIVE)
        adopted = cited.annotate(adopted_as=Subquery(adoption)).filter(adopted_as__isnull=False)
        active = {(pk, item.id) for pk, items in self.items.items() for item in items}
        found: dict[int, list[tuple[Citation, str]]] = defaultdict(list)
        for each in adopted.select_related("entry") if active else ():
            if (each.project_id, each.entry_id) in active:
                found[each.project_id].append((each, each.adopted_as))
        return found

    @cached_property
    def live_paths(self) -> dict[int, frozenset[str]]:
        """The paths of each checkout's files outside the cold tier."""
        present = Document.objects.present().filter(
            checkout__in=self._checkouts, tier__in=[Tier.HOT, Tier.WARM]
        )
        paths: dict[int, list[str]] = {checkout.pk: [] for checkout in self._checkouts}
        for pk, path in present.values_list("checkout", "path"):
            paths[pk].append(path)
        return {pk: frozenset(own) for pk, own in paths.items()}

    @cached_property
    def block_documents(self) -> dict[int, dict[str, Document]]:
        """Each checkout's stored files that may hold a block, by path."""
        wanted = {
            pk: [*filter(own.__contains__, possible_block_paths(own))] for pk, own in self.live_paths.items()
        }
        paths = {path for own in wanted.values() for path in own}
        present = Document.objects.present().filter(checkout__in=self._checkouts, path__in=paths)
        documents: dict[int, dict[str, Document]] = defaultdict(dict)
        for document in present.select_related("blob__findings"):
            if document.path in wanted[document.checkout_id]:
                documents[document.checkout_id][document.path] = document
        return documents

    def spares_instructions(self, checkout: Checkout) -> bool:
        """Tell whether a checkout has only instruction files because it lacks its project's memory."""
        return (
            lives_on_instructions(self.live_paths[checkout.pk]) and checkout.project_id in self._with_memory
        )

    @cached_property
    def _with_memory(self) -> set[int]:
        kinds = kinds_that(lambda kind: kind.is_semantic or kind.starts_project or kind.is_one_session)
        documents = Document.objects.filter(project__in=self._projects, kind__in=kinds, wave="")
        own = documents.exclude(path__startswith=f"{NOTES_PATH}/").exclude(checkout__machine=MESSAGES_MACHINE)
        return set(own.order_by().values_list("project", flat=True).distinct())

    def read_stored(self, checkout: Checkout, path: str) -> bytes | None:
        """Read a file that may hold a block, as it was last stored."""
        document = self.block_documents[checkout.pk].get(path)
        return document.blob.content if document else None
