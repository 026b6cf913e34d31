"""Takes in what is new of one person's conversations about a project, from this machine or another."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from django.db import transaction

from memoryhub.archive.companions import lock_companions
from memoryhub.archive.models import Checkout, Conversation, Keeper, RecordLog
from memoryhub.archive.reading import batches
from memoryhub.archive.screening import scrubber_of
from memoryhub.conversations.ageing import settle_tiers
from memoryhub.conversations.personal import keep_personal_files
from memoryhub.conversations.records import LONGEST_RECORD, OverlongRecordError, RecordWriter
from memoryhub.conversations.transcripts import write_turns
from memoryhub.core.errors import ForbiddenError, HubError
from memoryhub.folders.conversations import Name, Parcel
from memoryhub.tools.conversations.base import MAIN_LOG, Reading, Turn
from memoryhub.tools.conversations.listing import own_id
from memoryhub.tools.conversations.registry import reading_for

_OVERLONG = f"a record of over {LONGEST_RECORD >> 20} MiB is kept, but was not read"
_CHANGING = [
    "title",
    "started_at",
    "last_at",
    "turns",
    "path",
    "parts",
    "is_cold",
    "problem",
    "signature",
    "reading",
]


@dataclass
class Keeping:
    """The hub's database, as the Destination of `folders/conversations.py`."""

    keeper: Keeper
    # The checkouts whose personal files it is given.
    checkouts: Sequence[Checkout]

    def wanted(self, signatures: Mapping[Name, str]) -> dict[Name, dict[str, str]]:
        # One that was removed stays so, whichever of this person's projects finds it, or a copy of its file.
        gone = Conversation.objects.filter(keeper__person=self.keeper.person_id, is_removed=True)
        removed = {(tool, own_id(key)) for tool, key in gone.values_list("tool", "key")}
        wanted: dict[Name, dict[str, str]] = {
            name: {} for name in signatures if (name.tool, own_id(name.key)) not in removed
        }
        changed = {}
        rows = self.keeper.conversations.order_by().values_list("tool", "key", "pk", "signature")
        for tool, key, pk, signature in rows:
            if signature == signatures.get(name := Name(tool, key)):
                wanted.pop(name, None)
            elif name in wanted:
                changed[pk] = wanted[name]
        for batch in batches(changed):
            logs = RecordLog.objects.filter(conversation__in=batch).order_by("version")
            for pk, log, cursor in logs.values_list("conversation", "name", "cursor"):
                changed[pk][log] = cursor
        return wanted

    @transaction.atomic
    def keep(self, parcels: Sequence[Parcel]) -> None:
        keeper = self._locked()
        conversations = _find_or_start(keeper, parcels)
        writer = RecordWriter(list(conversations.values()), scrubber_of([keeper.project]))
        readings = {each: reading_for(each.tool, each.reading) for each in conversations.values()}
        turns: dict[Conversation, list[Turn]] = defaultdict(list)
        for parcel in parcels:
            if conversation := conversations.get(parcel.name):
                turns[conversation] += _keep(parcel, conversation, writer, readings[conversation])
        for conversation, reading in readings.items():
            conversation.reading = reading.state
            conversation.problem = reading.problem or (_OVERLONG if conversation.problem == _OVERLONG else "")
        with writer.flushing():
            write_turns(keeper, turns, {each: reading.title for each, reading in readings.items()})
        Conversation.objects.bulk_create(
            list(readings),
            batch_size=200,
            update_conflicts=True,
            unique_fields=["id"],
            update_fields=_CHANGING,
        )
        settle_tiers(list(readings))

    @transaction.atomic
    def keep_personal(self, root: Path, files: Mapping[str, bytes | None]) -> None:
        checkout = next(each for each in self.checkouts if each.path == root.as_posix())
        keep_personal_files(self._locked(), checkout, files)

    def _locked(self) -> Keeper:
        lock_companions(self.keeper.project)
        if not (keeper := Keeper.objects.filter(pk=self.keeper.pk, project=self.keeper.project_id).first()):
            raise HubError(f"{self.keeper.project} was joined or forgotten while it was being read.")
        if keeper.is_stopped:
            raise ForbiddenError(f"You have stopped keeping your conversations in {keeper.project}.")
        return keeper


def _find_or_start(keeper: Keeper, parcels: Sequence[Parcel]) -> dict[Name, Conversation]:
    """Give the conversation of each parcel, but for those that have just been removed."""
    stored = keeper.conversations.filter(key__in={parcel.name.key for parcel in parcels})
    found = {Name(each.tool, each.key): each for each in stored}
    new = {}
    for (tool, key), changed, *_ in parcels:
        if (name := Name(tool, key)) not in found:
            at = datetime.fromtimestamp(changed, UTC)
            new[name] = Conversation(
                keeper=keeper, tool=tool, key=key, started_at=at, last_at=at, is_shared=keeper.shares_all
            )
    Conversation.objects.bulk_create(new.values(), batch_size=200)
    found |= new
    for conversation in found.values():
        conversation.keeper = keeper
    return {parcel.name: found[parcel.name] for parcel in parcels if not found[parcel.name].is_removed}


def _keep(parcel: Parcel, conversation: Conversation, writer: RecordWriter, reading: Reading) -> list[Turn]:
    turns = []
    conversation.signature = parcel.signature
    for addition in parcel.additions:
        try:
            lines = writer.add(conversation, addition)
        except OverlongRecordError as error:
            lines = error.rest
            if addition.log == MAIN_LOG:
                conversation.problem = _OVERLONG
        if addition.log == MAIN_LOG:
            if addition.restarts:
                reading.state = {}
            turns += [turn for line in lines.split(b"\n") if line for turn in reading.turns(line)]
    return turns
