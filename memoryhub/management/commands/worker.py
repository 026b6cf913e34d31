import os
import signal
import sys
from argparse import SUPPRESS
from typing import Any

from django.core.management.base import CommandParser

from memoryhub.archive.projects import select_checkouts
from memoryhub.jobs.worker import Worker
from memoryhub.management.base import HubCommand
from memoryhub.management.children import answer_rings, await_ring, leave
from memoryhub.management.database import ensure_database
from memoryhub.management.ingesting import keep_writing_keywords


class Command(HubCommand):
    help = "Keep ingesting, indexing, ranking and embedding, for hubs served with --no-worker."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("paths", metavar="PATH", nargs="*", help="where to look for memory folders")
        parser.add_argument("--of-serve", action="store_true", help=SUPPRESS)
        parser.add_argument("--of-ingest", action="store_true", help=SUPPRESS)

    def handle(self, *, paths: list[str], of_serve: bool, of_ingest: bool, **options: Any) -> None:
        if of_ingest:
            answer_rings()
            keep_writing_keywords()
        # The model is fetched in the background, and its bars would bury the sign-in link.
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
        worker = Worker(paths)
        if of_serve:
            await_ring()  # once `serve` has done its own ingest
            ensure_database()
            answer_rings(worker.wake)
        else:
            self._ready_database()
            for warning in select_checkouts(paths).warnings:
                self.warn(warning)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: sys.exit())
        try:
            worker.start()
            if not of_serve:
                self.say("Working. Stop with Ctrl-C.")
                self.stdout.flush()
            worker.stopping.wait()
        finally:
            if not worker.stop():
                leave()
