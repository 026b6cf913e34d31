import base64
import gzip
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import BinaryField
from django.utils import timezone

from memoryhub import __version__
from memoryhub.archive.backup.contents import FORMAT, VERSION, backed_up_models, read_header
from memoryhub.core.errors import HubError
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
        # Readable by its owner alone: it holds password hashes and unmasked secrets.
        descriptor, draft = tempfile.mkstemp(prefix=SCRATCH_PREFIX, dir=path.parent)
        try:
            with open(descriptor, "wb") as file, _snapshot() as database:
                with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file) as packed:
                    for record in _records(database):
                        packed.write(json.dumps(record, default=_as_text).encode() + b"\n")
                file.flush()
                os.fsync(descriptor)
            os.replace(draft, path)
        finally:
            Path(draft).unlink(missing_ok=True)
        sync_folder(path.parent)
    return int(record["rows"])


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
    with tempfile.TemporaryDirectory(dir=settings.DATA_FOLDER) as folder:
        copy = connection.copy(_SNAPSHOT)
        copy.settings_dict["NAME"] = os.path.join(folder, "snapshot.sqlite3")
        connection.cursor().execute("VACUUM INTO %s", [copy.settings_dict["NAME"]])
        connections[_SNAPSHOT] = copy
        try:
            yield _SNAPSHOT
        finally:
            copy.close()
            del connections[_SNAPSHOT]
