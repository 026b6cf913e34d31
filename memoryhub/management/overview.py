"""The list of commands, ours first."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import django
from django.core.management import execute_from_command_line, get_commands, load_command_class

import memoryhub
from memoryhub.core.errors import DiskFullError
from memoryhub.core.full_disk import explain_full_disk
from memoryhub.management.starting import loading_for_good

GROUPS = {
    "Everyday": [
        "serve",
        "ingest",
        "search",
        "conversations",
        "remember",
        "export",
        "rotate",
        "status",
    ],
    "For agents": ["connect", "init", "brief", "close", "mcp", "hook"],
    "Getting things back": ["losses", "verify", "thaw", "undo", "restore", "backup"],
    "Running a hub": ["worker", "embed", "sync", "account", "project", "redact", "forget"],
}


def overview(program: str) -> str:
    django.setup()
    installed = get_commands()
    lines = [f"usage: {program} COMMAND [--help]", "", str(memoryhub.__doc__)]
    for title, names in GROUPS.items():
        lines += ["", f"{title}:"]
        for name in filter(installed.__contains__, names):
            summary = load_command_class("memoryhub", name).help.partition("\n")[0]
            lines.append(f"  {name:<15}{summary}")
    lines += ["", f"Django's own commands work too: `{program} help --commands` lists them."]
    return "\n".join(lines)


@contextmanager
def exit_on_full_disk() -> Iterator[None]:
    """Exit with one line where no `HubCommand` can: while the settings load, and in Django's own commands."""
    try:
        with explain_full_disk():
            yield
    except DiskFullError as error:
        sys.exit(f"Error: {error}")


def run_command(arguments: list[str]) -> None:
    name = arguments[1]
    with loading_for_good():
        django.setup()
        command = load_command_class("memoryhub", name) if get_commands().get(name) == "memoryhub" else None
    if command:
        command.run_from_argv(arguments)
        return
    if name != "help" and name not in get_commands():
        from difflib import get_close_matches

        guesses = get_close_matches(name, get_commands(), n=1)
        hint = f"Did you mean {guesses[0]}?" if guesses else "--help lists them."
        print(f"There is no command {name!r}. {hint}", file=sys.stderr)
        sys.exit(2)
    execute_from_command_line(arguments)
