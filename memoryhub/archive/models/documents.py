from typing import Self

from django.db import models
from django.utils import timezone

from memoryhub.archive.models.projects import Checkout, Project
from memoryhub.formats.kinds import Kind
from memoryhub.formats.registry import KINDS


class Blob(models.Model):
    """Exact bytes, stored once. Database triggers refuse to change or delete them.

    Show its text only through `archive.reading`, which masks secrets.
    """

    sha256 = models.CharField(max_length=64, primary_key=True)
    size = models.PositiveBigIntegerField()
    line_count = models.PositiveIntegerField()
    first_undecodable_line = models.PositiveIntegerField(null=True)
    # [line, start column, end column, kind] for each secret.
    secrets = models.JSONField(default=list)
    # Last, so that SQLite reads the other columns without paging through it.
    data = models.BinaryField()

    @property
    def content(self) -> bytes:
        return bytes(self.data)


class Upload(models.Model):
    """A content that a teammate's machine sent for a project. A hash alone proves nothing; this does."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="uploads")
    blob = models.ForeignKey(Blob, models.PROTECT, related_name="uploads")

    class Meta:
        constraints = [models.UniqueConstraint("project", "blob", name="one_upload_a_content")]


class DocumentQuerySet(models.QuerySet["Document"]):
    def present(self) -> Self:
        """Keep those whose file is in its folder."""
        return self.filter(absence="")

    def live(self) -> Self:
        """Keep those that are present, and in no wave."""
        return self.present().filter(wave="")

    def in_waves(self) -> Self:
        """Keep those that are present in a wave's folder."""
        return self.present().exclude(wave="")


class Document(models.Model):
    """A path in a checkout. When its file goes away it is marked so, and keeps its last content."""

    class Absence(models.TextChoices):
        DELETED = "deleted"
        MOVED = "moved"  # the same bytes are in a wave, or at another path
        BRANCH = "branch"  # another git branch is checked out
        DROPPED = "dropped"  # its checkout is no longer part of the project

    project = models.ForeignKey(Project, models.CASCADE, related_name="documents")
    checkout = models.ForeignKey(Checkout, models.CASCADE, related_name="documents")
    path = models.TextField()
    kind = models.CharField(max_length=16)  # the name of a format's Kind
    tier = models.CharField(max_length=8)  # a layout.Tier
    # The wave folder it lies in. This is the file on disk: the sealed copy is a WaveFile.
    wave = models.TextField(blank=True)
    day = models.DateField(null=True)
    blob = models.ForeignKey(Blob, models.PROTECT, related_name="documents")
    absence = models.CharField(max_length=8, choices=Absence, blank=True)
    changed_at = models.DateTimeField(default=timezone.now)
    # While the file's size, times and inode give this, it is not read again.
    signature = models.CharField(max_length=100, blank=True)

    objects = DocumentQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint("checkout", "path", name="one_document_a_path")]

    @property
    def traits(self) -> Kind:
        return KINDS[self.kind]

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class Revision(models.Model):
    """A content seen at a document's path or, without a blob, the moment that the file went away."""

    class Cause(models.TextChoices):
        FOUND = "found"
        EDIT = "edit"
        BRANCH = "branch"
        ROTATION = "rotation"
        EXPORT = "export"
        RESTORE = "restore"
        DROPPED = "dropped"

    document = models.ForeignKey(Document, models.CASCADE, related_name="revisions")
    blob = models.ForeignKey(Blob, models.PROTECT, null=True, related_name="revisions")
    cause = models.CharField(max_length=16, choices=Cause)
    seen_at = models.DateTimeField(default=timezone.now)
    mode = models.PositiveIntegerField(default=0o644)
    branch = models.TextField(blank=True)
    commit = models.CharField(max_length=64, blank=True)
    # An edit dropped much of a file that should only grow.
    shrank = models.BooleanField(default=False)

    class Meta:
        ordering = ["-id"]
