"""Tells a request or a worker whether folders are as the hub has stored them. It stores nothing."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any

from django.db.models import F

from memoryhub.archive.background import NO_WORKER, give_worker_a_moment, is_worker_running
from memoryhub.archive.models import Checkout, Project
from memoryhub.archive.stamps import has_failed_at, is_elsewhere, is_ingested, places_of, stamp_of
from memoryhub.core.errors import HubError

if TYPE_CHECKING:
    from memoryhub.folders.watch import FolderWatch

BEHIND = "It has changed, and the hub is still reading it"
# So long does a request wait for folders that have to be walked.
WALK_SECONDS = 0.5
FOR_A_LOOK = ("project", "machine", "path", "is_primary", "error", "stamp", "read_on", "known_logbooks")


@cache
def folder_watch() -> "FolderWatch":
    from memoryhub.folders.watch import FolderWatch

    return FolderWatch()


@dataclass
class Look:
    """The folders whose stored copy may not be what they hold."""

    # Each with the reason, which may name paths on the server.
    unreadable: dict[Checkout, str] = field(default_factory=dict)
    # Those that were not looked at in time.
    unseen: list[Checkout] = field(default_factory=list)
    # Each with the stamp that its folder has.
    changed: dict[Checkout, str] = field(default_factory=dict)
    # Whether it went by whole stamps, and asked that what is stored be assessed too.
    is_whole: bool = False
    has_worker: bool = True

    @property
    def is_behind(self) -> bool:
        return bool(self.changed or self.unseen)

    @property
    def unread(self) -> dict[Checkout, str]:
        """Give them all, each with the reason."""
        why = BEHIND if self.has_worker else f"It may have changed. {NO_WORKER}"
        return dict.fromkeys((*self.changed, *self.unseen), why) | self.unreadable

    @property
    def elsewhere(self) -> list[Checkout]:
        return list(filter(is_elsewhere, self.unreadable))

    def compare(self, checkouts: Iterable[Checkout], seconds: float) -> None:
        """Compare folders with their last ingest, waiting so long for those that take a walk."""
        places = {checkout: places_of(checkout, whole=self.is_whole) for checkout in checkouts}
        every = [place for own in places.values() for place in own]
        stamps = folder_watch().stamps(every, seconds) if every else {}
        for checkout, own in places.items():
            found = [stamps[place] for place in own if place in stamps]
            if error := next((each for each in found if isinstance(each, HubError)), None):
                self.unreadable[checkout] = _why_unreadable(checkout, error)
            elif len(found) < len(own):
                self.unseen.append(checkout)
            else:
                stamp = stamp_of(checkout, whole=self.is_whole, of_places=list(map(str, found)))
                if has_failed_at(checkout, stamp):
                    self.unreadable[checkout] = checkout.error
                elif not self._is_stored(checkout, stamp):
                    self.changed[checkout] = stamp
                    folder_watch().doubt(own)

    def drop_ingested(self) -> list[Checkout]:
        """Take off the changed folders that a worker has dealt with since, and give those, read afresh.

        One counts as ingested if it was as this look saw it. What was written since may stay behind.
        """
        rows = Checkout.objects.local().filter(pk__in=[checkout.pk for checkout in self.changed])
        fresh = list(rows.select_related("project"))
        now = Look(is_whole=self.is_whole)
        now.compare((each for each in fresh if not self._is_stored(each, self.changed[each])), WALK_SECONDS)
        self.unreadable |= now.unreadable
        self.changed = {each: self.changed[each] for each in (*now.changed, *now.unseen)}
        return [checkout for checkout in fresh if checkout not in self.changed]

    def _is_stored(self, checkout: Checkout, stamp: str) -> bool:
        return is_ingested(checkout, stamp) and (not self.is_whole or _is_assessed(checkout))


def look_at_folders(projects: Iterable[Project]) -> Look:
    """Look at these projects' folders for a page, and give a worker a moment to ingest what has changed.

    If nothing has, it takes one query. The projects' generations are brought up to date.
    """
    by_id = {project.pk: project for project in projects}
    local = Checkout.objects.local().filter(project__in=by_id).order_by("pk")
    fields = (*FOR_A_LOOK, "assessed_from", "skipped")
    rows: list[Any] = list(local.only(*fields).annotate(generation=F("project__generation")))
    for checkout in rows:
        checkout.project = by_id[checkout.project_id]
        checkout.project.generation = checkout.generation
    look = Look(is_whole=True)
    look.compare(rows, WALK_SECONDS)

    def is_done() -> bool:
        for ingested in look.drop_ingested():
            by_id[ingested.project_id].generation = ingested.project.generation
        return not look.changed

    look.has_worker = not look.is_behind or is_worker_running()
    if look.changed and look.has_worker:
        give_worker_a_moment(is_done)
    return look


def _is_assessed(checkout: Checkout) -> bool:
    from memoryhub.archive.assess import is_assessed  # too heavy for a command's search

    return is_assessed(checkout)


def _why_unreadable(checkout: Checkout, error: HubError) -> str:
    if is_elsewhere(checkout):
        return f"{checkout.path} is on another of the hub's machines."
    return checkout.error or (str(error) if os.path.lexists(checkout.path) else f"{checkout.path} is gone.")
