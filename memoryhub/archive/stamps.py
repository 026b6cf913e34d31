"""Tells whether a checkout's folder has changed since its last ingest, by whichever process.

A stamp stands for the live files and the last waves, which is all that a search asks about. A whole stamp
begins with that, and adds the older waves, git's state and unfinished jobs. An ingest keeps a whole one.
"""

import os
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from zlib import crc32

from django.db import connection

from memoryhub.archive.models import Checkout
from memoryhub.core.errors import HubError
from memoryhub.core.git import read_git_state
from memoryhub.folders.disk import unsettled_wave
from memoryhub.folders.disk.scratch import foreign_scratches
from memoryhub.folders.stamp import TICK_SECONDS, Marks, Place

_FAILED = "failed at "


def places_of(checkout: Checkout, *, whole: bool) -> list[Place]:
    logbooks = frozenset((*checkout.project.chosen_logbooks, *checkout.known_logbooks))
    live = Place(root := checkout.root, logbooks)
    return [live, Place(root, is_old_waves=True)] if whole else [live]


def stamp_of(checkout: Checkout, *, whole: bool, of_places: Sequence[str] = ()) -> str:
    """Sum up what an ingest would go by. `of_places` are its places' stamps, if those are known."""
    parts = [*of_places] or [Marks(place).stamp() for place in places_of(checkout, whole=whole)]
    if not all(parts):
        return ""
    if whole:
        parts.append(_digest(_state_beside_files(checkout.root)))
    # With the day, since logs age and their files do not change.
    return " ".join(
        [str(checkout.project.today()), _digest(sorted(checkout.project.chosen_logbooks)), *parts]
    )


def is_ingested(checkout: Checkout, stamp: str) -> bool:
    return _begins(checkout.stamp, stamp) and not checkout.error


def has_failed_at(checkout: Checkout, stamp: str) -> bool:
    """Tell whether a checkout's error is about the folder as it is now."""
    return bool(checkout.error and stamp) and _begins(checkout.stamp, _FAILED + stamp)


def let_settle(stamp: str) -> None:
    """Wait until a file that has only just changed can be stamped, so that one ingest is enough."""
    if not stamp:
        time.sleep(TICK_SECONDS)


@contextmanager
def stamping(checkout: Checkout) -> Iterator[None]:
    """Record how the ingest within ends, with the stamp that the folder had before anything was read."""
    stamp = stamp_of(checkout, whole=True)
    try:
        yield
    except HubError:
        _keep(checkout, _FAILED + stamp, checkout.read_on)
        raise
    _keep(checkout, stamp, socket.gethostname())


def is_elsewhere(checkout: Checkout) -> bool:
    """Tell whether a folder is on another of the hub's machines, and so is not missing from this one."""
    has_machines = connection.vendor == "postgresql"
    return (
        has_machines
        and checkout.read_on not in ("", socket.gethostname())
        and not os.path.lexists(checkout.path)
    )


def _keep(checkout: Checkout, stamp: str, host: str) -> None:
    if (checkout.stamp, checkout.read_on) != (stamp, host):
        checkout.stamp, checkout.read_on = stamp, host
        checkout.save(update_fields=["stamp", "read_on"])


def _begins(kept: str, stamp: str) -> bool:
    return bool(stamp) and f"{kept} ".startswith(f"{stamp} ")


def _state_beside_files(root: Path) -> object:
    with suppress(OSError):  # an ingest says why
        return read_git_state(root), unsettled_wave(root), [each.name for each in foreign_scratches(root)]
    return None


def _digest(value: object) -> str:
    return f"{crc32(ascii(value).encode()):x}"
