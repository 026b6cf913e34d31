"""A team's hub, as the archive that the job works with.

A finished rotation goes from its journal into the folder's state, and from there to the hub with the next
offer. So the folder never waits for the hub half rotated, and the hub hears of each rotation once.
"""

from base64 import b64encode
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from pydantic import ValidationError

from memoryhub.core.layout import Tier
from memoryhub.core.notices import Notice
from memoryhub.core.waves import group_by_wave
from memoryhub.folders.disk import Outcome
from memoryhub.folders.memory_export import Exported, Publication
from memoryhub.folders.snapshot import Snapshot
from memoryhub.formats.policy import Policy
from memoryhub.formats.registry import classify
from memoryhub.rotation.policy import GitPolicy
from memoryhub.rotation.port import Assessment, Cause
from memoryhub.rotation.record import Record, written_contents
from memoryhub.sync.client.personal import real_path
from memoryhub.sync.client.push import Pusher, publication_in
from memoryhub.sync.client.state import Unreported
from memoryhub.sync.protocol import Figures, RotationReport, SyncedFolder, Terms


class RemoteArchive:
    synced: SyncedFolder

    def __init__(self, pusher: Pusher) -> None:
        self.pusher, self.state = pusher, pusher.state
        self.snapshot = Snapshot()
        self.terms: Terms | None = None

    @property
    def root(self) -> Path:
        return self.state.root

    @property
    def who(self) -> str:
        return self.state.machine

    def store(self, cause: Cause) -> Assessment:
        # The hub tells a rotation's revisions by its report.
        confirmed = self.pusher.push("export" if cause == "export" else "edit")
        self.snapshot, self.synced, self.terms = (
            confirmed.snapshot,
            confirmed.synced,
            confirmed.synced["terms"],
        )
        self.snapshot.skipped += self.synced["screened"]
        notices = list(map(Notice.from_json, self.synced["notices"]))
        return self._assessment(self.synced["due"], self.synced["hot_lines"], notices)

    def live_files(self) -> Mapping[str, str]:
        files = self.snapshot.files.items()
        return {
            path: seen.sha256
            for path, seen in files
            if not ((file := classify(path)) and file.tier is Tier.COLD)
        }

    def waves(self) -> Mapping[str, Mapping[str, str]]:
        """Group the folder's hashes by wave. A personal file takes up its wave's name like any other."""
        held_back = dict.fromkeys(self.pusher.personal, "")
        return group_by_wave(held_back | {path: seen.sha256 for path, seen in self.snapshot.files.items()})

    def seals(self) -> Mapping[str, list[str]]:
        return self.terms["seals"] if self.terms else {}

    def record(self, outcome: Outcome) -> None:
        state, record = self.state, Record.of(outcome)
        if any(one.report.run == record.run for one in state.unreported):
            return
        # It holds only what the hub was sent, whether or not git ignores the copies.
        state.included = sorted({*state.included, real_path(self.root, record.wave.path)})
        # A report that the hub would refuse must not hold up every later sync. Its wave is adopted instead.
        with suppress(ValidationError):
            report = RotationReport(
                run=record.run,
                began=record.began,
                wave=record.wave.name,
                figures=Figures(**asdict(record.figures)),
                sealed=record.sealed,
                before=record.before,
                after=record.after,
            )
            contents = [b64encode(content).decode() for content in written_contents(outcome).values()]
            state.unreported.append(Unreported(report=report, contents=contents))
        state.save()

    def export(self, write: Callable[[Publication], Exported], circumstances: str) -> Exported:
        """Hand the hub's entries to `write`.

        The hub names no path: where the block goes follows from this folder's own files.
        """
        return write(publication_in(self.synced["memory"]))

    def _assessment(self, due: Collection[str], hot_lines: int, notices: list[Notice]) -> Assessment:
        """Build the assessment from the hub's terms.

        Without any, it is as for the first checkout of a new project.
        """
        terms = self.terms
        return Assessment(
            policy=Policy(**terms["policy"]) if terms else Policy(),
            git=GitPolicy(**terms["git"]) if terms else GitPolicy(),
            is_primary=not terms or terms["is_primary"],
            paused=bool(terms and terms["paused"]),
            due=due,
            chosen=terms["chosen"] if terms else {},
            hot_lines=hot_lines,
            skipped=self.snapshot.skipped,
            notices=notices,
            behind=terms["behind"] if terms else {},
        )


class RehearsedArchive(RemoteArchive):
    """The archive of a dry run.

    It asks the hub for the project's settings, and sends it nothing of the files.
    """

    def store(self, cause: Cause) -> Assessment:
        self.terms = self.pusher.ask_terms()
        self.snapshot = self.pusher.look()
        return self._assessment(["", *self.state.chosen], 0, self.snapshot.notices)

    def unsent(self) -> list[str]:
        """The files that are new or have changed since the last sync."""
        sent = {path: seen.sha256 for path, seen in self.state.files.items()}
        return [path for path, seen in self.snapshot.files.items() if sent.get(path) != seen.sha256]
