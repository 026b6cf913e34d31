"""A word written a second ago is found, or the answer says that it may not be.

A command ingests and indexes what has changed. A request only looks, and waits a moment for a worker.
"""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache
from typing import TYPE_CHECKING

from memoryhub.archive.claims import claim
from memoryhub.archive.models import Checkout, Project
from memoryhub.archive.stamps import is_elsewhere, is_ingested, let_settle, place_of, stamp_of
from memoryhub.core.errors import HubError
from memoryhub.core.text import count
from memoryhub.search.indexing import INDEX_VERSION, refresh_index

if TYPE_CHECKING:
    from memoryhub.folders.watch import FolderWatch

# While any worker runs, one of them holds this claim.
WORKER_CLAIM = "worker"
NO_WORKER = "No worker is running: start `memoryhub worker`, or `memoryhub serve` without --no-worker."
WORKER_WAIT_SECONDS = 3.0
_FOR_A_LOOK = ("project", "machine", "path", "is_primary", "error", "stamp", "read_on", "known_logbooks")
_WALK_SECONDS = 0.5
_NAMED = 3
INDEXING_SECONDS = 60
_LOCK_WAIT_SECONDS = 0.2
# Fewer than the server has threads, so that pages are still served while the worker is busy.
_waiting_room = threading.Semaphore(4)
_asking_for_worker = threading.Lock()


class Pace(Enum):
    THOROUGH = auto()
    HURRIED = auto()


THOROUGH, HURRIED = Pace.THOROUGH, Pace.HURRIED


@dataclass
class Background:
    """What works beside this process's requests. `serve` fills it in."""

    wake_worker: Callable[[], None] | None = None
    # Runs a round of this machine's own job, and tells whether that ended within so many seconds.
    await_follower: Callable[[float], bool] | None = None


background = Background()


@cache
def folder_watch() -> "FolderWatch":
    from memoryhub.folders.watch import FolderWatch

    return FolderWatch()


@dataclass
class Lag:
    """How the archive and the index are behind what has been written."""

    unreadable: list[Checkout] = field(default_factory=list)
    # Folders that were not looked at in time.
    unseen: list[Checkout] = field(default_factory=list)
    # Each with the stamp that its folder has.
    changed: dict[Checkout, str] = field(default_factory=dict)
    unindexed: list[Project] = field(default_factory=list)
    has_worker: bool = True

    @property
    def waits_for_worker(self) -> bool:
        return bool(self.changed or self.unindexed)

    def notices(self) -> list[str]:
        # Worktrees come and go. The reason is left to `status`: it names paths on the server.
        notices = [
            f"The index may be behind for {checkout.project}: its folder "
            + ("is on another machine." if is_elsewhere(checkout) else "cannot be read now.")
            for checkout in self.unreadable
            if checkout.is_primary
        ]
        if not self.has_worker:
            behind = [*self.unindexed, *(checkout.project for checkout in (*self.changed, *self.unseen))]
            return [
                *notices,
                f"The index may be behind for {_names(behind)}. {NO_WORKER}" if behind else NO_WORKER,
            ]
        if self.unindexed:
            notices.append(f"The index is behind for {_names(self.unindexed)}, and is catching up.")
        if self.changed or self.unseen:
            notices.append("The index may be a few seconds behind the folders.")
        return notices


def catch_up(projects: Sequence[Project], pace: Pace) -> list[str]:
    """Get what changed in these projects' folders into the index. Gives a notice for whatever was left."""
    by_id = {project.pk: project for project in projects}
    checkouts = Checkout.objects.local().filter(project__in=by_id)
    if pace is HURRIED:
        looked_at = list(checkouts.only(*_FOR_A_LOOK))
        for checkout in looked_at:
            checkout.project = by_id[checkout.project_id]
        return await_worker(looked_at, projects).notices()
    unreadable = [
        checkout for checkout in checkouts.select_related("project") if not _ingest_if_changed(checkout)
    ]
    return Lag(unreadable, unindexed=refresh_index(projects, seconds=INDEXING_SECONDS)).notices()


