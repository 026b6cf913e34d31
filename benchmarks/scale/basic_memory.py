"""memoryhub beside basic-memory 0.24, on one project of daily logs: it reads Markdown only, and slowly."""

import json
import os
import shutil
import sys
from datetime import date
from functools import partial
from pathlib import Path

from benchmarks.scale.commands import search_once
from benchmarks.scale.hubs import Hub
from benchmarks.scale.processes import Run, medians, note, run
from benchmarks.scale.prose import questions
from benchmarks.scale.table import Table, duration, megabytes
from benchmarks.scale.workspace import LOG_PROJECT, write_workspace

SESSIONS = 150
_ROUNDS = 3
# fastembed's name for the model that memoryhub uses, and its folder in fastembed's cache.
_MODEL, _MODEL_FOLDER = "sentence-transformers/all-MiniLM-L6-v2", "models--Qdrant--all-MiniLM-L6-v2-onnx"


class _BasicMemory:
    """With a home of its own, no telemetry, update check or download, and a copy: it writes into files."""

    def __init__(self, program: Path, folder: Path) -> None:
        self.program, self.models, self.notes = program, folder / "models", folder / "notes"
        self.notes.mkdir(parents=True)
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "BASIC_MEMORY_HOME": str(self.notes),
            "BASIC_MEMORY_NO_PROMOS": "1",
            "BASIC_MEMORY_AUTO_UPDATE": "false",
            "BASIC_MEMORY_LOGFIRE_ENABLED": "false",
            "BASIC_MEMORY_FORCE_LOCAL": "true",
            "BASIC_MEMORY_SEMANTIC_EMBEDDING_MODEL": _MODEL,
            "FASTEMBED_CACHE_PATH": str(self.models),
            "HF_HUB_OFFLINE": "1",
        }

    def run(self, *arguments: str, semantic: bool = False, check: bool = True) -> Run:
        switch = {"BASIC_MEMORY_SEMANTIC_SEARCH_ENABLED": str(semantic)}
        return run([self.program, *arguments], self.environment | switch, check=check)

    def borrow_model(self, weights: str, tokenizer: str) -> None:
        repository = self.models / _MODEL_FOLDER
        snapshot = repository / "snapshots" / "local"
        snapshot.mkdir(parents=True)
        (repository / "refs").mkdir()
        (repository / "refs" / "main").write_text(snapshot.name)
        shutil.copy(weights, snapshot / "model.onnx")
        shutil.copy(tokenizer, snapshot / "tokenizer.json")
        (snapshot / "tokenizer_config.json").write_text('{"model_max_length": 256, "pad_token": "[PAD]"}')

    def hybrid_search(self, question: str) -> Run:
        done = self.run("tool", "search-notes", question, "--hybrid", "--json", semantic=True)
        if not json.loads(done.output)["results"]:
            sys.exit(f"basic-memory found nothing: {done.output}")
        return done


def compare(program: Path, folder: Path, seed: int, today: date) -> Table:
    root = write_workspace(folder / "workspace", SESSIONS, seed, today)[LOG_PROJECT].root
    peer, hub = _BasicMemory(program, folder / "basic-memory"), Hub(folder / "hub")
    columns = ["memoryhub", f"basic-memory {peer.run('--version').output.split()[-1]}"]
    table = Table(f"One project, {SESSIONS} daily logs, SQLite", columns)

    def report(row: str, ours: Run, theirs: Run) -> None:
        note(f"{row}: {duration(ours.cpu_seconds)} of CPU, against {duration(theirs.cpu_seconds)}")
        for column, each in zip(columns, (ours, theirs), strict=True):
            table.put(row, column, each.seconds, remark=megabytes(each.megabytes))

    ours, theirs = partial(hub.run, "ingest", root), partial(peer.run, "reindex", "--search")
    report("Creating the empty database", hub.run("ingest"), theirs())
    shutil.copytree(root, peer.notes, dirs_exist_ok=True)
    # On a busy machine it gives up on a file or two, with "database is locked". A second run adds them.
    report("First ingest, with keyword index", ours(), first := theirs(check=False))
    note(first.output)
    theirs()
    report("Ingest, nothing new", ours(), theirs())

    note("Embedding with both")
    hub.run("embed")
    peer.borrow_model(*hub.inside("prepare.model_files"))
    note(peer.run("reindex", "--embeddings", semantic=True).output)
    question = questions(seed, 1)[0]
    runs = medians(
        {
            "ours": partial(search_once, hub, question, "hybrid"),
            "theirs": partial(peer.hybrid_search, question),
        },
        _ROUNDS,
    )
    report("`search`, hybrid, whole process", runs["ours"], runs["theirs"])
    return table
