import base64
import gzip
import json
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, OperationalError, connection, connections, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import BinaryField
from django.utils import timezone

from memoryhub import __version__
from memoryhub.archive.backup.contents import FORMAT, VERSION, backed_up_models, read_header
from memoryhub.archive.backup_copies import (
    SNAPSHOT_FILE,
    remove_abandoned_copies,
    remove_abandoned_in,
    work_folder,
)
from memoryhub.core.errors import DiskFullError, HubError
from memoryhub.core.full_disk import full_disk
from memoryhub.core.layout import SCRATCH_PREFIX
from memoryhub.folders.disk.paths import explain_errors
from memoryhub.folders.disk.system import sync_folder

_SNAPSHOT = "snapshot"


def write_backup(path: Path) -> int:
    """Write a backup of the hub, and return the number of rows.

    An earlier backup at `path` is replaced, once the new one is whole.
    """
    with explain_errors(f"write {path}"):
        if path.exists() and not (path.is_file() and (path.stat().st_size == 0 or read_header(path))):
            raise HubError(f"{path} exists and is not a memoryhub backup, so it was not replaced.")
        if not path.parent.is_dir():
            raise HubError(f"There is no folder {path.parent}.")
        remove_abandoned_copies()
        remove_abandoned_in(path.parent)
        _remove_unmarked_drafts(path.parent)
        with work_folder(path.parent) as folder:
            draft = folder / "draft"
            # Readable by its owner alone: it holds password hashes and unmasked secrets.
            draft.touch(0o600)
            with draft.open("wb") as file, _snapshot() as database:
                with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file) as packed:
                    for record in _records(database):
                        packed.write(json.dumps(record, default=_as_text).encode() + b"\n")
                file.flush()
                os.fsync(file.fileno())
            os.replace(draft, path)
        sync_folder(path.parent)
    return int(record["rows"])


def _remove_unmarked_drafts(folder: Path) -> None:
    """Remove the drafts that earlier releases left: backups that are cut short, under a temporary name."""
    for file in folder.glob(SCRATCH_PREFIX + "[a-z0-9_]" * 8):
        with suppress(OSError, zlib.error):
            if file.is_file() and read_header(file):
                try:
                    with gzip.open(file) as packed:
                        packed.seek(0, os.SEEK_END)
                except EOFError:
                    file.unlink()


def _records(database: str) -> Iterator[dict[str, Any]]:
    yield {
        "format": FORMAT,
        "version": VERSION,
        "memoryhub": __version__,
        "created_at": timezone.now(),
        "migrations": sorted(MigrationRecorder(connections[database]).applied_migrations()),
    }
    count = 0
    for model in backed_up_models(apps):
        fields = model._meta.concrete_fields
        rows = model._base_manager.using(database).order_by("pk").values(*(field.attname for field in fields))
        holds_files = any(isinstance(field, BinaryField) for field in fields)
        for row in rows.iterator(chunk_size=4 if holds_files else 1000):
            yield {"model": model._meta.label_lower, "row": row}
            count += 1
    yield {"rows": count}


def _as_text(value: object) -> str:
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, date) else str(value)


@contextmanager
def _snapshot() -> Iterator[str]:
    """The alias of a database that stands still while the hub goes on."""
    if connection.vendor == "postgresql":
        with transaction.atomic():
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield DEFAULT_DB_ALIAS
        return
    # A reader can hold up SQLite's writers, so read from a copy, which is much quicker to make.
    with work_folder(settings.DATA_FOLDER) as folder:
        copy = connection.copy(_SNAPSHOT)
        copy.settings_dict["NAME"] = str(folder / SNAPSHOT_FILE)
        try:
            connection.cursor().execute("VACUUM INTO %s", [copy.settings_dict["NAME"]])
        except OperationalError as error:
            if full := full_disk(error, settings.DATA_FOLDER):
                raise DiskFullError(f"A backup needs room for a copy of the database. {full}") from error
            raise
        connections[_SNAPSHOT] = copy
        try:
            yield _SNAPSHOT
        finally:
            copy.close()
            del connections[_SNAPSHOT]
