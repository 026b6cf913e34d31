"""How a tool starts memoryhub.

Settings that a team commits hold a command that is the same for everyone. It runs the person's own
launcher, a script that git never sees, which names their installation and their hub.
"""

import os
import re
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import memoryhub
from memoryhub.core.git.state import find_git_folders
from memoryhub.core.home import data_folder, usual_data_folder
from memoryhub.core.hub_choice import CHOICE, TOOL
from memoryhub.core.layout import LAUNCHERS_FOLDER

# The start of a command that names one person's installation, as the release wrote it into shared files.
_QUOTED = r"""'(?:[^'\n]|'"'"')*'"""
_FULL_PATH = rf"(?:/[^\s'`]+|(?='/){_QUOTED})"
PERSONAL_COMMAND = (
    rf"(?:env(?: (?:\w+=\S*|{_QUOTED}))+? )?(?P<program>{_FULL_PATH}) "
    rf"(?:-P -m memoryhub|(?P<script>{_FULL_PATH})(?:(?<=/manage\.py)|(?<=/manage\.py')))(?= )"
)


@dataclass(frozen=True)
class Launcher:
    """The command and the environment that start this very installation, from any folder.

    `environment` holds no secret. `inherited` may, so it is names only.
    """

    command: list[str]
    environment: dict[str, str]
    inherited: list[str]

    @classmethod
    def current(cls, hub: str = "", tool: str = "") -> "Launcher":
        """Build the launcher of this installation. `hub` is a team's hub, if it is to use one."""
        environment = {"MEMORYHUB_HUB": hub} if hub else {}
        environment["MEMORYHUB_HOME"] = str(data_folder())
        uses_url = not hub and bool(os.environ.get("DATABASE_URL"))
        if not uses_url:
            # An agent's shell often holds the DATABASE_URL of the application that it works on.
            environment["DATABASE_URL"] = ""
        if tool:
            choice = "MEMORYHUB_HUB" if hub else "DATABASE_URL" if uses_url else "MEMORYHUB_HOME"
            environment |= {TOOL: tool, CHOICE: choice}
        names = {name for name, value in os.environ.items() if value} | {"MEMORYHUB_TOKEN" if hub else ""}
        inherited = [
            name
            for name in sorted(names - environment.keys())
            if name == "DATABASE_URL" or name.startswith("MEMORYHUB_")
        ]
        script = Path(memoryhub.__file__).absolute().parents[1] / "manage.py"
        # -P keeps the modules of the agent's project from standing in for ours.
        arguments = [str(script)] if script.is_file() else ["-P", "-m", "memoryhub"]
        return cls([sys.executable, *arguments], environment, inherited)

    def shell(self, *arguments: str) -> str:
        settings = [f"{name}={value}" for name, value in self.environment.items()]
        return shlex.join(["env", *settings, *self.command, *arguments])

    def as_typed(self) -> str:
        """Give the shortest command that a person, or an agent's shell, can rely on."""
        is_installed = shutil.which("memoryhub") and "-m" in self.command
        is_usual = data_folder() == usual_data_folder() and "MEMORYHUB_HUB" not in self.environment
        return "memoryhub" if is_installed and is_usual else self.shell()

    def script(self) -> str:
        """Write the launcher as a shell script."""
        tool = self.environment[TOOL]
        exists = " && ".join(f"[ -e {shlex.quote(part)} ]" for part in self.command if os.path.isabs(part))
        return (
            f"# How {tool} starts your memoryhub. `memoryhub connect {tool} --replace` writes it again.\n"
            f'{exists} && exec {self.shell()} "$@"\n'
            f'echo "memoryhub has moved. Run its command: connect {tool}" >&2\n'
            "exit 1\n"
        )


@dataclass(frozen=True)
class SharedCommand:
    """The command that finds a person's launcher from anywhere in a project, and where that launcher is."""

    tool: str
    # In git, it is git's own folder, which worktrees share and no commit can write to.
    folder: Path
    launcher_path: str
    is_in_git: bool

    @classmethod
    def at(cls, root: Path, tool: str, tool_folder: str) -> "SharedCommand":
        if folders := find_git_folders(root):
            return cls(tool, folders.common.resolve(), f"{LAUNCHERS_FOLDER}/{tool}", True)
        return cls(tool, root, path_outside_git(tool_folder), False)

    def words(self, *arguments: str) -> list[str]:
        path = self.launcher_path
        if self.is_in_git:
            own = f'f=$(git rev-parse --git-common-dir)/{path}; [ -f "$f" ] && . "$f"'
        else:
            above = f'until [ -f {path} ] || [ "$PWD" = / ]; do cd .. || break; done; pwd'
            own = f'f=$({above})/{path}; [ -O "$f" ] && . "$f"'
        installed = f'command -v memoryhub >/dev/null && exec env {TOOL}={self.tool} memoryhub "$@"'
        neither = f'echo "Install memoryhub, then run: memoryhub connect {self.tool}" >&2'
        return ["/bin/sh", "-c", f"{own}; {installed}; {neither}", "memoryhub", *arguments]


def path_outside_git(tool_folder: str) -> str:
    """Place a launcher in the tool's own folder, to which the tools do not let their agents write."""
    return f"{tool_folder}/memoryhub/launcher"


def is_generated(command: str) -> bool:
    """Tell whether `connect` wrote a command, for one person or for all, rather than someone by hand."""
    return bool(re.match(PERSONAL_COMMAND, command)) or "then run: memoryhub connect" in command


def has_moved(command: str) -> bool:
    """Tell whether a command names an installation that is not there."""
    found = re.search(f"(?:^|exec ){PERSONAL_COMMAND}", command)
    parts = filter(None, found.group("program", "script") if found else ())
    return not all(os.path.exists(shlex.split(part)[0]) for part in parts)
