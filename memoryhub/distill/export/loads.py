"""The files that each tool loads at every start, and where it cuts them."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from django.db.models import Q

from memoryhub.archive.models import Checkout, Document, Project
from memoryhub.archive.personal_files import personal_in
from memoryhub.core.errors import HubError
from memoryhub.core.layout import OWN_INSTRUCTIONS, Tier, is_personal, lies_within
from memoryhub.core.text import estimate_tokens
from memoryhub.folders.listing import list_memory
from memoryhub.formats.tool_files import ToolFiles, is_tool_file
from memoryhub.tools.base import Loader
from memoryhub.tools.claude_code import ClaudeCode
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
_TOOL_KINDS = [kind.name for kind in ToolFiles.kinds]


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
    # The tools' own files that none of them loads at the start, such as rules for certain paths.
    on_demand: list[Document]
    # Of a folder that is not here, the hub has no settings and no personal files.
    is_elsewhere: bool

    @property
    def tokens(self) -> int:
        """The most that one agent starts with. No tool loads another's files."""
        unloaded = estimate_tokens(sum(document.blob.size for document in self.unloaded))
        return max((tool.tokens for tool in self.tools), default=0) + unloaded


def what_tools_load(project: Project, *, with_personal: bool = False) -> Loading:
    """Count personal files, and what lies outside the repository, only for the person whose machine it is."""
    checkout = project.nearest_checkout()
    present = checkout.documents.present().filter(Q(tier=Tier.HOT) | Q(tier=Tier.WARM, kind__in=_TOOL_KINDS))
    documents = sorted(present.select_related("blob"), key=lambda each: (each.traits.load_order, each.path))
    root, stored = Path(checkout.path), [each.path for each in documents]
    loaders = [
        each for each in LOADERS if not each.signs or any(lies_within(path, each.signs) for path in stored)
    ]
    workspace = Workspace(root)
    if not (checkout.is_local and root.is_dir()):
        workspace = Workspace(root, {root / each.path: each.blob.content for each in documents}, True)
        # What opencode loads is in its settings. So it is with Claude Code, unless its own files are stored.
        has_claude = any(lies_within(path, [".claude", "CLAUDE.md"]) for path in stored)
        loaders = [
            each
            for each in loaders
            if each.signs or each.limit_on("AGENTS.md") or (has_claude and isinstance(each, ClaudeCode))
        ]
    elif not with_personal:
        workspace = Workspace(root, dict.fromkeys(_personal_files(checkout, workspace)))
    # Of two names for one file, that which is no link.
    by_name = sorted(
        (*_WELL_KNOWN, *stored), key=lambda path: (path in stored, workspace.real(root / path) == root / path)
    )
    names = {workspace.real(root / path): path for path in by_name}
    tools, loaded = [], set[Path]()
    for loader in loaders:
        loads = [
            load
            for load in loader.loads(workspace)
            if with_personal
            or (load.file.is_relative_to(workspace.top or root) and not is_personal(load.file.name))
        ]
        loaded.update(load.file for load in loads)
        files = (_describe(load, names.get(load.file, ""), stored) for load in loads)
        tools.append(Loaded(loader, sorted(files, key=lambda file: not file.path)))
    rest = [each for each in documents if workspace.real(root / each.path) not in loaded]
    on_demand = [each for each in rest if is_tool_file(each.path)]
    return Loading(tools, [each for each in rest if each not in on_demand], on_demand, workspace.is_elsewhere)


def _personal_files(checkout: Checkout, workspace: Workspace) -> list[Path]:
    """List those that a tool would start from, so that what they import is left out with them."""
    files = [folder / OWN_INSTRUCTIONS for folder in workspace.folders_from(None)]
    with suppress(HubError):
        paths = list_memory(checkout.root, with_waves=False, logbooks=()).files
        files += (checkout.root / path for path in personal_in(checkout, paths))
    return files


def _describe(load: Load, path: str, stored: list[str]) -> LoadedFile:
    size = sum(len(line.encode(errors="replace")) + 1 for line in load.arriving)
    return LoadedFile(path, path in stored, len(load.lines), estimate_tokens(size), load.cut)
