from django.db import models
from django.utils import timezone

from memoryhub.archive.models.contents import Blob
from memoryhub.archive.models.projects import Project


class Redaction(models.Model):
    """A text that was removed from a project. It is recognised by salted hashes, and never kept."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="redactions")
    who = models.CharField(max_length=300)
    at = models.DateTimeField(default=timezone.now)
    # The fields of a `redacting.Trace` for each of its lines, in each way that a file may hold it.
    traces = models.JSONField()


class Replacement(models.Model):
    """The content that stands in for one with redacted text, which a clone may offer again."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="replacements")
    digest = models.CharField(max_length=64)
    blob = models.ForeignKey(Blob, models.PROTECT, related_name="replacements")

    class Meta:
        indexes = [models.Index(fields=["project", "digest"], name="replacements_by_digest")]
