from django.db import models
from django.utils import timezone

from memoryhub.archive.models import Checkout, Project


class LastExport(models.Model):
    """The fingerprint of a checkout's last export.

    It spares the next export from reading any file, while the entries and the files stay the same.
    """

    checkout = models.OneToOneField(Checkout, models.CASCADE, primary_key=True, related_name="last_export")
    fingerprint = models.CharField(max_length=64)


class PublishedLine(models.Model):
    """A line that a project has handed out for its block. An export drops no line but these."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="published_lines")
    digest = models.CharField(max_length=16)

    class Meta:
        constraints = [models.UniqueConstraint("project", "digest", name="one_published_line_a_digest")]


class ReleasedBlock(models.Model):
    """An edited or foreign block that a person took in or overruled. Each checkout may replace it once."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="released_blocks")
    block_hash = models.CharField(max_length=64)
    who = models.CharField(max_length=300)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("project", "block_hash", name="one_release_a_block")]
