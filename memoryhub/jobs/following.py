"""What every serving process keeps in step for itself, worker or none, so that no request has to."""

import logging
import time

from memoryhub.archive.projects import local_checkouts
from memoryhub.archive.stamps import place_of
from memoryhub.core.errors import HubError
from memoryhub.jobs.repeating import Job
from memoryhub.jobs.worker import MODEL_RETRY_SECONDS
from memoryhub.search.freshness import background, folder_watch
from memoryhub.search.keyword_files import follow_keywords
from memoryhub.search.keywords import close_swept
from memoryhub.search.mirror import read_stamps, sweep
from memoryhub.search.models import Vector

logger = logging.getLogger(__name__)

FOLLOW_SECONDS = 2
# A long build stops this often, so that what it has reached can be searched.
_BUILD_SECONDS = 5


def start_following() -> None:
    # Apart, since searches wait for the first, and the others can take long.
    words = Job("following the index", _follow_words, FOLLOW_SECONDS)
    meaning = Job("following the vectors", _follow_meaning, FOLLOW_SECONDS)
    background.await_follower = words.wake
    for job in (words, meaning):
        job.thread.start()


def _follow_words() -> float | None:
    places = {place_of(checkout) for checkout in local_checkouts()}
    folder_watch().keep_only(places)
    folder_watch().prepare(places)
    stamps = read_stamps()
    sweep(each.build for each in stamps)
    close_swept()
    return 0 if follow_keywords(stamps, time.monotonic() + _BUILD_SECONDS) else None


def _follow_meaning() -> float | None:
    if not Vector.objects.exists():
        return None
    # Imported here, so that a hub without vectors does without numpy.
    from memoryhub.search.embedder import load_embedder
    from memoryhub.search.signs import follow_signs

    try:
        model = load_embedder(download=True).key
    except HubError as error:
        logger.warning("Searching by keywords alone. %s", error)
        return MODEL_RETRY_SECONDS
    follow_signs(read_stamps(), model, time.monotonic() + _BUILD_SECONDS)
    return None
