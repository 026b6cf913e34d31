"""A workspace of one size in a hub, prepared no further than the rows that are measured need."""

import pickle
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from benchmarks.scale.hubs import Hub, Version, open_hub
from benchmarks.scale.processes import note
from benchmarks.scale.table import Table, duration, megabytes, number
from benchmarks.scale.workspace import Project, write_workspace

_PROJECTS = "projects.pickle"


@dataclass
class Case:
    """What has been done to it is noted in its folder, for the next run that is given the same one."""

    hub: Hub
    folder: Path
    seed: int
    table: Table

    @property
    def workspace(self) -> Path:
        return self.folder / "workspace"

    def report(
        self, row: str, value: float, show: Callable[[float], str] = duration, remark: str = ""
    ) -> None:
        self.table.put(row, self.hub.version.name, value, show, remark)

    def ingest(self, original: Path) -> None:
        """Take a copy of a workspace, since the hub writes into it, and ingest that."""
        if not (done := self.folder / "ingested").exists():
            note(f"{self.folder.name}: ingesting")
            shutil.copytree(original, self.folder, dirs_exist_ok=True)
            first = self.hub.run("ingest", self.workspace)
            done.touch()
            self.report("First ingest", first.seconds)
            self.report("First ingest, peak memory", first.megabytes, megabytes)
        # A kept hub may be from before a migration, or a new version of the index.
        self.hub.run("ingest")
        self.report("Passages", self.hub.inside("prepare.passages"), number)

    def embed(self) -> None:
        note(f"{self.folder.name}: making the vectors that are missing")
        self.hub.inside("prepare.random_vectors")

    def distil(self) -> None:
        """Rank the inbox, make entries and export them."""
        if not (done := self.folder / "distilled").exists():
            note(f"{self.folder.name}: ranking and distilling")
            self.hub.inside("prepare.desk")
            self.hub.inside("prepare.entries")
            done.touch()
        self.hub.run("rotate")
        self.hub.run("ingest")
        self.hub.inside("prepare.desk")

    @contextmanager
    def projects(self) -> Iterator[dict[str, Project]]:
        """Give the workspace's projects by slug, to add sessions to."""
        file = self.folder / _PROJECTS
        projects: dict[str, Project] = pickle.loads(file.read_bytes())
        for slug, project in projects.items():
            project.root = self.workspace / slug
        try:
            yield projects
        finally:
            file.write_bytes(pickle.dumps(projects))


@dataclass(frozen=True)
class Bench:
    """One database, and the versions that are measured on it."""

    folder: Path
    database: str
    versions: Sequence[Version]
    seed: int

    def table(self, title: str) -> Table:
        return Table(title, [version.name for version in self.versions])

    @contextmanager
    def cases(self, sessions: int, table: Table) -> Iterator[list[Case]]:
        """Give a case for each version, with six projects of so many sessions ingested."""
        original = self._original(sessions)
        with ExitStack() as stack:
            cases = []
            for version in self.versions:
                folder = self.folder / f"{version.name}-{self.database}-{sessions}-{self.seed}"
                hub = stack.enter_context(open_hub(folder, self.database, version))
                cases.append(Case(hub, folder, self.seed, table))
                cases[-1].ingest(original)
            yield cases

    def _original(self, sessions: int) -> Path:
        folder = self.folder / f"original-{sessions}-{self.seed}"
        if not (folder / _PROJECTS).exists():
            note(f"Writing six projects of {sessions:,} sessions")
            shutil.rmtree(folder, ignore_errors=True)
            today = datetime.now().astimezone().date()
            projects = write_workspace(folder / "workspace", sessions, self.seed, today)
            (folder / _PROJECTS).write_bytes(pickle.dumps(projects))
        return folder
