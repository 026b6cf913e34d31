"""Tells the FILEs among the names given to `rotate` and `sync --rotate`."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from memoryhub.core.errors import HubError
from memoryhub.core.layout import is_personal
from memoryhub.core.text import read_lines
from memoryhub.folders.discovery import root_for_logbook
from memoryhub.folders.disk import read_file
from memoryhub.folders.listing import is_storable
from memoryhub.formats.registry import is_memory, may_be_logbook


@dataclass
class NamedFiles:
    # Each project's root, with the paths there of the logbooks that were named.
    logbooks: dict[Path, list[str]] = field(default_factory=lambda: defaultdict(list))
    # The names of projects and folders.
    others: list[str] = field(default_factory=list)
    # Why a file cannot be rotated. The other names are still served.
    refusals: list[str] = field(default_factory=list)


def sort_names(names: Iterable[str], roots: Collection[Path]) -> NamedFiles:
    """`roots` are the folders that are known as projects. Nothing is registered or chosen."""
    named = NamedFiles()
    for name in names:
        given = Path(os.path.expanduser(name))
        if "\0" in name or not os.path.isfile(given):
            named.others.append(name)
            continue
        file = given.parent.resolve() / given.name
        root = root_for_logbook(file, roots)
        path = file.relative_to(root).as_posix()
        if is_memory(path) and not may_be_logbook(path):
            named.others.append(name)  # a ledger, say, stands for its project
        elif refusal := _why_not(root, path):
            named.refusals.append(f"{refusal}.")
        elif path not in named.logbooks[root]:
            named.logbooks[root].append(path)
    return named


def _why_not(root: Path, path: str) -> str:
    from memoryhub.formats.logbook.rotation import read_entries

    if not is_storable(str(root / path)):
        return f"{os.fsencode(root / path)!r} was left as it is: its name is not UTF-8"
    if is_personal(path):
        return f"{path} was left as it is: it is personal, so the project does not store it"
    if not may_be_logbook(path):
        return (
            f"{path} was left as it is: a logbook is a Markdown, AsciiDoc or text file, such as progress.txt"
        )
    try:
        read_entries(path, read_lines(read_file(root, path) or b""))
    except HubError as error:
        return str(error)
    return ""
