"""memoryhub beside deja-vu, on the long daily logs. It reads conversations, so each log is written as one."""

import json
import os
import re
from pathlib import Path
from statistics import median

from benchmarks.scale.commands import LOGS, search_once
from benchmarks.scale.hubs import Hub
from benchmarks.scale.processes import Run, p95, run
from benchmarks.scale.prose import questions
from benchmarks.scale.table import Table, duration

_COLUMNS = ["deja-vu", "memoryhub"]
_QUESTIONS = 30


def compare(program: Path, logs: Path, folder: Path, seed: int) -> Table:
    hub, home = Hub(folder / "hub"), folder / "home"
    _write_conversations(logs, home / ".claude" / "projects" / "-logs")

    def peer(*arguments: str) -> Run:
        # Without a network, since it would try the usual ports for an embedding server.
        command = ["unshare", "--map-root-user", "--net", program, *arguments]
        return run(command, {"PATH": os.environ["PATH"], "HOME": str(home)}, folder=home)

    table = Table(f"{LOGS:,} daily logs, SQLite", _COLUMNS)
    hub.run("ingest")
    for column, first in zip(_COLUMNS, (peer("index"), hub.run("ingest", logs)), strict=True):
        table.put("First index", column, first.seconds, remark=f"{duration(first.cpu_seconds)} of CPU")
    runs = [
        (peer("search", "--json", question), search_once(hub, question, "keyword"))
        for question in questions(seed, _QUESTIONS)
    ]
    # To find nothing is quick, and no answer.
    answered = [pair for pair in runs if "snippets" in pair[0].output]
    for column, own in zip(_COLUMNS, zip(*answered, strict=True), strict=True):
        seconds = [each.seconds for each in own]
        remark = f"p95 {duration(p95(seconds))}, of {len(own)} questions"
        table.put("Keyword search, whole process, median", column, median(seconds), remark=remark)
    return table


def _write_conversations(logs: Path, folder: Path) -> None:
    """Write each log as a Claude Code conversation, with a turn for each section."""
    folder.mkdir(parents=True)
    for log in logs.rglob("????-??-??.md"):
        records = []
        for number, text in enumerate(re.split(r"(?m)^(?=## )", log.read_text())):
            role = "assistant" if number % 2 else "user"
            message = {"role": role, "content": [{"type": "text", "text": text}]}
            at = f"{log.stem}T10:{number % 60:02}:00Z"
            records.append(
                {"type": role, "sessionId": log.stem, "cwd": "/logs", "timestamp": at, "message": message}
            )
        (folder / f"{log.stem}.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in records))
