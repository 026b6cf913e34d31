"""This machine's files of the index: where they are, whether they are sound, and what they have to catch up.

They follow the database, and are never believed over it: a search takes only ids from them.
"""

import atexit
import json
import math
import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID

from django.conf import settings

from memoryhub.core.full_disk import explain_full_disk
from memoryhub.search.models import IndexChange, IndexState

_MANIFEST = "manifest.json"

Manifest = dict[str, Any]


class Stamps(NamedTuple):
    """How far the database's index of a project has got."""

    project: int
    build: UUID
    passages: UUID
    vectors: UUID


def read_stamps(projects: Iterable[int] | None = None) -> list[Stamps]:
    states = IndexState.objects.all() if projects is None else IndexState.objects.filter(pk__in=projects)
    fields = ("pk", "build", "passages_stamp", "vectors_stamp")
    return list(map(Stamps._make, states.order_by("pk").values_list(*fields)))


def changed_since(stamp: str, project: int) -> set[int] | None:
    """List the passages that came, went or changed places since a stamp. None if that is no longer known."""
    if IndexState.objects.filter(pk=project, passages_stamp=stamp).exists():
        return set()
    changes = IndexChange.objects.filter(state=project)
    since = changes.filter(pk__gte=changes.filter(follows=stamp).values("pk")[:1])
    lists = list(since.values_list("passages", flat=True))
    return {int(pk) for each in lists for pk in each.split()} if lists else None


def index_folder() -> Path:
    """Give the folder of all these files. A process that cannot write there gets one that ends with it."""
    folder: Path = settings.DATA_FOLDER / "index"
    nearest = next(each for each in (folder, *folder.parents) if os.path.exists(each))
    return folder if nearest.is_dir() and os.access(nearest, os.W_OK) else _passing_folder()


@cache
def _passing_folder() -> Path:
    folder = tempfile.mkdtemp(prefix="memoryhub-index-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def sweep(known: Iterable[UUID] = ()) -> None:
    """Delete the files of every build that the database has dropped: they may hold what was redacted.

    No query is made if there are only those of builds that are `known` to stand.
    """
    root = index_folder()
    with suppress(FileNotFoundError):
        # Listed before the query, so that a build that is newer than its answer stays.
        if others := set(os.listdir(root)) - {build.hex for build in known}:
            for name in others - {stamps.build.hex for stamps in read_stamps()}:
                shutil.rmtree(root / name, ignore_errors=True)


class Mirror:
    """A folder of files made from one build, with a manifest that is written after them."""

    def __init__(self, folder: Path, version: str) -> None:
        self.folder, self.version = folder, version

    def manifest(self, *, while_written: bool = False) -> Manifest | None:
        """Read the manifest, unless it is of another version or a file is not as it was left.

        A writer never changes a file's data, but it deletes files and replaces their list.
        """
        try:
            manifest: Manifest = json.loads((self.folder / _MANIFEST).read_bytes())
            found = self._files()
            is_sound = manifest["version"] == self.version and all(
                found.get(name) == left or (while_written and (name not in found or name.endswith(".json")))
                for name, left in manifest["files"].items()
            )
        except (OSError, ValueError, LookupError, TypeError):
            return None
        return manifest if is_sound else None

    @contextmanager
    def writing(self, deadline: float) -> Iterator[bool]:
        """Be the folder's one writer. Gives False if another is, until the deadline."""
        from filelock import FileLock, Timeout

        seconds = -1 if deadline == math.inf else max(deadline - time.monotonic(), 0)
        with explain_full_disk(self.folder), ExitStack() as held:
            for folder in reversed(self.folder.parents[:3]):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                held.enter_context(FileLock(f"{self.folder}.lock", seconds))
            except Timeout:
                yield False
            else:
                yield True

    def empty(self) -> None:
        self.discard()
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(exist_ok=True)

    def discard(self) -> None:
        """Have the next writer start again."""
        with suppress(OSError):
            (self.folder / _MANIFEST).unlink()

    def seal(self, keep: Iterable[str] | None = None, **progress: object) -> None:
        """Record how far the files have got. If some are named to `keep`, the others are then deleted."""
        found = self._files()
        files = found if keep is None else {name: found[name] for name in keep}
        draft = self.folder / ".draft"
        draft.write_text(json.dumps({"version": self.version, "files": files, **progress}))
        draft.replace(self.folder / _MANIFEST)
        for name in found.keys() - files:
            (self.folder / name).unlink()

    def _files(self) -> dict[str, list[int]]:
        files = {}
        with os.scandir(self.folder) as entries:
            for entry in entries:
                if entry.name != _MANIFEST and not entry.name.startswith("."):
                    with suppress(FileNotFoundError):
                        status = entry.stat()
                        files[entry.name] = [status.st_size, status.st_mtime_ns]
        return files
