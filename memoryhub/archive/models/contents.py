from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple

from django.db import connection, models

from memoryhub.archive.models.projects import Project
from memoryhub.core.errors import HubError
from memoryhub.core.packing import UnpackingError, unpack
from memoryhub.core.secrets import Secret
from memoryhub.core.text import sha256

_MOST_CACHED_BYTES = 1024 * 1024
# UNION, so that damage cannot make it loop.
_CHAIN = """
WITH RECURSIVE chain (digest) AS (
    SELECT sha256 FROM archive_blob WHERE sha256 = %s
    UNION SELECT base_id FROM archive_blob JOIN chain ON sha256 = digest
)
SELECT sha256, base_id, step, data FROM chain JOIN archive_blob ON sha256 = digest
"""


class DamagedContentError(HubError):
    def __init__(self, digest: str) -> None:
        super().__init__(f"The stored content {digest[:12]} does not match its checksum. Run `verify`.")


class Link(NamedTuple):
    """A blob in a chain of differences."""

    digest: str
    step: int
    data: bytes


class BlobManager(models.Manager["Blob"]):
    def get_queryset(self) -> models.QuerySet["Blob"]:
        return super().get_queryset().select_related("findings")


class Blob(models.Model):
    """Exact bytes, stored once. Database triggers refuse to change or delete them.

    Show its text only through `archive.reading`, which masks secrets.
    """

    sha256 = models.CharField(max_length=64, primary_key=True)
    size = models.PositiveBigIntegerField()
    line_count = models.PositiveIntegerField()
    first_undecodable_line = models.PositiveIntegerField(null=True)
    # The content from which `data` is the difference, and how many versions back a whole one lies.
    base = models.ForeignKey("self", models.DO_NOTHING, null=True, related_name="differences")
    step = models.PositiveIntegerField(default=0)
    # Last, so that SQLite reads the other columns without paging through it.
    data = models.BinaryField()

    objects = BlobManager()

    class Meta:
        indexes = [
            models.Index(
                fields=["first_undecodable_line"],
                condition=models.Q(first_undecodable_line__isnull=False),
                name="undecodable_blobs",
            )
        ]

    @cached_property
    def content(self) -> bytes:
        read = _recent_content if self.size <= _MOST_CACHED_BYTES else stored_content
        base = read(self.base_id) if self.base_id else b""
        return unpack_chain([Link(self.pk, self.step, self.data)], base)  # type: ignore[arg-type]

    @property
    def secrets(self) -> list[Secret]:
        return list(map(Secret._make, self.findings.secrets)) if hasattr(self, "findings") else []


def load_chain(digest: str | None) -> list[Link]:
    """Load a blob with all that it rests on, the whole one first. Empty if it is not stored."""
    if not digest:
        return []
    with connection.cursor() as cursor:
        cursor.execute(_CHAIN, [digest])
        rows = {row[0]: row[1:] for row in cursor.fetchall()}
    chain = []
    while digest in rows:
        base, step, data = rows.pop(digest)
        chain.append(Link(digest, step, data))
        digest = base
    return chain[::-1]


def stored_content(digest: str) -> bytes:
    """Read a content from the database as it is now, and check it against its hash."""
    if sha256(content := unpack_chain(load_chain(digest))) != digest:
        raise DamagedContentError(digest)
    return content


# One ingest reads a changed file several times. Bytes that match their hash cannot go stale.
_recent_content = lru_cache(maxsize=16)(stored_content)


def unpack_chain(chain: Iterable[Link], content: bytes = b"") -> bytes:
    """Give the content of a chain's last blob, from that on which its first rests."""
    for link in chain:
        try:
            content = unpack(link.data, content)
        except UnpackingError as error:
            raise DamagedContentError(link.digest) from error
    return content


class Findings(models.Model):
    """The secrets in a content, by the rules in `Hub.secret_rules`. A content without any has no row."""

    blob = models.OneToOneField(Blob, models.CASCADE, primary_key=True, related_name="findings")
    # [line, start column, end column, kind] for each secret.
    secrets = models.JSONField()


class Upload(models.Model):
    """A content that a teammate's machine sent for a project. A hash alone proves nothing; this does."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="uploads")
    blob = models.ForeignKey(Blob, models.PROTECT, related_name="uploads")

    class Meta:
        constraints = [models.UniqueConstraint("project", "blob", name="one_upload_a_content")]
