import uuid

from django.db import models
from django.utils import timezone

from memoryhub.archive.models.contents import Blob
from memoryhub.archive.models.projects import Checkout, Project


class ColdWave(models.Model):
    """One seal of a wave folder. Database triggers refuse to change or delete it, or its files."""

    class Origin(models.TextChoices):
        ROTATION = "rotation"  # this hub made it
        ADOPTED = "adopted"  # it was found in the folder
        ACCEPTED = "accepted"  # it changed on disk after its seal, and a person accepted that

    project = models.ForeignKey(Project, models.CASCADE, related_name="waves")
    name = models.TextField()
    digest = models.CharField(max_length=64)  # checksums.wave_digest of its files
    origin = models.CharField(max_length=16, choices=Origin)
    branch = models.TextField(blank=True)
    sealed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint("project", "name", "digest", name="one_seal_a_content")]


class WaveFile(models.Model):
    wave = models.ForeignKey(ColdWave, models.CASCADE, related_name="files")
    path = models.TextField()  # within the wave
    blob = models.ForeignKey(Blob, models.PROTECT, related_name="wave_files")

    class Meta:
        constraints = [models.UniqueConstraint("wave", "path", name="one_wave_file_a_path")]


class Rotation(models.Model):
    # Chosen before the run and kept in its journal, so that a killed run is recorded once.
    run = models.UUIDField(default=uuid.uuid4, unique=True)
    who = models.CharField(max_length=300, blank=True)
    checkout = models.ForeignKey(Checkout, models.CASCADE, related_name="rotations")
    wave = models.ForeignKey(ColdWave, models.CASCADE, related_name="rotations")
    trigger = models.CharField(max_length=16)
    hot_lines_before = models.PositiveIntegerField()
    hot_lines_after = models.PositiveIntegerField()
    hot_tokens_before = models.PositiveIntegerField()
    hot_tokens_after = models.PositiveIntegerField()
    at = models.DateTimeField(default=timezone.now)
    undone_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]


class RotationFile(models.Model):
    """What a rotation did to one live file, for `undo`. No blob means no file."""

    rotation = models.ForeignKey(Rotation, models.CASCADE, related_name="files")
    path = models.TextField()
    before = models.ForeignKey(Blob, models.PROTECT, null=True, related_name="rotated_from")
    after = models.ForeignKey(Blob, models.PROTECT, null=True, related_name="rotated_to")


class HotSize(models.Model):
    """A point on a project's chart, taken whenever the size of its hot files changes."""

    checkout = models.ForeignKey(Checkout, models.CASCADE, related_name="hot_sizes")
    lines = models.PositiveIntegerField()
    tokens = models.PositiveIntegerField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["at", "id"]


class Forgetting(models.Model):
    """The log of `forget` and `redact`. The triggers let a transaction delete only while it has one open."""

    slug = models.CharField(max_length=100)
    who = models.CharField(max_length=300)
    at = models.DateTimeField(default=timezone.now)
    is_open = models.BooleanField(default=False)
