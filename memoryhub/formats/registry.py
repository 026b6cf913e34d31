"""The formats, and the questions that the rest of the product asks of them all."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from memoryhub.core import limits
from memoryhub.core.layout import (
    AGENTS_FOLDER,
    FOREIGN_FOLDERS,
    SCRATCH_PREFIX,
    WAVES_FOLDER,
    WAVES_PATH,
    Tier,
    is_document,
    is_personal,
)
from memoryhub.formats.base import Files, Format, Reader, SessionText, Stray
from memoryhub.formats.common import ATTACHMENT, COMMIT, CommonFiles
from memoryhub.formats.conversation.format import CONVERSATION, PERSONAL, Conversations
from memoryhub.formats.daily import DailyLogs
from memoryhub.formats.kinds import Kind, MemoryFile
from memoryhub.formats.logbook.finding import holds_entries, is_usual_path
from memoryhub.formats.logbook.format import LOGBOOK, Logbooks
from memoryhub.formats.numbered.format import NumberedSessions
from memoryhub.formats.tool_files import ToolFiles, is_tool_file, with_standing_rules
from memoryhub.formats.working.format import WorkingDocuments

if TYPE_CHECKING:
    from memoryhub.formats.briefing.material import Material
    from memoryhub.formats.checklist import Checklist
    from memoryhub.formats.plan import RotationUnit

# A path goes to the first that claims it, and they add to a briefing in this order.
FORMATS: Sequence[Format] = (
    ToolFiles(),
    Logbooks(),
    NumberedSessions(),
    DailyLogs(),
    WorkingDocuments(),
    Conversations(),
    CommonFiles(),
)

KINDS = {kind.name: kind for each in FORMATS for kind in each.kinds}
MESSAGE_KIND, CONVERSATION_KIND, PERSONAL_KIND = COMMIT, CONVERSATION, PERSONAL
_FORMAT_OF = {kind: each for each in FORMATS for kind in each.kinds}
_FOLDERS = [folder for each in FORMATS for folder in each.folders]
# Those, and the folders on the way to them.
_LEADING_FOLDERS = frozenset(way for folder in _FOLDERS for way in (folder, folder.partition("/")[0]))
_INSIDE_FOLDERS = tuple(f"{folder}/" for folder in _FOLDERS)
# Those in a project's root.
MEMORY_FOLDERS = frozenset(folder for folder in _FOLDERS if "/" not in folder)


def kinds_that(have: Callable[[Kind], object]) -> list[str]:
    """Name the kinds with some trait, for a query."""
    return [name for name, kind in KINDS.items() if have(kind)]


# A server asks about the same few thousand live files at every look.
@lru_cache(maxsize=20_000)
def classify(path: str) -> MemoryFile | None:
    """Tell what a file is by its path alone. None if that does not make it memory."""
    *folders, name = path.lower().split("/")
    if any(part.startswith(SCRATCH_PREFIX) for part in (*folders, name)):
        return None
    if folders[:2] == [AGENTS_FOLDER, WAVES_FOLDER]:
        wave = path.split("/")[2] if folders[2:] else ""
        claims = (each.classify_sealed(wave, "/".join([*folders[3:], name])) for each in FORMATS)
        file = next(filter(None, claims)) if is_document(name) else MemoryFile.of(ATTACHMENT)
        return replace(file, tier=Tier.COLD, wave=wave)
    is_readable = (is_document(name) and not name.startswith(".")) or is_tool_file(path)
    if not is_readable or is_personal(name) or _is_foreign(folders):
        return None
    return next(filter(None, (each.classify(folders, name) for each in FORMATS)), None)


def classify_all(
    paths: Iterable[str], logbooks: Collection[str] = (), read: Reader | None = None
) -> dict[str, MemoryFile]:
    """Tell what each of a project's files is. One that no path makes memory is there as a logbook.

    `logbooks` are known to be such. With `read`, so is any file that has a usual name and entries.
    """
    files = {path: classify(path) for path in paths}
    known = {path for path, file in files.items() if not file or (path in logbooks and may_be_logbook(path))}
    if read and (
        likely := [path for path in files.keys() - known if is_usual_path(path) and may_be_logbook(path)]
    ):
        known.update(path for path, lines in read(sorted(likely)).items() if holds_entries(path, lines))
    found = {path: file if file and path not in known else as_logbook(file) for path, file in files.items()}
    return with_standing_rules(found, read) if read else found


def as_logbook(file: MemoryFile | None) -> MemoryFile:
    """A file that may hold the memory block keeps its kind."""
    return replace(file if file and file.kind.is_curated else MemoryFile.of(LOGBOOK), is_logbook=True)


def is_memory(path: str) -> bool:
    """Whether its path makes it memory. Most files are in waves, where that is quickly told."""
    lowered = path.lower()
    return (lowered.startswith(f"{WAVES_PATH}/") and SCRATCH_PREFIX not in lowered) or bool(classify(path))


def may_be_logbook(path: str) -> bool:
    """Whether a person could choose it as one."""
    if file := classify(path):
        return file.kind.may_be_logbook and file.tier is not Tier.COLD
    parts = path.lower().split("/")
    return (
        is_document(path)
        and not is_personal(path)
        and not _is_foreign(parts)
        and not any(part == ".git" or part.startswith(SCRATCH_PREFIX) for part in parts)
    )


def size_limit(path: str, *, is_logbook: bool = False) -> int:
    file = classify(path)
    is_logbook |= (
        file.kind is LOGBOOK or (is_usual_path(path) and may_be_logbook(path))
        if file
        else may_be_logbook(path)
    )
    return limits.MAX_LOGBOOK_BYTES if is_logbook else limits.MAX_FILE_BYTES


def may_hold_memory(folder: str) -> bool:
    parts = (folder := folder.lower()).split("/")
    if parts[-1].startswith(SCRATCH_PREFIX):
        return False
    if parts[:2] == [AGENTS_FOLDER, WAVES_FOLDER] or folder in _LEADING_FOLDERS:
        return True
    return (
        folder.startswith(_INSIDE_FOLDERS)
        and not _is_foreign(parts)
        and parts[-1] not in (".git", "node_modules")
    )


def find_sessions(path: str, kind: str, lines: Sequence[str]) -> Iterable[SessionText]:
    """Find the sessions that a stored document tells of."""
    file = replace(classify(path) or as_logbook(None), kind=KINDS[kind])
    return _FORMAT_OF[file.kind].sessions(path, file, lines)


def find_strays(files: Files) -> Iterator[Stray]:
    return (stray for each in FORMATS for stray in each.strays(files))


def rotation_units(files: Mapping[str, MemoryFile]) -> "list[RotationUnit]":
    """List what could rotate. The ledgers come first, even where there are none."""
    return sorted(
        (unit for each in FORMATS for unit in each.rotation_units(files)), key=lambda unit: unit.logbook
    )


def gather_material(material: "Material") -> "Material":
    for each in FORMATS:
        each.brief(material.files, material)
    material.rules.sort(key=lambda text: text.rank)
    material.put_newest_task_first()
    return material


def check_steps(files: Files) -> "Checklist":
    from memoryhub.formats.checklist import Checklist

    return next(filter(None, (each.check(files) for each in FORMATS)), Checklist(None, []))


def _is_foreign(folders: Sequence[str]) -> bool:
    return len(folders) > 1 and folders[0] == AGENTS_FOLDER and folders[1] in FOREIGN_FOLDERS
