"""Loads a backup under the schema that it was written with, then migrates it like any other database."""

import gzip
import json
import zlib
from collections.abc import Iterable
from pathlib import Path

from django.apps import apps
from django.apps.registry import Apps
from django.core.exceptions import ValidationError
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.models import DateField, Model

from memoryhub.archive.backup.contents import VERSION, backed_up_models, read_header
from memoryhub.archive.models import Hub
from memoryhub.archive.schema import Executor, migrate
from memoryhub.core.errors import HubError
from memoryhub.folders.disk.paths import explain_errors

_BATCH_BYTES = 2 * 1024 * 1024
_DAMAGE = (gzip.BadGzipFile, zlib.error, EOFError, ValueError, LookupError, TypeError, ValidationError)


def load_backup(path: Path) -> int:
    """Load a backup, all or nothing, and only into an empty hub. Returns the number of rows."""
    with explain_errors(f"read {path}"):
        if not (header := read_header(path)):
            raise HubError(f"{path} is not a memoryhub backup.")
        try:
            executor = Executor()
            written_under = {(app, name) for app, name in header["migrations"]}
            if header["version"] > VERSION or written_under - set(executor.loader.graph.nodes):
                raise HubError(f"{path} was written by a newer memoryhub. Upgrade this one, then load it.")
            _require_empty_hub()
            try:
                registry = _rewind_schema(executor, written_under)
                with gzip.open(path) as lines, transaction.atomic():
                    lines.readline()
                    return _insert_rows(registry, lines)
            finally:
                migrate()
        except _DAMAGE as error:
            raise HubError(f"{path} is damaged or cut short ({error}). Nothing was loaded.") from error
        except (DataError, IntegrityError) as error:
            raise HubError(f"The database refused a row of {path} ({error}). Nothing was loaded.") from error


def _require_empty_hub() -> None:
    if any(model is not Hub and model._base_manager.exists() for model in backed_up_models(apps)):
        raise HubError(
            "This hub is not empty. Point MEMORYHUB_HOME at a new folder, or DATABASE_URL at a new "
            "database, and load the backup before running anything else."
        )


def _rewind_schema(executor: Executor, migrations: set[tuple[str, str]]) -> Apps:
    loader = executor.loader
    everything = executor.migration_plan(loader.graph.leaf_nodes(), clean_start=True)
    if later := [(m, True) for m, _ in reversed(everything) if (m.app_label, m.name) not in migrations]:
        executor.migrate([], plan=later)
    return loader.project_state(sorted(migrations)).apps


def _insert_rows(registry: Apps, lines: Iterable[bytes]) -> int:
    models = {model._meta.label_lower: model for model in backed_up_models(registry)}
    models[Hub._meta.label_lower]._base_manager.all().delete()
    for field in (field for each in models.values() for field in each._meta.concrete_fields):
        if isinstance(field, DateField):
            field.auto_now = field.auto_now_add = False  # on the migrations' own copies of the models

    batch: list[Model] = []
    count = batch_bytes = 0
    record = {}
    for line in lines:
        record = json.loads(line)
        model = models[record["model"]] if "row" in record else None
        if batch and (model is not type(batch[0]) or batch_bytes > _BATCH_BYTES):
            type(batch[0])._base_manager.bulk_create(batch)
            batch, batch_bytes = [], 0
        if model:
            fields = model._meta.concrete_fields
            batch.append(model(**{f.attname: f.to_python(record["row"][f.attname]) for f in fields}))
            count, batch_bytes = count + 1, batch_bytes + len(line)
    if record != {"rows": count}:
        raise ValueError("its last line does not count the rows before it")

    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
            cursor.execute(statement)
    return count
