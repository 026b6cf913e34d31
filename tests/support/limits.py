"""Ends any wait that lasts too long, whatever it waits for."""

import signal
import subprocess
import sys
import threading
import traceback
from contextlib import contextmanager

import pytest

# Far above the slowest test on a busy machine: this catches hangs, and says nothing about speed.
LIMIT_SECONDS = 300
# A test that is unwinding may wait again, in a `finally` or as it leaves a `with`.
REPEAT_SECONDS = 10
EXIT_SECONDS = 60


@contextmanager
def time_limit(seconds):
    """Fails the code within, at the line where it waits, once the time is up."""

    def give_up(number, frame):
        kill_awaited_processes()
        pytest.fail(f"still waiting after {seconds} seconds")

    handler = signal.signal(signal.SIGALRM, give_up)
    timer = signal.setitimer(signal.ITIMER_REAL, seconds, REPEAT_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)


def kill_awaited_processes():
    """Kills the processes that running functions hold, which also frees the threads that wait for them."""
    for innermost in sys._current_frames().values():
        for frame, _ in traceback.walk_stack(innermost):
            for value in list(frame.f_locals.values()):
                # isinstance would evaluate Django's lazy objects.
                if issubclass(type(value), subprocess.Popen):
                    value.kill()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    with time_limit(LIMIT_SECONDS):
        return (yield)


pytest_runtest_setup = pytest_runtest_teardown = pytest_runtest_call


def pytest_enter_pdb():
    signal.setitimer(signal.ITIMER_REAL, 0)


def pytest_configure():
    # A shell starts background jobs with SIGINT ignored. Children inherit that, but not a handler.
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        signal.signal(signal.SIGINT, lambda number, frame: None)


def pytest_unconfigure():
    # Python waits at exit for any thread that a failed test left running. Unhandled, the alarm ends it.
    if sum(not thread.daemon for thread in threading.enumerate()) > 1:
        signal.alarm(EXIT_SECONDS)
