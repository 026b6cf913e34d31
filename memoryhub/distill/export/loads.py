"""The files that an agent loads at every start, and where each tool would cut them."""

from typing import NamedTuple

from memoryhub.archive.models import Document, Project
from memoryhub.core.layout import Tier
from memoryhub.core.load_limits import CLAUDE_HOOK, CLAUDE_MEMORY, Cut, Limit, find_cut, limits_for
from memoryhub.core.text import estimate_tokens, read_lines

_AUTO_MEMORY = "/.claude/projects/"


class LoadedFile(NamedTuple):
    document: Document
    tokens: int
    characters: int
    cuts: list[Cut]


def loaded_files(project: Project) -> list[LoadedFile]:
    hot = project.documents.present().filter(checkout__is_leading=True, tier=Tier.HOT)
    files = []
    for document in sorted(
        hot.select_related("blob", "checkout"), key=lambda each: (each.traits.load_order, each.path)
    ):
        lines = read_lines(document.blob.content)
        cuts = [find_cut(lines, limit) for limit in _limits_for(document)]
        files.append(
            LoadedFile(document, estimate_tokens(document.blob.size), sum(map(len, lines)) + len(lines), cuts)
        )
    return files


def _limits_for(document: Document) -> list[Limit]:
    is_auto_memory = document.traits.is_semantic and _AUTO_MEMORY in document.checkout.path
    return [*([CLAUDE_MEMORY] if is_auto_memory else []), *limits_for(document.path), CLAUDE_HOOK]
