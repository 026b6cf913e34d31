import getpass
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import webencodings
from django.core.management.base import CommandParser

from memoryhub.archive.access import Actor
from memoryhub.archive.projects import find_checkout
from memoryhub.core.errors import HubError, NotFoundError
from memoryhub.core.redacting import MAX_CHARACTERS, MIN_CHARACTERS, Scrubber, lines_to_redact, traces_of
from memoryhub.core.text import count
from memoryhub.folders.scrubbing import plan_scrubbing, scrub_folder
from memoryhub.management.base import HubCommand
from memoryhub.management.database import ensure_database
from memoryhub.management.remote import add_hub_option
from memoryhub.management.synced import refuse_synced_folders
from memoryhub.projects.redaction import OUT_OF_REACH, Survey, redact, survey_text
from memoryhub.search.indexing import refresh_index
from memoryhub.sync.client.connection import check_address
from memoryhub.sync.client.state import remembered


class Command(HubCommand):
    help = (
        "Remove a secret, read from standard input, from a project's history, waves, index and files.\n"
        "On a teammate's machine, with a hub, it clears that machine's folder alone."
    )
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("project", metavar="PROJECT", help="a slug or a path")
        parser.add_argument("--yes", action="store_true", help="do not ask")
        add_hub_option(parser)

    def handle(self, *, project: str, yes: bool, hub: str, **options: Any) -> None:
        if hub:
            self._clear_synced_folder(check_address(hub), project, yes)
            return
        ensure_database()
        refuse_synced_folders([project])
        chosen = find_checkout(project, register=False).project
        survey = survey_text(Actor.shell(), chosen, _read_secret())
        self._show(survey)
        self._require_consent(yes)
        done = redact(Actor.shell(), survey)
        refresh_index([chosen, *chosen.companions.all()])
        self.say(
            f"Redacted {count(done.contents, 'stored version')}, and {count(done.files, 'file')} on disk."
        )
        self.say(f"Revoke the secret all the same. This cannot reach {'; '.join(OUT_OF_REACH)}.")
        for clone in done.clones:
            self.say(f"{clone} still holds it. Its owner is told at the next sync.")
        if done.failures:
            raise HubError(
                "\n".join(["The hub is clear of it, but this could not be looked at:", *done.failures])
            )

    def _show(self, survey: Survey) -> None:
        for file in survey.files:
            when = "" if file.is_current else ", none of them current"
            place = f"{file.path}:{file.line}" if file.line else file.path
            self.say(f"{place} ({count(file.versions, 'version')}{when})  {file.excerpt}".rstrip())
        if survey.commits:
            self.say(f"The message of {count(len(survey.commits), 'commit')}: {', '.join(survey.commits)}")
        if survey.branches:
            self.say(f"The hub's record of the branch {', '.join(survey.branches)}")
        if survey.entries:
            self.say(count(survey.entries, "entry", "entries"))
        if survey.conversations:
            self.say(f"The exact records of {count(survey.conversations, 'conversation')} of yours")
        if survey.others:
            self.say(f"{count(survey.others, 'content')} that no file names")
        if survey.short_lines:
            self.warn(
                f"{count(survey.short_lines, 'line')} of it, under {MIN_CHARACTERS} characters, will stay."
            )
        if survey.elsewhere:
            self.warn(
                f"It is also in {' and '.join(survey.elsewhere)}, where it stays until you redact it there."
            )
        if survey.was_redacted:
            self.say("It was redacted before. This clears the files that hold it again, or still.")
        if not survey.is_found:
            raise NotFoundError(survey.denial)

    def _clear_synced_folder(self, hub: str, name: str, yes: bool) -> None:
        path = Path(name).resolve()
        if not (
            states := [one for one in remembered(hub) if one.project == name or path.is_relative_to(one.root)]
        ):
            raise NotFoundError(f"{name} is not a folder that this machine syncs with {hub}.")
        scrubber = Scrubber(traces_of(lines_to_redact(_read_secret())[0]))
        holding = {
            scrubber.text(f"{state.root}/{edit.path}")
            for state in states
            for edit in plan_scrubbing(state.root, scrubber, state.logbooks_to_read(), {})
        }
        if not holding:
            raise NotFoundError("No memory file here holds that text. Letter case and spaces count.")
        self.say("\n".join(sorted(holding)))
        self._require_consent(yes)
        for state in states:
            scrub_folder(state.root, scrubber, state.logbooks_to_read(), {})
        self.say(
            f"Redacted {count(len(holding), 'file')} here, and nothing in the hub or in git's history. "
            "If no admin has yet, have one redact it in the project's Settings."
        )

    def _require_consent(self, yes: bool) -> None:
        if not (yes or self._confirm_at_terminal("Replace it everywhere? This cannot be undone.")):
            raise HubError("Nothing was changed. Answer yes at a terminal, or give --yes.")

    def _confirm_at_terminal(self, question: str) -> bool:
        """Ask the terminal, since standard input may be the pipe that brought the secret."""
        if sys.stdin.isatty():
            return self.confirm(question)
        with suppress(OSError), open("/dev/tty") as terminal:
            return self.confirm(question, terminal)
        return False


def _read_secret() -> str:
    if sys.stdin.isatty():
        return getpass.getpass("The text to remove (it is not shown): ")
    return str(webencodings.decode(sys.stdin.buffer.read(4 * MAX_CHARACTERS + 4), "utf-8")[0])
