import json
import re
import sys
from argparse import SUPPRESS, RawDescriptionHelpFormatter
from typing import Any, TextIO

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import OperationalError

from memoryhub.core.errors import HubError, UsageError
from memoryhub.core.full_disk import explain_full_disk
from memoryhub.management.database import ensure_database
from memoryhub.management.remote import configured_hub

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_DJANGO_OPTIONS = {"version", "verbosity", "settings", "pythonpath", "traceback", "no_color", "force_color"}


class Error(CommandError):
    """A command's failure. Django starts the message with the name of its class."""


def printable(text: str) -> str:
    """Users' text, unable to steer the terminal that shows it."""
    return _CONTROL_CHARACTERS.sub("\ufffd", text)


class HubCommand(BaseCommand):
    """Readies the database, and turns a HubError into one line and an exit status."""

    # They import every view: too slow for cron and hooks.
    requires_system_checks = []
    needs_database = True

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(
            prog_name, subcommand, formatter_class=RawDescriptionHelpFormatter, allow_abbrev=False, **kwargs
        )
        for action in parser._actions:
            if action.dest in _DJANGO_OPTIONS:
                action.help = SUPPRESS
        return parser

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            with explain_full_disk():
                if self.needs_database:
                    self._ready_database()
                return super().execute(*args, **options)
        except HubError as error:
            status = 2 if isinstance(error, UsageError) else 1
            raise Error(printable(str(error)), returncode=status) from error
        except OperationalError as error:
            raise Error(f"The database cannot be used: {error}") from error

    def _ready_database(self) -> None:
        if configured_hub():
            self.warn("This command uses this machine's own database, not the hub in MEMORYHUB_HUB.")
        ensure_database()

    def say(self, text: str) -> None:
        self.stdout.write(printable(text))

    def warn(self, text: str) -> None:
        self.stderr.write(printable(text), style_func=str)

    def confirm(self, question: str, answers: TextIO | None = None) -> bool:
        self.stdout.write(f"{question} [y/N] ", ending="")
        self.stdout.flush()
        return (answers or sys.stdin).readline().strip().lower() in ("y", "yes")

    def print_json(self, value: object) -> None:
        self.stdout.write(json.dumps(value, default=str))
