"""What a coding tool runs when a session starts, compacts and ends.

A hook must never hold the agent up. The hub gets a few seconds, in a thread that is then abandoned, and
the folder alone serves when it fails. Nothing of Django is imported here.
"""

import json
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from textwrap import shorten
from typing import TypeVar

from memoryhub.agents.briefing import Budget, brief_folder
from memoryhub.agents.briefing.budget import DEFAULT_TOKENS
from memoryhub.agents.interface import Briefing, Listener, Opener, ProjectMemory
from memoryhub.agents.listener import find_listener, given_by_tool, told_why
from memoryhub.core.git import GitError, ignored_paths
from memoryhub.core.hub_choice import CHECKING
from memoryhub.core.text import BYTES_PER_TOKEN
from memoryhub.folders.discovery import enclosing_project
from memoryhub.folders.listing import list_memory
from memoryhub.formats.checklist import COMPACTION_TITLE
from memoryhub.tools.base import COMPACT, END, START
from memoryhub.tools.loading import Limit
from memoryhub.tools.registry import ANY_BRIEFING, running_tool

INPUT_SECONDS = 1
ANSWER_SECONDS = 5
INGEST_SECONDS = 10
# The last ingest goes on after the tool has stopped waiting for it.
_DETACHED_SECONDS = 600
_MAX_INPUT_BYTES = 1024 * 1024
_TASKS_NOTED, _TASK_CHARACTERS = 20, 300

T = TypeVar("T")


class _Project:
    def __init__(self, root: Path, open_memory: Opener) -> None:
        self.root, self.open_memory = root, open_memory
        self.hub_hangs = False
        self.problem: object = None

    def ask(self, question: Callable[[ProjectMemory], T], seconds: float) -> T | None:
        """Put a question to the hub, and wait so many seconds for the answer.

        None if the hub fails or is late. Once it has been late, it is not asked again.
        """
        answers: list[T] = []

        def work() -> None:
            try:
                with self.open_memory(str(self.root)) as memory:
                    answers.append(question(memory))
            except Exception as error:
                self.problem = error
                complain(error)

        if not self.hub_hangs and not _run_for(work, seconds):
            self.problem = f"the hub did not answer within {seconds} s"
            complain(self.problem)
            self.hub_hangs = True
        return answers[0] if answers else None

    def brief(self, listener: Listener, limit: Limit | None) -> Briefing:
        size = briefing_size(limit)
        answer = self.ask(lambda memory: memory.brief(*size, listener), ANSWER_SECONDS)
        return answer or brief_folder(self.root, Budget.of(*size), listener=told_why(listener, self.problem))


def briefing_size(limit: Limit | None) -> tuple[int | None, int | None]:
    """Give the tokens or the characters of a briefing that a tool passes on whole, with its last line end."""
    if limit and limit.unit == "characters":
        return None, limit.size - 1
    return min(DEFAULT_TOKENS, int((limit.size - 1) / BYTES_PER_TOKEN)) if limit else None, None


def _start_session(project: _Project) -> None:
    tool = running_tool()
    briefing = project.brief(
        find_listener(project.root, given_by_tool()), tool.briefing if tool else ANY_BRIEFING
    )
    # Bytes, because the tools read UTF-8 whatever the locale.
    sys.stdout.buffer.write(f"{briefing['text']}\n".encode())


def _before_compaction(project: _Project) -> None:
    from memoryhub.agents.notes import takes_unasked_notes

    try:
        if not os.environ.get(CHECKING) and takes_unasked_notes(project.root):
            _note_open_tasks(project)
    finally:
        # A folder that refuses the note can still be read.
        project.ask(_store_all, INGEST_SECONDS)


def _note_open_tasks(project: _Project) -> None:
    from memoryhub.agents.notes import write_note

    tasks = project.brief(Listener(loaded=_kept_from_the_log(project.root)), ANY_BRIEFING)["open_tasks"]
    lines = [f"- {shorten(task, _TASK_CHARACTERS, placeholder=' …')}" for task in tasks[:_TASKS_NOTED]]
    if more := len(tasks) - len(lines):
        lines.append(f"- and {more} more")
    text = "\n".join(["Open tasks:", "", *lines]) if tasks else "No open tasks were on record."
    if not project.ask(lambda memory: memory.note(text, COMPACTION_TITLE), ANSWER_SECONDS):
        write_note(project.root, datetime.now().astimezone(), text, COMPACTION_TITLE)


def _kept_from_the_log(root: Path) -> list[str]:
    """The files that git ignores, if it would track today's log: their tasks must not be copied there."""
    from memoryhub.formats.places import log_path

    paths = list(list_memory(root, with_waves=False, logbooks=()).files)
    log = log_path(paths, datetime.now().astimezone().date())
    try:
        ignored = ignored_paths(root, [*paths, log])
    except GitError:
        return paths
    return [] if log in ignored else list(ignored)


def _end_session(project: _Project) -> None:
    project.ask(_store_all, _DETACHED_SECONDS)


def _store_all(memory: ProjectMemory) -> None:
    try:
        memory.refresh()
    finally:
        if not os.environ.get(CHECKING):
            memory.keep_conversations()


EVENTS = {START: _start_session, COMPACT: _before_compaction, END: _end_session}


def run_hook(event: str, open_memory: Opener) -> None:
    """Run an event's hook in the project around the working directory.

    In a folder with no memory, it does and says nothing.
    """
    if root := enclosing_project(Path(os.path.realpath(_working_directory()))):
        EVENTS[event](_Project(root, open_memory))


def complain(problem: object) -> None:
    """Write a problem to standard error, which the tools keep from the agent."""
    with suppress(OSError, ValueError):
        sys.stderr.write(f"memoryhub hook: {str(problem)!r}\n")


def _working_directory() -> str:
    """Return the working directory as the tool's JSON gives it, or else our own.

    Input that never ends is not waited for.
    """
    received = bytearray()

    def read() -> None:
        with suppress(OSError):
            while not os.isatty(0) and len(received) < _MAX_INPUT_BYTES and (chunk := os.read(0, 65536)):
                received.extend(chunk)

    _run_for(read, INPUT_SECONDS)
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        if isinstance(folder := json.loads(bytes(received))["cwd"], str) and os.path.isdir(folder):
            return folder
    return os.getcwd()


def _run_for(work: Callable[[], None], seconds: float) -> bool:
    """Run `work` in a thread, wait up to so many seconds, and tell whether it finished in time."""
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    thread.join(seconds)
    return not thread.is_alive()
