"""Finds the conversations that were held in some projects' folders, and hands on what is new of them.

It only reads. The hub's own database and a hub on another machine take what it hands on through one port.
"""

import os
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple, Protocol
from urllib.parse import quote

from memoryhub.core.errors import HubError
from memoryhub.core.git.state import in_linked_worktrees, in_main_worktree
from memoryhub.core.home import data_folder
from memoryhub.core.layout import OWN_INSTRUCTIONS
from memoryhub.core.limits import MAX_FILE_BYTES
from memoryhub.core.text import count, sha256
from memoryhub.folders.discovery import enclosing_project, find_projects
from memoryhub.folders.listing import is_storable
from memoryhub.tools.conversations.base import PIECE_BYTES, Found, GoneError, Shelf, ShelfError
from memoryhub.tools.conversations.registry import SHELVES

PARCELS_A_BATCH = 200
# For a first import that another process is at.
_WAIT_SECONDS = 600
_KEY_CHARACTERS, _PATH_CHARACTERS = 200, 500


class Name(NamedTuple):
    tool: str
    key: str


class Addition(NamedTuple):
    """Bytes that take a log from the cursor `after` to `cursor`."""

    log: str
    path: str
    after: str
    cursor: str
    restarts: bool
    data: bytes


class Parcel(NamedTuple):
    """Some of what is new of one conversation. Its last parcel has its signature."""

    name: Name
    changed: float
    additions: list[Addition]
    signature: str = ""


class Destination(Protocol):
    """Where one person's conversations about one project are kept."""

    def wanted(self, signatures: Mapping[Name, str]) -> Mapping[Name, Mapping[str, str]]:
        """Choose those that are new or have changed, and give the cursors of their logs."""

    def keep(self, parcels: Sequence[Parcel]) -> None:
        """Keep all of these or none. Raises ConflictError if a log is not at the cursor that they follow."""

    def keep_personal(self, root: Path, files: Mapping[str, bytes | None]) -> None:
        """Keep all the personal files of one folder. None stands for one that cannot be read now."""


@dataclass
class Gathered:
    conversations: int = 0
    size: int = 0
    personal_files: int = 0
    problems: list[str] = field(default_factory=list)
    # Those that cron has not told yet, which are all that it tells.
    news: list[str] = field(default_factory=list)
    # The destination failed, and not only a file of the tools'.
    has_failed: bool = False

    def __str__(self) -> str:
        kept = (
            f"{count(self.conversations, 'conversation')} new or longer"
            if self.size
            else "no new conversation"
        )
        size = f" ({self.size / 1e6:,.1f} MB)" if self.size >= 1e5 else ""
        return (
            kept + size + (f", {count(self.personal_files, 'personal file')}" if self.personal_files else "")
        )

    def as_json(self) -> dict[str, object]:
        return {"changed": self.conversations, "bytes": self.size, "problems": self.problems}


def usual_places() -> dict[str, str]:
    """Tell where this user's tools keep their conversations, without looking there."""
    return {tool: os.path.abspath(shelf.usual_place(os.environ)) for tool, shelf in SHELVES.items()}


def bare_repositories(names: Iterable[str]) -> list[Path]:
    """Find among some paths the git repositories that hold no memory, and so have only conversations."""
    paths = (Path(os.path.realpath(os.path.expanduser(name))) for name in names if name and "\0" not in name)
    tops = (path for path in paths if os.path.exists(path / ".git") and path != Path.home())
    # The first test spares most repositories a walk, which the caller is about to make too.
    return [top for top in tops if enclosing_project(top) != top and not find_projects(top).roots]


def folders_of(roots: Collection[Path], before: Iterable[str]) -> list[str]:
    """List a project's folders and worktrees, with those of `before` that have moved or been removed.

    A conversation names the folder in which it began, where nothing may be left to say whose that was.
    """
    trees = [tree for root in roots for tree in in_linked_worktrees(root)]
    apart = (tree for tree in trees if not any(map(tree.is_relative_to, roots)) and is_storable(str(tree)))
    return sorted({*map(str, (*roots, *apart)), *_gone(before)})


