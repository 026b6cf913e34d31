"""Tells whether a checkout's folder has changed since its last ingest, by whichever process."""

import os
import socket
import time
from pathlib import Path
from zlib import crc32

from django.db import connection

from memoryhub.archive.models import Checkout
from memoryhub.folders.stamp import TICK_SECONDS, live_stamp


def place_of(checkout: Checkout) -> tuple[Path, frozenset[str]]:
    return checkout.root, frozenset((*checkout.project.chosen_logbooks, *checkout.known_logbooks))


def stamp_of(checkout: Checkout, files: str | None = None) -> str:
    """Sum up what an ingest would go by. `files` is the folder's live stamp, if that is known."""
    files = live_stamp(*place_of(checkout)) if files is None else files
    chosen = crc32(ascii(sorted(checkout.project.chosen_logbooks)).encode())
    # With the day, since logs age and their files do not change.
    return files and f"{checkout.project.today()} {files} {chosen:x}"


def is_ingested(checkout: Checkout, stamp: str) -> bool:
    return bool(stamp) and stamp == checkout.stamp and not checkout.error


def let_settle(stamp: str) -> None:
    """Wait until a file that has only just changed can be stamped, so that one ingest is enough."""
    if not stamp:
        time.sleep(TICK_SECONDS)


def keep_stamp(checkout: Checkout, stamp: str) -> None:
    """Record a finished ingest, with the stamp that was taken before it read anything."""
    if (checkout.stamp, checkout.read_on) != (stamp, host := socket.gethostname()):
        checkout.stamp, checkout.read_on = stamp, host
        checkout.save(update_fields=["stamp", "read_on"])


def is_elsewhere(checkout: Checkout) -> bool:
    """Tell whether a folder is on another of the hub's machines, and so is not missing from this one."""
    has_machines = connection.vendor == "postgresql"
    return (
        has_machines
        and checkout.read_on not in ("", socket.gethostname())
        and not os.path.lexists(checkout.path)
    )
