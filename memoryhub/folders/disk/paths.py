"""Keeps reads and writes inside the project, and words the system's errors."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memoryhub.core.errors import HubError
from memoryhub.core.full_disk import NO_ROOM
from memoryhub.core.git import Repository
from memoryhub.core.layout import WAVES_PATH, is_document, is_personal
from memoryhub.formats.registry import is_memory, may_hold_memory
from memoryhub.formats.tool_files import TOOL_FOLDERS


def is_relative(path: str) -> bool:
    """Tell whether a path can name nothing outside the folder that it is joined to."""
    parts = path.replace(os.sep, "/").split("/")
    return not ("\0" in path or Path(path).anchor or {"", ".", ".."} & set(parts))


def check_relative(path: str) -> str:
    if not is_relative(path):
        raise HubError(f"{path!r} is not a path inside the project")
    return path


def resolve_inside(root: Path, path: str, *, folder: bool = False) -> Path:
    """Follow the links in a path of the project, and refuse those that lead where the hub must not go."""
    root = Path(os.path.realpath(root))
    named = root / check_relative(path)
    real = Path(os.path.realpath(named))
    if real != named and (problem := _problem_with_link(root, path, real, folder)):
        raise HubError(f"{path} is a link, or lies behind one, that leads {problem}")
    return real


def resolve_for_writing(root: Path, path: str, *, folder: bool = False) -> Path:
    root = Path(os.path.realpath(root))
    real = resolve_inside(root, path, folder=folder)
    if real != root / path and real.is_relative_to(root / WAVES_PATH):
        raise HubError(f"{path} is a link into a sealed wave, which is never changed")
    return real


def _problem_with_link(root: Path, path: str, real: Path, folder: bool) -> str:
    """Say where a link leads if it must not be followed, or else nothing.

    A person's own link may lead to any document of the project. One that came by git, only to memory.
    """
    if not real.is_relative_to(root):
        return f"outside the project, to {real}"
    target = real.relative_to(root).as_posix()
    if ".git" in target.lower().split("/"):
        return "into git's own folder"
    if (may_hold_memory(target) and target.lower() not in TOOL_FOLDERS) if folder else is_memory(target):
        return ""
    if is_personal(target):
        return f"to {target}, which is personal"
    if not folder and (is_memory(path) or is_document(path)) and not is_document(target):
        return f"to {target}, which is not a document"
    for link in _links_followed(root / path):
        if (repository := Repository.around(link.parent)) and repository.tracked([link]):
            return (
                f"to {target}, which is not memory. Whoever can commit chooses such a link, "
                "so it is not followed: turn it around"
            )
    return ""


def _links_followed(path: Path) -> set[Path]:
    """Every link on the way to a file, those in other links' targets too."""
    links: set[Path] = set()
    waiting = [path]
    while waiting:
        for step in ((last := waiting.pop()), *last.parents):
            if step.is_symlink() and (link := Path(os.path.realpath(step.parent), step.name)) not in links:
                links.add(link)
                waiting.append(link.parent / os.readlink(link))
    return links


def require_writable(folder: Path) -> None:
    while not folder.exists():
        folder = folder.parent
    if not os.access(folder, os.W_OK | os.X_OK):
        raise HubError(f"the folder {folder} is read-only for this user; nothing was changed")


@contextmanager
def explain_errors(doing: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.strerror or str(error)
        if error.errno in (errno.EACCES, errno.EPERM):
            cause += ", read-only or another user's"
        where = f" ({error.filename})" if error.filename and str(error.filename) not in doing else ""
        way_out = "; free some room, then try again" if error.errno in NO_ROOM else ""
        raise HubError(f"could not {doing}: {cause}{where}{way_out}") from error
