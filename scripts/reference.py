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

`memoryhub COMMAND --help` explains each argument. `PROJECT` is a project's name or its path. The exit status
is 0 for success, 1 if a project failed or damage was found, and 2 for wrong usage. The first command
creates the database, and the first after an upgrade migrates it.
"""

ENVIRONMENT = {
    "MEMORYHUB_HOME": (
        "is the data folder, by default `~/.local/share/memoryhub` on Linux. "
        "A relative path starts from your home folder."
    ),
    "DATABASE_URL": "chooses PostgreSQL instead of SQLite: `postgres://user:password@host/name`.",
    "MEMORYHUB_SECRET_KEY": "signs browser sessions. By default one is generated.",
    "MEMORYHUB_EMBEDDING_MODEL": "chooses [the model](search.md#the-model) for search by meaning.",
    "MEMORYHUB_EMBEDDING_TOKEN": "is a Hugging Face token for a private model. Your own login is never sent.",
    "MEMORYHUB_URL": "is the address of a [deployed](deployment.md) hub.",
    "MEMORYHUB_DEBUG": "set to `1` shows tracebacks to every visitor, and logs errors in full.",
    "MEMORYHUB_HUB": "is the address of the hub that you [sync](sync.md) with.",
    "MEMORYHUB_TOKEN": "is your token for that hub.",
    "MEMORYHUB_MACHINE": "is what that hub calls this machine, by default its host name.",
    "MEMORYHUB_ALLOW_HTTP": "set to `1` lets the token travel without TLS.",
}
# The tool that a hook works for; the variable that must lead to the hub; that `connect --check` is running.
SET_BY_CONNECT = ("MEMORYHUB_TOOL", "MEMORYHUB_CHOSEN_BY", "MEMORYHUB_CHECKING")


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cell.replace('|', chr(92) + '|') for cell in row)} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]]) + "\n"


def spelling(action: Action) -> str:
    """argparse's own layout differs between versions of Python."""
    value = str(action.metavar or ("|".join(action.choices) if action.choices else action.dest.upper()))
    if action.option_strings:
        option = action.option_strings[-1] + ("" if action.nargs == 0 else f" {value}")
        return option if action.required else f"[{option}]"
    return {"*": f"[{value}…]", "+": f"{value}…", "?": f"[{value}]"}.get(str(action.nargs), value)


def describe(name: str, parser: ArgumentParser) -> Iterator[str]:
    """Give a list item with the usage and the first line of the help, or one for each subcommand."""
    shown = [action for action in parser._actions if action.help != SUPPRESS and action.dest != "help"]
    for action in shown:
        if isinstance(action, _SubParsersAction):
            for subname, subparser in action.choices.items():
                yield from describe(f"{name} {subname}", subparser)
            return
    shown.sort(key=lambda action: bool(action.option_strings))
    summary = (parser.description or "").partition("\n")[0].removesuffix(".")
    yield f"- `{' '.join([name, *map(spelling, shown)])}`\\\n  {summary[0].upper()}{summary[1:]}.\n"


def commands() -> Iterator[str]:
    from memoryhub.management.overview import GROUPS

    for title, names in GROUPS.items():
        yield f"## {title}\n"
        yield "".join(
            item
            for name in names
            for item in describe(name, load_command_class("memoryhub", name).create_parser("memoryhub", name))
        )


def environment() -> Iterator[str]:
    source = "".join(path.read_text() for path in (ROOT / "memoryhub").rglob("*.py"))
    used = set(re.findall(r"MEMORYHUB_[A-Z_]+|DATABASE_URL", source))
    if differing := used ^ {*ENVIRONMENT, *SET_BY_CONNECT}:
        sys.exit(f"ENVIRONMENT in {__file__} and the source disagree on {', '.join(sorted(differing))}.")
    yield "## Environment\n"
    yield "".join(f"- `{name}` {meaning}\n" for name, meaning in ENVIRONMENT.items())
    yield f"`connect` sets these for its own use: {', '.join(f'`{name}`' for name in SET_BY_CONNECT)}.\n"


def project_settings() -> Iterator[str]:
    from memoryhub.archive.models import Project
    from memoryhub.archive.project_settings import SETTINGS, show_value

    yield "## A project's settings\n\nChange these on its Settings page, or with `project set`.\n"
    rows = (
        (f"`{name}`", show_value(getattr(Project(), name)) or "empty", label, text)
        for name, (label, text) in SETTINGS.items()
    )
    yield table(("Name", "Default", "On the page", "Meaning"), rows)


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
