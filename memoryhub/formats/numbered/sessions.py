"""The numbered sessions that a project's live files tell of."""

from memoryhub.formats.base import Files
from memoryhub.formats.kinds import SessionLabel
from memoryhub.formats.numbered.kinds import LEDGERS, SESSION
from memoryhub.formats.numbered.ledgers.ledger import scan_ledger
from memoryhub.formats.numbered.strays import find_strays


class LiveSessions:
    """The numbered sessions in a project's live files.

    `entries` and `labels` go by path, and leave out the strays.
    """

    def __init__(self, files: Files) -> None:
        files.load(ledgers := files.of(*LEDGERS))
        entries = {path: scan_ledger(path, files.lines(path)).entries for path in ledgers}
        labels = {path: label for path in files.of(SESSION) if (label := files.found[path].label)}
        logs = sum(
            bool(file.day and not file.wave and "/sessions/" in path.lower())
            for path, file in files.found.items()
        )
        numbers = {path: label.number for path, label in labels.items()}
        self.strays = find_strays(entries, numbers, files.lines, logs)
        self.entries = {
            path: [one for one in found if one.number not in self.strays] for path, found in entries.items()
        }
        self.labels = {path: label for path, label in labels.items() if label.number not in self.strays}
        told = (
            SessionLabel(one.number, one.suffix, one.label) for found in entries.values() for one in found
        )
        self.stray_labels = {one for one in (*labels.values(), *told) if one.number in self.strays}
