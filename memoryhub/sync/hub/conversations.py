"""Keeps the conversations that a teammate's machine sends, as that teammate's own."""

from pathlib import Path

from memoryhub.archive.access import Actor
from memoryhub.archive.models import Keeper, Role
from memoryhub.conversations.ageing import age_conversations
from memoryhub.conversations.keeping import Keeping
from memoryhub.core.errors import NotFoundError, UsageError
from memoryhub.core.limits import MAX_REQUEST_BYTES
from memoryhub.core.packing import UnpackingError, unpack
from memoryhub.folders.conversations import Addition, Name, Parcel
from memoryhub.sync.conversations import ConversationOffer, Kept, Parcels, PersonalFiles, Wanted
from memoryhub.sync.hub.joining import own_checkout, project_of
from memoryhub.sync.protocol import Folder


class _Unpacker:
    """Unpacks the contents of one request, which together may be no larger than a request."""

    def __init__(self) -> None:
        self.room = MAX_REQUEST_BYTES

    def __call__(self, packed: bytes) -> bytes:
        try:
            data = unpack(packed, limit=self.room)
        except UnpackingError as error:
            raise UsageError(f"The contents are damaged, or over {MAX_REQUEST_BYTES >> 20} MiB.") from error
        self.room -= len(data)
        return data


def answer_offer(actor: Actor, offer: ConversationOffer) -> Wanted:
    keeping = _keeping(actor, offer, is_asked=offer.is_asked)
    if keeping.keeper.is_stopped:
        return {"is_stopped": True, "conversations": []}
    age_conversations()
    wanted = keeping.wanted({Name(each.tool, each.key): each.signature for each in offer.conversations})
    return {
        "is_stopped": False,
        "conversations": [
            {"tool": tool, "key": key, "cursors": wanted[Name(tool, key)]} for tool, key in wanted
        ],
    }


def receive_parcels(actor: Actor, sent: Parcels) -> Kept:
    keeping, unpacked = _keeping(actor, sent), _Unpacker()
    parcels = [
        Parcel(
            Name(each.tool, each.key),
            each.changed,
            [
                Addition(one.log, one.path, one.after, one.cursor, one.restarts, unpacked(one.data))
                for one in each.additions
            ],
            each.signature,
        )
        for each in sent.parcels
    ]
    keeping.keep(parcels)
    return {"kept": len(parcels)}


def receive_personal_files(actor: Actor, sent: PersonalFiles) -> Kept:
    keeping, unpacked = _keeping(actor, sent), _Unpacker()
    files = {path: packed and unpacked(packed) for path, packed in sent.files.items()}
    keeping.keep_personal(Path(keeping.checkouts[0].path), files)
    return {"kept": len(files)}


def _keeping(actor: Actor, folder: Folder, *, is_asked: bool = False) -> Keeping:
    actor.require(Role.CURATOR, project := project_of(actor, folder))
    if not (checkout := own_checkout(actor, folder)):
        raise NotFoundError("This folder has not been synced yet.")
    changes = {"is_stopped": False} if is_asked else {}
    keeper, _ = Keeper.objects.update_or_create(project=project, person=actor.user, defaults=changes)
    return Keeping(keeper, [checkout])
