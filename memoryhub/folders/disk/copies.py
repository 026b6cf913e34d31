"""Writes files out of the archive into a new folder."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from memoryhub.core.errors import HubError
from memoryhub.core.git.state import find_git_folders
from memoryhub.core.layout import COPY_MARKER, SCRATCH_PREFIX
from memoryhub.folders.disk import system
from memoryhub.folders.disk.paths import check_relative, explain_errors


class CopiedFile(NamedTuple):
    path: str
    data: bytes
    mode: int | None = None


MARKER = CopiedFile(
    COPY_MARKER,
    b"memoryhub wrote this folder as a copy, and does not ingest it. To work in it, delete this file.\n",
)


def write_copy(destination: Path, files: Iterable[CopiedFile], *, marked: bool = True) -> None:
    """Fill a new or empty folder, which only its owner can then enter. After a failure it is left empty.

    Who could reach the originals is not known here. Nor is a marked copy left where git would commit it.
    """
    with explain_errors(f"write {destination}"):
        if os.path.lexists(destination) and not (destination.is_dir() and not any(destination.iterdir())):
            raise HubError(f"{destination} exists and is not an empty folder. Nothing is ever overwritten.")
        system.make_folders(destination, 0o700)
        destination.chmod(0o700)
        staged = destination / f"{SCRATCH_PREFIX}-copying"
        try:
            for path, data, mode in files:
                system.write_new(staged / check_relative(path), data, mode)
            if marked:
                system.write_new(destination / MARKER.path, MARKER.data)
                if find_git_folders(destination.resolve()) and not (staged / ".gitignore").exists():
                    system.write_new(destination / ".gitignore", b"*\n")
            for child in sorted(staged.glob("*")):
                os.rename(child, destination / child.name)
        finally:
            system.remove(staged)
