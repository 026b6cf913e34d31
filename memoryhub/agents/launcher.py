"""How another program starts this very installation, from any folder and with any PATH."""

import os
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import memoryhub
from memoryhub.core.home import data_folder


@dataclass(frozen=True)
class Launcher:
    """The command and the environment with which an agent's tool starts memoryhub.

    `environment` is safe to write in a project. `inherited` may hold secrets, so it is names only.
    """

    command: list[str]
    environment: dict[str, str]
    inherited: list[str]

    @classmethod
    def current(cls, hub: str = "") -> "Launcher":
        """Build the launcher of this installation.

        `hub` is the checked address of a team's hub, if it is to use one.
        """
        environment = {"MEMORYHUB_HUB": hub} if hub else {}
        if os.environ.get("MEMORYHUB_HOME") or os.environ.get("XDG_DATA_HOME"):
            environment["MEMORYHUB_HOME"] = str(data_folder())
        if hub or not os.environ.get("DATABASE_URL"):
            # An agent's shell often holds the DATABASE_URL of the application that it works on.
            environment["DATABASE_URL"] = ""
        names = {name for name, value in os.environ.items() if value} | (
            {"MEMORYHUB_TOKEN"} if hub else set()
        )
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
        return shlex.join([*(["env", *settings] if settings else []), *self.command, *arguments])

    def as_typed(self) -> str:
        """Give the shortest command that a person, or an agent's shell, can rely on."""
        installed = shutil.which("memoryhub") and "-m" in self.command
        is_plain = self.environment.keys().isdisjoint({"MEMORYHUB_HOME", "MEMORYHUB_HUB"})
        return "memoryhub" if installed and is_plain else self.shell()