def _gone(folders: Iterable[str]) -> list[str]:
    return [folder for folder in folders if not os.path.lexists(folder)]


def check_key(key: str) -> str:
    if not (0 < len(key) <= _KEY_CHARACTERS and key.isprintable()):
        raise ValueError("its id is too long, or is not text")
    return key


def check_path(path: str) -> str:
    """Check the path of a log or a personal file. It passes only what is safe to store and to write out."""
    names = path.replace("\\", "/").split("/")
    if len(path) > _PATH_CHARACTERS or not path.isprintable() or {"", ".", ".."}.intersection(names):
        raise ValueError("its name is too long, or is not plain text")
    return path


class Shelves:
    """The tools' folders, at which it looks once for all projects.

    Those have the `known` folders, and have had the `former` ones, as `folders_of` gave them.
    """

    def __init__(self, places: Mapping[str, str], known: Collection[Path], former: Collection[str]) -> None:
        self._shelves: dict[str, Shelf] = {
            tool: SHELVES[tool](Path(place)) for tool, place in places.items() if tool in SHELVES
        }
        self._known, self._former = known, former
        self._problems: list[str] = []

    def stamp(self, roots: Iterable[Path]) -> str:
        """Give a text that stays the same for as long as there is nothing new to keep for these folders."""
        marks = [*self._stamps]
        for root in roots:
            marks.append(str(root))
            for path in (OWN_INSTRUCTIONS, ".git/worktrees"):
                with suppress(OSError):
                    status = os.stat(root / path)
                    marks.append(f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}")
        return sha256(os.fsencode(" ".join(marks)))

    def gather(
        self,
        roots: Sequence[Path],
        folders: Iterable[str],
        destination: Destination,
        progress: Callable[[int, int], None] | None = None,
    ) -> Gathered:
        """Hand on what is new for one project. What cannot be read is a problem, and costs nothing else."""
        own = {*roots, *(Path(each) for each in _gone(folders) if Path(each) not in self._known)}
        found = {name: one for name, one, root in self._found if root in own}
        gathered = Gathered(problems=list(self._problems))
        with _taking_turns():
            _hand_on(found, destination, gathered, progress)
            self._hand_on_personal_files(roots, destination, gathered)
        gathered.problems = list(dict.fromkeys(gathered.problems))
        return gathered

    def _hand_on_personal_files(
        self, roots: Sequence[Path], destination: Destination, gathered: Gathered
    ) -> None:
        seen: set[Path] = set()
        for root in roots:
            # Worktrees share their auto memory.
            files = {name: file for name, file in self._personal_files(root).items() if file not in seen}
            seen.update(files.values())
            contents = {_plain(name): _read(file, gathered.problems) for name, file in files.items()}
            destination.keep_personal(root, contents)
            gathered.personal_files += len(contents)

    def _personal_files(self, root: Path) -> dict[str, Path]:
        return {
            name: file
            for shelf in self._shelves.values()
            for name, file in shelf.personal_files(root).items()
        }

    @cached_property
    def _stamps(self) -> list[str]:
        return [shelf.stamp() for shelf in self._shelves.values()]

    @cached_property
    def _found(self) -> list[tuple[Name, Found, Path | None]]:
        found, known = [], {*self._known, *map(Path, _gone(self._former))}
        root_of = cache(lambda folder: _project_around(folder, known))
        for tool, shelf in self._shelves.items():
            with _noting(self._problems):
                for one in shelf.find():
                    with _noting(self._problems):
                        found.append(
                            (
                                Name(tool, _plain(one.key)[-_KEY_CHARACTERS:]),
                                one,
                                root_of(one.working_folder()),
                            )
                        )
        return found


