"""The `memoryhub` command, which `manage.py` is another name for."""

import atexit
import gc
import io
import os
import sys

from memoryhub import __version__
from memoryhub.core.hub_choice import drop_placeholders


def main() -> None:
    # Not setdefault: agents run us from inside other people's Django projects.
    os.environ["DJANGO_SETTINGS_MODULE"] = "memoryhub.settings"
    drop_placeholders()
    _collect_garbage_rarely()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Memory is in any script, whatever the terminal can show.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Imports wait for their branch: the status line has to be faster than Django can start.
    match sys.argv[1:]:
        case ["--version" | "version"]:
            print(f"memoryhub {__version__}")
        case ["hook", "statusline", *_]:
            from memoryhub.agents.statusline import run_statusline

            run_statusline()
        case ["hook", "before-call", *_]:
            from memoryhub.agents.calls import record_call

            record_call()
        case ["hook", *arguments] if arguments not in (["--help"], ["-h"]):
            from memoryhub.management.hooking import run_hook_and_exit

            run_hook_and_exit(arguments)
        case [] | ["--help" | "-h" | "help"]:
            from memoryhub.management.overview import exit_on_full_disk, overview

            with exit_on_full_disk():
                print(overview(os.path.basename(sys.argv[0])))
        case _:
            from memoryhub.management.overview import exit_on_full_disk, run_command

            try:
                with exit_on_full_disk():
                    run_command(sys.argv)
                sys.stdout.flush()
            except BrokenPipeError:
                # `| head` has read enough. Python would fail again as it flushes at exit.
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
                sys.exit(1)
            except KeyboardInterrupt:
                print(file=sys.stderr)
                sys.exit(130)


def _collect_garbage_rarely() -> None:
    """Make the garbage collector run rarely.

    Else a quarter of a short command goes on looking for cycles among modules, at start and at exit.
    """
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
