from typing import Self

from django.db import models
from django.utils import timezone

from memoryhub.archive.models.contents import Blob
from memoryhub.archive.models.projects import Checkout, Project
from memoryhub.formats.kinds import Kind
from memoryhub.formats.registry import KINDS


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


class SeenDocuments(models.Manager["Document"]):
    def get_queryset(self) -> models.QuerySet["Document"]:
        return super().get_queryset().exclude(absence=Document.Absence.PAST)


DocumentManager = SeenDocuments.from_queryset(DocumentQuerySet)


class Document(models.Model):
    """A path in a checkout. When its file goes away it is marked so, and keeps its last content."""

    class Absence(models.TextChoices):
        DELETED = "deleted"
        MOVED = "moved"  # its text went into a wave, or to another path
        REMOVED = "removed"  # an undo took it away, or it was a stray in a wave
        BRANCH = "branch"  # another git branch is checked out
        DROPPED = "dropped"  # its checkout is no longer part of the project
        PAST = "past"  # only git's history tells of it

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

    # What the hub has seen in the folder. Git's past must be asked for, so it cannot pass for the present.
    objects = DocumentManager()
    with_past = DocumentQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint("checkout", "path", name="one_document_a_path")]
        indexes = [
            models.Index(fields=["checkout", "tier", "absence"], name="documents_by_tier"),
            models.Index(fields=["project", "changed_at"], name="documents_by_change"),
        ]

    @property
    def traits(self) -> Kind:
        return KINDS[self.kind]

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


class Commit(models.Model):
    """A commit in a checkout's history that touched its memory files."""

    checkout = models.ForeignKey(Checkout, models.CASCADE, related_name="commits")
    sha = models.CharField(max_length=64)
    author = models.CharField(max_length=300)
    at = models.DateTimeField()
    message = models.ForeignKey(Blob, models.PROTECT, related_name="commits")
    # False on a branch that was merged in: the checked-out line never stood as this commit has it.
    is_mainline = models.BooleanField()
    # How many changes to memory files were read from it. It is read again if more are found.
    changes = models.PositiveIntegerField()
    # The hot files after it. Null until they are measured, and off the mainline.
    hot_lines = models.PositiveIntegerField(null=True)
    hot_tokens = models.PositiveIntegerField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint("checkout", "sha", name="one_commit_a_name")]

    @property
    def short(self) -> str:
        return self.sha[:7]


class SeenRevisions(models.Manager["Revision"]):
    def get_queryset(self) -> models.QuerySet["Revision"]:
        return super().get_queryset().exclude(cause=Revision.Cause.HISTORY)


class RevisionQuerySet(models.QuerySet["Revision"]):
    def in_time(self) -> Self:
        """Order by when they happened, the latest first."""
        return self.order_by("-seen_at", "-id")

    def on_mainline(self) -> Self:
        """Leave out what only a merged branch held."""
        return self.exclude(cause=Revision.Cause.HISTORY, origin__is_mainline=False)

    def before(self, revision: "Revision") -> Self:
        at = revision.seen_at
        return self.filter(models.Q(seen_at__lt=at) | models.Q(seen_at=at, pk__lt=revision.pk))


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
        HISTORY = "history"

    document = models.ForeignKey(Document, models.CASCADE, related_name="revisions")
    blob = models.ForeignKey(Blob, models.PROTECT, null=True, related_name="revisions")
    cause = models.CharField(max_length=16, choices=Cause)
    seen_at = models.DateTimeField(default=timezone.now)
    mode = models.PositiveIntegerField(default=0o644)
    branch = models.TextField(blank=True)
    commit = models.CharField(max_length=64, blank=True)
    # This edit opened a Loss.
    shrank = models.BooleanField(default=False)
    # The next revision holds all its lines, so it has none of its own to index.
    is_outgrown = models.BooleanField(default=False)
    # The commit that holds this version, once git's history has been read.
    origin = models.ForeignKey(Commit, models.SET_NULL, null=True, related_name="revisions")
    renamed_from = models.ForeignKey(Document, models.SET_NULL, null=True, related_name="renamings")

    # What the hub saw, in the order in which it did, whatever its clock said.
    objects = SeenRevisions()
    with_past = RevisionQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        indexes = [models.Index(fields=["document", "id"], name="revisions_in_order")]
