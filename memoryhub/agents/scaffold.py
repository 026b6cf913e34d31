"""Start a memory folder from the templates in scaffolds/."""

from dataclasses import dataclass
from datetime import date
from importlib import resources
from pathlib import Path
from string import Template

from memoryhub.core.errors import HubError, UsageError
from memoryhub.core.layout import AGENTS_FOLDER, Tier
from memoryhub.folders.disk import Edit, apply_edits, read_file
from memoryhub.folders.disk.paths import explain_errors
from memoryhub.folders.listing import list_memory
from memoryhub.formats.places import holds_instructions, layout_of, lives_on_instructions
from memoryhub.formats.registry import classify
from memoryhub.formats.tool_files import is_tool_file

LAYOUTS = ("markdown", "asciidoc", "daily")

_SESSION_FILES = {
    "AGENT.$ext": "sessions/AGENT",
    "PROMPT_REPRISE.$ext": "sessions/PROMPT_REPRISE",
    ".agents/INDEX.$ext": "sessions/INDEX",
    ".agents/MEMORY.$ext": "MEMORY",
    ".agents/SESSIONS_HISTORY.$ext": "sessions/SESSIONS_HISTORY",
    ".agents/archives/COMPLETED_TASKS_ARCHIVE_$month.$ext": "sessions/COMPLETED_TASKS_ARCHIVE",
}
_DAILY_FILES = {
    "AGENTS.md": "daily/AGENTS",
    "SOUL.md": "daily/SOUL",
    "USER.md": "daily/USER",
    "TOOLS.md": "daily/TOOLS",
    "MEMORY.md": "MEMORY",
    "memory/$today.md": "daily/LOG",
}
_HEADER = "| Session | Date | Type | Topic"
_MARKDOWN = {"ext": "md", "h1": "#", "h2": "##", "table": f"{_HEADER} |\n|---|---|---|---|"}
_ASCIIDOC = {"ext": "adoc", "h1": "=", "h2": "==", "table": f"|===\n{_HEADER}\n\n|==="}


@dataclass(frozen=True)
class Scaffolding:
    created: list[str]
    kept: list[str]
    # What to add by hand to instructions that were there already and say nothing of the hub.
    advice: str


def needs_no_scaffold(root: Path) -> bool:
    """Tell whether a folder is a git repository whose instruction files make it a project as it is."""
    paths = list_memory(root).files if (root / ".git").exists() else {}
    return root != Path.home() and holds_instructions(paths) and lives_on_instructions(paths)


def scaffold(root: Path, layout: str | None, today: date) -> Scaffolding:
    """Create the files that are missing. Without a layout: that of the files there, or else Markdown."""
    if root.exists() and not root.is_dir():
        raise UsageError(f"{root} is not a folder.")
    if root.name.lower() == AGENTS_FOLDER:
        raise UsageError(f"Name the project's folder, {root.parent}: init puts {AGENTS_FOLDER} in it.")
    with explain_errors(f"create {root}"):
        root.mkdir(parents=True, exist_ok=True)
    listing = list_memory(root)
    present = {_job_of(path): path for path in [*listing.files, *listing.skipped]}
    layout = layout or layout_of([*listing.files, *listing.skipped])
    values = (_ASCIIDOC if layout == "asciidoc" else _MARKDOWN) | {
        "name": root.name if root.name.isprintable() else "this project",
        "today": str(today),
        "month": f"{today:%Y-%m}",
    }
    values["habits"] = _render("habits", values).rstrip()

    edits, kept = [], []
    for pattern, template in (_DAILY_FILES if layout == "daily" else _SESSION_FILES).items():
        path = Template(pattern).substitute(values)
        if existing := present.get(_job_of(path)):
            kept.append(existing)
        else:
            edits.append(Edit(path, None, _render(template, values).encode(errors="replace")))
    if unwritten := apply_edits(root, edits).unchanged:
        raise HubError(f"{', '.join(unwritten)} appeared meanwhile; run init again.")
    if layout != "daily":
        with explain_errors("create the folder for sessions"):
            if not any(path.name.lower() == "sessions" for path in (root / AGENTS_FOLDER).iterdir()):
                (root / AGENTS_FOLDER / "sessions").mkdir()

    instructions = present.get("agents" if layout == "daily" else "agent")
    advice = ""
    if instructions in listing.files and b"session_status" not in (read_file(root, instructions) or b""):
        advice = f"Add these lines to {instructions}:\n{values['habits']}"
    return Scaffolding([edit.path for edit in edits], kept, advice)


def _job_of(path: str) -> str | None:
    """What a file is for. A second INDEX in another markup, or place, would only split the record."""
    file = classify(path)
    if file is None or file.tier is Tier.COLD or is_tool_file(path):
        return None
    return Path(path).stem.lower() if file.kind.is_instructions else file.kind.name


def _render(template: str, values: dict[str, str]) -> str:
    text = (resources.files(__package__) / "scaffolds" / f"{template}.tpl").read_text(encoding="utf-8")
    return Template(text).substitute(values)
