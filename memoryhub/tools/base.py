"""What every tool's module answers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from memoryhub.core.memory_block import marked_lines
from memoryhub.tools.loading import Limit, Load, Workspace

if TYPE_CHECKING:
    from memoryhub.tools.settings.draft import Draft

START, COMPACT, END, BEFORE_CALL = "session-start", "pre-compact", "session-end", "before-call"
# How long a tool is asked to wait for a hook.
HOOK_SECONDS = 30


class Command(NamedTuple):
    """A command as a tool would run it."""

    words: Sequence[str]
    environment: Mapping[str, str]
    seconds: float = HOOK_SECONDS
    # Past this, the tool cuts what it prints.
    output: Limit | None = None


class Setup(NamedTuple):
    """What a tool's settings say of memoryhub. An event may have no hook, or several."""

    server: Command | None
    hooks: Mapping[str, Sequence[Command]]


class Finding(NamedTuple):
    """What a check saw. A remedy means that it does not work."""

    subject: str
    detail: str
    remedy: str = ""


class Loader(ABC):
    """A program that gives a project's files to its model."""

    label: str
    # What it loads and where it cuts, in a sentence for people.
    rule: str
    # The files and folders by which a project shows that it uses the tool. With none, any project may.
    signs: tuple[str, ...] = ()

    @abstractmethod
    def loads(self, workspace: Workspace) -> list[Load]:
        """List what it loads when it starts there."""

    def limit_on(self, path: str) -> Limit | None:
        """Give its limit on the file at this path of a project, if it has one."""
        return None


class Tool(Loader):
    """A coding tool that `connect` knows."""

    name: str
    # Where it keeps a project's settings.
    folder: str
    next_step: str
    events: tuple[str, ...] = (START, COMPACT, END)
    # The most that its start hook may print once connected. None if any briefing passes.
    briefing: Limit | None = None
    mcp_answer: Limit
    end_seconds: int = HOOK_SECONDS
    # Whether it is by the repository's top that it finds its settings from a subfolder.
    needs_git_in_subfolders = True

    @abstractmethod
    def connect(self, draft: "Draft", to_load: Sequence[str]) -> None:
        """Draft its settings, and the lines by which it loads these files."""

    @abstractmethod
    def setup(self, root: Path, environment: Mapping[str, str]) -> Setup:
        """Read its settings, as it would if it were started in `root` with this environment."""

    def obstacles(self, root: Path) -> Iterator[Finding]:
        """Find what keeps it from using settings that are right, such as an approval."""
        return iter(())

    def reaches(self, workspace: Workspace, file: Path) -> bool:
        """Tell whether its model gets a file at every start, briefed or not."""
        wanted = workspace.load(file)
        return wanted is not None and any(
            load.file == wanted.file or (load.lines and load.lines == wanted.lines)
            for load in self.loads(workspace)
        )

    def needs_entries_of(self, workspace: Workspace, file: Path) -> bool:
        """Tell whether a file has a memory block that no other file gives the tool."""

        def block_of(load: Load) -> list[str]:
            return [load.lines[number - 1] for number in marked_lines(load.lines)]

        if not ((wanted := workspace.load(file)) and (block := block_of(wanted))):
            return False
        return not any(load.file != wanted.file and block_of(load) == block for load in self.loads(workspace))

    def started_in(self, environment: Mapping[str, str]) -> str | None:
        """Name the folder in which it was started, if it says so to the programs that it runs."""
        return None

    def call_id(self, meta: Mapping[str, object]) -> object:
        """Find in an MCP call's metadata the id that the hook before the call was given, if any."""
        return None
