"""A hub that is run by one version of the program, on one database."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.scale.processes import REPOSITORY, Run, run
from tests.support.postgres import Cluster

DATABASES = {"sqlite": "SQLite", "postgresql": "PostgreSQL"}


@dataclass(frozen=True)
class Version:
    name: str
    tree: Path


CURRENT = Version("current", REPOSITORY)


def version_at(commit: str, folder: Path) -> Version:
    """Unpack a commit of this repository. It runs with the packages that are installed now."""
    name = run(["git", "rev-parse", "--short=7", "--verify", f"{commit}^{{commit}}"]).output.strip()
    tree, packed = folder / f"tree-{name}", folder / "tree.tar"
    tree.mkdir(exist_ok=True)
    run(["git", "archive", "--output", packed, name])
    run(["tar", "-xf", packed, "-C", tree])
    packed.unlink()
    return Version(name, tree)


@dataclass(frozen=True)
class Hub:
    home: Path
    database_url: str | None = None
    version: Version = CURRENT

    @property
    def environment(self) -> dict[str, str]:
        """Nothing of the user's own hub reaches it."""
        # An installed package has its bytecode, so a checkout may write its own.
        theirs = ("MEMORYHUB_", "DATABASE_URL", "DJANGO_", "PG", "PYTHONDONTWRITEBYTECODE")
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(theirs)}
        database = {"DATABASE_URL": self.database_url} if self.database_url else {}
        return inherited | database | {"MEMORYHUB_HOME": str(self.home), "PYTHONPATH": str(self.version.tree)}

    def command(self, *arguments: object) -> list[str]:
        return [sys.executable, str(self.version.tree / "manage.py"), *map(str, arguments)]

    def run(self, *arguments: object, text: str = "") -> Run:
        return run(self.command(*arguments), self.environment, text)

    def has_option(self, command: str, option: str) -> bool:
        return option in self.run(command, "--help").output

    def inside(self, job: str, *arguments: object) -> Any:
        """Call a function of `benchmarks.scale.inside`, as this version has it, in a process of the hub's."""
        command = [sys.executable, "-m", "benchmarks.scale.inside", job, json.dumps(arguments, default=str)]
        return json.loads(run(command, self.environment, folder=self.version.tree).output)


@contextmanager
def open_hub(folder: Path, database: str, version: Version) -> Iterator[Hub]:
    """Give the hub that is kept in a folder, or a new one, with its database running."""
    folder.mkdir(parents=True, exist_ok=True)
    if database == "sqlite":
        yield Hub(folder / "hub", None, version)
        return
    cluster = Cluster(durable=True, data=folder / "postgresql")
    try:
        with cluster.running():
            yield Hub(folder / "hub", cluster.url(), version)
    finally:
        cluster.remove()
