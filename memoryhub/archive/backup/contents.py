"""What a backup holds, and how it is recognised."""

import gzip
import json
import zlib
from pathlib import Path
from typing import Any

from django.apps.registry import Apps
from django.db.models import Model

FORMAT = "memoryhub-backup"
VERSION = 1

# The search index is rebuilt from the archive. Django's own tables hold only sign-in cookies and caches.
_LEFT_OUT = frozenset({"search", "auth", "contenttypes", "sessions"})
# Forms expire with the sessions, and what is derived is worked out again in full.
_TRANSIENT = frozenset({"accounts.submission", "archive.changenote", "archive.storedtotals"})
_MAX_HEADER_BYTES = 1024 * 1024


def backed_up_models(registry: Apps) -> list[type[Model]]:
    """List the models that a backup holds.

    A table that refers to one that is left out is derived from it, and so is left out too.
    """

    def is_kept(model: type[Model]) -> bool:
        if model._meta.label_lower in _TRANSIENT or model._meta.app_label in _LEFT_OUT:
            return False
        targets = {field.related_model for field in model._meta.concrete_fields if field.related_model}
        return model._meta.managed and all(map(is_kept, targets - {model}))

    models = filter(is_kept, registry.get_models(include_auto_created=True))
    return sorted((model for model in models if not model._meta.proxy), key=lambda m: m._meta.label_lower)


def read_header(path: Path) -> dict[str, Any] | None:
    """Read a backup's header. None for a file that is not a backup."""
    try:
        with gzip.open(path) as file:
            header = json.loads(file.readline(_MAX_HEADER_BYTES))
    except (gzip.BadGzipFile, zlib.error, EOFError, ValueError):
        return None
    return header if isinstance(header, dict) and header.get("format") == FORMAT else None