def await_worker(checkouts: Sequence[Checkout], projects: Sequence[Project] = ()) -> Lag:
    """Give a worker a moment to ingest these folders and index these projects. Returns what is left."""
    deadline = time.monotonic() + WORKER_WAIT_SECONDS
    lag = look_at(checkouts, _WALK_SECONDS)
    # After the look, so that it covers an ingest that has only just ended.
    progress = _progress(projects)
    generations = {project: generation for project, (generation, _) in progress.items()}
    lag.unindexed = [project for project, (generation, reached) in progress.items() if reached < generation]
    if not (lag.waits_for_worker or lag.unseen or lag.unreadable):
        return lag
    lag.has_worker = is_worker_running()
    if lag.waits_for_worker and background.wake_worker:
        background.wake_worker()
    if lag.waits_for_worker and lag.has_worker and _waiting_room.acquire(blocking=False):
        try:
            _wait(lag, generations, deadline)
        finally:
            _waiting_room.release()
    return lag


def await_follower() -> bool:
    """Give a serving process a moment to bring its files of the index up to date. True if it has tried."""
    if not (background.await_follower and _waiting_room.acquire(blocking=False)):
        return False
    try:
        background.await_follower(WORKER_WAIT_SECONDS)
    finally:
        _waiting_room.release()
    return True


def is_worker_running() -> bool:
    if background.wake_worker:
        return True
    # One at a time, or a request would take another's try for a worker's claim.
    with _asking_for_worker, claim(WORKER_CLAIM) as is_free:
        return not is_free


def look_at(checkouts: Iterable[Checkout], seconds: float) -> Lag:
    """Compare folders with the stamps of their last ingest, waiting so long for those that take a walk."""
    lag, places = Lag(), {checkout: place_of(checkout) for checkout in checkouts}
    stamps = folder_watch().stamps(set(places.values()), seconds) if places else {}
    for checkout, place in places.items():
        files = stamps.get(place)
        if checkout.error or isinstance(files, HubError):
            lag.unreadable.append(checkout)
        elif files is None:
            lag.unseen.append(checkout)
        elif not is_ingested(checkout, stamp := stamp_of(checkout, files)):
            lag.changed[checkout] = stamp
            folder_watch().doubt(place)
    return lag


def _wait(lag: Lag, generations: dict[Project, int], deadline: float) -> None:
    """Wait for what was written before the request. What is written meanwhile may stay behind."""
    pause = 0.02
    while lag.waits_for_worker:
        time.sleep(pause)
        pause = min(1.3 * pause, 0.2)
        if lag.changed:
            _drop_ingested(lag, generations, deadline)
        progress = _progress(generations).items()
        lag.unindexed = [project for project, (_, reached) in progress if reached < generations[project]]
        if time.monotonic() + pause > deadline:
            return


def _drop_ingested(lag: Lag, generations: dict[Project, int], deadline: float) -> None:
    """Take the folders that have been ingested off the lag, and ask of the index what they brought."""
    fresh = Checkout.objects.select_related("project").filter(pk__in=[each.pk for each in lag.changed])
    later = [checkout for checkout in fresh if not is_ingested(checkout, lag.changed[checkout])]
    now = look_at(later, max(0, deadline - time.monotonic()))
    lag.unreadable += now.unreadable
    lag.changed = {each: lag.changed[each] for each in later if each in now.changed or each in now.unseen}
    for checkout in fresh:
        if checkout not in lag.changed and checkout.project in generations:
            generations[checkout.project] = checkout.project.generation


def _progress(projects: Iterable[Project]) -> dict[Project, tuple[int, int]]:
    """Read each project's generation afresh, and the one that its index has reached."""
    by_id = {project.pk: project for project in projects}
    rows = Project.objects.filter(pk__in=by_id).values_list(
        "pk", "generation", "index_state__generation", "index_state__version"
    )
    return {
        by_id[pk]: (generation, reached if reached is not None and version == INDEX_VERSION else -1)
        for pk, generation, reached, version in rows
    }


def _ingest_if_changed(checkout: Checkout) -> bool:
    """Ingest a folder unless it is as it was at its last ingest. False if it cannot be read."""
    if is_elsewhere(checkout):
        return False
    try:
        if not is_ingested(checkout, stamp := stamp_of(checkout)):
            # Here, since most searches have nothing to ingest.
            from memoryhub.archive.ingest import ingest_checkout

            let_settle(stamp)
            ingest_checkout(checkout, wait=_LOCK_WAIT_SECONDS)
    except HubError:
        return False
    return True


def _names(projects: Iterable[Project]) -> str:
    names = sorted({str(project) for project in projects})
    others = f" and {count(len(names) - _NAMED, 'other project')}" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + others
