"""Keeps what is slow to work out of a model's files in the user's cache, so that a command starts quickly."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import platformdirs

_FACTS_FILE = "facts.json"
# Hubs of one user may have different models. Each copy is as large as its model.
_MODELS_KEPT = 3


class PreparedModel:
    """A folder of files and facts derived from `sources`. It is whole or absent, and may be deleted."""

    def __init__(self, sources: Iterable[Path], version: str) -> None:
        # No program can set the time of change back, as a copy does the time of modification.
        stats = [(str(source), source.stat()) for source in sources if source.is_file()]
        stamps = [(path, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for path, stat in stats]
        name = hashlib.sha256(json.dumps([version, stamps]).encode()).hexdigest()[:32]
        self.folder = platformdirs.user_cache_path("memoryhub", appauthor=False) / "models" / name

    def read_facts(self) -> dict[str, Any] | None:
        """Give the stored facts, unless they are missing or a file has been touched since."""
        try:
            stored = json.loads((self.folder / _FACTS_FILE).read_bytes())
            return dict(stored["facts"]) if stored["files"] == _stamps_in(self.folder) else None
        except (OSError, ValueError, LookupError, TypeError):
            return None

    @contextmanager
    def drafting(self) -> Iterator[Path]:
        """Give an empty folder for the files, which is removed unless `keep` takes it."""
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.folder.parent, ignore_cleanup_errors=True) as draft:
            yield Path(draft)

    def keep(self, draft: Path, facts: dict[str, Any]) -> None:
        """Put a draft in place, and remove the oldest models and whatever a killed process left."""
        (draft / _FACTS_FILE).write_text(json.dumps({"facts": facts, "files": _stamps_in(draft)}))
        for path in draft.iterdir():
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        if self.read_facts() is None:  # or another process was quicker
            shutil.rmtree(self.folder, ignore_errors=True)
            draft.rename(self.folder)
        for old in sorted(self.folder.parent.iterdir(), key=os.path.getmtime)[:-_MODELS_KEPT]:
            shutil.rmtree(old, ignore_errors=True)


def _stamps_in(folder: Path) -> dict[str, list[int]]:
    stats = {path.name: path.stat() for path in folder.iterdir() if path.name != _FACTS_FILE}
    return {name: [stat.st_size, stat.st_mtime_ns] for name, stat in stats.items()}
