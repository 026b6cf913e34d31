"""Keeps earlier losses true as their files change: back, renamed, or on another branch."""

from collections.abc import Mapping

from memoryhub.archive.losses.holders import Holders
from memoryhub.archive.losses.judging import lines_of, went_nowhere
from memoryhub.archive.models import Checkout, Document, Loss, Revision
from memoryhub.core.lost_text import lost_lines, still_lost

Absence, Cause, State = Document.Absence, Revision.Cause, Loss.State


def follow_losses(checkout: Checkout, revisions: Mapping[int, Revision], holders: Holders) -> None:
    """`revisions` are those that a snapshot has just added, by their document's id."""
    arrivals = {each.blob_id: each for each in revisions.values() if each.blob_id and not each.document.wave}
    unsettled = Loss.objects.filter(document__checkout=checkout, state__in=[State.OPEN, State.AWAY])
    for loss in unsettled.select_related("document", "before", "after"):
        was, revision = (loss.state, loss.document_id), revisions.get(loss.document_id)
        heir = arrivals.get(loss.document.blob_id) if loss.document.absence else None
        if heir and heir.cause != Cause.BRANCH and not loss.document.wave:
            _pass_on(loss, heir.document)
        elif revision:
            loss.state = _state_after(loss, revision, holders)
            if (was[0], loss.state) == (State.AWAY, State.OPEN) and not revision.blob_id:
                mark_absent(revision.document, Absence.DELETED)
        if (loss.state, loss.document_id) != was:
            loss.save(update_fields=["state", "document"])


def mark_absent(document: Document, absence: Document.Absence) -> None:
    if document.absence != absence:
        document.absence = absence
        document.save(update_fields=["absence"])


def _pass_on(loss: Loss, heir: Document) -> None:
    """Follow a file to its new name."""
    mark_absent(loss.document, Absence.MOVED)
    if not loss.after.blob_id and loss.before.blob_id == heir.blob_id:
        loss.state = State.BACK
    else:
        loss.document = heir


def _state_after(loss: Loss, revision: Revision, holders: Holders) -> str:
    is_switch = revision.cause == Cause.BRANCH
    if loss.state == State.AWAY:
        return State.OPEN if is_switch and _is_lost_here_too(loss, revision, holders) else loss.state
    if not revision.blob_id:
        return State.AWAY if is_switch else State.OPEN
    if not _is_back(loss, revision, holders):
        return State.OPEN
    # Text that a switch brought back may still be gone from some branch, whatever that is called by now.
    return State.AWAY if is_switch else State.BACK


def _is_back(loss: Loss, revision: Revision, holders: Holders) -> bool:
    if loss.document.wave or revision.blob_id == loss.before.blob_id:
        return True
    if not loss.after.blob_id and loss.document.revisions.all()[1] == loss.after:
        # Deleted and written afresh, it lost no more than an edit to this would have.
        return not went_nowhere(holders, loss.before, revision)
    return not still_lost(*map(lines_of, (loss.before, loss.after, revision)))


def _is_lost_here_too(loss: Loss, revision: Revision, holders: Holders) -> bool:
    is_own_branch = revision.branch == loss.after.branch
    if not revision.blob_id:
        is_gone = loss.document.wave or went_nowhere(holders, loss.before, revision)
        return not loss.after.blob_id and bool(is_gone)
    if loss.document.wave:
        return False
    before, after, now = map(lines_of, (loss.before, loss.after, revision))
    lacking = holders.lack(loss.before, loss.document.path, still_lost(before, after, now)).total()
    return bool(lacking) and (is_own_branch or 2 * lacking > lost_lines(before, after).total())
