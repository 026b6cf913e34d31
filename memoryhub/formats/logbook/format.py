from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from memoryhub.core.layout import Tier
from memoryhub.core.waves import WaveFolder
from memoryhub.formats.base import Files, Format, SessionText
from memoryhub.formats.kinds import Kind, MemoryFile, Sessions

if TYPE_CHECKING:
    from memoryhub.formats.briefing.material import Material
    from memoryhub.formats.plan import RotationUnit

LOGBOOK = Kind(
    "logbook",
    "Logbook",
    "Logbooks",
    load_order=8,
    tier=Tier.HOT,
    sessions=Sessions.MANY,
    grows=True,
    is_measured=True,
    may_be_logbook=True,
)


class Logbooks(Format):
    """It claims no live path: the registry asks `finding` once the text is read."""

    kinds = (LOGBOOK,)

    def classify_sealed(self, wave: str, path: str) -> MemoryFile | None:
        return MemoryFile.of(LOGBOOK) if WaveFolder(wave).holds_logbook else None

    def sessions(self, path: str, file: MemoryFile, lines: Sequence[str]) -> Iterator[SessionText]:
        from memoryhub.formats.logbook.sessions import sessions_in

        return sessions_in(path, lines)

    def rotation_units(self, files: Mapping[str, MemoryFile]) -> "Iterator[RotationUnit]":
        for path in sorted(path for path, file in files.items() if file.is_logbook):
            from memoryhub.formats.logbook.rotation import LogbookUnit

            yield LogbookUnit(paths=(path,), rewritten=(path,), with_pointer=(path,), logbook=path)

    def brief(self, files: Files, material: "Material") -> None:
        from memoryhub.formats.logbook.briefing import brief_logbooks

        brief_logbooks(files, material, files.of(LOGBOOK))
