"""`hook EVENT`, run before Django and its argument parser, whose exit status 2 would block the agent."""

import os
import select
import sys
import time
from argparse import ArgumentParser
from contextlib import suppress
from typing import NoReturn

from memoryhub.agents.hooks import EVENTS, INGEST_SECONDS, complain, run_hook
from memoryhub.management.opening import opener
from memoryhub.management.remote import add_hub_option
from memoryhub.tools.base import END
from memoryhub.tools.registry import running_tool


def run_hook_and_exit(arguments: list[str]) -> NoReturn:
    try:
        if arguments and arguments[0] in EVENTS:
            if arguments[0] == END:
                tool = running_tool()
                # Half, because the tool's time began before this program did.
                _detach(min(INGEST_SECONDS, tool.end_seconds / 2) if tool else INGEST_SECONDS)
            add_hub_option(parser := ArgumentParser(add_help=False, exit_on_error=False))
            run_hook(arguments[0], opener(parser.parse_known_args(arguments)[0].hub, for_hook=True))
        else:
            complain(f"name an event: {', '.join(EVENTS)} or statusline")
    except Exception as error:
        complain(error)
    finally:
        with suppress(Exception):
            sys.stdout.flush()
        # Not sys.exit: an abandoned thread may hold a lock that an orderly exit would wait for.
        os._exit(0)


def _detach(seconds: float) -> None:
    """Go on in a process that outlives the tool. This one passes on its complaint, if that comes in time."""
    complaints, complaining = os.pipe()
    if os.fork() == 0:
        os.setsid()
        # The tool would wait for as long as any process holds its pipes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        os.dup2(complaining, 2)
        os.close(complaints)
        return
    os.close(complaining)
    deadline = time.monotonic() + seconds
    while select.select([complaints], [], [], max(deadline - time.monotonic(), 0))[0]:
        if not (said := os.read(complaints, 65536)):
            break
        os.write(2, said)
    os._exit(0)
