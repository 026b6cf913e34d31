"""The background work: ingesting, indexing, ranking and embedding. Any number of workers may share it."""

import logging
import math
import sys
import threading
import time
from collections.abc import Sequence
from uuid import UUID

from django.db import Error, connection
from django.db.models import Max

from memoryhub.archive.background import WORKER_CLAIM
from memoryhub.archive.claims import claim
from memoryhub.archive.ingest import try_ingest
from memoryhub.archive.looking import Look, folder_watch
from memoryhub.archive.models import Checkout, Keeper, Project
from memoryhub.archive.projects import local_checkouts, select_checkouts
from memoryhub.archive.stamps import is_elsewhere, is_ingested, let_settle, places_of
from memoryhub.conversations.local import keep_current
from memoryhub.core.errors import HubError
from memoryhub.distill.review.ranking import refresh_desk
from memoryhub.jobs.repeating import Job
from memoryhub.search.indexing import IS_INDEXED, refresh_index
from memoryhub.search.models import IndexState, Passage

logger = logging.getLogger(__name__)

LOOK_SECONDS = 0.5
# For a folder that could not be read, and for large ones where each look is a walk.
SLOW_LOOK_SECONDS = 5
# For what the system does not tell a watch of, such as a write through a memory map.
THOROUGH_SECONDS = 60
DISCOVER_SECONDS = 300
CONVERSATION_SECONDS = 20
RANK_SECONDS = EMBED_SECONDS = 2
MODEL_RETRY_SECONDS = 600
_STOP_SECONDS = 5
# So long does one project's long build keep the others' news waiting.
_INDEXING_SECONDS = 5
_LOCK_WAIT_SECONDS = 1


class Worker:
    def __init__(self, paths: Sequence[str] = ()) -> None:
        self.stopping = threading.Event()
        self._intake = Job("ingesting and indexing", Intake().take_in, LOOK_SECONDS)
        self._jobs = [
            self._intake,
            Job("keeping conversations", Listening().keep_news, 1),
            # It does not give way: ingests and forms would wait that much longer for its transactions.
            Job("ranking", _rank, RANK_SECONDS),
            Job("embedding", Embedding(self.stopping).embed_news, EMBED_SECONDS, gives_way=True),
            Job("being found", self._stay_known, 1),
        ]
        if paths:
            self._jobs.append(Job("finding projects", lambda: _discover(paths), DISCOVER_SECONDS))

    def wake(self) -> None:
        self._intake.wake()

    def start(self) -> None:
        # At Python's usual 5 ms, ranking would hold up an ingest for that long at each file.
        sys.setswitchinterval(0.0002)
        for job in self._jobs:
            job.thread.start()

    def stop(self) -> bool:
        """Give the batches in hand a few seconds to finish. False if one has not."""
        self.stopping.set()
        deadline = time.monotonic() + _STOP_SECONDS
        for job in self._jobs:
            job.stop()
        for job in self._jobs:
            job.thread.join(max(0, deadline - time.monotonic()))
        return not any(job.thread.is_alive() for job in self._jobs)

    def _stay_known(self) -> None:
        """Hold the claim by which servers know that a worker runs, unless another worker does."""
        try:
            with claim(WORKER_CLAIM) as is_ours:
                while is_ours and not self.stopping.wait(1):
                    if connection.vendor == "postgresql":  # where the claim ends with the connection
                        connection.cursor().execute("SELECT 1")
        except Error:
            connection.close()  # the other jobs log it


