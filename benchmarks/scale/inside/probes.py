"""What cannot be seen from outside a process."""

import io
import sys
from typing import Any

from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext


def work_of(command: str) -> dict[str, int]:
    """How many memory files a command opens, by Python's own audit events, and how many queries it makes."""
    opened = set()

    def watch(event: str, details: tuple[Any, ...]) -> None:
        if event == "open" and str(details[0]).endswith((".md", ".adoc", "SHA256SUMS")):
            opened.add(details[0])

    sys.addaudithook(watch)
    with CaptureQueriesContext(connection) as queries:
        call_command(command, stdout=io.StringIO())
    return {"files": len(opened), "queries": len(queries)}
