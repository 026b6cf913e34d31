"""Bytes into the database, each version of a file as its difference from an earlier one."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

from django.db import connection, transaction
from django.db.models import Exists, ManyToOneRel, OuterRef

from memoryhub.archive.models import Blob, Findings
from memoryhub.archive.models.contents import DamagedContentError, Link, load_chain, unpack_chain
from memoryhub.archive.reading import batches
from memoryhub.core.packing import pack
from memoryhub.core.secrets import find_secrets
from memoryhub.core.text import first_undecodable_line, read_lines, sha256

_BATCH_BYTES = 4 * 1024 * 1024
_BATCH_FILES = 500
# Every 16th version is a difference from 16 versions back, every 256th from 256 back, and so on.
# Reading any of a thousand then takes at most 33 steps, and each addition is stored three times at most.
_STRIDE = 16
# A difference is kept if the content is this many times its size. Compression alone gives under three.
_LEAST_GAIN = 5


class BlobWriter:
    """Stores contents in batches, so that memory stays bounded and no transaction is long."""

    def __init__(self, *, is_masked: bool = False) -> None:
        """`is_masked` says that the contents' secrets are masked already, which spares a scan."""
        self._is_masked = is_masked
        self._waiting: dict[str, tuple[bytes, str | None]] = {}
        self._size = 0

    def add(self, data: bytes, former: str | None = None) -> str:
        """Store a content, and return its hash. `former` is the hash of the version that it follows."""
        digest = sha256(data)
        if former in self._waiting:
            self.flush()
        self._waiting[digest] = data, former
        self._size += len(data)
        if self._size >= _BATCH_BYTES or len(self._waiting) >= _BATCH_FILES:
            self.flush()
        return digest

    def flush(self) -> None:
        stored = set(Blob.objects.filter(pk__in=self._waiting).values_list("pk", flat=True))
        blobs, findings = [], []
        # Sorted, so that two writers of the same contents cannot deadlock.
        for digest in sorted(self._waiting.keys() - stored):
            data, former = self._waiting[digest]
            lines = read_lines(data)
            blob = Blob(digest, len(data), len(lines), first_undecodable_line(data))
            blob.base_id, blob.step, blob.data = _packed(data, load_chain(former))
            blobs.append(blob)
            if not self._is_masked and (secrets := find_secrets(lines)):
                findings.append(Findings(blob_id=digest, secrets=secrets))
        if blobs:
            with transaction.atomic(savepoint=False):
                Blob.objects.bulk_create(blobs, ignore_conflicts=True)
                Findings.objects.bulk_create(findings, ignore_conflicts=True)
        self._waiting, self._size = {}, 0


def store_blobs(contents: Iterable[bytes]) -> list[str]:
    """The hash of each content, in order."""
    writer = BlobWriter()
    digests = [writer.add(data) for data in contents]
    writer.flush()
    return digests


def delete_unused_blobs(digests: Collection[str]) -> None:
    """Delete those of these blobs that nothing holds. Call it in a transaction with a Forgetting open.

    A blob that stays, and was a difference from one that goes, is packed anew.
    """
    unused = Blob._base_manager.all()
    for relation in Blob._meta.get_fields(include_hidden=True):
        if isinstance(relation, ManyToOneRel) and relation.field.model not in (Blob, Findings):
            holders = relation.field.model._base_manager.filter(**{relation.field.name: OuterRef("pk")})
            unused = unused.exclude(Exists(holders))
    going = {
        pk for batch in batches(digests) for pk in unused.filter(pk__in=batch).values_list("pk", flat=True)
    }
    resting = {
        pk
        for batch in batches(going)
        for pk in Blob.objects.filter(base__in=batch).values_list("pk", flat=True)
    }
    for digest in sorted(resting - going):
        _rest_on_what_stays(digest, going)
    for batch in batches(going):
        Blob._base_manager.filter(pk__in=batch).only("pk").delete()


def _rest_on_what_stays(digest: str, going: Collection[str]) -> None:
    blob, chain = Blob.objects.get(pk=digest), load_chain(digest)[:-1]
    while chain and chain[-1].digest in going:
        chain.pop()
    blob.data, blob.base_id = pack(blob.content, unpack_chain(chain)), chain[-1].digest if chain else None
    # No row is ever updated. What refers to this one is checked only at the commit.
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM archive_blob WHERE sha256 = %s", [digest])
    Blob.objects.bulk_create([blob])


def _packed(data: bytes, chain: Sequence[Link]) -> tuple[str | None, int, bytes]:
    """Pack a content that follows the last of a chain. Gives its base, its step and its packed bytes."""
    if chain:
        step, reach = chain[-1].step + 1, 1
        while step % (reach * _STRIDE) == 0:
            reach *= _STRIDE
        chain = [chain[0], *(link for link in chain[1:] if link.step <= step - reach)]
        # New text must not come to rest on damage.
        with suppress(DamagedContentError):
            base = unpack_chain(chain)
            if sha256(base) == chain[-1].digest and len(packed := pack(data, base)) * _LEAST_GAIN < len(data):
                return chain[-1].digest, step, packed
    return None, 0, pack(data)
