"""A job that a thread of its own does again and again, and at once when it is woken."""

import logging
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from django.db import connection

logger = logging.getLogger(__name__)

_SECONDS_AFTER_A_FAULT = 10
# It leaves a thread about a tenth of a core that others want.
_NICENESS = 10


class Job:
    """`work` does one round, and may return the seconds to pause in place of `pause`.

    One that `gives_way` gets little of a busy processor, so it must not hold a lock while it computes.
    """

    def __init__(
        self, name: str, work: Callable[[], float | None], pause: float, *, gives_way: bool = False
    ) -> None:
        self._work, self._pause, self._gives_way = work, pause, gives_way
        self._turn = threading.Condition()
        self._begun = self._ended = 0
        self._is_woken = self._is_stopped = False
        self.thread = threading.Thread(target=self._repeat, name=name, daemon=True)

    def wake(self) -> Callable[[], bool]:
        """Ask for a round. Gives a function that tells whether one that began after this call has ended."""
        with self._turn:
            begun, self._is_woken = self._begun, True
            self._turn.notify_all()
        return lambda: self._ended > begun

    def stop(self) -> None:
        """Begin no further round."""
        with self._turn:
            self._is_stopped = True
            self._turn.notify_all()

    def _repeat(self) -> None:
        # Only on Linux is niceness a thread's own. The threads that this one starts inherit it.
        if self._gives_way and sys.platform == "linux":
            with suppress(OSError):
                os.nice(_NICENESS)
        pause = 0.0
        while self._await_turn(pause):
            try:
                pause = self._pause if (asked := self._work()) is None else asked
            except Exception:
                logger.exception("The job of %s failed, and will run again", self.thread.name)
                connection.close()
                pause = max(self._pause, _SECONDS_AFTER_A_FAULT)
            else:
                self._ended = self._begun
        connection.close()

    def _await_turn(self, seconds: float) -> bool:
        with self._turn:
            self._turn.wait_for(lambda: self._is_woken or self._is_stopped, seconds)
            self._begun, self._is_woken = self._begun + 1, False
            return not self._is_stopped
