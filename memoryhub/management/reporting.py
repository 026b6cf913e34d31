"""How `rotate`, `sync` and `export` print what the job did."""

import os
from collections.abc import Iterable
from pathlib import Path

from memoryhub.core.notices import Severity
from memoryhub.management.base import HubCommand
from memoryhub.rotation.result import Result


def named_paths(names: Iterable[str]) -> set[Path]:
    return {Path(os.path.realpath(os.path.expanduser(name))) for name in names if "\0" not in name}


def name_of(result: Result) -> str:
    if not result.slug:
        return str(result.root)
    return result.slug if result.is_primary else f"{result.slug} ({result.root})"


def print_diff(command: HubCommand, result: Result) -> None:
    if diff := result.diff:
        # The paths in a diff are the same in every project.
        command.say("\n".join([f"# {name_of(result)}, in {result.root}", *diff, "\n"]))


def print_aftermath(command: HubCommand, name: str, result: Result, *, in_full: bool) -> None:
    """Print exports, commits, notices and the error. Unless `in_full`, only the notices that are new."""
    for path in result.exported:
        command.say(f"{name}: exported memory to {path}")
    for commit in result.commits:
        command.say(f"{name}: committed {commit}")
    for notice in result.notices if in_full else result.news:
        if notice.severity is Severity.NOTE:
            command.say(f"{name}: {notice}")
        else:
            command.warn(f"{name}: warning: {notice}")
    if result.error:
        command.warn(f"{name}: error: {result.error}")
