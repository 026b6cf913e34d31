"""A person's answers to a doubt. Each names the version of the entry that they saw."""

import re
from collections.abc import Iterable

from django.db import transaction

from memoryhub.archive.access import Actor
from memoryhub.distill.entries.lifecycle import ConflictError, retire_entry
from memoryhub.distill.entries.scope import require_curator, scope_of
from memoryhub.distill.models import MemoryEntry, Status

_KEY = re.compile(r"[0-9a-f]{16}")


@transaction.atomic
def confirm_entry(actor: Actor, entry: MemoryEntry, version: int, evidence: Iterable[str]) -> None:
    """Record that an entry holds despite the doubts with these keys. Nothing that is exported changes."""
    require_as_seen(actor, entry, version)
    entry.confirmations.create(evidence=sorted(set(filter(_KEY.fullmatch, evidence))))
    for project in scope_of(entry).projects or [None]:
        actor.record("confirmed", entry.text, project)


@transaction.atomic
def retire_as_seen(actor: Actor, entry: MemoryEntry, version: int) -> None:
    require_as_seen(actor, entry, version)
    retire_entry(actor, entry)


@transaction.atomic
def require_as_seen(actor: Actor, entry: MemoryEntry, version: int) -> None:
    """Lock an entry that the actor curates, and refuse it if it has changed since `version`."""
    require_curator(actor, scope_of(entry))
    current = MemoryEntry.objects.select_for_update().filter(pk=entry.pk).first()
    if not current or current.status != Status.ACTIVE:
        state = current.status if current else "gone"
        raise ConflictError(f"Entry #{entry.pk} is {state} now, so nothing was done.")
    if current.version != version or entry.version != version:
        raise ConflictError(
            f"Entry #{entry.pk} has changed since you saw it, so nothing was done. It says: {entry.text}"
        )
