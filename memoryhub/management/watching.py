"""What `serve` does in the background: it keeps the archive in step with the folders."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from django.db import close_old_connections

from memoryhub.archive.ingest import try_ingest
from memoryhub.archive.models import Checkout
from memoryhub.archive.projects import local_checkouts, select_checkouts
from memoryhub.core.errors import HubError
from memoryhub.distill.review.ranking import refresh_desk
from memoryhub.folders.listing import live_stamp
from memoryhub.search.background import keep_embedding

logger = logging.getLogger(__name__)

INGEST_SECONDS = 5
LOOKS_BETWEEN_THOROUGH = 12
DISCOVER_SECONDS = 300


def start_watching(paths: Sequence[str]) -> None:
    _repeat(FolderWatch().look, INGEST_SECONDS)
    _repeat(refresh_desk, INGEST_SECONDS)
    threading.Thread(target=keep_embedding, args=(threading.Event(),), daemon=True).start()
    if paths:
        _repeat(lambda: select_checkouts(paths), DISCOVER_SECONDS)


class FolderWatch:
    """Ingests a checkout when its live files change, and now and then for the sake of its waves.

    Comparing every file at every look would keep a large hub busy, and slow the requests that meet it.
    """

    def __init__(self) -> None:
        self._looks = 0
        self._ingested: dict[int, int | None] = {}

    def look(self) -> None:
        self._looks += 1
        for checkout in local_checkouts():
            stamp = None
            with suppress(HubError):  # the ingest will meet it too, and record it
                stamp = live_stamp(checkout.root, checkout.chosen_logbooks)
            # Checkouts take turns at being looked at thoroughly.
            is_due = (self._looks + checkout.pk) % LOOKS_BETWEEN_THOROUGH == 0
            if is_due or stamp is None or stamp != self._ingested.get(checkout.pk):
                self._ingested[checkout.pk] = stamp if _ingest(checkout) else None


def _ingest(checkout: Checkout) -> bool:
    known_error = checkout.error
    result = try_ingest(checkout)
    # Not the result's error: that of a fault, which is logged already, may quote a file.
    if checkout.error and checkout.error != known_error:
        logger.warning("%s: %s", checkout.project, checkout.error)
    return not result.error


def _repeat(job: Callable[[], object], pause: float) -> None:
    def loop() -> None:
        while True:
            time.sleep(pause)
            close_old_connections()
            try:
                job()
            except Exception:
                logger.exception("A background job failed, and will run again")

    threading.Thread(target=loop, daemon=True).start()
