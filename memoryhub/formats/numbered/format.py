from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from memoryhub.core.layout import AGENTS_FOLDER
from memoryhub.core.notices import Notice, NoticeKind
from memoryhub.formats.base import Files, Format, SessionText, Stray
from memoryhub.formats.kinds import Kind, MemoryFile
from memoryhub.formats.numbered import kinds
from memoryhub.formats.numbered.kinds import HANDOFF, HISTORY, INDEX, LEDGERS, OLD_HISTORY, SESSION, TASKS

if TYPE_CHECKING:
    from memoryhub.formats.briefing.material import Material
    from memoryhub.formats.checklist import Checklist
    from memoryhub.formats.plan import RotationUnit


class NumberedSessions(Format):
    kinds = (SESSION, INDEX, HISTORY, OLD_HISTORY, TASKS, HANDOFF)
    folders = (AGENTS_FOLDER,)

    def classify(self, folders: Sequence[str], name: str) -> MemoryFile | None:
        return kinds.classify(folders, name)

    def classify_sealed(self, wave: str, path: str) -> MemoryFile | None:
        return kinds.classify_sealed(path)

    def sessions(self, path: str, file: MemoryFile, lines: Sequence[str]) -> Iterator[SessionText]:
        from memoryhub.formats.facts import Facts, describe_session_file
        from memoryhub.formats.numbered.ledgers.ledger import scan_ledger

        if label := file.label:
            facts = describe_session_file(path, lines)
            yield SessionText(
                f"{label.number}{label.suffix}", label.written, 1, max(len(lines), 1), facts, label.number
            )
        elif file.kind.is_many_sessions:
            for one in scan_ledger(path, lines).entries:
                facts = Facts(one.date, one.type, one.title, one.score)
                yield SessionText(
                    f"{one.number}{one.suffix}", one.label, one.start, one.end, facts, one.number
                )

    def strays(self, files: Files) -> Iterator[Stray]:
        from memoryhub.formats.numbered.sessions import LiveSessions

        live = LiveSessions(files)
        for label in sorted(live.stray_labels, key=lambda each: (each.number, each.suffix)):
            place = live.strays[label.number]
            message = f"{place} is not taken for the latest session: {label.number} stands apart from the run"
            remedy = "It stays where it is. Renumber it, or rename it if it is no session"
            yield Stray(f"{label.number}{label.suffix}", Notice(NoticeKind.STRAY, message, remedy, (place,)))

    def rotation_units(self, files: Mapping[str, MemoryFile]) -> "Iterator[RotationUnit]":
        from memoryhub.formats.numbered.rotation.unit import Ledgers

        def paths_of(*wanted: Kind) -> tuple[str, ...]:
            return tuple(
                sorted(path for path, file in files.items() if file.kind in wanted and not file.wave)
            )

        yield Ledgers(paths_of(*LEDGERS, HANDOFF, SESSION), paths_of(*LEDGERS), paths_of(INDEX))

    def brief(self, files: Files, material: "Material") -> None:
        from memoryhub.formats.numbered.briefing import brief_sessions

        brief_sessions(files, material)

    def check(self, files: Files) -> "Checklist | None":
        from memoryhub.formats.numbered.checklist import check_steps

        return check_steps(files)