def _project_around(held_in: str | None, known: Collection[Path]) -> Path | None:
    """Find the known folder in which, below which or in a worktree of which a conversation was held."""
    if not held_in or not os.path.isabs(held_in) or "\0" in held_in:
        return None
    with suppress(OSError, ValueError):
        folder = Path(os.path.realpath(held_in))
        for place in dict.fromkeys([folder, in_main_worktree(folder)]):
            if root := next((each for each in (place, *place.parents) if each in known), None):
                # A project within it, that the hub does not know, is not a part of it.
                inner = enclosing_project(place) if place != root and place.is_dir() else None
                if (
                    not inner
                    or root not in inner.parents
                    or in_main_worktree(inner) == in_main_worktree(root)
                ):
                    return root
    return None


def _hand_on(
    found: Mapping[Name, Found],
    destination: Destination,
    gathered: Gathered,
    progress: Callable[[int, int], None] | None,
) -> None:
    wanted = destination.wanted({name: one.signature for name, one in found.items()})
    batch: list[Parcel] = []
    size = 0
    # In the order in which they were found, so that a turn stays with the conversation that had it first.
    for done, name in enumerate((name for name in found if name in wanted), 1):
        before = gathered.size
        with _noting(gathered.problems):
            for parcel in _parcels(name, found[name], wanted[name]):
                added = sum(len(each.data) for each in parcel.additions)
                batch.append(parcel)
                size, gathered.size = size + added, gathered.size + added
                if size >= PIECE_BYTES or len(batch) >= PARCELS_A_BATCH:
                    destination.keep(batch)
                    batch, size = [], 0
        gathered.conversations += gathered.size > before
        if progress:
            progress(done, len(wanted))
    if batch:
        destination.keep(batch)


def _parcels(name: Name, found: Found, cursors: Mapping[str, str]) -> Iterator[Parcel]:
    additions: list[Addition] = []
    failure, size, changed = None, 0, min(max(found.changed, 0), time.time())
    for log in found.logs():
        after = cursors.get(name_of_log := _plain(log.name), "")
        try:
            for data, cursor, restarts in log.read(after):
                if additions and (size + len(data) > PIECE_BYTES or len(additions) >= PARCELS_A_BATCH):
                    yield Parcel(name, changed, additions)
                    additions, size = [], 0
                additions.append(Addition(name_of_log, _plain(log.path), after, cursor, restarts, data))
                after, size = cursor, size + len(data)
        except ShelfError as error:
            failure = error
    yield Parcel(name, changed, additions, "" if failure else found.signature)
    if failure:
        raise failure


def _plain(name: str) -> str:
    """Spell a file's name so that `check_path` passes it, whatever it holds."""
    return name if name.isprintable() and "\\" not in name else quote(os.fsencode(name))


@contextmanager
def _taking_turns() -> Iterator[None]:
    """Wait for whichever of cron, a hook, a worker and a command is handing conversations on."""
    from filelock import FileLock, Timeout

    try:
        with FileLock(data_folder() / "conversations.lock", timeout=_WAIT_SECONDS):
            yield
    except Timeout as error:
        raise HubError("Another process has long been busy with conversations.") from error


@contextmanager
def _noting(problems: list[str]) -> Iterator[None]:
    try:
        yield
    except GoneError:
        pass  # the tools move and delete their files at any time
    except ShelfError as error:
        problems.append(os.fsencode(str(error)).decode(errors="replace"))


def _read(file: Path, problems: list[str]) -> bytes | None:
    with _noting(problems):
        try:
            if file.stat().st_size > MAX_FILE_BYTES:
                raise ShelfError(f"{file} is over the limit of {MAX_FILE_BYTES >> 20} MiB")
            return file.read_bytes()
        except FileNotFoundError as error:
            raise GoneError from error
        except OSError as error:
            raise ShelfError(f"{file} cannot be read: {error.strerror}") from error
    return None
