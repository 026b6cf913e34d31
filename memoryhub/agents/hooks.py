"""What a coding tool runs when a session starts, compacts and ends.

A hook must never hold the agent up. The hub gets a few seconds, in a thread that is then abandoned, and
the folder alone serves when it fails. Nothing of Django is imported here.
"""

import json
import os
import sys
import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from textwrap import shorten
from typing import TypeVar

from memoryhub.agents.briefing import Budget, brief_folder
from memoryhub.agents.interface import Briefing, Opener, ProjectMemory
from memoryhub.core.errors import HubError
from memoryhub.core.git import GitError, ignored_paths
from memoryhub.core.layout import Markup
from memoryhub.core.markup.blocks import BlockKind, scan_blocks
from memoryhub.core.text import read_lines
from memoryhub.folders.discovery import enclosing_project
from memoryhub.folders.disk import read_file
from memoryhub.folders.listing import list_memory
from memoryhub.formats.checklist import COMPACTION_TITLE
from memoryhub.formats.registry import classify

# Claude Code replaces longer output by a short preview. One is kept for the last line end.
OUTPUT_CHARACTERS = 10_000 - 1
INPUT_SECONDS = 1
ANSWER_SECONDS = 5
INGEST_SECONDS = 10
_MAX_INPUT_BYTES = 1024 * 1024
_TASKS_NOTED, _TASK_CHARACTERS = 20, 300

T = TypeVar("T")


class _Project:
    def __init__(self, root: Path, open_memory: Opener) -> None:
        self.root, self.open_memory = root, open_memory
        self.hub_hangs = False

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
                complain(error)

        if not self.hub_hangs and not _run_for(work, seconds):
            complain(f"the hub did not answer within {seconds} s")
            self.hub_hangs = True
        return answers[0] if answers else None

    def brief(self, loaded: Collection[str] = ()) -> Briefing:
        answer = self.ask(lambda memory: memory.brief(None, OUTPUT_CHARACTERS, loaded), ANSWER_SECONDS)
        return answer or brief_folder(self.root, Budget.of(max_characters=OUTPUT_CHARACTERS), loaded=loaded)


def _start_session(project: _Project) -> None:
    briefing = project.brief(_loaded_by_claude_code(project.root))
    # Bytes, because the tools read UTF-8 whatever the locale.
    sys.stdout.buffer.write(f"{briefing['text']}\n".encode())


def _loaded_by_claude_code(root: Path) -> list[str]:
    """The rules and memory that CLAUDE.md imports, if Claude Code was started in this very folder."""
    started_in = os.environ.get("CLAUDE_PROJECT_DIR")
    if not started_in or os.path.realpath(started_in) != str(root):
        return []
    try:
        lines = read_lines(read_file(root, "CLAUDE.md") or b"")
    except HubError:
        return []
    prose = (block for block in scan_blocks(lines, Markup.MARKDOWN) if block.kind is BlockKind.PARAGRAPH)
    imports = [line[1:].rstrip() for block in prose for line in block.lines_of(lines) if line.startswith("@")]
    return ["CLAUDE.md", *(path for path in imports if (file := classify(path)) and file.kind.is_curated)]


def _before_compaction(project: _Project) -> None:
    from memoryhub.agents.notes import write_note

    tasks = project.brief(_kept_from_the_log(project.root))["open_tasks"]
    lines = [f"- {shorten(task, _TASK_CHARACTERS, placeholder=' …')}" for task in tasks[:_TASKS_NOTED]]
    if more := len(tasks) - len(lines):
        lines.append(f"- and {more} more")
    text = "\n".join(["Open tasks:", "", *lines]) if tasks else "No open tasks were on record."
    try:
        if not project.ask(lambda memory: memory.note(text, COMPACTION_TITLE), ANSWER_SECONDS):
            write_note(project.root, datetime.now().astimezone(), text, COMPACTION_TITLE)
    finally:
        # A folder that refuses the note can still be read.
        _end_session(project)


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
    project.ask(lambda memory: memory.refresh(), INGEST_SECONDS)


EVENTS = {"session-start": _start_session, "pre-compact": _before_compaction, "session-end": _end_session}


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
