"""The two answers to a loss: put the text back, or say that it was meant to go."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import reduce
from operator import and_

from django.db import transaction

from memoryhub.archive.access import Actor
from memoryhub.archive.assess import assess_folders
from memoryhub.archive.changes import note_change
from memoryhub.archive.ingest import ingest_checkout
from memoryhub.archive.losses.judging import lines_of
from memoryhub.archive.losses.listing import ListedLoss, listed, losses_of
from memoryhub.archive.models import Checkout, Loss, Project, Role
from memoryhub.archive.reading import batches, shown_lines
from memoryhub.archive.recovery.repair import put_back_sealed
from memoryhub.archive.recovery.rewrite import require_own_name, rewrite_files
from memoryhub.archive.recovery.seals import checked_content, wave_difference, wave_folder
from memoryhub.core.errors import HubError
from memoryhub.core.layout import markup_of
from memoryhub.core.notices import name_some
from memoryhub.core.putting_back import Inserts, put_back, woven
from memoryhub.core.text import EditableText, read_lines
from memoryhub.folders.disk import Edit, project_lock
from memoryhub.formats.losses import order_of

State = Loss.State

_STILL_GONE = [State.OPEN, State.DISMISSED]


def restore_losses(actor: Actor, project: Project, ids: Collection[int]) -> list[ListedLoss]:
    """Put back what these losses took, and keep all that came since. Returns those that it restored.

    Those on other machines stay open.
    """
    actor.require(Role.ADMIN, project)
    chosen = _among(project, ids, _STILL_GONE)
    checkouts = dict.fromkeys(loss.document.checkout for loss in chosen)
    if checkouts and not any(checkout.is_local for checkout in checkouts):
        places = name_some([checkout.location for checkout in checkouts])
        raise HubError(f"The hub cannot write to {places}. Download the earlier text, and put it back there.")
    restored = []
    for checkout in checkouts:
        if checkout.is_local:
            with project_lock(checkout.root):
                ingest_checkout(checkout)
                losses = [
                    one for one in _among(project, ids, _STILL_GONE) if one.document.checkout == checkout
                ]
                _restore_in(checkout, losses)
                restored += _settle(actor, project, losses, State.BACK)
    return restored


def dismiss_losses(actor: Actor, project: Project, ids: Collection[int]) -> list[ListedLoss]:
    """Stop warning of these losses. Their text stays in the archive, and can still be restored."""
    actor.require(Role.ADMIN, project)
    return _settle(actor, project, _among(project, ids, [State.OPEN]), State.DISMISSED)


def preview_restore(row: ListedLoss) -> tuple[list[str], list[str]]:
    """Give a live file's lines as they may be shown: now, and with its losses put back."""
    blob = row.document.blob
    read, now = ([], []) if row.document.absence else (read_lines(blob.content), shown_lines(blob))
    shown = now
    for loss in reversed(row.steps):
        plan = _plan(loss, read)
        shown = woven(shown_lines(loss.before.blob), shown, plan) if read else shown_lines(loss.before.blob)
        read = woven(lines_of(loss.before), read, plan) if read else lines_of(loss.before)
    return now, shown


def _among(project: Project, ids: Collection[int], states: Sequence[State]) -> list[Loss]:
    losses = (
        losses_of([project]).filter(state__in=states).select_related("document__checkout", "before", "after")
    )
    return [loss for batch in batches(sorted(ids, reverse=True)) for loss in losses.filter(pk__in=batch)]


def _restore_in(checkout: Checkout, losses: Sequence[Loss]) -> None:
    """Restore losses, the latest first, so that each earlier text lands before what replaced it."""
    by_document = defaultdict(list)
    for loss in losses:
        if not loss.document.wave:
            by_document[loss.document].append(loss)
    edits = []
    for document, own in by_document.items():
        require_own_name(document)
        content = stored = None if document.absence else checked_content(document.blob)
        for loss in own:
            content = _with_text_back(loss, content)
        narrowest = reduce(and_, (loss.before.mode for loss in own), 0o777)
        edits.append(Edit(document.path, stored, content, narrowest))
    if edits:
        rewrite_files(checkout, edits)
    for name in sorted({loss.document.wave for loss in losses} - {""}):
        difference, folder = wave_difference(checkout, name), wave_folder(checkout, name)
        if {loss.document.path for loss in losses}.isdisjoint(map(folder.file, difference.sealed)):
            raise HubError(
                f"{name} has since been accepted without that. `thaw --seal 1` writes out the first seal."
            )
        put_back_sealed(checkout, difference, difference.missing)


def _with_text_back(loss: Loss, content: bytes | None) -> bytes:
    assert loss.before.blob
    earlier = checked_content(loss.before.blob)
    if not content:
        return earlier
    read, read_now = read_lines(earlier), read_lines(content)
    if woven(read, read_now, plan := _plan(loss, read_now)) == read:
        return earlier
    try:
        now = EditableText.parse(content)
        end = now.newline
        lines = woven(
            [line.rstrip("\r\n") + end for line in EditableText.parse(earlier).lines], now.lines, plan, end
        )
        return now.encode(
            [*(line if line.endswith(("\n", "\r")) else line + end for line in lines[:-1]), *lines[-1:]]
        )
    except (HubError, UnicodeError) as error:
        raise HubError(
            f"{loss.document.path} and its earlier text are in encodings that cannot be joined. "
            "Download the earlier text, or restore the file as it was."
        ) from error


def _plan(loss: Loss, now: Sequence[str]) -> Inserts:
    before, path = lines_of(loss.before), loss.document.path
    return put_back(
        before, lines_of(loss.after), now, order_of(path, loss.document.kind, before), markup_of(path)
    )


def _settle(actor: Actor, project: Project, losses: Sequence[Loss], state: State) -> list[ListedLoss]:
    ids = {loss.pk for loss in losses}
    if not ids:
        return []
    with transaction.atomic():
        for batch in batches(ids):
            Loss.objects.filter(pk__in=batch).update(state=state)
        settled = losses_of([project]).filter(state=state, pk__gte=min(ids))
        rows = [row for row in listed(settled) if ids.intersection(row.ids)]
        verb = "restored" if state == State.BACK else "dismissed the loss of"
        actor.record(verb, name_some(list(dict.fromkeys(row.name for row in rows))), project)
        note_change(project)
    assess_folders(project)
    return rows
