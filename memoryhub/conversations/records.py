"""A conversation's exact records, in compressed chunks that end where a line does."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from django.db.models import Max, Q, QuerySet

from memoryhub.archive.models import Conversation, RecordChunk, RecordLog
from memoryhub.archive.models.contents import DamagedContentError
from memoryhub.archive.reading import batches
from memoryhub.core.errors import ConflictError
from memoryhub.core.packing import UnpackingError, pack, unpack
from memoryhub.core.redacting import Scrubber
from memoryhub.core.text import sha256
from memoryhub.folders.conversations import Addition

# A longer line is kept, but is not put together to be read.
LONGEST_RECORD = 24 * 1024 * 1024
# A last chunk under this size is packed again with what follows it, since a few lines compress badly.
_SMALL_CHUNK = 256 * 1024
_LOADED_AT_ONCE = 16


class OverlongRecordError(Exception):
    """A line was kept that is too long to read. `rest` has the whole lines that came after it."""

    def __init__(self, rest: bytes) -> None:
        self.rest = rest


class RecordWriter:
    """Adds to the logs of some conversations, in a few statements however many they are."""

    def __init__(self, conversations: Collection[Conversation], scrubber: Scrubber) -> None:
        self._scrubber = scrubber
        stored = RecordLog.objects.filter(conversation__in=conversations).order_by("version")
        self._logs = {(log.conversation_id, log.name): log for log in stored}
        self._changed: dict[int, RecordLog] = {}
        # Each changed log's last chunks, which are written anew. Logs go by identity, as new ones have no id.
        self._ends: dict[int, list[tuple[bool, bytes]]] = defaultdict(list)
        self._replaced: list[int] = []

    def add(self, conversation: Conversation, addition: Addition) -> bytes:
        """Add bytes to a log, and give the lines that they complete."""
        log = self._log(conversation, addition)
        ends = self._ends[id(log)]
        cut = addition.data.rfind(b"\n") + 1
        lines, is_overlong = b"", False
        if cut:
            is_overlong = log.pk is not None and self._take_ends(log)
            started = [data for is_whole, data in ends if not is_whole]
            del ends[len(ends) - len(started) :]
            lines = self._scrubber.content(b"".join([*started, addition.data[:cut]]))
            before = ends.pop()[1] if ends and len(ends[-1][1]) < _SMALL_CHUNK else b""
            ends.append((True, before + lines))
        if cut < len(addition.data):
            ends.append((False, self._scrubber.content(addition.data[cut:])))
        if is_overlong:
            raise OverlongRecordError(lines.partition(b"\n")[2])
        return lines

    @contextmanager
    def flushing(self) -> Iterator[None]:
        """Store what was added. It is compressed in another thread, while the caller does something else."""
        ends = [(log, *end) for key, log in self._changed.items() for end in self._ends[key]]
        with ThreadPoolExecutor(1) as pool:
            packing = pool.submit(lambda: [packed(data) for *_, data in ends])
            yield
        for batch in batches(self._replaced):
            RecordChunk.objects.filter(pk__in=batch).only("pk").delete()
        RecordLog.objects.bulk_create(
            self._changed.values(),
            batch_size=500,
            update_conflicts=True,
            unique_fields=["conversation", "name", "version"],
            update_fields=["path", "cursor"],
        )
        chunks = (
            RecordChunk(log=log, is_whole=is_whole, **fields)
            for (log, is_whole, _), fields in zip(ends, packing.result(), strict=True)
        )
        RecordChunk.objects.bulk_create(chunks, batch_size=500)

    def _log(self, conversation: Conversation, addition: Addition) -> RecordLog:
        log = self._logs.get(key := (conversation.pk, addition.log))
        if addition.after != (log.cursor if log else ""):
            raise ConflictError("Another machine is sending the same conversation. Try again.")
        if not log or addition.restarts:
            version = log.version + 1 if log else 1
            log = self._logs[key] = RecordLog(conversation=conversation, name=addition.log, version=version)
        log.path, log.cursor = addition.path, addition.cursor
        return self._changed.setdefault(id(log), log)

    def _take_ends(self, log: RecordLog) -> bool:
        """Take back the stored start of a log's last line, and a small chunk before it. True if too long."""
        ends, chunks = self._ends[id(log)], log.chunks.order_by("pk")
        if any(is_whole for is_whole, _ in ends):
            return False
        started = chunks.filter(is_whole=False)
        if sum(started.values_list("size", flat=True)) > LONGEST_RECORD:
            started.update(is_whole=True)
            return True
        last = chunks.filter(is_whole=True).aggregate(last=Max("pk"))["last"]
        taken = list(chunks.filter(Q(is_whole=False) | Q(pk=last, size__lt=_SMALL_CHUNK)))
        self._replaced += (chunk.pk for chunk in taken)
        ends[:0] = ((chunk.is_whole, unpacked(chunk)) for chunk in taken)
        return False


def packed(data: bytes) -> dict[str, object]:
    """Give the fields of a chunk that holds these bytes."""
    return {"size": len(data), "sha256": sha256(data), "data": pack(data)}


def unpacked(chunk: RecordChunk) -> bytes:
    try:
        data = unpack(bytes(chunk.data))
    except UnpackingError as error:
        raise DamagedContentError(chunk.sha256) from error
    if sha256(data) != chunk.sha256:
        raise DamagedContentError(chunk.sha256)
    return data


def load_chunks(chunks: QuerySet[RecordChunk]) -> Iterator[RecordChunk]:
    """Load chunks in order, a few at a time."""
    for batch in batches(list(chunks.order_by("pk").values_list("pk", flat=True)), _LOADED_AT_ONCE):
        if len(loaded := RecordChunk.objects.filter(pk__in=batch).order_by("pk")) < len(batch):
            raise ConflictError("A conversation changed while its records were being read. Try again.")
        yield from loaded
