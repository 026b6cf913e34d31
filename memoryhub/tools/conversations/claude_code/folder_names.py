"""How Claude Code names a folder after a path. Many paths give one name: `a-b` and `a/b`, for example."""

import os
import re
from contextlib import suppress
from unicodedata import normalize

# After this many characters it puts a hash, which differs between its builds.
_LONGEST_NAME = 200


def folder_name(path: str) -> str:
    # JavaScript counts a character beyond the basic plane as two.
    return re.sub(r"[^a-zA-Z0-9]", lambda sign: "--" if sign[0] > "\uffff" else "-", path)


def names_for(path: str) -> set[str]:
    return {folder_name(path), folder_name(normalize("NFC", path))}


def is_among(name: str, names: set[str]) -> bool:
    """Tell whether a folder has one of these names, or what Claude Code leaves of a long one."""
    if len(name) <= _LONGEST_NAME:
        return name in names
    return any(len(each) > _LONGEST_NAME and each[:_LONGEST_NAME] == name[:_LONGEST_NAME] for each in names)


def paths_named(name: str, inside: str = "") -> list[str]:
    """Find the folders on this machine that would be given a name."""
    paths: list[str] = []
    with suppress(OSError):
        for entry in os.listdir(inside or "/"):
            spelt = folder_name(path := f"{inside}/{entry}")
            if spelt == name and os.path.isdir(path):
                paths.append(path)
            elif name.startswith(spelt + "-"):
                paths += paths_named(name, path)
    return paths
