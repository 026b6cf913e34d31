"""A word written a second ago is found, or the answer says that it may not be.

A command ingests and indexes what has changed. A request only looks, and waits a moment for a worker.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from memoryhub.archive.background import (
    NO_WORKER,
    background,
    give_worker_a_moment,
    is_worker_running,
    wait_a_moment,
)
from memoryhub.archive.looking import FOR_A_LOOK, WALK_SECONDS, Look
from memoryhub.archive.models import Checkout, Project
from memoryhub.archive.stamps import is_elsewhere, is_ingested, let_settle, stamp_of
from memoryhub.core.errors import HubError
from memoryhub.core.text import count
from memoryhub.search.indexing import INDEX_VERSION, refresh_index

_NAMED = 3
INDEXING_SECONDS = 60
_LOCK_WAIT_SECONDS = 0.2


class Pace(Enum):
    THOROUGH = auto()
    HURRIED = auto()


THOROUGH, HURRIED = Pace.THOROUGH, Pace.HURRIED


@dataclass
class Lag(Look):
    """How the archive and the index are behind what has been written."""

    unindexed: list[Project] = field(default_factory=list)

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
        if self.is_behind:
            notices.append("The index may be a few seconds behind the folders.")
        return notices


def catch_up(projects: Sequence[Project], pace: Pace) -> list[str]:
    """Get what changed in these projects' folders into the index. Gives a notice for whatever was left."""
    by_id = {project.pk: project for project in projects}
    checkouts = Checkout.objects.local().filter(project__in=by_id)
    if pace is HURRIED:
        looked_at = list(checkouts.only(*FOR_A_LOOK))
        for checkout in looked_at:
            checkout.project = by_id[checkout.project_id]
        return await_worker(looked_at, projects).notices()
    unreadable = {
        checkout: why for checkout in checkouts.select_related("project") if (why := _try_ingest(checkout))
    }
    return Lag(unreadable, unindexed=refresh_index(projects, seconds=INDEXING_SECONDS)).notices()


def await_worker(checkouts: Sequence[Checkout], projects: Sequence[Project] = ()) -> Lag:
    """Give a worker a moment to ingest these folders and index these projects. Returns what is left."""
    lag = Lag()
    lag.compare(checkouts, WALK_SECONDS)
    # After the look, so that it covers an ingest that has only just ended.
    progress = _progress(projects)
    generations = {project: generation for project, (generation, _) in progress.items()}
    lag.unindexed = [project for project, (generation, reached) in progress.items() if reached < generation]
    if lag.waits_for_worker or lag.unseen or lag.unreadable:
        lag.has_worker = is_worker_running()
    if lag.waits_for_worker and lag.has_worker:
        give_worker_a_moment(lambda: _has_caught_up(lag, generations))
    return lag


def await_follower() -> bool:
    """Give a serving process a moment to bring its files of the index up to date. True if it has tried."""
    if background.wake_follower:
        wait_a_moment(background.wake_follower())
    return bool(background.wake_follower)


def _has_caught_up(lag: Lag, generations: dict[Project, int]) -> bool:
    """Take off the lag what has been done since, and ask of the index what the ingests have brought."""
    for checkout in lag.drop_ingested():
        if checkout.project in generations:
            generations[checkout.project] = checkout.project.generation
    progress = _progress(generations).items()
    lag.unindexed = [project for project, (_, reached) in progress if reached < generations[project]]
    return not lag.waits_for_worker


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


def _try_ingest(checkout: Checkout) -> str:
    """Ingest a folder unless it is as it was at its last ingest. Returns why it cannot be read, if so."""
    if is_elsewhere(checkout):
        return "it is on another machine"
    try:
        if not is_ingested(checkout, stamp := stamp_of(checkout, whole=False)):
            # Here, since most searches have nothing to ingest.
            from memoryhub.archive.ingest import ingest_checkout

            let_settle(stamp)
            ingest_checkout(checkout, wait=_LOCK_WAIT_SECONDS)
    except HubError as error:
        return str(error)
    return ""


def _names(projects: Iterable[Project]) -> str:
    names = sorted({str(project) for project in projects})
    others = f" and {count(len(names) - _NAMED, 'other project')}" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + others
