"""Finds a redacted text in conversations' exact records, and puts the marker in its place."""

from collections.abc import Iterator

from django.db.models import QuerySet

from memoryhub.archive.models import Conversation, RecordChunk
from memoryhub.conversations.records import load_chunks, packed, unpacked
from memoryhub.core.redacting import Scrubber


def count_holding(conversations: QuerySet[Conversation], scrubber: Scrubber) -> int:
    logs = {chunk.log_id for chunk, _ in _changing(conversations, scrubber)}
    held = conversations.order_by().values_list("pk", "logs")
    return len({pk for pk, log_id in held if log_id in logs})


def scrub_records(conversations: QuerySet[Conversation], scrubber: Scrubber) -> None:
    for chunk, data in _changing(conversations, scrubber):
        RecordChunk.objects.filter(pk=chunk.pk).update(**packed(data))


def _changing(
    conversations: QuerySet[Conversation], scrubber: Scrubber
) -> Iterator[tuple[RecordChunk, bytes]]:
    for chunk in load_chunks(RecordChunk.objects.filter(log__conversation__in=conversations)):
        if (scrubbed := scrubber.content(data := unpacked(chunk))) != data:
            yield chunk, scrubbed
