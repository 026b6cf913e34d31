"""Checks conversations' exact records against their checksums."""

from collections.abc import Iterator

from memoryhub.archive.models import Project, RecordChunk
from memoryhub.archive.models.contents import DamagedContentError
from memoryhub.archive.recovery.verify import Finding, Problem
from memoryhub.conversations.records import load_chunks, unpacked


def verify_records(project: Project) -> Iterator[Finding]:
    for chunk in load_chunks(RecordChunk.objects.filter(log__conversation__keeper__project=project)):
        try:
            unpacked(chunk)
        except DamagedContentError:
            key = chunk.log.conversation.session_key
            yield Finding(
                Problem.CORRUPT, "", "", f"the records of the conversation {key} are damaged in the database"
            )
