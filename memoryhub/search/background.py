"""Keep the index and its vectors up to date while a server runs."""

import logging
import threading

from django.db import connection

from memoryhub.core.errors import HubError
from memoryhub.search.indexing import refresh_index
from memoryhub.search.models import IndexState

POLL_SECONDS = 2
RETRY_SECONDS = 600

logger = logging.getLogger(__name__)


def keep_embedding(stop: threading.Event) -> None:
    """Keep the index and its vectors up to date until `stop` is set: a thread's whole job.

    It downloads the model once there is something to embed.
    """
    seen: list[object] = []
    pause = 0
    while not stop.wait(pause):
        pause = POLL_SECONDS
        try:
            refresh_index()
            stamps: list[object] = list(IndexState.objects.order_by("pk").values_list("passages_stamp"))
            if stamps != seen:
                _embed(stop)
                seen = stamps
        except HubError as error:
            logger.warning("Searching by keywords alone. %s", error)
            pause = RETRY_SECONDS
        except Exception:
            logger.exception("The search index could not be updated.")
            connection.close()
            pause = 10 * POLL_SECONDS
    connection.close()


def _embed(stop: threading.Event) -> None:
    # Imported here, in the thread, so that the server listens sooner.
    from memoryhub.search.embedder import load_embedder
    from memoryhub.search.vectors import embed_passages

    embed_passages(load_embedder(download=True), lambda done, total: stop.is_set())
