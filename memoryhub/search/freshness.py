"""A word written a second ago is found, or the answer says that it may not be."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

from memoryhub.archive.ingest import ingest_checkout
from memoryhub.archive.models import Checkout, Project
from memoryhub.core.errors import HubError
from memoryhub.folders.listing import live_stamp
from memoryhub.search.indexing import refresh_index


@dataclass(frozen=True)
class TimeLimits:
    """Seconds to spend looking at folders, and then indexing."""

    folders: float
    index: float


THOROUGH = TimeLimits(math.inf, 60)
HURRIED = TimeLimits(0.15, 2)
_LOCK_WAIT_SECONDS = 0.2


@dataclass(frozen=True)
class _Look:
    at: float = -math.inf
    files: int | None = None  # their live_stamp


_looks: dict[tuple[object, ...], _Look] = {}


def catch_up(projects: Sequence[Project], time_limits: TimeLimits) -> list[str]:
    """Ingest and index what changed in this machine's folders. Gives a notice for whatever was left."""
    notices = []
    behind = set()
    deadline = time.monotonic() + time_limits.folders
    checkouts = Checkout.objects.local().filter(project__in=projects).select_related("project")
    for checkout in sorted(checkouts, key=lambda checkout: _last_look(checkout).at):
        if time.monotonic() > deadline:
            behind.add(checkout.project.slug)
            continue
        try:
            _ingest_if_changed(checkout)
        except HubError:
            # Worktrees come and go. The reason is left to `status`: it names paths on the server.
            if checkout.is_primary:
                notices.append(
                    f"The index may be behind for {checkout.project}: its folder cannot be read now."
                )
    if unindexed := refresh_index(projects, seconds=time_limits.index):
        notices.append(f"The index is behind for {', '.join(map(str, unindexed))}, and is catching up.")
    if behind:
        notices.append("The index may be a few seconds behind the folders.")
    return notices


def _ingest_if_changed(checkout: Checkout) -> None:
    at = time.monotonic()
    # The first look ingests the waves, whatever it sees.
    files = live_stamp(checkout.root, checkout.chosen_logbooks)
    if files != _last_look(checkout).files:
        ingest_checkout(checkout, wait=_LOCK_WAIT_SECONDS)
    _looks[_key(checkout)] = _Look(at, files)


def _last_look(checkout: Checkout) -> _Look:
    return _looks.get(_key(checkout), _Look())


def _key(checkout: Checkout) -> tuple[object, ...]:
    # With the day, since logs age and their files do not change.
    return checkout.pk, checkout.project.created_at, checkout.project.today()
