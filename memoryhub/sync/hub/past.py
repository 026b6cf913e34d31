"""Stores the history that a teammate's machine reads from its own clone."""

from memoryhub.archive.access import Actor
from memoryhub.archive.history import StoredPast
from memoryhub.archive.models import Role
from memoryhub.core.errors import NotFoundError
from memoryhub.folders.past_reading import PastCommit, PastFile
from memoryhub.sync.hub.contents import lacking, release_uploads
from memoryhub.sync.hub.joining import own_checkout, project_of
from memoryhub.sync.protocol import Folder, PastOffer, PastReceipt


def stored_past(actor: Actor, folder: Folder) -> StoredPast:
    actor.require(Role.CURATOR, project_of(actor, folder))
    if not (checkout := own_checkout(actor, folder)):
        raise NotFoundError("This folder has not been synced yet.")
    return StoredPast(actor, checkout)


def receive_past(actor: Actor, offer: PastOffer) -> PastReceipt:
    past = stored_past(actor, offer)
    commits = [
        PastCommit(
            one.sha,
            one.author,
            one.at,
            one.message,
            one.is_mainline,
            [PastFile(**vars(file)) for file in one.files],
        )
        for one in offer.commits
    ]
    named = {digest for commit in commits for digest in commit.hashes()}
    if missing := lacking(past.checkout.project, named):
        return {"missing": missing}
    if commits:
        past.keep(commits, {})
        release_uploads(past.checkout.project, named)
    if offer.gaps is not None:
        past.finish(offer.gaps, offer.mainline)
    return {"missing": []}
