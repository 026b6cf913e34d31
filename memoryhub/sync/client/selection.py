"""Which folders a run of `sync` is about."""

import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from memoryhub.core.errors import UsageError
from memoryhub.folders.discovery import enclosing_project, find_projects
from memoryhub.sync.client.state import remembered


@dataclass
class Selection:
    roots: list[Path] = field(default_factory=list)
    # The paths as they were given, resolved.
    named: set[Path] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)
    # One stale name in a crontab must not stop the folders beside it.
    unknown: list[str] = field(default_factory=list)


def locate_included(paths: Sequence[str]) -> dict[Path, list[str]]:
    """The project of each file or folder to include, with its path there."""
    found = defaultdict(list)
    for given in paths:
        path = Path(os.path.realpath(os.path.expanduser(given)))
        if not os.path.lexists(path) or not (root := enclosing_project(path.parent)):
            raise UsageError(f"{given} is no file or folder within a project's memory.")
        found[root].append(path.relative_to(root).as_posix())
    return dict(found)


def select_folders(
    hub: str, names: Sequence[str], *, discover: bool = True, also: Collection[Path] = ()
) -> Selection:
    """The projects at and below paths, and the remembered folders of slugs. For no name, all remembered.

    The folders in `also` count as projects, though they hold no memory.
    """
    known = remembered(hub)
    selection = Selection([] if names else [state.root for state in known])
    for name in names:
        roots = [state.root for state in known if state.project == name]
        if not roots and name:
            selection.named.add(path := Path(os.path.realpath(os.path.expanduser(name))))
            if discover and os.path.exists(path):
                found = find_projects(path, {state.root for state in known})
                roots += [path] if path in also else found.roots
                selection.warnings += found.warnings
            roots += [state.root for state in known if state.root.is_relative_to(path)]
        if not roots:
            selection.unknown.append(
                f"No {'memory' if discover else 'synced folder'} found at or below {name}."
            )
        selection.roots += roots
    selection.roots = list(dict.fromkeys(selection.roots))
    return selection
