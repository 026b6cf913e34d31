"""The files that each tool loads at every start, and where it cuts them."""

from pathlib import Path
from typing import NamedTuple

from memoryhub.archive.models import Document, Project
from memoryhub.core.layout import Tier
from memoryhub.core.text import estimate_tokens
from memoryhub.tools.base import Loader
from memoryhub.tools.loading import Cut, Load, Workspace
from memoryhub.tools.registry import LOADERS

# Other files that are no memory are not named: their names are not the hub's to show.
_WELL_KNOWN = {
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    ".claude/rules/memoryhub.md",
    "AGENTS.override.md",
    "HEARTBEAT.md",
}


class LoadedFile(NamedTuple):
    # Empty for a file that is not named.
    path: str
    is_stored: bool
    lines: int
    tokens: int
    cut: Cut | None


class Loaded(NamedTuple):
    loader: Loader
    files: list[LoadedFile]

    @property
    def tokens(self) -> int:
        return sum(file.tokens for file in self.files)


class Loading(NamedTuple):
    tools: list[Loaded]
    # Hot files that reach an agent only through the briefing, or when it opens them.
    unloaded: list[Document]
    # Of a folder that is not here, the hub has no settings and no CLAUDE.md.
    is_elsewhere: bool


def what_tools_load(project: Project) -> Loading:
    checkout = project.nearest_checkout()
    hot = checkout.documents.present().filter(tier=Tier.HOT).select_related("blob")
    documents = sorted(hot, key=lambda each: (each.traits.load_order, each.path))
    root = Path(checkout.path)
    workspace, loaders = Workspace(root), LOADERS
    if not (checkout.is_local and root.is_dir()):
        workspace = Workspace(root, {root / each.path: each.blob.content for each in documents}, True)
        loaders = [loader for loader in LOADERS if loader.limit_on("AGENTS.md")]
    stored = [each.path for each in documents]
    names = {workspace.real(root / path): path for path in (*_WELL_KNOWN, *stored)}
    tools = []
    for loader in loaders:
        files = (_describe(load, names.get(load.file, ""), stored) for load in loader.loads(workspace))
        tools.append(Loaded(loader, sorted(files, key=lambda file: not file.path)))
    loaded = {file.path for tool in tools for file in tool.files}
    return Loading(tools, [each for each in documents if each.path not in loaded], workspace.is_elsewhere)


def _describe(load: Load, path: str, stored: list[str]) -> LoadedFile:
    size = sum(len(line.encode(errors="replace")) + 1 for line in load.arriving)
    return LoadedFile(path, path in stored, len(load.lines), estimate_tokens(size), load.cut)
