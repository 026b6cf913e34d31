"""Whether the step from one revision of a live file to a later one lost text."""

from collections import Counter

from memoryhub.archive.losses.holders import Holders
from memoryhub.archive.models import Revision
from memoryhub.core.lost_text import lost_lines
from memoryhub.core.text import read_lines
from memoryhub.formats.losses import is_loss, was_carried_over


def went_nowhere(
    holders: Holders, before: Revision, after: Revision, reported: Counter[str] | None = None
) -> bool:
    """Tell whether more went than the file's use explains, apart from lines that are `reported` already."""
    path, kind = after.document.path, after.document.kind
    if after.cause == Revision.Cause.EXPORT and after.blob_id and after.document.traits.is_curated:
        return False  # the lines that it takes out were adopted
    if holders.have_whole(before):
        return False
    old, new = lines_of(before), lines_of(after)
    gone = lost_lines(old, new) - (reported or Counter())
    if not after.blob_id:
        return not was_carried_over(path, kind, old, holders.lack(before, path, gone))
    # Asked twice, since an ordinary edit should not have to read the other files.
    return is_loss(path, kind, old, new, gone) and is_loss(
        path, kind, old, new, holders.lack(before, path, gone)
    )


def lines_of(revision: Revision) -> list[str]:
    return read_lines(revision.blob.content) if revision.blob else []
