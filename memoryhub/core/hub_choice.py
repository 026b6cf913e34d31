"""Keeps a process that a tool started from taking the wrong hub, or an empty one, for the user's."""

import os
import re
from pathlib import Path

from memoryhub.core.errors import HubDownError

# A launcher sets both: the tool that it is for, and the name of the variable that must lead to the hub.
TOOL, CHOICE = "MEMORYHUB_TOOL", "MEMORYHUB_CHOSEN_BY"
# Set by `connect --check`, whose runs must leave no trace of a session.
CHECKING = "MEMORYHUB_CHECKING"
# What hooks and the MCP server read, for a tool that passes on only the variables that are named to it.
SETTINGS = (
    "DATABASE_URL",
    "HF_HOME",
    "MEMORYHUB_ALLOW_HTTP",
    "MEMORYHUB_EMBEDDING_MODEL",
    "MEMORYHUB_HOME",
    "MEMORYHUB_HUB",
    "MEMORYHUB_MACHINE",
    "MEMORYHUB_SECRET_KEY",
    "MEMORYHUB_TOKEN",
    "XDG_CACHE_HOME",
    "XDG_DATA_HOME",
)
_LEADING_TO_A_HUB = ("MEMORYHUB_HOME", "DATABASE_URL", "MEMORYHUB_HUB")


def drop_placeholders() -> None:
    """Unset each of our variables that holds `${NAME}`, which is how Claude Code passes on an unset one."""
    ours = [name for name in os.environ if name == "DATABASE_URL" or name.startswith("MEMORYHUB_")]
    for name in ours:
        if re.fullmatch(r"\$\{\w+\}", os.environ[name]):
            del os.environ[name]
            if name in _LEADING_TO_A_HUB:
                os.environ[CHOICE] = name


def require_chosen_hub(sqlite_file: Path | None) -> None:
    """Raise HubDownError unless the database about to be opened is the one that the user connected."""
    choice, connect = os.environ.get(CHOICE), f"`memoryhub connect {os.environ.get(TOOL) or 'TOOL'}"
    if choice and not os.environ.get(choice):
        raise HubDownError(
            f"{choice} is not set where the tool was started. Set it, and start the tool again."
        )
    if choice == "MEMORYHUB_HOME" and sqlite_file and not sqlite_file.exists():
        raise HubDownError(
            f"The hub that was connected is gone from {sqlite_file.parent}. "
            f"If it has moved, set MEMORYHUB_HOME and run {connect} --replace`."
        )
    if os.environ.get(TOOL) and not choice and os.environ.get("DATABASE_URL"):
        raise HubDownError(
            f"DATABASE_URL may be another program's. To say which hub is yours, run {connect}`."
        )
