"""Writes docs/reference.md from the commands' own help and the settings page. `--check` only compares."""

import os
import re
import sys
from argparse import SUPPRESS, Action, ArgumentParser, _SubParsersAction
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import django
from django.core.management import load_command_class

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "reference.md"

INTRODUCTION = """\
# Commands and settings

<!-- Written by scripts/reference.py. Change the help texts, or that script, and run it. -->

`memoryhub COMMAND` and, in a checkout, `.venv/bin/python manage.py COMMAND` are the same. The first command
creates the database, and the first after an upgrade migrates it. `PROJECT` is a slug or a path. The exit
status is 0 for done or nothing to do, 1 if a project failed or damage was found, and 2 for wrong usage.
"""

# Name: default, meaning.
ENVIRONMENT = {
    "MEMORYHUB_HOME": (
        "`~/.local/share/memoryhub`, or your system's equivalent",
        "The data folder. A relative path starts from your home folder, wherever the command runs.",
    ),
    "DATABASE_URL": (
        "SQLite in the data folder",
        "A PostgreSQL database: `postgres://user:password@host/name`.",
    ),
    "MEMORYHUB_SECRET_KEY": ("generated, in the data folder", "Signs browser sessions."),
    "MEMORYHUB_EMBEDDING_MODEL": ("see [Search](search.md)", "The model for search by meaning."),
    "MEMORYHUB_EMBEDDING_TOKEN": (
        "none",
        "A Hugging Face token, for a private or gated model.",
    ),
    "MEMORYHUB_URL": ("this machine only", "The address that people open. See [Deployment](deployment.md)."),
    "MEMORYHUB_DEBUG": ("off", "`1` shows tracebacks in the browser, and logs exceptions' messages."),
    "MEMORYHUB_HUB": ("none", "On a teammate's machine, the hub's address. See [Sync](sync.md)."),
    "MEMORYHUB_TOKEN": ("none", "The token for that hub."),
    "MEMORYHUB_MACHINE": ("the host name", "What that hub calls this machine."),
    "MEMORYHUB_ALLOW_HTTP": ("off", "`1` lets the token travel to another machine without TLS."),
    "MEMORYHUB_TOOL": ("set by `connect`", "The coding tool that a hook or the MCP server works for."),
    "MEMORYHUB_CHOSEN_BY": ("set by `connect`", "The variable that must lead to the hub."),
    "MEMORYHUB_CHECKING": ("set by `connect --check`", "Hooks leave no trace of a session."),
}


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cell.replace('|', chr(92) + '|') for cell in row)} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]]) + "\n"


def spelling(action: Action) -> str:
    """argparse's own layout differs between versions of Python."""
    value = str(action.metavar or ("|".join(action.choices) if action.choices else action.dest.upper()))
    if action.option_strings:
        return action.option_strings[-1] + ("" if action.nargs == 0 else f" {value}")
    return {"*": f"[{value}…]", "+": f"{value}…", "?": f"[{value}]"}.get(str(action.nargs), value)


def describe(heading: str, parser: ArgumentParser) -> Iterator[str]:
    yield f"{heading}\n"
    for paragraph in (parser.description or "").split("\n\n"):
        is_aligned = "  " in paragraph
        yield f"```\n{paragraph}\n```\n" if is_aligned else f"{paragraph[0].upper()}{paragraph[1:]}\n"
    shown = [action for action in parser._actions if action.help != SUPPRESS and action.dest != "help"]
    subcommands = [action for action in shown if isinstance(action, _SubParsersAction)]
    if arguments := [action for action in shown if action not in subcommands]:
        rows = [(f"`{spelling(action)}`", (action.help or "") % vars(action)) for action in arguments]
        yield table(("Argument", "Meaning"), rows)
    for action in subcommands:
        for name, subparser in action.choices.items():
            yield from describe(f"#{heading} {name}", subparser)


def commands() -> Iterator[str]:
    from memoryhub.management.overview import GROUPS

    for title, names in GROUPS.items():
        yield f"## {title}\n"
        for name in names:
            parser = load_command_class("memoryhub", name).create_parser("memoryhub", name)
            yield from describe(f"### {name}", parser)


def environment() -> Iterator[str]:
    source = "".join(path.read_text() for path in (ROOT / "memoryhub").rglob("*.py"))
    if differing := set(re.findall(r"MEMORYHUB_[A-Z_]+|DATABASE_URL", source)) ^ set(ENVIRONMENT):
        sys.exit(f"ENVIRONMENT in {__file__} and the source disagree on {', '.join(sorted(differing))}.")
    yield "## Environment\n"
    yield table(
        ("Variable", "Default", "Meaning"), ((f"`{name}`", *rest) for name, rest in ENVIRONMENT.items())
    )


def project_settings() -> Iterator[str]:
    from memoryhub.archive.models import Project
    from memoryhub.archive.project_settings import SETTINGS, show_value

    yield "## A project's settings\n\nIts admins change them on its Settings page, or with `project set`.\n"
    rows = (
        (f"`{name}`", label, show_value(getattr(Project(), name)) or "empty", text)
        for name, (label, text) in SETTINGS.items()
    )
    yield table(("Name", "Setting", "Default", "Meaning"), rows)


def main() -> None:
    sys.path.insert(0, str(ROOT))
    os.environ["DJANGO_SETTINGS_MODULE"] = "memoryhub.settings"
    django.setup()
    page = "\n".join([INTRODUCTION, *commands(), *environment(), *project_settings()])
    if sys.argv[1:] != ["--check"]:
        PAGE.write_text(page)
    elif PAGE.read_text() != page:
        sys.exit("docs/reference.md is out of date. Run .venv/bin/python scripts/reference.py")


if __name__ == "__main__":
    main()