class Intake:
    """Ingests a checkout when its stamp changes, and now and then anyway. Then it indexes."""

    def __init__(self) -> None:
        self._tried_at: dict[int, float] = {}
        # The stamp with which each last failed. It is empty for a folder that gave none.
        self._failed: dict[int, str] = {}
        self._index_again_at: dict[int, float] = {}

    def take_in(self) -> float | None:
        began = time.monotonic()
        checkouts = [checkout for checkout in local_checkouts() if not is_elsewhere(checkout)]
        folder_watch().keep_only([place for each in checkouts for place in places_of(each, whole=True)])
        look = Look(is_whole=True)
        look.compare(checkouts, math.inf)
        # Where each look is a walk, looking takes a twentieth of the time at most.
        walked = 0 if folder_watch().is_told_of_all() else time.monotonic() - began
        pause = min(max(LOOK_SECONDS, 20 * walked), SLOW_LOOK_SECONDS)

        # These wait only to be assessed, after a change elsewhere in their project. No search needs that.
        unassessed = [checkout for checkout, stamp in look.changed.items() if is_ingested(checkout, stamp)]
        for checkout in (*look.changed, *look.unreadable):
            if checkout not in unassessed:
                self._ingest_unless_it_just_failed(checkout, look.changed.get(checkout, ""))
        is_cut_short = self._index()
        for checkout in unassessed:
            self._ingest_unless_it_just_failed(checkout, look.changed[checkout])
        if is_cut_short:
            return 0
        # One a round, so that what has changed never waits behind them all.
        longest = max(checkouts, key=self._seconds_since_try, default=None)
        if longest and self._seconds_since_try(longest) >= THOROUGH_SECONDS:
            self._ingest(longest)
            self._index()
        return pause

    def _seconds_since_try(self, checkout: Checkout) -> float:
        return time.monotonic() - self._tried_at.setdefault(checkout.pk, time.monotonic())

    def _ingest_unless_it_just_failed(self, checkout: Checkout, stamp: str) -> None:
        failed_at = self._failed.get(checkout.pk)
        is_hopeless = failed_at is not None and stamp in ("", failed_at)
        if not is_hopeless or self._seconds_since_try(checkout) >= SLOW_LOOK_SECONDS:
            let_settle(stamp)
            self._ingest(checkout, stamp)

    def _ingest(self, checkout: Checkout, stamp: str = "") -> None:
        pk, known_error = checkout.pk, checkout.error
        with claim(f"ingest-{pk}") as is_ours:
            # Another worker may have done it since the look.
            if not (is_ours and Checkout.objects.filter(pk=pk, stamp=checkout.stamp).exists()):
                return
            result = try_ingest(checkout, wait=_LOCK_WAIT_SECONDS)
        self._tried_at[pk] = time.monotonic()
        self._failed.pop(pk, None)
        if result.error and not result.is_busy:
            self._failed[pk] = stamp
        # Not the result's error: that of a fault, which is logged already, may quote a file.
        if checkout.error and checkout.error != known_error:
            logger.warning("%s: %s", checkout.project, checkout.error)

    def _index(self) -> bool:
        """Index each project that is behind for a while. True if it ran out of time for one."""
        is_cut_short = False
        for project in Project.objects.exclude(IS_INDEXED):
            if time.monotonic() < self._index_again_at.get(project.pk, 0):
                continue
            deadline = time.monotonic() + _INDEXING_SECONDS
            try:
                refresh_index([project], seconds=_INDEXING_SECONDS)
            except Error:
                raise
            except Exception:
                logger.exception("%s could not be indexed", project)
                self._index_again_at[project.pk] = time.monotonic() + THOROUGH_SECONDS
            is_cut_short |= time.monotonic() > deadline
        return is_cut_short


class Listening:
    """Keeps this machine's conversations current: now and then, and at once when they have been asked for."""

    def __init__(self) -> None:
        self._due_at = 0.0

    def keep_news(self) -> None:
        just_asked = Keeper.objects.filter(stamp="", is_stopped=False, problems=[]).exclude(places={})
        if time.monotonic() >= self._due_at or just_asked.exists():
            keep_current()
            self._due_at = time.monotonic() + CONVERSATION_SECONDS


class Embedding:
    """Embeds the passages that are new since its last round. It downloads the model once there are any."""

    def __init__(self, stopping: threading.Event) -> None:
        self._stopping = stopping
        # For each project: the index's build and stamp, and the passage up to which all had a vector then.
        self._reached: dict[int, tuple[UUID, UUID, int]] = {}

    def embed_news(self) -> float | None:
        try:
            for project, build, stamp in IndexState.objects.values_list("pk", "build", "passages_stamp"):
                former_build, former_stamp, after = self._reached.get(project, (None, None, 0))
                if (build, stamp) != (former_build, former_stamp) and not self._stopping.is_set():
                    last = self._embed(project, after if build == former_build else 0)
                    self._reached[project] = build, stamp, last
        except HubError as error:
            logger.warning("Searching by keywords alone. %s", error)
            return MODEL_RETRY_SECONDS
        return None

    def _embed(self, project: int, after: int) -> int:
        # Imported here, in the thread, so that the worker answers sooner.
        from memoryhub.search.embedder import load_embedder
        from memoryhub.search.vectors import embed_passages

        passages = Passage.objects.filter(project=project, pk__gt=after)
        if (last := passages.aggregate(last=Max("pk"))["last"]) is None:
            return after
        embed_passages(load_embedder(download=True), lambda *_: self._stopping.is_set(), among=passages)
        return int(last)


def _rank() -> None:
    refresh_desk()


def _discover(paths: Sequence[str]) -> None:
    select_checkouts(paths)
