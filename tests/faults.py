"""Stands between the write protocol and the file system, to make something go wrong at a chosen operation."""

import errno
import os
import shutil
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import pytest

from memoryhub.core.errors import HubError
from memoryhub.core.layout import SCRATCH_PREFIX
from memoryhub.folders.disk import journal, swap, system, transaction

AGENT_LINE = b"an agent wrote this meanwhile\n"
_WATCHED = (
    "open",
    "write",
    "fsync",
    "chmod",
    "chown",
    "mkdir",
    "rmdir",
    "rename",
    "replace",
    "link",
    "unlink",
)


class Killed(BaseException):
    pass


class Operation(NamedTuple):
    name: str
    paths: tuple[Path, ...]


class Fault:
    """Called before every operation from the chosen one on. This one does nothing."""

    written = frozenset()

    def start(self):
        pass

    def before(self, operation):
        pass

    def stop(self):
        pass


class ErrorOnce(Fault):
    def start(self):
        raise OSError(errno.EIO, os.strerror(errno.EIO))


class DiskFull(Fault):
    def before(self, operation):
        if operation.name != "grace":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


class Kill(Fault):
    """Whatever the code tries afterwards, nothing more reaches the disk."""

    def before(self, operation):
        raise Killed


class AgentWrite(Fault):
    def __init__(self, path, line=AGENT_LINE):
        self.path, self.line = path, line

    def start(self):
        self.write(self.path.read_bytes() if self.path.exists() else b"")
        self.written = {self.line}


class Append(AgentWrite):
    def write(self, old):
        with self.path.open("ab") as file:
            file.write(self.line)


class RewriteInPlace(AgentWrite):
    def write(self, old):
        self.path.write_bytes(old + self.line)


class RenameOver(AgentWrite):
    def write(self, old):
        draft = self.path.with_name("agent.tmp")
        draft.write_bytes(old + self.line)
        draft.replace(self.path)


class SlowAppend(AgentWrite):
    """Opens the file at the chosen operation, and writes only once a grace period has begun."""

    file = None

    def start(self):
        self.file = self.path.open("ab") if self.path.exists() else None

    def before(self, operation):
        if operation.name == "grace":
            self.stop()

    def stop(self):
        if self.file and not self.file.closed:
            with self.file:
                self.file.write(self.line)
            self.written = {self.line}


FAILURES = [ErrorOnce, DiskFull, Kill]
WRITES = [Append, RewriteInPlace, RenameOver]


@contextmanager
def watch(fault=None, at=0, *, renameat2=True):
    """Yields the list of operations as it grows. Flushes are listed but skipped, for speed."""
    fault, operations, opened = fault or Fault(), [], {}

    def watched(name, call):
        def run(*arguments, **options):
            paths = [opened[arguments[0]]] if name in ("write", "fsync") else arguments
            operations.append(Operation(name, tuple(path for path in paths if isinstance(path, Path))))
            if len(operations) - 1 == at:
                fault.start()
            if len(operations) > at:
                fault.before(operations[-1])
            result = None if name in ("fsync", "grace") else call(*arguments, **options)
            if name == "open":
                opened[result] = arguments[0]
            return result

        return run

    watched_os = SimpleNamespace(**vars(os) | {name: watched(name, getattr(os, name)) for name in _WATCHED})
    with pytest.MonkeyPatch.context() as patch:
        for module in (journal, swap, system, transaction):
            patch.setattr(module, "os", watched_os)
        patch.setattr(transaction, "time", SimpleNamespace(sleep=watched("grace", None)))
        patch.setattr(system, "digest", watched("read", system.digest))
        patch.setattr(
            system, "renameat2", watched("renameat2", system.renameat2) if renameat2 else lambda *_: False
        )
        yield operations
    fault.stop()


def run_with(fault, at, job, **options):
    with watch(fault, at, **options), suppress(HubError, Killed):
        job()


def read_tree(root):
    """Path to bytes, for every file below a folder."""
    start = len(str(root)) + 1
    return {
        f"{folder}/{name}"[start:]: Path(folder, name).read_bytes()
        for folder, _, names in os.walk(root)
        for name in names
    }


def write_tree(root, files):
    """Makes the folder hold these files and nothing else."""
    shutil.rmtree(root, ignore_errors=True)
    for path, data in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(data)
    return root


def lines_in(files):
    return {line for data in files.values() for line in data.splitlines(keepends=True)}


def without_scratch(files):
    return {path: data for path, data in files.items() if SCRATCH_PREFIX not in path}


def leftovers(root):
    return list(root.rglob(f"{SCRATCH_PREFIX}*"))
