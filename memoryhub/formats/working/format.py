import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from memoryhub.core.layout import NOTES_PATH, Markup, Tier, markup_of, stem_of
from memoryhub.formats.base import Files, Format
from memoryhub.formats.kinds import Kind, MemoryFile

if TYPE_CHECKING:
    from memoryhub.formats.briefing.material import Material

WORKING = Kind(
    "working",
    "Working memory",
    "Working memory",
    load_order=4,
    tier=Tier.HOT,
    has_checkpoints=True,
    starts_project=True,
    may_be_logbook=True,
)

_BANKS = ("memory-bank", "docs/memory-bank")
_STEM = re.compile(r"working[_ -]memory.*")
# The other files of a memory bank describe the project, not the task.
_TASK_IN_BANK = ("activecontext", "progress")
_BRIEF, _BRIEF_RANK = "projectbrief", 3


class WorkingDocuments(Format):
    kinds = (WORKING,)
    folders = _BANKS

    def classify(self, folders: Sequence[str], name: str) -> MemoryFile | None:
        is_named = "/".join(folders) in ("", "docs", ".agents", NOTES_PATH) and _STEM.fullmatch(stem_of(name))
        is_ours = markup_of(name) is not Markup.PLAIN and (
            is_named or _is_in_bank("/".join([*folders, name]))
        )
        return MemoryFile.of(WORKING) if is_ours else None

    def classify_sealed(self, wave: str, path: str) -> MemoryFile | None:
        return MemoryFile.of(WORKING) if _STEM.fullmatch(stem_of(path)) else None

    def brief(self, files: Files, material: "Material") -> None:
        from memoryhub.formats.briefing.text import Part

        files.load(paths := files.of(WORKING))
        task = [path for path in paths if not _is_in_bank(path) or stem_of(path) in _TASK_IN_BANK]
        material.task[:0] = (
            text.put_open_work_first(material.last_number).mark_withdrawn()
            for text in material.read(Part.TASK, task)
        )
        for text in material.read(Part.RULES, [path for path in paths if path not in task]):
            text.share_room().mark_withdrawn()
            if stem_of(text.path) == _BRIEF:
                text.essential, text.rank = set(text.pieces), _BRIEF_RANK
            (material.rules if text.essential else material.background).append(text)


def current_document(found: Mapping[str, MemoryFile]) -> str | None:
    """Return the document that takes checkpoints, if there is one."""
    live = sorted(path for path, file in found.items() if file.kind is WORKING and not file.wave)
    documents = sorted((path for path in live if not _is_in_bank(path)), key=len)
    in_bank = sorted((path for path in live if stem_of(path) == _TASK_IN_BANK[0]), key=len)
    return next(iter([*documents, *in_bank]), None)


def _is_in_bank(path: str) -> bool:
    return path.lower().startswith(tuple(f"{bank}/" for bank in _BANKS))
