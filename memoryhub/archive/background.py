"""What works beside a server's requests, and how long a request waits for it."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from memoryhub.archive.claims import claim

# While any worker runs, one of them holds this claim.
WORKER_CLAIM = "worker"
NO_WORKER = "No worker is running: start `memoryhub worker`, or `memoryhub serve` without --no-worker."
WAIT_SECONDS = 3.0
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.02, 0.1
_asking_for_worker = threading.Lock()


@dataclass
class Background:
    """`serve` fills it in."""

    wake_worker: Callable[[], None] | None = None
    # Asks for a round of this machine's own job. It gives a function that tells whether that has ended.
    wake_follower: Callable[[], Callable[[], bool]] | None = None
    # Whether requests are queuing for a thread.
    is_crowded: Callable[[], bool] = lambda: False


background = Background()


def is_worker_running() -> bool:
    if background.wake_worker:
        return True
    # One at a time, or a request would take another's try for a worker's claim.
    with _asking_for_worker, claim(WORKER_CLAIM) as is_free:
        return not is_free


def give_worker_a_moment(is_done: Callable[[], bool]) -> None:
    """Wake the worker, if it is this server's own, and wait for it."""
    if background.wake_worker:
        background.wake_worker()
    wait_a_moment(is_done)


def wait_a_moment(is_done: Callable[[], bool]) -> None:
    """Wait until something is done, for a few seconds at most, and only while nobody needs the thread."""
    deadline, pause = time.monotonic() + WAIT_SECONDS, _FIRST_PAUSE_SECONDS
    while time.monotonic() + pause < deadline and not background.is_crowded():
        time.sleep(pause)
        if is_done():
            return
        pause = min(1.3 * pause, _LONGEST_PAUSE_SECONDS)
