"""The files that stand beside any format's own: instructions, MEMORY and reference documents."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from memoryhub.core.layout import AGENTS_FOLDER, Markup, Tier, markup_of, stem_of
from memoryhub.formats.base import Files, Format
from memoryhub.formats.kinds import Kind, MemoryFile
from memoryhub.formats.tool_files import INSTRUCTIONS, is_tool_file

if TYPE_CHECKING:
    from memoryhub.formats.briefing.material import Material

MEMORY = Kind(
    "memory",
    "Memory",
    "Curated memory",
    load_order=2,
    tier=Tier.HOT,
    grows=True,
    is_semantic=True,
    may_be_logbook=True,
)
REFERENCE = Kind("reference", "Reference", "References", may_be_logbook=True)
# In a wave, and no document: checksums, images, scripts.
ATTACHMENT = Kind("attachment", "Attachment")
# No file: the message of a commit that touched memory files.
COMMIT = Kind("commit", "Commit message", "Commit messages")

_STEMS = {
    INSTRUCTIONS: re.compile(r"agents?|soul|user|identity|tools|.+[_-]essentials"),
    MEMORY: re.compile(r"memory"),
}
_IDENTITY = {"soul": 0, "identity": 1, "user": 2}
_OPENING_COUNTS = {"agent": 4, "agents": 5, "tools": 6}
_SHORT_FILE = 3_000  # characters


class CommonFiles(Format):
    """The format of the files that any project may have: memory, instructions and references.

    It comes last, and takes any document in a memory folder that no format has claimed.
    """

    kinds = (MEMORY, INSTRUCTIONS, REFERENCE, ATTACHMENT, COMMIT)

    def classify(self, folders: Sequence[str], name: str) -> MemoryFile | None:
        in_agents = bool(folders) and folders[0] == AGENTS_FOLDER
        if markup_of(name) is Markup.PLAIN:
            return (
                MemoryFile.of(REFERENCE)
                if in_agents and (name.endswith(".txt") or "sessions" in folders[1:2])
                else None
            )
        if len(folders) == in_agents and (kind := _kind_named(name)):
            return MemoryFile.of(kind)
        return MemoryFile.of(REFERENCE) if in_agents or "memory" in folders[:1] else None

    def classify_sealed(self, wave: str, path: str) -> MemoryFile:
        return MemoryFile.of(_kind_named(path) or REFERENCE)

    def brief(self, files: Files, material: "Material") -> None:
        from memoryhub.formats.briefing.text import Part

        by_hand = [path for path in files.of(MEMORY) if not files.found[path].is_logbook]
        material.memory += (text.put_old_facts_last() for text in material.read(Part.MEMORY, by_hand))
        instructions = [path for path in files.of(INSTRUCTIONS) if not is_tool_file(path)]
        for text in material.read(Part.RULES, instructions):
            stem = stem_of(text.path)
            text.rank = (_IDENTITY | _OPENING_COUNTS).get(stem, len(_IDENTITY) + len(_OPENING_COUNTS) + 1)
            if stem in _IDENTITY or (stem in _OPENING_COUNTS and sum(map(len, text.lines)) <= _SHORT_FILE):
                text.essential.update(text.pieces)
            elif stem in _OPENING_COUNTS:
                text.essential.add(text.pieces[0])
            material.rules.append(text.mark_rules_essential(must_have_rules=stem in _OPENING_COUNTS))


def _kind_named(name: str) -> Kind | None:
    return next((kind for kind, pattern in _STEMS.items() if pattern.fullmatch(stem_of(name))), None)
