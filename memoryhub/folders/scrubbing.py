"""Takes a redacted text out of a folder's memory files and waves."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path

from memoryhub.core.errors import HubError
from memoryhub.core.layout import CHECKSUMS_FILE
from memoryhub.core.redacting import Scrubber, numbered_apart, with_new_checksums
from memoryhub.core.text import holds_every_line, sha256
from memoryhub.folders.disk import Edit, apply_edits, finish_interrupted, project_lock, read_file
from memoryhub.folders.disk.files import ATTEMPTS
from memoryhub.folders.listing import list_memory


def plan_scrubbing(
    root: Path, scrubber: Scrubber, logbooks: Collection[str], replaced: Mapping[str, str]
) -> list[Edit]:
    """List the edits that clear a folder of a text. `replaced` maps hashes that are known to have changed."""
    edits, replaced = [], dict(replaced)
    files = list_memory(root, logbooks=logbooks).files
    # Checksums last, when all that they name is known.
    for path in sorted(files, key=is_checksums):
        if (before := read_file(root, path)) is None:
            continue
        after = scrubber.content(before)
        if is_checksums(path):
            after = with_new_checksums(after, replaced)
        if after != before:
            replaced[sha256(before)] = sha256(after)
        if (name := scrubber.text(path)) != path:
            edits.append(Edit(path, before, None))
            # Git may have put the file back beside its redacted self.
            if name in files and holds_every_line(read_file(root, name) or b"", after):
                continue
            if os.path.lexists(root / name) or any(edit.path == name for edit in edits):
                name = numbered_apart(name, path)
            edits.insert(-1, Edit(name, None, after, files[path].st_mode & 0o777))
        elif after != before:
            edits.append(Edit(path, before, after))
    return edits


def scrub_folder(
    root: Path, scrubber: Scrubber, logbooks: Collection[str], replaced: Mapping[str, str]
) -> list[str]:
    """Clear a folder of a text, and return the files that changed. What an agent writes meanwhile stays."""
    changed: set[str] = set()
    with project_lock(root):
        finish_interrupted(root)
        for _ in range(ATTEMPTS + 1):
            if not (edits := plan_scrubbing(root, scrubber, logbooks, replaced)):
                return sorted(changed)
            changed.update(map(scrubber.text, apply_edits(root, edits).changed))
    raise HubError(f"the files in {root} keep changing; try again")


def is_checksums(path: str) -> bool:
    return path.rpartition("/")[2] == CHECKSUMS_FILE
